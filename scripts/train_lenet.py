"""Train the bundled LeNet with lcnn_viz.nn, and write it and its digits to assets/.

    python scripts/train_lenet.py FOLDER             # FOLDER has MNIST's two t10k-…-ubyte.gz files.
    python scripts/train_lenet.py FOLDER --validate  # To try a change. It writes nothing.

A fifth of each class is held out. `--validate` never looks at those: it sets aside 1,000 of the others.
"""

import argparse
import gzip
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from lcnn_viz import nn
from lcnn_viz.core.arrays import Floats
from lcnn_viz.data.digits import SIDE
from lcnn_viz.data.examples import Examples
from lcnn_viz.data.mnist import MNIST, split_digits
from lcnn_viz.data.strokes import as_strokes, stroke_picture
from lcnn_viz.nn.pretrained import LENET_WEIGHTS, untrained_lenet

SEED, EPOCHS, BATCH, RATE, WEIGHT_DECAY, SMOOTHING = 0, 30, 32, 0.003, 0.03, 0.02
VALIDATION = 1000
FLOURISHED = {1: 0.4, 6: 0.4, 7: 0.15}  # The share of these digits that get a copy with more strokes.
SHIFT, TURN, SCALE, SLANT, THICKNESS = 1.5, 0.2, 0.15, 0.2, 0.6  # The most of each. TURN is in radians.


def read_idx(path: Path, header: int) -> NDArray[np.uint8]:
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header)


def moved(pictures: Floats, random: np.random.RandomState) -> Floats:
    """Each picture shifted, turned, scaled and slanted a little. A pixel mixes the four that it came from."""
    turn, slant, scale_down, scale_across, shift_down, shift_across = random.uniform(
        -1, 1, (6, len(pictures), 1, 1)
    ).astype(np.float32)
    middle = (SIDE - 1) / 2
    down, across = np.indices((SIDE, SIDE), np.float32) - middle
    down = down * (1 + SCALE * scale_down) + SHIFT * shift_down
    across = across * (1 + SCALE * scale_across) + SHIFT * shift_across + SLANT * slant * down
    cos, sin = np.cos(TURN * turn), np.sin(TURN * turn)
    places = np.array([cos * down - sin * across, sin * down + cos * across]) + middle + 1
    (low, right), (row, column) = np.modf(places.clip(0, SIDE + 1))
    framed = np.pad(pictures, [(0, 0), (1, 2), (1, 2)])
    width = framed.shape[1]
    corner = (np.arange(len(pictures))[:, None, None] * width + row.astype(int)) * width + column.astype(int)
    upper, lower = (
        framed.take(k) * (1 - right) + framed.take(k + 1) * right for k in (corner, corner + width)
    )
    return np.asarray(upper * (1 - low) + lower * low)


def repenned(pictures: Floats, random: np.random.RandomState) -> Floats:
    """Each pixel moves towards its brightest neighbour (a thicker pen) or its darkest (a thinner one)."""
    near = np.array([np.roll(pictures, step, axis) for step in (-1, 1) for axis in (1, 2)])
    change = random.uniform(-THICKNESS, THICKNESS, (len(pictures), 1, 1)).astype(np.float32)
    mixed = pictures + abs(change) * (np.where(change > 0, near.max(axis=0), near.min(axis=0)) - pictures)
    return np.asarray(mixed / mixed.max(axis=(1, 2), keepdims=True))


def flourished(picture: Floats, digit: int, random: np.random.RandomState) -> Floats:
    """A 1 with a serif and at times a foot, a 6 with a hook, or a 7 with a bar. MNIST has few of these."""
    inked = np.flatnonzero(picture.max(axis=1) > 0.5)
    top, middle, bottom = (
        np.array([np.average(np.arange(SIDE), weights=picture[row]), row]) + 0.5
        for row in (inked[0] + 1, round(inked.mean()) + 1, inked[-1] - 1)
    )
    half = random.uniform((3, -1), (6, 0.5))
    serif, foot = [top, top + random.uniform((-8, 3), (-3, 9))], [bottom - half, bottom + half]
    right = np.flatnonzero(picture.max(axis=0) > 0.5)[-1]
    bend = np.array([max(top[0] + 1, right - 2), top[1]])
    hook = [top, bend, bend + random.uniform((1, 1), (3, 4))]
    lines = {1: [serif, foot][: random.randint(1, 3)], 6: [hook], 7: [[middle - half, middle + half]]}
    strokes = as_strokes(np.array(line) / SIDE for line in lines[digit])
    return np.maximum(picture, stroke_picture(strokes, SIDE, random.uniform(1.8, 2.8) / SIDE))


def trained(examples: Examples) -> nn.Network:
    """Adam with weight decay, on newly distorted digits in every step. The rate falls evenly to 0."""
    random, network = np.random.RandomState(SEED), untrained_lenet(SEED)
    pictures: NDArray[Any] = (
        examples.neurons(slice(None)).reshape(SIDE, SIDE, -1).T.astype(np.float32, order="C")
    )
    twice = np.flatnonzero(random.rand(len(examples)) < [FLOURISHED.get(k, 0) for k in examples.labels])
    copies = [flourished(pictures[k], examples.labels[k], random) for k in twice]
    pictures = np.concatenate([pictures, copies], dtype=np.float32)
    labels = np.concatenate([examples.labels, examples.labels[twice]])
    targets = np.eye(10)[labels] * (1 - SMOOTHING) + SMOOTHING / 10
    update = nn.Adam(RATE).start(network.parameter_count, network.dtype)
    batches = [
        some
        for _ in range(EPOCHS)
        for some in np.array_split(random.permutation(len(labels)), len(labels) // BATCH)
    ]
    for step, some in enumerate(batches):
        forward = network.run(network.neurons_of(repenned(moved(pictures[some], random), random)))
        gradient = forward.run_backward(targets[some].T, to_input=False).parameters
        change = update(gradient) + RATE * WEIGHT_DECAY * network.parameters
        network.parameters -= (1 - step / len(batches)) * change
    return network.with_parameters(network.parameters.astype(np.float16))


def part(examples: Examples, some: slice) -> Examples:
    return replace(examples, vectors=examples.vectors[some], labels=examples.labels[some])


def report(network: nn.Network, examples: Examples, name: str) -> None:
    score = nn.score(network, examples)
    print(f"{score.accuracy:.2%} of {len(examples):,} {name} digits: {len(score.mistakes)} mistakes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--validate", action="store_true")
    arguments = parser.parse_args()
    pictures = read_idx(arguments.folder / "t10k-images-idx3-ubyte.gz", 16).reshape(-1, SIDE, SIDE)
    labels = read_idx(arguments.folder / "t10k-labels-idx1-ubyte.gz", 8)
    data = split_digits(pictures, labels)
    if arguments.validate:
        network = trained(part(data.training, slice(VALIDATION, None)))
        report(network, part(data.training, slice(VALIDATION)), "validation")
        return
    network = trained(data.training)
    np.savez_compressed(LENET_WEIGHTS, parameters=network.parameters.astype(np.float16))
    np.savez_compressed(MNIST, inputs=pictures, labels=labels)
    report(network, data.held_out, "held-out")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
