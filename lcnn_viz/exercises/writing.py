"""Cells, shapes and numbers for a question's text. Each is written both ways, and the quiz picks one."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.indices import cell_at, linear_index
from lcnn_viz.core.notation import PAPER, PYTORCH, Notation


def either(write: Callable[[Notation], object]) -> str:
    """
    >>> either(lambda notation: notation.base)
    '{1|0}'
    """
    paper, pytorch = write(PAPER), write(PYTORCH)
    return str(paper) if paper == pytorch else f"{{{paper}|{pytorch}}}"


def cell_text(cell: Sequence[int]) -> str:
    return either(lambda notation: notation.cell(cell))


def shape_text(shape: Sequence[int]) -> str:
    return either(lambda notation: notation.shape(shape))


def axis_by_axis(rank: int, write: Callable[[Notation, int], str]) -> list[str]:
    """A line for each stored axis k, in the order in which the axes are written."""

    def line(turn: int) -> str:
        def written(notation: Notation) -> str:
            k = notation.axes(rank)[turn]
            return f"{notation.axis(k, rank).capitalize()}: {write(notation, k)}"

        return either(written)

    return list(map(line, range(rank)))


def number_of(cell: Shape, shape: Shape, notation: Notation) -> int:
    return notation.number(linear_index(cell, shape) - 1, shape)


def cell_numbered(number: int, shape: Shape, notation: Notation) -> Shape:
    return cell_at(1 + notation.index(number - notation.base, shape), shape)


def misordered(notation: Notation) -> Notation:
    """As a student has it who goes across where the notation goes down, or the other way about."""
    return notation.pick(replace(PAPER, order="C"), replace(PAPER, base=0))


def backwards(per_axis: Shape, notation: Notation) -> Shape:
    return notation.stored(notation.arranged(per_axis)[::-1])
