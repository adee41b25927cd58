"""The Python library against its peers, one thread on each side. Every peer's result is checked first."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, product
from math import prod
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np
import torch
from einconv.functionals import convNd
from scipy.signal import correlate

import lcnn_viz as lv
from benchmarks import training
from benchmarks.tables import ms, ratio, row, table
from benchmarks.timing import one_thread, peak_megabytes, timed
from lcnn_viz import nn
from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.words import shape_text
from lcnn_viz.data.gallery import SECTION_6, SECTION_6_STRIDE

ROUNDS = 10  # The mean of one round's 30 cases varies by a fifth from seed to seed.


class Case(NamedTuple):
    shape: Shape
    sizes: Shape
    filters: int
    stride: Shape
    padding: int = 0
    channels: bool = False  # The last axis is summed whole.

    @property
    def is_fit(self) -> bool:
        """The filter fits, and a call is short enough to repeat: at most about a billion products."""
        windows = prod(self.shape[: len(self.shape) - self.channels]) / prod(self.stride)
        products = windows * prod(self.sizes) * self.filters
        return (
            min(np.subtract(self.shape, self.sizes)) >= 0
            and products <= 1e9
            and windows * self.filters <= 1e7
        )

    def __str__(self) -> str:
        padded = ", padded" if self.padding else ""
        bank = f"{self.filters} of {shape_text(self.sizes)}"
        channels = " (channels last)" if self.channels else ""
        return f"{shape_text(self.shape)}{channels}, {bank}, stride {max(self.stride)}{padded}"


def high_ranks(seed: int) -> Iterator[Case]:
    yield Case((26, 37, 19, 28), (3, 4, 5, 2), 1, (6, 3, 7, 5))
    random = np.random.RandomState(seed)
    for rank, side in ((4, 18), (4, 24), (5, 10), (5, 12), (6, 6), (6, 8)):
        shape, sizes = random.randint(side - 2, side + 3, rank), random.randint(2, 4, rank)
        yield Case(
            tuple(shape.tolist()),
            tuple(sizes.tolist()),
            random.choice([1, 4]),
            (random.randint(1, 3),) * rank,
        )


def low_ranks(seed: int) -> Iterator[Case]:
    """At each rank, cases from each tenth of the way from a thousand to a million cells, by logarithm."""
    random = np.random.RandomState(seed)
    for _round, rank, tenth in product(range(ROUNDS), (1, 2, 3), range(10)):
        drawn = (_drawn(random, rank, cells=10 ** (3 + 0.3 * (tenth + random.rand()))) for _ in count())
        yield next(case for case in drawn if case.is_fit)


def _drawn(random: np.random.RandomState, rank: int, cells: float) -> Case:
    choices = (1, 3, 16, 64), (1, 4, 16, 64), (2, 3, 5, 7), (1, 2)
    channels, filters, side, stride = (int(random.choice(each)) for each in choices)
    shape = ((cells / channels) ** (1 / rank) * random.uniform(0.8, 1.25, rank)).round().astype(int).tolist()
    padding, depth = int(random.choice([0, side // 2])), [channels] if channels > 1 else []
    strides = (stride,) * rank + (1,) * len(depth)
    return Case((*shape, *depth), (*[side] * rank, *depth), filters, strides, padding, bool(depth))


class Contest:
    """One case's numbers, and each library's way to convolve them from its own favourite layout."""

    def __init__(self, case: Case) -> None:
        random = np.random.RandomState(0)
        self.case, self.tensor, self.bank = (
            case,
            random.randn(*case.shape),
            random.randn(case.filters, *case.sizes),
        )
        self.sliding = len(case.shape) - case.channels

    def ours(self) -> list[Floats]:
        padding = self.case.padding and [self.case.padding] * self.sliding + [0] * self.case.channels
        return lv.feature_maps(self.tensor, self.bank, self.case.stride, padding)

    def scipy(self) -> list[Floats]:
        steps = tuple(slice(None, None, step) for step in self.case.stride)
        return [correlate(self.tensor, kernel, mode="valid")[steps] for kernel in self.bank]

    def with_torch(self, convolve: Callable[..., Any], precision: Any = torch.float64) -> Callable[[], Any]:
        tensor, bank = (
            (self.tensor, self.bank) if self.case.channels else (self.tensor[..., None], self.bank[..., None])
        )
        x, weight = (
            torch.tensor(np.moveaxis(each, -1, 1).copy(), dtype=precision) for each in (tensor[None], bank)
        )
        return lambda: convolve(x, weight, stride=self.case.stride[: self.sliding], padding=self.case.padding)

    def times(self, *peers: Callable[[], Any]) -> list[float]:
        ours = np.ravel(self.ours())
        for peer in peers:  # A float32's rounding errors grow with its sums.
            np.testing.assert_allclose(np.asarray(peer()).ravel(), ours, atol=1e-4 * abs(ours).max())
        return timed(self.ours, *peers)


@one_thread()
def against_scipy(seed: int) -> None:
    table(
        "`feature_maps` at ranks 4 to 6 (target 4x)", "Case", "Here", "scipy", "einconv", "Against the faster"
    )
    for case in high_ranks(seed):
        contest = Contest(case)
        ours, *peers = contest.times(contest.scipy, contest.with_torch(convNd))
        row(case, ms(ours), *map(ms, peers), ratio(min(peers) / ours, least=4))


@one_thread()
def against_pytorch(seed: int) -> None:
    results = []
    for case in low_ranks(seed):
        contest = Contest(case)
        convolve = getattr(torch.nn.functional, f"conv{contest.sliding}d")
        ours, *peers = contest.times(
            contest.with_torch(convolve), contest.with_torch(convolve, torch.float32)
        )
        results.append((contest.sliding, prod(case.shape), *(peer / ours for peer in peers)))
    rank, cells, double, single = np.array(results).T
    groups = {f"Rank {each}": rank == each for each in (1, 2, 3)} | {
        "Under 10,000 cells": cells < 1e4,
        "10,000 to 100,000 cells": (cells >= 1e4) & (cells < 1e5),
        "100,000 cells or more": cells >= 1e5,
        "All": rank > 0,
    }
    title = "`feature_maps` at ranks 1 to 3, in geometric means (target 2x PyTorch float64 over all cases)"
    table(title, "Cases", "Count", "Against PyTorch float64", "Least", "Most", "Against float32")
    for name, members in groups.items():
        mean = ratio(geometric_mean(double[members]), least=2 if name == "All" else 0)
        others = double[members].min(), double[members].max(), geometric_mean(single[members])
        row(name, members.sum(), mean, *map(ratio, others))


@one_thread()
def whole_jobs() -> None:
    table("Whole jobs", "Job", "Here", "Peer", "Ratio", "Target")
    _section_6()
    for name, (runs, target) in training.CONTESTS.items():
        assert min(run() for run in runs) > 0.85, "Both must learn the digits."
        ours, theirs = timed(*runs)
        row(
            f"Train {name}; peer: PyTorch float32",
            ms(ours),
            ms(theirs),
            ratio(theirs / ours, target),
            f"{target}x",
        )


def _section_6() -> None:
    picture, filters = np.random.RandomState(0).rand(200, 200), [each.values for each in SECTION_6.values()]

    def sparse() -> Floats:
        network = lv.PartialNetwork(picture.shape, filters, SECTION_6_STRIDE)
        return np.asarray(network.weights.T @ picture.ravel(order="F"))

    def dense() -> Any:
        """The paper's W, filled from the same index table, so that only its density counts against it."""
        network = lv.PartialNetwork(picture.shape, filters, SECTION_6_STRIDE)
        weights = np.zeros((network.input_count, network.sop_count))
        for each in network.filters:
            weights[each.windows.table(), each.first_sop + each.kept[:, None]] = each.values.ravel(order="F")
        return weights.T @ picture.ravel(order="F")

    np.testing.assert_allclose(sparse(), dense(), atol=1e-9)
    (ours,), (theirs,) = timed(sparse), timed(dense)
    here = f"{ms(ours)}, {peak_megabytes(sparse):.1f} MB"
    row(
        "Section 6: build W and apply it; peer: the dense W",
        here,
        ms(theirs),
        ratio(theirs / ours, least=200),
        "200x, under 10 MB",
    )


