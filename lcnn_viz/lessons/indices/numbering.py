"""One box of numbered cells: its grid, its rulers, and the arithmetic of its selected cell."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Mask, Shape
from lcnn_viz.core.indices import Order, place_values
from lcnn_viz.drawing.grids import joined, ravel, ruler
from lcnn_viz.drawing.style import CELL_COLOURS
from lcnn_viz.player import (
    CELL,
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
class Box:
    """Something whose cells get numbers. Only the `chosen` ones do, if it has a mask."""

    title: str
    noun: str
    values: Floats
    chosen: Mask | None = None
    inside: tuple[slice, ...] = ()  # The cells that are not padding.
    holes: Mask | None = None  # They keep their numbers.


@dataclass(frozen=True, eq=False)
class Numbering:
    """A box's cells in `order`, counted from `base`, after the `earlier` cells of other boxes.

    A cell's "position" is its 0-based place in that order; its "item" is the same without skipped cells.
    """

    box: Box
    order: Order
    base: int
    earlier: int

    @property
    def shape(self) -> Shape:
        return self.box.values.shape

    @cached_property
    def kept(self) -> Ints | None:
        return None if self.box.chosen is None else np.flatnonzero(self.box.chosen.ravel(self.order))

    @cached_property
    def flat(self) -> Floats:
        return self.box.values.ravel(self.order)[slice(None) if self.kept is None else self.kept]

    def position_of(self, item: Expr) -> Expr:
        return item if self.kept is None else table(self.kept)[item]

    def item_of(self, cell: Expr) -> Expr:
        """−1 for a skipped cell."""
        position = cell if self.order == "F" else ravel(cell.unravel(self.shape), self.shape, self.order)
        if self.box.chosen is None:
            return position
        chosen = self.box.chosen.ravel(self.order)
        return table(np.where(chosen, chosen.cumsum() - 1, -1))[position]

    def is_hole(self, cell: Expr) -> Expr:
        return table([0]) if self.box.holes is None else table(self.box.holes)[cell]

    def textures(self) -> Expr:
        textures = (self.item_of(CELL) < 0) * Texture.CROSSED
        for along, inside in zip(CELL.unravel(self.shape), self.box.inside, strict=False):
            textures = where((along >= inside.start) & (along < inside.stop), textures, Texture.DOTTED)
        return textures

    def rulers(self, part: Part, axes: list[Expr]) -> list[Grid]:
        rulers = [ruler(f"axis {k + 1}", length, self.base) for k, length in enumerate(self.shape)]
        for k, axis in enumerate(rulers):
            part.fill(axis, axes[k], CELL_COLOURS[k])
            part.ring(axis, axes[k])
            part.pointed_at(axis, self.item_of(ravel([*axes[:k], CELL, *axes[k + 1 :]], self.shape)))
        return rulers

    def tell(self, part: Part, position: Expr) -> None:
        """Lemma 2 term by term, Corollary 5 axis by axis, and the same in NumPy."""
        shape, base = self.shape, self.base
        axes, colours = position.unravel(shape, self.order), table(CELL_COLOURS[: len(shape)])
        per_axis = list(zip(axes, place_values(shape, self.order), shape, strict=True))
        name = strong(f"{self.box.noun} (", joined([along + base for along in axes], ","), ")")
        index = result(part.index + (self.earlier + base))
        part.say(name, " has index ", index, self._adjustments(part, position))
        part.say(
            "It is a hole: it keeps its number, but has no value.", when=self.is_hole(ravel(axes, shape))
        )

        one = "1 + " * base
        terms = [text(text("(", along + 1, " − 1)") if base else along, f"·{p}") for along, p, _ in per_axis]
        products = concat(*[along * place for along, place, _ in per_axis]).join(" + ")
        total = text(f" = {one}", products, " = ", position + base)
        part.say(f"Index: {one}", listing(concat(*terms), " + ", colours), total, working=True)

        plus = " + 1" * base
        steps = [text("⌊", position, f" / {p}⌋ mod {n}{plus} = ", along + base) for along, p, n in per_axis]
        shift = text(position + 1, " − 1 = ", position, ", so ") if base else ""
        part.say("And back: ", shift, listing(concat(*steps), ", ", colours), working=True)

        cell = text("(", joined(axes, ", "), "," * (len(shape) == 1), ")")
        rest = f', {shape}, order="{self.order}")'
        forth, back = (
            code("np.ravel_multi_index(", cell, rest, plus),
            code("np.unravel_index(", position, rest),
        )
        part.say("NumPy, from 0: " if base else "NumPy: ", forth, " and ", back, working=True)

    def _adjustments(self, part: Part, position: Expr) -> Expr | str:
        """From a window's number on its own map to its sop neuron's (Corollary 3)."""
        if self.kept is None and not self.earlier:
            return ""
        skipped = "" if self.kept is None else text(", less ", position - part.index, " skipped before it")
        earlier = f", plus the {self.earlier} of earlier filters" if self.earlier else ""
        return text(": that is ", position + self.base, " on its own map", skipped, earlier)
