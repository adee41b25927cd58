"""Training the digit network here and in PyTorch (float32). Each returns its held-out accuracy."""

import numpy as np
import torch

from lcnn_viz.nn.tasks import TASKS

TASK = TASKS["digits"]


def ours() -> float:
    *_, last = TASK.recipe.train(TASK.data, every=10**6)
    return last.held_out.accuracy


def pytorch() -> float:
    """The same layers, batches and optimizer. Scoring is left to the end."""
    recipe, data, nn = TASK.recipe, TASK.data, torch.nn
    torch.manual_seed(0)
    network = nn.Sequential(
        *(nn.Conv2d(1, recipe.filters, recipe.size), nn.ReLU(), nn.MaxPool2d(recipe.pool), nn.Flatten()),
        *(nn.Linear(recipe.filters * 9, recipe.hidden), nn.Tanh(), nn.Linear(recipe.hidden, 10)),
    )
    optimizer = torch.optim.Adam(network.parameters(), recipe.rate, fused=True)
    parts = [
        (torch.tensor(part.vectors.astype(np.float32)).reshape(-1, 1, 8, 8), torch.tensor(part.labels))
        for part in (data.training, data.held_out)
    ]
    inputs, labels = parts[0]
    for _ in range(recipe.epochs):
        for some in torch.randperm(len(labels)).split(recipe.batch):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(inputs[some]), labels[some]).backward()
            optimizer.step()
    pictures, digits = parts[1]
    return float((network(pictures).argmax(1) == digits).float().mean())
