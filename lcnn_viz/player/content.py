"""What is in a scene: panels, the links between them, and the text to read out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.panels import Panel, Scale
from lcnn_viz.player.selections import Address, Kind, Marks, Part
from lcnn_viz.player.space import Space
from lcnn_viz.player.tables import LongTable
from lcnn_viz.settings.pin import Pin

Row = Sequence[Panel | Sequence[Panel] | str]
"""From left to right: a panel, a stack of panels, or a sign such as "→"."""

Swatch = Literal["dotted", "striped", "crossed", "fill", "ring", "dashed", "wire", "none"]


@dataclass(eq=False, repr=False)
class SceneContent:
    """What the player shows. It opens on the first kind of selection that was added.

    Write it in the paper's terms. Its `notation` then sets the ticks, the slices' labels, the order of the
    steps, the "go to" box and the words of every string, but for a `table`, `verbatim` text and a Label.
    """

    title: str
    rows: list[Row] = field(default_factory=list)
    other_rows: list[list[Row]] = field(default_factory=list)  # The same panels, if they fit better so.
    phone_rows: list[Row] = field(default_factory=list)  # The same panels, if a phone needs another order.
    kinds: dict[str, Kind] = field(default_factory=dict)
    always: Marks = field(default_factory=Marks)  # Painted under every selection.
    legend: list[tuple[Swatch, str, str]] = field(default_factory=list)
    scales: list[tuple[str, Scale]] = field(default_factory=list)  # Those in the legend.
    # Buttons that send the page the selection. A label may be an expression of it.
    actions: dict[str, Value] = field(default_factory=dict)
    scrolling: float = 1.5  # A cell's size in ems where the rows must wrap and scroll, as on a phone.
    asks: Sequence[str] = ()  # Kinds whose detail comes from the page, so that each step is a pin.
    pace: int = 1100  # Milliseconds per step.
    plays: bool = True  # Whether it moves before anyone clicks.
    notation: Notation = PAPER
    links_by_place: bool = False  # A link's number counts in the notation's order, not in the paper's.
    opens_on: int = 0
    pin: Pin | None = None  # Where an export or a notebook opens, paused.
    predict: bool = False  # Whether it opens there with the results hidden.
    enlarged: int = 0  # The panel that it shows alone there, from 1.
    caption: str = ""  # Words from the page around it, without which an exported picture says too little.
    slide: str = ""  # Its name, if it is one of a series: each step is sent as "step", and none wraps around.
    json: str = ""  # Set once it is packed; see wire_format.py.
    tables: dict[str, LongTable] = field(default_factory=dict)

    def part(self, kind: str, count: int, plural: str = "", address: Address | None = None) -> Part:
        """Add `count` things to select. Parts of one kind are played one after another."""
        group = self.kinds.setdefault(kind, Kind(kind, plural or f"{kind}s"))
        if address and address.notation is PAPER:
            address = replace(address, notation=self.notation)
        group.parts.append(Part(kind, group.count, count, address))
        return group.parts[-1]

    def explain(self, swatch: Swatch, meaning: str, colour: str = "") -> None:
        """Add an entry to the legend, once however many parts of the picture ask for it."""
        if (swatch, meaning, colour) not in self.legend:
            self.legend.append((swatch, meaning, colour))

    def explain_scale(self, scale: Scale, meaning: str) -> None:
        """Add to the legend a scale that several panels share, with its numbers."""
        if (meaning, scale) not in self.scales:
            self.scales.append((meaning, scale))

    @property
    def panels(self) -> list[Panel]:
        stacks = ([item] if isinstance(item, Panel) else item for row in self.rows for item in row)
        placed = [panel for stack in stacks if not isinstance(stack, str) for panel in stack]
        return placed + [solid.grid for panel in placed if isinstance(panel, Space) for solid in panel.solids]

    def pin_at(self, kind: str, index: int) -> Pin:
        """How a link names the player's selection: the same in every notation."""
        item, part = self.kinds[kind].item(index), self.kinds[kind].part_with(index)
        if part and part.address and part.address.named:
            return Pin(kind, cell=part.address.cell(item - part.first))
        return Pin(kind, number=1 + (index if self.links_by_place else item))

    def find(self, pin: Pin | None) -> tuple[str, int] | None:
        """The selection that a link names, if this scene has things of its kind."""
        if pin is None or pin.kind not in self.kinds:
            return None
        kind = self.kinds[pin.kind]
        if pin.cell:
            part = next((part for part in kind.parts if part.address and part.address.named), None)
            return (
                (pin.kind, kind.place(part.first + part.address.index(pin.cell, pin.kind)))
                if part and part.address
                else None
            )
        if not 1 <= pin.number <= kind.count:
            raise InputError(f"There is no {pin.kind} {pin.number}. Pick one from 1 to {kind.count}.")
        return pin.kind, pin.number - 1 if self.links_by_place else kind.place(pin.number - 1)
