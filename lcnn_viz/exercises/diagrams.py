"""What a question shows: small tensors whole, and of large ones the part that the question needs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Literal

from lcnn_viz.core.arrays import Mask, Shape
from lcnn_viz.core.windows import Pairs, PowerTensor
from lcnn_viz.core.words import number_text
from lcnn_viz.exercises.writing import (
    either,
    shape_text,
)

MOST_CELLS = 150
MOST_ACROSS = 20
MARGIN = 2
RULER_CELLS = 40

Runs = Sequence[Sequence[int]]  # One list of coordinates per axis; their product is a set of cells.
Notes = Callable[[Shape], object]
Kind = Literal["cell", "padding", "hole"]


@dataclass(frozen=True)
class Cell:
    """The question rings the `given` cells. The solution lights those with a `tone`, and adds the `note`."""

    at: Shape
    value: float | None = None
    kind: Kind = "cell"
    given: bool = False
    tone: int | None = None
    note: str = ""

    @property
    def text(self) -> str:
        return "" if self.value is None else number_text(self.value)


@dataclass(frozen=True)
class Illustration:
    """A block of cells in Lemma 2's order. If `clickable`, a click answers with the cell's coordinates."""

    title: str
    shape: Shape
    cells: tuple[Cell, ...]
    clickable: bool = False
    ruler: bool = False

    @property
    def slices(self) -> list[list[tuple[Cell, ...]]]:
        """Each slice of the first two axes, row by row. A vector is one row."""
        rows = self.shape[0] if len(self.shape) > 1 else 1
        area = prod(self.shape[:2])
        firsts = range(0, len(self.cells), area)
        return [[self.cells[first + row : first + area : rows] for row in range(rows)] for first in firsts]


@dataclass(frozen=True)
class TensorBox:
    """A tensor to draw. Its padding has coordinates below 1 and above its size."""

    name: str
    shape: Shape
    padding: Pairs = ()
    holes: Mask | None = None

    @staticmethod
    def of_input(windows: PowerTensor) -> "TensorBox":
        return TensorBox("Input {T|x}", windows.shape, windows.padding)

    @property
    def axes(self) -> list[range]:
        pairs = self.padding or ((0, 0),) * len(self.shape)
        return [range(1 - pad[0], n + pad[1] + 1) for n, pad in zip(self.shape, pairs, strict=True)]

    @property
    def fits(self) -> bool:
        """Whether it is shown whole."""
        return _fits(self.axes)

    def numbers(
        self,
        value: Callable[[Shape], float | None],
        needed: Collection[Shape],
        *,
        given: Collection[Shape] = (),
        lit: Mapping[Shape, int] = {},
        notes: Mapping[Shape, object] = {},
        clickable: bool = False,
    ) -> list[Illustration]:
        """The values, with every `needed` cell on show."""

        def cell(at: Shape) -> Cell:
            kind, note = self._kind(at), str(notes.get(at, ""))
            return Cell(at, value(at) if kind == "cell" else None, kind, at in given, lit.get(at), note)

        blocks = [self.axes] if self.fits else [self._grown(block) for block in _blocks(needed)]
        return [self._diagram(block, cell, clickable) for block in blocks]

    def outline(
        self, given: Runs, lit: Runs, notes: Notes = lambda _: "", clickable: bool = False
    ) -> list[Illustration]:
        """The cells without their values. A large tensor becomes one ruler per axis (Lemma 1)."""
        if not self.fits:
            return [self._ruler(k, given[k] if given else (), lit[k]) for k in range(len(self.shape))]

        def cell(at: Shape) -> Cell:
            tone = 0 if _among(at, lit) else None
            return Cell(at, None, self._kind(at), _among(at, given), tone, str(notes(at)))

        return [self._diagram(self.axes, cell, clickable)]

    def _diagram(self, block: list[range], cell: Callable[[Shape], Cell], clickable: bool) -> Illustration:
        title = f"{self.name} {shape_text(self.shape)}" + ("" if block == self.axes else " (part)")
        return Illustration(title, tuple(map(len, block)), tuple(map(cell, cells_of(block))), clickable)

    def _ruler(self, k: int, given: Sequence[int], lit: Sequence[int]) -> Illustration:
        whole, n = self.axes[k], self.shape[k]
        skipped = max(0, min((lit[0] - whole.start) // 20 * 20, len(whole) - RULER_CELLS))
        shown = whole[skipped : skipped + RULER_CELLS]
        cells = (
            Cell((i,), None, "cell" if 1 <= i <= n else "padding", i in given, 0 if i in lit else None)
            for i in shown
        )
        title = either(lambda notation: notation.axis(k, len(self.shape)).capitalize()) + (
            "" if shown == whole else " (part)"
        )
        return Illustration(title, (len(shown),), tuple(cells), ruler=True)

    def _kind(self, at: Shape) -> Kind:
        if not inside(at, self.shape):
            return "padding"
        return "hole" if self.holes is not None and self.holes[tuple(i - 1 for i in at)] else "cell"

    def _grown(self, block: list[range]) -> list[range]:
        """With some rows and columns around it, so that finding the cells is still part of the question."""
        for _, k in product(range(MARGIN), range(min(2, len(block)))):
            whole = self.axes[k]
            wider = range(max(block[k].start - 1, whole.start), min(block[k].stop + 1, whole.stop))
            if _fits(grown := [*block[:k], wider, *block[k + 1 :]]):
                block = grown
        return block


def inside(cell: Shape, shape: Shape) -> bool:
    return all(1 <= i <= n for i, n in zip(cell, shape, strict=True))


def cells_of(runs: Runs) -> list[Shape]:
    """The product of the runs (Definition 7), in Lemma 2's order.

    >>> cells_of([[4, 5], [3, 4]])
    [(4, 3), (5, 3), (4, 4), (5, 4)]
    """
    return [cell[::-1] for cell in product(*reversed(runs))]


def tones(cells: Iterable[Shape]) -> dict[Shape, int]:
    """One colour per term of a sum."""
    return {cell: tone for tone, cell in enumerate(cells)}


def _among(at: Shape, runs: Runs) -> bool:
    return bool(runs) and all(i in run for i, run in zip(at, runs, strict=True))


def _fits(block: list[range]) -> bool:
    return prod(map(len, block)) <= MOST_CELLS and max(map(len, block)) <= MOST_ACROSS


def _blocks(cells: Collection[Shape]) -> Iterator[list[range]]:
    """Blocks that hold all the cells, halved along their longest axis until each can be shown."""
    block = [range(min(along), max(along) + 1) for along in zip(*cells, strict=True)]
    if _fits(block):
        yield block
        return
    k = max(range(len(block)), key=lambda k: len(block[k]))
    middle = block[k][len(block[k]) // 2]
    yield from _blocks([cell for cell in cells if cell[k] < middle])
    yield from _blocks([cell for cell in cells if cell[k] >= middle])
