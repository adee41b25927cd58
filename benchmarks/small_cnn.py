"""What a student brings to the lab: a small CNN for 3×32×32, and a batch. Only their sizes matter."""

from itertools import pairwise
from typing import Any

import torch
from torch import nn


def small_cnn(seed: int) -> Any:
    """Three blocks and two dense layers, with 357,000 weights."""
    torch.manual_seed(seed)
    layers = []
    for before, after in pairwise((3, 32, 64, 128)):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after), nn.ReLU(), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(2048, 128), nn.ReLU(), nn.Linear(128, 10)).eval()


def colour_examples(count: int, seed: int) -> tuple[Any, Any]:
    """Noise from 0 to 1, in ten classes."""
    generator = torch.Generator().manual_seed(seed)
    return torch.rand(count, 3, 32, 32, generator=generator), torch.arange(count) % 10
