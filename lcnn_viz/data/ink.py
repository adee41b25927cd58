"""Finding one written character in a picture, and changing the width of its lines. NumPy only."""

from itertools import product
from math import hypot

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Floats, Ints, Mask
from lcnn_viz.data.resizing import as_picture, resized

SEARCH_SIDE, CLOSE_SIDE = 256, 128  # The picture is searched at one size, and its ink is read at the other.
WIDEST_PEN = 0.3  # Of the picture's longer side. Anything wider is paper, or a shadow on it.
FAINTEST, FAINTEST_AFAR = 0.13, 0.04  # The least contrast that is ink. Shrinking makes a thin line paler.
ABOVE_NOISE = 8  # Ink stands out this many times more than the paper's grain.
INKED = 0.45  # Of the strongest contrast.
SMALLEST = 6  # Pixels across. Anything less is dust.
AROUND = [(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)]  # Clockwise from the top.


def find_ink(given: ArrayLike) -> Mask | None:
    """The character in an H×W or H×W×3 picture, cropped. None if nothing is written there."""
    picture = as_picture(given)
    if _is_cut_close(picture):
        picture = _with_margin(_within(picture, SEARCH_SIDE))
    small = _within(picture, SEARCH_SIDE)
    light = _ink_is_light(small.mean(axis=2))
    if (found := _character(small, light, FAINTEST_AFAR)) is None:
        return None
    zoom = max(picture.shape[:2]) / max(small.shape[:2])
    margin = np.ptp(found, axis=0).max() / 4
    top, left = ((found.min(axis=0) - margin) * zoom).clip(0).astype(int)
    bottom, right = ((found.max(axis=0) + 1 + margin) * zoom).astype(int)
    close = picture[top:bottom, left:right]
    if (found := _character(resized(close, CLOSE_SIDE / max(close.shape[:2])), light, FAINTEST)) is None:
        return None
    ink = np.zeros(np.ptp(found, axis=0) + 1, bool)
    ink[*(found - found.min(axis=0)).T] = True
    return ink


def middle_lines(ink: Mask) -> Mask:
    """Lines one pixel wide. Guo and Hall's thinning (1989) peels off pixels whose loss breaks no line."""
    while True:
        before = ink
        for turn in (0, 4):
            n, ne, e, se, s, sw, w, nw = np.roll(_shifted(ink, AROUND), turn, axis=0)
            lines = np.sum([~n & (ne | e), ~e & (se | s), ~s & (sw | w), ~w & (nw | n)], axis=0)
            pairs = [[nw | n, ne | e, se | s, sw | w], [n | ne, e | se, s | sw, w | nw]]
            neighbours = np.sum(pairs, axis=1).min(axis=0)
            ink = ink & ~((lines == 1) & (neighbours >= 2) & (neighbours <= 3) & ~((s | sw | ~nw) & w))
        if np.array_equal(ink, before):
            return ink


def widened(ink: Mask, radius: int) -> Mask:
    """Traced with a round pen, on a page that is larger by the radius on every side."""
    tip = [step for step in product(range(-radius, radius + 1), repeat=2) if hypot(*step) < radius + 0.5]
    return np.asarray(_shifted(np.pad(ink, radius), tip).any(axis=0))


def _shifted(ink: Mask, steps: list[tuple[int, ...]] | list[tuple[int, int]]) -> Mask:
    """For each step (down, across), every pixel's neighbour that way."""
    reach = np.abs(steps).max()
    return np.asarray(sliding_window_view(np.pad(ink, reach), ink.shape)[*(np.transpose(steps) + reach)])


def _within(picture: Floats, side: int) -> Floats:
    return resized(picture, min(1, side / max(picture.shape[:2])))


def _sides(picture: Floats) -> list[Floats]:
    return [picture[0], picture[-1], picture[:, 0], picture[:, -1]]


def _is_cut_close(picture: Floats) -> bool:
    """Whether ink touches all four sides. Along a side, it would pass for a shadow."""
    grey = picture.mean(axis=2)
    two_toned = np.mean(abs(grey - (grey.min() + grey.max()) / 2) > 0.4 * np.ptp(grey)) > 0.7
    paper = np.median(np.concatenate(_sides(grey)))
    return bool(two_toned) and all(abs(side - paper).max() > np.ptp(grey) / 4 for side in _sides(grey))


def _with_margin(picture: Floats) -> Floats:
    paper = np.median(np.concatenate(_sides(picture)), axis=0)
    margin = max(picture.shape[:2]) // 4
    return np.asarray(np.pad(picture - paper, [(margin, margin), (margin, margin), (0, 0)]) + paper)


def _ink_is_light(grey: Floats) -> bool:
    """Wiping off the ink leaves a smooth page. Wiping off the paper does not."""
    without_light, without_dark = (
        sum(np.sum(np.diff(_paper(sign * grey), axis=axis) ** 2) for axis in (0, 1)) for sign in (-1, 1)
    )
    return bool(without_light < without_dark)


def _paper(picture: Floats) -> Floats:
    """The picture without its narrow dark marks: a max pooling wipes them off, and a min pooling then puts
    the edges of shadows back where they were."""
    reach = round(WIDEST_PEN * max(picture.shape[:2]) / 2)
    framed = np.pad(picture, [(2 * reach,) * 2] * 2 + [(0, 0)] * (picture.ndim - 2), "edge")
    return -_brightest(-_brightest(framed, 2 * reach + 1), 2 * reach + 1)


def _brightest(picture: Floats, window: int) -> Floats:
    """Max pooling with stride 1. Two windows that overlap make a longer one, so few steps are needed."""
    for _ in range(2):
        length = 1
        while step := min(length, window - length):
            picture, length = np.maximum(picture[:-step], picture[step:]), length + step
        picture = picture.swapaxes(0, 1)
    return picture


def _character(picture: Floats, light: bool, faintest: float) -> Ints | None:
    """The (row, column) of each pixel of the largest mark, and of the marks that belong with it."""
    paper = -_paper(-picture) if light else _paper(picture)
    # A shadow dims ink and paper alike, so their ratio counts. The 0.2 quiets the noise in dark places.
    contrast = (abs(picture - paper) / (paper.clip(0) + 0.2)).mean(axis=2)
    contrast -= np.quantile(contrast, 0.25)
    noise = -np.quantile(contrast, 0.05)
    strongest = np.sort(contrast, axis=None)[-min(contrast.size, 2 * SMALLEST)]
    if strongest < max(faintest, ABOVE_NOISE * noise):
        return None
    found, *others = sorted(_marks(contrast > INKED * strongest), key=len, reverse=True)
    for mark in others:
        gap = np.maximum(mark.min(axis=0) - found.max(axis=0), found.min(axis=0) - mark.max(axis=0)).max()
        size = np.ptp(found, axis=0).max()
        if gap < size / 3 and np.ptp(mark, axis=0).max() > size / 8:
            found = np.concatenate([found, mark])
    return found if np.ptp(found, axis=0).max() >= SMALLEST else None


def _marks(ink: Mask) -> list[Ints]:
    """The groups of pixels that touch."""
    left, marks = {(row, column) for row, column in np.argwhere(ink).tolist()}, []
    while left:
        mark = [left.pop()]
        for row, column in mark:
            touching = left.intersection((row + down, column + across) for down, across in AROUND)
            left -= touching
            mark += touching
        marks.append(np.array(mark))
    return marks
