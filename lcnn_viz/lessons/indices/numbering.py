"""One box of numbered cells: its grid, its rulers, and the arithmetic of its selected cell."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lcnn_viz.core.arrays import Floats, Mask, Shape
from lcnn_viz.core.notation import Notation
from lcnn_viz.drawing.grids import coordinates, joined, ravel, ruler
from lcnn_viz.drawing.style import CELL_COLOURS
from lcnn_viz.player import (
    CELL,
    Address,
    Expr,
    Grid,
    Part,
    Texture,
    code,
    concat,
    listing,
    result,
    strong,
    table,
    text,
    where,
)


@dataclass(frozen=True, eq=False)
class CellBox:
    """Something whose cells get numbers. Only the `chosen` ones do, if it has a mask."""

    title: str
    noun: str
    values: Floats
    chosen: Mask | None = None
    inside: tuple[slice, ...] = ()  # The cells that are not padding.
    holes: Mask | None = None  # They keep their numbers.


@dataclass(frozen=True, eq=False)
class NumberedBox:
    """A box's cells as a notation numbers them, after the `earlier` cells of other boxes.

    A cell's "position" is its 0-based place among all the box's cells, the skipped ones too.
    """

    box: CellBox
    notation: Notation
    earlier: int

    @property
    def shape(self) -> Shape:
        return self.box.values.shape

    @cached_property
    def address(self) -> Address:
        kept = None if self.box.chosen is None else np.flatnonzero(self.box.chosen.ravel("F"))
        return Address(self.shape, kept, notation=self.notation)

    @cached_property
    def flat(self) -> Floats:
        chosen = slice(None) if self.box.chosen is None else self.notation.flat(self.box.chosen)
        return self.notation.flat(self.box.values)[chosen]

    def cell_of(self, item: Expr) -> Expr:
        return item if self.address.kept is None else table(self.address.kept)[item]

    def number_of(self, cell: Expr) -> Expr:
        return self.address.place(self.item_of(cell)) + (self.earlier + self.notation.base)

    def item_of(self, cell: Expr) -> Expr:
        """−1 for a skipped cell."""
        if self.box.chosen is None:
            return cell
        chosen = self.box.chosen.ravel("F")
        return table(np.where(chosen, chosen.cumsum() - 1, -1))[cell]

    def is_hole(self, cell: Expr) -> Expr:
        return table([0]) if self.box.holes is None else table(self.box.holes)[cell]

    def textures(self) -> Expr:
        textures = (self.item_of(CELL) < 0) * Texture.CROSSED
        for along, inside in zip(CELL.unravel(self.shape), self.box.inside, strict=False):
            textures = where((along >= inside.start) & (along < inside.stop), textures, Texture.DOTTED)
        return textures

    def rulers(self, part: Part, axes: list[Expr]) -> list[Grid]:
        notation, rank = self.notation, len(self.shape)
        rulers = [ruler(notation.axis(k, rank), n, notation.base) for k, n in enumerate(self.shape)]
        for k, axis in enumerate(rulers):
            part.fill(axis, axes[k], CELL_COLOURS[k])
            part.ring(axis, axes[k])
            part.pointed_at(axis, self.item_of(ravel([*axes[:k], CELL, *axes[k + 1 :]], self.shape)))
        return list(notation.arranged(rulers))

    def tell(self, part: Part, cell: Expr) -> None:
        """Lemma 2 term by term, Corollary 5 axis by axis, and the same in NumPy."""
        notation, shape, base = self.notation, self.shape, self.notation.base
        position, colours = notation.place(cell, shape), table(notation.arranged(CELL_COLOURS[: len(shape)]))
        per_axis = notation.arranged(
            [*zip(cell.unravel(shape), notation.place_values(shape), shape, strict=True)]
        )
        name = strong(f"{self.box.noun} ", coordinates(cell, shape, notation=notation))
        index = result(part.place + (self.earlier + base))
        part.say(name, " has index ", index, self._adjustments(part, position))
        part.say("It is a hole: it keeps its number, but has no value.", when=self.is_hole(cell))

        one, plus = ("1 + ", " + 1") if base else ("", "")
        terms = [text(text("(", along + 1, " − 1)") if base else along, f"·{p}") for along, p, _ in per_axis]
        products = concat(*[along * place for along, place, _ in per_axis]).join(" + ")
        total = text(f" = {one}", products, " = ", position + base)
        part.say(f"Index: {one}", listing(concat(*terms), " + ", colours), total, working=True)

        steps = [text("⌊", position, f" / {p}⌋ mod {n}{plus} = ", along + base) for along, p, n in per_axis]
        shift = text(position + 1, " − 1 = ", position, ", so ") if base else ""
        part.say("And back: ", shift, listing(concat(*steps), ", ", colours), working=True)

        axes = text("(", joined([along for along, *_ in per_axis], ", "), ",)" if len(shape) == 1 else ")")
        rest = f', {notation.arranged(shape)}, order="{notation.order}")'
        forth = code("np.ravel_multi_index(", axes, rest, plus)
        back = code("np.unravel_index(", position, rest)
        part.say("NumPy counts from 0: " if base else "NumPy: ", forth, "; ", back, working=True)

    def _adjustments(self, part: Part, position: Expr) -> Expr | str:
        """From a window's number on its own map to its sop neuron's (Corollary 3)."""
        if self.box.chosen is None and not self.earlier:
            return ""
        skipped = (
            "" if self.box.chosen is None else text(", less ", position - part.place, " skipped before it")
        )
        earlier = f", plus the {self.earlier} of earlier filters" if self.earlier else ""
        return text(": that is ", position + self.notation.base, " on its own map", skipped, earlier)
