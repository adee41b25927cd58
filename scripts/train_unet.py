"""Train the bundled toy U-Net with PyTorch, write it to assets/, and score it beside plain thresholds.

    python scripts/train_unet.py
    python scripts/train_unet.py --score  # Only score the weights that are there.

It learns from the back of the brain, and is scored on the front, by lcnn_viz's own layers.
"""

import argparse
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from torch import Tensor, nn
from torch.nn import functional

import lcnn_viz as lv
from lcnn_viz.core.arrays import Floats
from lcnn_viz.data.scans import brain, tissue
from lcnn_viz.nn.unet import HELD_OUT, LEARNT_FROM, NOISE, SCALING, WEIGHTS, unet, with_noise

SEED, STEPS, BATCH, SIDE, RATE = 0, 5000, 4, 16, 0.01
BLURS = (0.5, 0.6, 0.7, 0.8, 1.0)  # The baseline's choices: a Gaussian's deviation, in cells.
Labels = NDArray[Any]


class UNet(nn.Module):  # type: ignore[misc]
    """The twin of `untrained_unet`."""

    def __init__(self) -> None:
        super().__init__()
        sizes = (1, 4), (4, 8), (8, 16), (16, 8), (8, 4)
        self.convolutions = nn.ModuleList(nn.Conv3d(*each, 3, padding=1) for each in sizes)
        self.ups = nn.ModuleList(nn.ConvTranspose3d(*each, 2, 2) for each in sizes[3:])
        self.scores = nn.Conv3d(4, 3, 1)

    def forward(self, scan: Tensor) -> Tensor:
        whole = self.convolutions[0](scan).relu()
        half = self.convolutions[1](functional.max_pool3d(whole, 2)).relu()
        quarter = self.convolutions[2](functional.max_pool3d(half, 2)).relu()
        half = self.convolutions[3](torch.cat([half, self.ups[0](quarter)], 1)).relu()
        whole = self.convolutions[4](torch.cat([whole, self.ups[1](half)], 1)).relu()
        scores: Tensor = self.scores(whole)
        return scores


def batch(centres: Labels, random: np.random.RandomState) -> tuple[Tensor, Tensor]:
    """Cubes around cells of the brain, flipped at random. Half of them get noise, of any strength."""
    scan, labels = brain()[LEARNT_FROM], tissue()[LEARNT_FROM]
    cubes, wanted = [], []
    for number, centre in enumerate(centres[random.randint(len(centres), size=BATCH)]):
        corner = np.clip(centre - SIDE // 2, 0, np.subtract(scan.shape, SIDE))
        cube = tuple(slice(first, first + SIDE) for first in corner)
        flips = tuple(np.flatnonzero(random.rand(3) < 0.5).tolist())
        noise = number % 2 * random.uniform(0, 1.5 * NOISE) * random.randn(SIDE, SIDE, SIDE)
        cubes.append(np.flip((scan[cube] + noise).clip(0, 1), flips))
        wanted.append(np.flip(labels[cube], flips))
    return torch.tensor(SCALING.apply(np.array(cubes)))[:, None].float(), torch.tensor(
        np.array(wanted)
    ).long()


def trained() -> UNet:
    torch.manual_seed(SEED)
    random, module = np.random.RandomState(SEED), UNet()
    centres = np.argwhere(tissue()[LEARNT_FROM])
    adam = torch.optim.Adam(module.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(adam, RATE, total_steps=STEPS, pct_start=0.1)
    for _ in range(STEPS):
        cubes, wanted = batch(centres, random)
        adam.zero_grad()
        torch.autograd.backward(functional.cross_entropy(module(cubes), wanted))
        adam.step()
        schedule.step()
    return module


def parameters_of(module: UNet) -> Floats:
    """A trace puts them in the order of our own layers."""
    return lv.trace(module, torch.rand(1, 1, SIDE, SIDE, SIDE)).model.network.parameters


def scores(scan: Floats) -> Floats:
    model = unet()
    return np.asarray(model.as_output(model.network.forward(model.scaling.apply(scan[..., None])).outputs)[0])


def dice(found: Labels, wanted: Labels) -> list[float]:
    """For grey and for white matter: twice the cells that both have, over the cells of each."""
    return [
        2 * np.sum((found == k) & (wanted == k)) / (np.sum(found == k) + np.sum(wanted == k)) for k in (1, 2)
    ]


def thresholds(scan: Floats, blurs: tuple[float, ...]) -> Callable[[Floats], Labels]:
    """The blur and the two thresholds that get most cells of this training scan right."""
    edges, fits = np.linspace(0, 1, 101) + 0.005, []
    for blur in blurs:
        bins, labels = np.digitize(gaussian_filter(scan, blur), edges), tissue()[LEARNT_FROM]
        other, grey, white = (np.bincount(bins[labels == k], minlength=len(edges)).cumsum() for k in range(3))
        for low, high in combinations(range(len(edges)), 2):
            fits.append((other[low] + grey[high] - grey[low] + white[-1] - white[high], blur, low, high))
    _, blur, low, high = max(fits)
    return lambda new: np.digitize(gaussian_filter(new, blur), edges[[low, high]])


def table() -> list[str]:
    """Dice scores on the held-out part. Each baseline is fitted to the kind of scan that it is scored on."""
    back, front = brain()[LEARNT_FROM], brain()[HELD_OUT]
    cases = (back, front), (with_noise(back, seed=1), with_noise(front))
    found = {
        "Two thresholds": [thresholds(fit, (0,))(scan) for fit, scan in cases],
        "A blur, then two thresholds": [thresholds(fit, BLURS)(scan) for fit, scan in cases],
        "The U-Net": [scores(scan).argmax(axis=0) for _, scan in cases],
    }
    wanted = tissue()[HELD_OUT]
    rows = {name: [score for each in masks for score in dice(each, wanted)] for name, masks in found.items()}
    return [f"| {name} | {' | '.join(f'{score:.3f}' for score in row)} |" for name, row in rows.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--score", action="store_true")
    if not parser.parse_args().score:
        torch.set_num_threads(1)
        np.savez_compressed(WEIGHTS, parameters=parameters_of(trained()))
    print("| Method | Grey | White | Grey, with noise | White, with noise |\n|---|---|---|---|---|")
    print("\n".join(table()))


if __name__ == "__main__":
    main()
