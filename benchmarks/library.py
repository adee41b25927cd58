"""The Python library against its peers, one thread on each side. Every peer's result is checked first."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from statistics import geometric_mean, median
from typing import Any, NamedTuple

import numpy as np
import torch
from einconv.functionals import convNd
from scipy.signal import correlate
from threadpoolctl import threadpool_limits

import lcnn_viz as lv
from benchmarks import training
from benchmarks.tables import ms, ratio, row, table
from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.words import shape_text
from lcnn_viz.data.gallery import SECTION_6, SECTION_6_STRIDE


class Case(NamedTuple):
    shape: Shape
    sizes: Shape
    filters: int
    stride: Shape
    padding: int = 0
    channels: bool = False  # The last axis is summed whole.

    def __str__(self) -> str:
        padded = ", padded" if self.padding else ""
        bank = f"{self.filters} of {shape_text(self.sizes)}"
        return f"{shape_text(self.shape)}, {bank}, stride {max(self.stride)}{padded}"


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
    yield Case((200, 200), (6, 6), 1, (3, 5))
    yield Case((200, 200), (3, 3), 4, (1, 1))
    yield Case((256, 256, 1), (3, 3, 1), 64, (1, 1, 1), 1, channels=True)
    yield Case((256, 256, 64), (3, 3, 64), 64, (2, 2, 1), 1, channels=True)
    yield Case((128, 128, 64), (3, 3, 64), 128, (2, 2, 1), 1, channels=True)
    random = np.random.RandomState(seed)
    for rank, side in ((1, 100_000), (2, 500), (2, 900), (3, 50)) * 3:
        shape, sizes = random.randint(side // 2, side, rank), random.randint(3, 6, rank)
        yield Case(
            tuple(shape.tolist()),
            tuple(sizes.tolist()),
            random.choice([1, 4]),
            (random.randint(1, 3),) * rank,
        )


def timed(*runs: Callable[[], Any]) -> list[float]:
    """Median milliseconds of each, taking turns so that all meet the same noise."""
    times: list[list[float]] = [[] for _ in runs]
    deadline = time.perf_counter() + 1.5
    while len(times[0]) < 5 or (time.perf_counter() < deadline and len(times[0]) < 200):
        for run, own in zip(runs, times, strict=True):
            run()  # Otherwise it would pay for whatever the one before it did to the caches.
            start = time.perf_counter()
            run()
            own.append(1000 * (time.perf_counter() - start))
    return [median(own) for own in times]


def peak_megabytes(run: Callable[[], Any]) -> float:
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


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
        for peer in peers:
            np.testing.assert_allclose(np.asarray(peer()).ravel(), np.ravel(self.ours()), atol=1e-3)
        return timed(self.ours, *peers)


def report(seed: int = 2027) -> None:
    torch.set_num_threads(1)
    with threadpool_limits(1):
        table(
            "`feature_maps` at ranks 4 to 6 (target 4x)",
            "Case",
            "Here",
            "scipy",
            "einconv",
            "Against the faster",
        )
        for case in high_ranks(seed):
            contest = Contest(case)
            ours, *peers = contest.times(contest.scipy, contest.with_torch(convNd))
            row(case, ms(ours), *map(ms, peers), ratio(min(peers) / ours, least=4))

        table(
            "`feature_maps` at ranks 1 to 3 (target 2x in the mean)",
            "Case",
            "Here",
            "PyTorch float64",
            "PyTorch float32",
        )
        ratios = []
        for case in low_ranks(seed):
            contest = Contest(case)
            convolve = getattr(torch.nn.functional, f"conv{contest.sliding}d")
            ours, *peers = contest.times(
                contest.with_torch(convolve), contest.with_torch(convolve, torch.float32)
            )
            ratios.append([peer / ours for peer in peers])
            row(case, ms(ours), *(f"{ms(peer)}, {ratio(peer / ours)}" for peer in peers))
        double, single = map(geometric_mean, zip(*ratios, strict=True))
        row("Geometric mean", "", ratio(double, least=2), ratio(single))

        table("Whole jobs", "Job", "Here", "Peer", "Ratio", "Target")
        _section_6()
        assert min(training.ours(), training.pytorch()) > 0.9, "Both must learn the digits."
        ours, theirs = timed(training.ours, training.pytorch)
        row(
            "Train the digit network; peer: PyTorch float32",
            ms(ours),
            ms(theirs),
            ratio(theirs / ours, least=2),
            "2x",
        )
        _growth()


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


def _growth() -> None:
    table("At ten times the size", "Job, 3×3 filter", "500×500", "1581×1581", "Time", "Peak memory")
    kernel = [np.random.RandomState(0).randn(3, 3)]
    jobs: dict[str, Callable[[Floats], Any]] = {
        "`feature_maps`": lambda tensor: lv.feature_maps(tensor, kernel),
        "`sop`": lambda tensor: lv.PartialNetwork(tensor.shape, kernel).sop(tensor),
        "`max_pool`": lambda tensor: lv.max_pool(tensor, (3, 3)).argmax,
    }
    tensors = [np.random.RandomState(0).randn(side, side) for side in (500, 1581)]
    for name, job in jobs.items():
        runs = [partial(job, tensor) for tensor in tensors]
        times, peaks = timed(*runs), list(map(peak_megabytes, runs))
        sizes = (f"{ms(taken)}, {peak:.0f} MB" for taken, peak in zip(times, peaks, strict=True))
        row(name, *sizes, ratio(times[1] / times[0]), ratio(peaks[1] / peaks[0]))
