"""One convolution's tensors, its W and its program, as they are downloaded."""

from functools import partial
from typing import Any

from numpy.typing import NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.convolution import whole_maps
from lcnn_viz.core.filters import PlacedFilter
from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.core.notation import Notation
from lcnn_viz.data import downloads
from lcnn_viz.lessons.results import Format, Results, array_files
from lcnn_viz.lessons.scripts import ScriptPlan, call, sliding

USING_W = (
    '{The first axis runs fastest, so in Python the sop vector is W.T @ T.ravel("F")'
    "|In Python, y.flatten() is W.T @ x.flatten()}."
)


def convolution_results(tensor: Floats, network: PartialNetwork, notation: Notation) -> Results:
    def feature_map(placed: PlacedFilter) -> Floats:
        """Chosen windows make a vector."""
        (whole,) = whole_maps(tensor, [placed])
        return whole if placed.chosen is None else notation.flat(whole)[notation.flat(placed.chosen)]

    files = {"Input {T|x}": array_files("input", tensor.shape, tensor.view, notation)}
    for n, each in enumerate(network.filters, notation.base):
        files[f"Filter F{n}"] = array_files(f"filter-{n}", each.values.shape, each.values.view, notation)
        files[f"Feature map {n}"] = array_files(
            f"map-{n}", (each.size,), partial(feature_map, each), notation
        )
    edges, neurons = network.nonzero_count, network.input_count + network.sop_count
    fits, fits_text = (partial(limit.check, edges, "W") for limit in (limits.SAVED_W, limits.TEXT_CELLS))
    files["Weights W"] = [
        Format("W.npz", lambda: downloads.sparse_npz(network, notation), fits, USING_W),
        Format("W.mtx", lambda: downloads.matrix_market(network, notation), fits_text),
    ]
    fits_graph = partial(limits.SAVED_GRAPH.check, neurons + edges, "The graph")
    files["The graph"] = [Format("network.graphml", lambda: downloads.graphml(network, notation), fits_graph)]
    return Results(files, partial(convolution_plan, tensor, network, notation))


def convolution_plan(tensor: Floats, network: PartialNetwork, notation: Notation) -> ScriptPlan:
    """It leaves the feature maps in `maps`, and Wᵀ·vec(T) in `sop`."""
    name, turned = notation.pick("T", "x"), notation.pick(".T", "")
    arrays: dict[str, NDArray[Any]] = {name: notation.array(tensor)}
    maps, choices = [], []
    for k, each in enumerate(network.filters):
        n = k + notation.base
        arrays[f"F{n}"] = notation.array(each.values)
        made = call("convolve", f"{name}[None]", f"F{n}[None, None]", **sliding(each.windows, notation))
        has_holes = each.holes.any() or network.holes is not None
        maps.append(f"    {made}[0],{'  # Holes are 0.' if has_holes else ''}")
        if each.chosen is not None:
            arrays[f"chosen{n}"] = notation.array(each.chosen)
            choices.append(f"maps[{k}] = maps[{k}]{turned}[chosen{n}{turned}]  # The chosen windows alone.")
    lines = [
        "# There is one channel, and one filter at a time. None adds an axis for each.",
        "maps = [",
        *maps,
        "]",
        *choices,
        "",
        notation.worded(
            "# The sop neurons: each map with its {first|last} axis fastest, filter after filter."
        ),
        f'sop = np.concatenate([each.ravel(order="{notation.order}") for each in maps])',
        r'print(*maps, sep="\n\n")',
    ]
    return ScriptPlan(arrays, lines, tensor.ndim)