@one_thread()
def growth() -> None:
    table("At ten times the size", "Job", "Usual", "Ten times", "Time", "Peak memory")
    random = np.random.RandomState(0)
    kernel, bank = [random.randn(3, 3)], random.randn(16, 3, 3, 16)
    pictures = [random.randn(side, side) for side in (500, 1581)]
    volumes = [random.randn(side, side, 16) for side in (64, 202)]
    digits = [random.rand(batch, 1, 28, 28) for batch in (16, 160)]
    jobs: dict[str, tuple[Callable[[Floats], Any], list[Floats]]] = {
        "`feature_maps`, 500×500": (lambda x: lv.feature_maps(x, kernel), pictures),
        "`sop`, 500×500": (lambda x: lv.PartialNetwork(x.shape, kernel).sop(x), pictures),
        "`max_pool`, 500×500": (lambda x: lv.max_pool(x, (3, 3)).argmax, pictures),
        "`feature_maps`, 64×64×16 with 16 filters": (lambda x: lv.feature_maps(x, bank), volumes),
        "A residual block, forward and backward, 64×64×16": (_residual_block, volumes),
        "`trace` and a gradient, LeNet on 16 digits": (lambda x: lv.trace("lenet", x).gradient(0), digits),
    }
    for name, (job, inputs) in jobs.items():
        runs = [partial(job, each) for each in inputs]
        times, peaks = timed(*runs), list(map(peak_megabytes, runs))
        sizes = (f"{ms(taken)}, {peak:.0f} MB" for taken, peak in zip(times, peaks, strict=True))
        row(name, *sizes, ratio(times[1] / times[0]), ratio(peaks[1] / peaks[0]))


def _residual_block(tensor: Floats) -> Floats:
    layers: list[Any] = [
        nn.Convolution(16, 3, padding=1),
        nn.BatchNorm(),
        nn.ReLU(),
        nn.Node(nn.Add(), (-1, -4)),
    ]
    return nn.Network(tensor.shape, layers, channels=True).forward(tensor).gradients_of(4, 0).inputs
