"""What a lesson offers to take away. Nothing is made until it is asked for."""

from collections.abc import Callable, Mapping
from functools import partial
from math import prod
from typing import NamedTuple

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.convolution import feature_maps
from lcnn_viz.core.filters import Filter, PlacedFilter
from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.data import downloads
from lcnn_viz.lessons.scripts import TORCH_RANK, Script, numpy_script, stack_script, torch_script
from lcnn_viz.lessons.volumes.volumes import Activations, VolumeStack

WEIGHTS = "Weights W"


class File(NamedTuple):
    """`check` raises an InputError if the file would be too large, without making it."""

    name: str
    make: Callable[[], bytes]
    check: Callable[[], None] = lambda: None


class Results(NamedTuple):
    files: Mapping[str, list[File]]  # Each thing, in each of its formats.
    scripts: Mapping[str, Callable[[], Script]]  # By library.


def array_files(stem: str, shape: Shape, values: Callable[[], Floats]) -> list[File]:
    fits = partial(limits.SAVED_CELLS.check, prod(shape), "The array")
    fits_text = partial(limits.TEXT_CELLS.check, prod(shape), "The table")
    return [
        File(f"{stem}.npy", lambda: downloads.npy(values()), fits),
        File(f"{stem}.csv", lambda: downloads.csv(values()), fits_text),
    ]


def convolution_results(tensor: Floats, network: PartialNetwork) -> Results:
    def feature_map(placed: PlacedFilter) -> Floats:
        windows, spec = placed.windows, Filter(placed.values, chosen=placed.chosen)
        return feature_maps(tensor, [spec], windows.stride, windows.padding, windows.dilation)[0]

    files = {"Input T": array_files("input", tensor.shape, tensor.view)}
    for n, each in enumerate(network.filters, 1):
        files[f"Filter F{n}"] = array_files(f"filter-{n}", each.values.shape, each.values.view)
        files[f"Feature map {n}"] = array_files(f"map-{n}", (each.size,), partial(feature_map, each))
    edges, neurons = network.nonzero_count, network.input_count + network.sop_count
    files[WEIGHTS] = [
        File(
            "W.npz", lambda: downloads.sparse_npz(network.weights), partial(limits.SAVED_W.check, edges, "W")
        ),
        File(
            "W.mtx",
            lambda: downloads.matrix_market(network.weights),
            partial(limits.TEXT_CELLS.check, edges, "W"),
        ),
    ]
    fits_graph = partial(limits.SAVED_GRAPH.check, neurons + edges, "The graph")
    files["The graph"] = [File("network.graphml", lambda: downloads.graphml(network), fits_graph)]
    writers = {"NumPy": numpy_script, **({"PyTorch": torch_script} if tensor.ndim <= TORCH_RANK else {})}
    return Results(files, {name: partial(write, tensor, network) for name, write in writers.items()})


def volume_results(
    tensor: Floats, stack: VolumeStack, channel: int, run: Callable[[], Activations]
) -> Results:
    files = {"Input": array_files("input", tensor.shape, tensor.view)}
    for k, shape in enumerate(stack.shapes[1:], 1):
        z = min(channel, shape[-1])
        files[f"Volume {k}"] = array_files(f"volume-{k}", shape, partial(lambda k: run().volume(k), k))
        front = partial(lambda k, z: run().channel(k, z), k, z)
        files[f"Volume {k}, channel {z}"] = array_files(f"volume-{k}-channel-{z}", shape[:-1], front)
        if parameters := stack.counts(k)[0]:
            bank = partial(stack.filters, k)
            files[f"Filters of layer {k}"] = array_files(f"filters-{k}", (parameters,), bank)
    libraries = {"NumPy": "numpy", "PyTorch": "torch"}
    return Results(
        files, {name: partial(stack_script, each, tensor, stack) for name, each in libraries.items()}
    )
