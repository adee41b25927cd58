"""Seeded tasks at ranks 1, 3, 4 and 6. Each gives the same examples on every machine."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.checks import seeded
from lcnn_viz.data.examples import DataSet, data_set

PULSES = {
    "rising": [0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4],
    "falling": [1.4, 1.2, 1.0, 0.8, 0.6, 0.4, 0.2],
    "plateau": [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
    "ripple": [1.2, 0.2, 1.2, 0.2, 1.2, 0.2, 1.2],
}
MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


def signals(examples: int = 1000, length: int = 24, seed: int = 0) -> DataSet:
    """Rank 1: one of four pulses, somewhere in noise."""
    random, labels = seeded(seed), np.arange(examples) % len(PULSES)
    pulses = np.array(list(PULSES.values()))
    inputs = random.normal(0, 0.15, (examples, length))
    for signal, pulse in zip(inputs, pulses[labels], strict=True):
        start = random.randint(length - len(pulse) + 1)
        signal[start : start + len(pulse)] += pulse
    return data_set(inputs.round(2), labels, list(PULSES), seed)


def clips(examples: int = 1000, side: int = 7, frames: int = 4, seed: int = 0) -> DataSet:
    """Rank 3, row × column × frame: a 2×2 block moves one cell per frame, through noise."""
    random, labels = seeded(seed), np.arange(examples) % len(MOVES)
    inputs = random.normal(0, 0.15, (examples, side, side, frames))
    for clip, move in zip(inputs, np.array(list(MOVES.values()))[labels], strict=True):
        path = np.outer(np.arange(frames), move)
        path += [random.randint(-along.min(), side - 1 - along.max()) for along in path.T]
        for frame, (row, column) in enumerate(path):
            clip[row : row + 2, column : column + 2, frame] += 1
    return data_set(inputs.round(2), labels, list(MOVES), seed)


def shifted_pairs(shape: Shape, examples: int = 1000, seed: int = 0) -> DataSet:
    """Two ±1 pictures of `shape`, the second moved by one cell, as one outer product of twice the rank.

    Cell (i, j) of the product is +1 where cell i of the first picture equals cell j of the second. So the
    move shows as a diagonal of +1, while either picture alone is pure noise.
    """
    random, labels = seeded(seed), np.arange(examples) % len(MOVES)
    rows, columns, *colours = shape
    scenes = (2 * random.randint(2, size=(examples, rows + 2, columns + 2, *colours)) - 1).astype(np.int8)

    def seen(scene: NDArray[Any], down: int, right: int) -> NDArray[Any]:
        return scene[1 - down :, 1 - right :][:rows, :columns]

    moves = list(MOVES.values())
    pairs = [
        np.multiply.outer(seen(scene, 0, 0), seen(scene, *moves[label]))
        for scene, label in zip(scenes, labels, strict=True)
    ]
    return data_set(pairs, labels, list(MOVES), seed)
