"""From solids to rows of neurons, one axis at a time. In the last pose, an axis's step is its place value.

That is Lemma 2: a cell's place in the row is the sum of its coordinates times their place values.
"""

from collections.abc import Sequence
from math import prod

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.player.space import Pose

ACROSS, DOWN, AWAY = np.eye(3)
SLICE_PITCH = 1.35  # Slices stand a little apart, so that they can be told from one another.
GAP = 3  # Between solids, in cubes.
ROW_CUBES = 36  # A cube of a short row grows as large as if this many filled the longest.


def unrolling(layers: Sequence[Sequence[Shape]], notation: Notation = PAPER) -> list[list[Pose]]:
    """Each shape's poses. The layers stand side by side, step clear of one another, and then unroll.

    >>> [pose.steps for pose in unrolling([[(6, 7)]])[0][1:]]
    [[(0.0, 1.0, 0.0), (1.0, 0.0, 0.0)], [(1.0, 0.0, 0.0), (6.0, 0.0, 0.0)]]
    """
    rank = len(layers[0][0])
    moments = [_side_by_side(layers), _side_by_side(layers, staggered=True)]
    for joined in range(min(2, rank), rank + 1):
        moments.append(_in_rows(layers, notation.fastest_first(rank), joined))
    return [list(poses) for poses in zip(*moments, strict=True)]


def centres(pose: Pose, shape: Shape) -> Floats:
    """A row for each cube, in the order of Lemma 2."""
    coordinates = np.unravel_index(np.arange(prod(shape)), shape, order="F")
    return np.asarray(pose.corner + np.column_stack(coordinates) @ np.array(pose.steps))


def _solid_steps(shape: Shape) -> Floats:
    """Rows, columns and slices as a grid has them. Further axes make a row of solids, then rows of those."""
    steps = [ACROSS] if len(shape) == 1 else [DOWN, ACROSS, SLICE_PITCH * AWAY][: len(shape)]
    for axis in range(3, len(shape)):
        direction = ACROSS if axis % 2 else DOWN
        size = _size(np.array(steps), shape[:axis])
        steps.append(direction * (size @ direction + 1 + 0.6 * SLICE_PITCH * shape[2]))
    return np.array(steps)


def _row_steps(shape: Shape, fastest_first: Shape, joined: int) -> Floats:
    """The `joined` fastest axes make a row. The others stack such rows, with a gap after each run."""
    steps = np.zeros((len(shape), 3))
    along, down = 1.0, 1.15
    for axis in fastest_first[:joined]:
        steps[axis] = along * ACROSS
        along *= shape[axis]
    for axis in fastest_first[joined:]:
        steps[axis] = down * DOWN
        down = down * shape[axis] + 0.6
    return steps


def _size(steps: Floats, shape: Shape) -> Floats:
    """Across, down and away."""
    return np.asarray((np.array(shape) - 1) @ steps + 1)


def _pose(middle: Floats, steps: Floats, shape: Shape, size: float = 1) -> Pose:
    corner = middle - (_size(steps, shape) - 1) / 2
    return Pose(tuple(corner.round(3).tolist()), list(map(tuple, steps.round(3).tolist())), round(size, 3))


def _side_by_side(layers: Sequence[Sequence[Shape]], staggered: bool = False) -> list[Pose]:
    """Signals are long, so those lie one under another from the start."""
    are_signals = len(layers[0][0]) == 1
    outer, inner = (DOWN, ACROSS) if are_signals else (ACROSS, DOWN)
    poses, start, top = [], 0.0, 0.0
    for shapes in layers:
        sizes = np.array([_size(_solid_steps(shape), shape) for shape in shapes])
        breadth, slant = (sizes @ outer).max(), 0.25 * (sizes @ AWAY).max()  # A turned solid needs more room.
        length = (sizes @ inner + GAP + slant).sum()
        drop = top + length / 2 if staggered and not are_signals else 0
        for shape, middle in zip(shapes, _middles(sizes @ inner, GAP + slant), strict=True):
            place = (start + slant + breadth / 2) * outer + (drop + middle) * inner
            poses.append(_pose(place, _solid_steps(shape), shape))
        start += breadth + 2 * slant + 0.6 * GAP
        top += length - GAP / 2
    return poses


def _in_rows(layers: Sequence[Sequence[Shape]], fastest_first: Shape, joined: int) -> list[Pose]:
    steps = [[_row_steps(shape, fastest_first, joined) for shape in shapes] for shapes in layers]
    sizes = [np.array(list(map(_size, *layer))) for layer in zip(steps, layers, strict=True)]
    lengths = [(each @ ACROSS).sum() + GAP * (len(each) - 1) for each in sizes]
    longest, poses, top = max(lengths), [], 0.0
    for n, shapes in enumerate(layers):
        size = min(max(longest / ROW_CUBES, 1), longest / lengths[n])
        is_last = n == len(layers) - 1 and joined == len(fastest_first)
        pitch = min(longest / lengths[n], 3 * size) if is_last else size
        stretch = np.array([pitch, size, 1])
        height = size * (sizes[n] @ DOWN).max()
        top += 0.12 * longest * is_last  # Room for the edges.
        for shape, step, middle in zip(shapes, steps[n], _middles(sizes[n] @ ACROSS, GAP), strict=True):
            poses.append(
                _pose(pitch * middle * ACROSS + (top + height / 2) * DOWN, step * stretch, shape, size)
            )
        top += height + max(0.07 * longest, 1.5)
    return poses


def _middles(lengths: Floats, gap: float) -> Floats:
    """Of things of these lengths in a line, around 0."""
    ends = np.cumsum(lengths + gap) - gap
    return np.asarray(ends - lengths / 2 - ends[-1] / 2)
