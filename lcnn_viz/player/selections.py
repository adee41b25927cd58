"""What can be selected in a scene, and what each selection lights up and says."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Ints, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.indices import Order, cell_at, checked_cell, linear_index
from lcnn_viz.core.words import cell_text
from lcnn_viz.player.expressions import CELL, Expr, Value
from lcnn_viz.player.panels import Panel
from lcnn_viz.player.readout import Phrase


@dataclass(frozen=True)
class Mark:
    look: str
    panel: Panel
    cells: Value = 0
    colours: Value | None = None
    labels: Value | None = None
    ends: Value | None = None
    end_panel: Panel | None = None


class Marks:
    """Highlights, painted in order. Marks on a panel that the scene does not show are dropped.

    Cells are 0-based, and those out of range are skipped. An expression of CELL picks among the cells on
    show. A panel that shows only part of its tensor follows its first mark that does not use CELL.
    """

    def __init__(self) -> None:
        self.marks: list[Mark] = []

    def fill(
        self, panel: Panel, cells: Value, colours: Value | None = None, labels: Value | None = None
    ) -> None:
        self.marks.append(Mark("fill", panel, cells, colours, labels))

    def ring(self, panel: Panel, cells: Value, colours: Value | None = None, dashed: bool = False) -> None:
        self.marks.append(Mark("dashed" if dashed else "ring", panel, cells, colours))

    def spotlight(self, panel: Panel, cells: Value, colours: Value | None = None) -> None:
        """Fill and ring: the usual look of a selected cell."""
        self.fill(panel, cells, colours)
        self.ring(panel, cells)

    def box(self, panel: Panel, firsts: Value, lasts: Value, colours: Value | None = None) -> None:
        """Outline each block of a Grid from its first corner to its last."""
        self.marks.append(Mark("box", panel, firsts, colours, ends=lasts))

    def badge(self, panel: Panel, cells: Value, labels: Value) -> None:
        """A few characters in the corner of each square cell, or beside each round one."""
        self.marks.append(Mark("badge", panel, cells, labels=labels))

    def wire(
        self,
        panel: Panel,
        tails: Value,
        end_panel: Panel,
        heads: Value,
        colours: Value | None = None,
        labels: Value | None = None,
    ) -> None:
        self.marks.append(Mark("wire", panel, tails, colours, labels, heads, end_panel))

    def veil(self, panel: Panel) -> None:
        """Fade a whole panel."""
        self.marks.append(Mark("veil", panel))


@dataclass(frozen=True)
class Address:
    """How a link names a part's items: as cells of `shape`, of which only the `kept` ones may be items."""

    shape: Shape
    kept: Ints | None = None
    order: Order = "F"

    def cell(self, index: int) -> Shape:
        return cell_at(1 + int(index if self.kept is None else self.kept[index]), self.shape, self.order)

    def index(self, cell: Shape, name: str) -> int:
        index = linear_index(checked_cell(cell, self.shape, name), self.shape, self.order) - 1
        if self.kept is None:
            return index
        if index not in self.kept:
            raise InputError(f"The {name} {cell_text(cell)} is left out. Pick another.")
        return int(np.searchsorted(self.kept, index))


class Line(NamedTuple):
    phrases: list[Phrase]
    when: Value
    working: bool


class Target(NamedTuple):
    panel: Panel
    item: Expr
    edges: bool


class Editor(NamedTuple):
    name: str
    panel: Panel
    cell: Value
    value: Value


class Part(Marks):
    """A run of items that light up and read out alike, such as the windows of one filter.

    `index` is the selected item, from 0. It keeps its last value while another kind is selected.
    """

    def __init__(self, kind: str, first: int, count: int, address: Address | None) -> None:
        super().__init__()
        self.first, self.count, self.address = first, count, address
        self.base = 1  # Where the player's "go to" box counts from. Links count from 1.
        self.index = Expr("variable", f"selected {kind}") - first
        self.lines: list[Line] = []
        self.targets: list[Target] = []
        self.editor: Editor | None = None

    def pointed_at(self, panel: Panel, index: Expr = CELL, edges: bool = False) -> None:
        """Pointing at the panel's CELL, or its edge number CELL, selects this item, if there is one."""
        self.targets.append(Target(panel, index, edges))

    def say(self, *pieces: Value | Phrase, when: Value = 1, working: bool = False) -> None:
        """Add a line to the readout. A line of `working` gives the result away, so Predict hides it."""
        self.lines.append(Line([p if isinstance(p, Phrase) else Phrase(p) for p in pieces], when, working))

    def edited_in(self, panel: Panel, name: str, cell: Value, value: Value) -> None:
        """Let the student type over this cell. The page gets the name, the item's index and the text."""
        self.editor = Editor(name, panel, cell, value)


@dataclass
class Kind:
    """One kind of thing to select. The transport steps through its parts one after another."""

    name: str
    plural: str
    parts: list[Part] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(part.count for part in self.parts)
