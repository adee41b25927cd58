"""What a mouse or a finger drew: lines through points (across, down) of the unit square."""

import re
from collections.abc import Iterable
from itertools import pairwise
from string import ascii_letters, digits

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, as_tensor
from lcnn_viz.core.errors import InputError

Strokes = tuple[tuple[tuple[float, float], ...], ...]

LETTERS = digits + ascii_letters + "-_"
STEPS = 512  # Along each side, so that a point is three letters: 512² = 64³.


def as_strokes(lines: Iterable[ArrayLike]) -> Strokes:
    """Checked, kept inside the square and rounded as a link rounds them, so a link gives the same picture."""
    strokes, count = [], 0
    for line in lines:
        points = as_tensor(line, "A stroke")
        if points.shape[1:] != (2,):
            raise InputError("A stroke is a list of points, each with two numbers: across and down.")
        limits.DRAWN_POINTS.check(count := count + len(points), "The drawing")
        rounded = (points.clip(0, 1) * (STEPS - 1)).round() / (STEPS - 1)
        strokes.append(tuple((across, down) for across, down in rounded.tolist()))
    return tuple(strokes)


def spell_strokes(strokes: Strokes) -> str:
    """Three letters for a point, and a full stop between strokes. None needs escaping in a link.

    >>> spell_strokes(as_strokes([[(0, 0), (1, 1)], [(0.5, 0.25)]]))
    '000___.w20'
    """
    return ".".join("".join(_spell_point(*point) for point in stroke) for stroke in strokes)


def read_strokes(text: str) -> Strokes:
    words = text.split(".") if text else []
    if not all(re.fullmatch(r"([\w-]{3})+", word, re.ASCII) for word in words):
        raise InputError("The drawing is damaged. Copy the whole link, or draw again.")
    return as_strokes([_read_point(point) for point in re.findall("...", word)] for word in words)


def stroke_picture(strokes: Strokes, side: int = 112, pen: float = 0.06) -> Floats:
    """Ink from 0 to 1 on side×side pixels. `pen` is the line's width, as a share of the side.

    >>> stroke_picture(as_strokes([[(0, 0.5), (1, 0.5)]]), side=5, pen=0.4)[:, 0].round(1)
    array([0. , 0.5, 1. , 0.5, 0. ])
    """
    down, across = (np.indices((side, side)) + 0.5) / side
    pixels, distance = across + 1j * down, np.full((side, side), np.inf)
    for stroke in strokes:
        for start, end in pairwise(complex(*point) for point in (stroke[0], *stroke)):
            distance = np.minimum(distance, distance_to_line(pixels, start, end))
    return np.asarray(((pen / 2 - distance) * side + 0.5).clip(0, 1))


def distance_to_line(points: NDArray[np.complex128], start: complex, end: complex) -> Floats:
    """To the nearest point between its ends. A point is across + i·down."""
    along = ((points - start) / (end - start)).real.clip(0, 1) if end != start else 0
    return np.abs(points - start - along * (end - start))


def _spell_point(across: float, down: float) -> str:
    number = round(across * (STEPS - 1)) * STEPS + round(down * (STEPS - 1))
    return "".join(LETTERS[number // 64**place % 64] for place in (2, 1, 0))


def _read_point(letters: str) -> tuple[float, float]:
    number = sum(LETTERS.index(letter) << 6 * place for place, letter in enumerate(reversed(letters)))
    return number // STEPS / (STEPS - 1), number % STEPS / (STEPS - 1)
