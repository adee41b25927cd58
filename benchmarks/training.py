"""Training here and in PyTorch (float32), with the same layers, batches and optimizer.

Each returns its held-out accuracy. PyTorch scores once; we score all examples at the start and at the end.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import nn

from lcnn_viz.data.examples import DataSet
from lcnn_viz.nn import Adam, train
from lcnn_viz.nn.pretrained import untrained_lenet
from lcnn_viz.nn.tasks import TASKS, Recipe

DIGITS, MNIST = TASKS["digits"], TASKS["mnist"]
LENET = replace(MNIST.recipe, rate=0.003, epochs=2)


def our_digits() -> float:
    *_, last = DIGITS.recipe.train(DIGITS.data, every=10**6)
    return last.held_out.accuracy


def our_lenet() -> float:
    *_, last = train(untrained_lenet(), MNIST.data, LENET.epochs, LENET.batch, Adam(LENET.rate), every=10**6)
    return last.held_out.accuracy


def their_digits() -> float:
    recipe = DIGITS.recipe
    torch.manual_seed(0)
    network = nn.Sequential(
        *(nn.Conv2d(1, recipe.filters, recipe.size), nn.ReLU(), nn.MaxPool2d(recipe.pool), nn.Flatten()),
        *(nn.Linear(recipe.filters * 9, recipe.hidden), nn.Tanh(), nn.Linear(recipe.hidden, 10)),
    )
    return _trained(network, recipe, DIGITS.data)


def their_lenet() -> float:
    torch.manual_seed(0)
    network = nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()),
        *(nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
    )
    return _trained(network, LENET, MNIST.data)


def _trained(network: nn.Module, recipe: Recipe, data: DataSet) -> float:
    optimizer = torch.optim.Adam(network.parameters(), recipe.rate, fused=True)
    (inputs, labels), (pictures, digits) = (
        (
            torch.tensor(part.vectors.astype(np.float32) / part.divisor).reshape(-1, 1, *data.shape),
            torch.tensor(part.labels),
        )
        for part in (data.training, data.held_out)
    )
    for _ in range(recipe.epochs):
        for some in torch.randperm(len(labels)).split(recipe.batch):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(inputs[some]), labels[some]).backward()
            optimizer.step()
    with torch.no_grad():
        return float((network(pictures).argmax(1) == digits).float().mean())


CONTESTS = {  # Ours and theirs, and the target.
    "the digit network": ((our_digits, their_digits), 2),
    f"LeNet for {LENET.epochs} epochs": ((our_lenet, their_lenet), 1),
}
