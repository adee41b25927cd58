"""What can be selected in a scene, and what each selection lights up and says."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod
from typing import NamedTuple, cast

import numpy as np

from lcnn_viz.core.arrays import Ints, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.indices import cell_at, checked_cell, linear_index
from lcnn_viz.core.notation import PAPER, Index, Notation
from lcnn_viz.core.words import cell_text
from lcnn_viz.player.expressions import CELL, Expr, Value, table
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

    def cover(self, panel: Panel, firsts: Value, lasts: Value, colours: Value) -> None:
        """Paint over each such block."""
        self.marks.append(Mark("cover", panel, firsts, colours, ends=lasts))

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

    def arc(self, panel: Panel, end_panel: Panel, depth: float = 0.4) -> None:
        """An arrow from one `centred` panel to another, under those between them. `depth` is from 0 to 1."""
        self.marks.append(Mark("arc", panel, depth, end_panel=end_panel))

    def flow(self, panel: Panel, tails: Value, end_panel: Panel, heads: Value) -> None:
        """Thin curves to the next panel of the row. Their ends are heights, from 0 at the top to 1."""
        self.marks.append(Mark("flow", panel, tails, ends=heads, end_panel=end_panel))

    def group(self, panel: Panel, end_panel: Panel, name: Value) -> None:
        """A named frame around a run of panels."""
        self.marks.append(Mark("group", panel, labels=name, end_panel=end_panel))

    def veil(self, panel: Panel, when: Value = 1) -> None:
        """Fade a whole panel."""
        self.marks.append(Mark("veil", panel, when))


@dataclass(frozen=True)
class Address:
    """A part's items as cells of `shape`, of which only the `kept` ones may be items.

    Items are in the order of Lemma 2 in any notation. An item's "place" is its turn in the notation's order.
    """

    shape: Shape
    kept: Ints | None = None
    named: bool = True  # Whether a link names an item by its cell. If not, it does so by its number.
    notation: Notation = PAPER  # Scene.part sets it, unless it is given.
    each: "Address | None" = None  # If given, every cell stands for a run of items: those of this address.
    first: Shape = ()  # For the "go to" box: the first cell's coordinates as the paper counts, if not all 1.

    @property
    def count(self) -> int:
        cells = prod(self.shape) if self.kept is None else len(self.kept)
        return cells * (self.each.count if self.each else 1)

    def place(self, item: Index) -> Index:
        if self.each:
            return self._in_runs(item, self.each, Address.place)
        if self.kept is None:
            return self.notation.place(item, self.shape)
        return _looked_up(np.argsort(self._visited), item)

    def item(self, place: Index) -> Index:
        if self.each:
            return self._in_runs(place, self.each, Address.item)
        if self.kept is None:
            return self.notation.index(place, self.shape)
        return _looked_up(self._visited, place)

    def _in_runs(self, at: Index, each: "Address", turn: Callable[["Address", Index], Index]) -> Index:
        return cast(
            Index, turn(replace(self, each=None), at // each.count) * each.count + turn(each, at % each.count)
        )

    @cached_property
    def _visited(self) -> Ints:
        return np.argsort(self.notation.place(np.asarray(self.kept), self.shape))

    def cell(self, index: int) -> Shape:
        return cell_at(1 + int(index if self.kept is None else self.kept[index]), self.shape)

    def index(self, cell: Shape, name: str) -> int:
        index = linear_index(checked_cell(cell, self.shape, name), self.shape) - 1
        if self.kept is None:
            return index
        if index not in self.kept:
            raise InputError(f"The {name} {cell_text(cell)} is left out. Pick another.")
        return int(np.searchsorted(self.kept, index))


def _looked_up(entries: Ints, at: Index) -> Index:
    if (entries == np.arange(len(entries))).all():
        return at
    return cast(Index, (table(entries) if isinstance(at, Expr) else entries)[at])


class ReadoutLine(NamedTuple):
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
    `place` is its turn, from 0, as the player steps in the order of the scene's notation.
    """

    def __init__(self, kind: str, first: int, count: int, address: Address | None) -> None:
        super().__init__()
        self.first, self.count, self.address = first, count, address
        self.base: int | None = None  # Where the "go to" box counts from, if not as the notation does.
        self.place = Expr("variable", f"selected {kind}") - first
        self.index = address.item(self.place) if address else self.place
        self.lines: list[ReadoutLine] = []
        self.targets: list[Target] = []
        self.editor: Editor | None = None

    def pointed_at(self, panel: Panel, index: Expr = CELL, edges: bool = False) -> None:
        """Pointing at the panel's CELL, or its edge number CELL, selects this item, if there is one."""
        self.pointed_at_place(panel, self.address.place(index) if self.address else index, edges)

    def pointed_at_place(self, panel: Panel, place: Expr = CELL, edges: bool = False) -> None:
        """The same for a panel that lists the items in the notation's order, as a flat vector does."""
        self.targets.append(Target(panel, place, edges))

    def say(self, *pieces: Value | Phrase, when: Value = 1, working: bool = False) -> None:
        """Add a line to the readout. A line of `working` gives the result away, so Predict hides it."""
        self.lines.append(
            ReadoutLine([p if isinstance(p, Phrase) else Phrase(p) for p in pieces], when, working)
        )

    def edited_in(self, panel: Panel, name: str, cell: Value, value: Value) -> None:
        """Let the student type over this cell. The page gets the name, the item's index and the text."""
        self.editor = Editor(name, panel, cell, value)


@dataclass
class Kind:
    """One kind of thing to select. The transport steps through its parts one after another."""

    name: str
    plural: str
    parts: list[Part] = field(default_factory=list)
    rests_on: int = 0  # In a scene that `asks`: where it waits while another kind is selected.
    first_part: int | None = None  # The number of its first part in the "go to" box, if not the notation's.

    @property
    def count(self) -> int:
        return sum(part.count for part in self.parts)

    def item(self, place: int) -> int:
        """The item that the player reaches at this step. Both count from 0, across all the parts."""
        part = self.part_with(place)
        return part.first + int(part.address.item(place - part.first)) if part and part.address else place

    def place(self, item: int) -> int:
        part = self.part_with(item)
        return part.first + int(part.address.place(item - part.first)) if part and part.address else item

    def part_with(self, item: int) -> Part | None:
        return next((part for part in self.parts if 0 <= item - part.first < part.count), None)
