"""The layers as lines of PyTorch, as programs that give the page's numbers, and as files."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from lcnn_viz.core.notation import PYTORCH, Notation
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.lessons.channels.small_layer import SmallLayer
from lcnn_viz.lessons.results import Results, array_files
from lcnn_viz.lessons.scripts import ScriptPlan, call, pooling, sliding
from lcnn_viz.nn.calls import NoLine
from lcnn_viz.nn.pytorch_lines import line_of

AS_PYTORCH = PYTORCH.with_channels.array


def lines_of(layers: Sequence[SmallLayer], pool: int = 1) -> list[str]:
    after = [f"nn.MaxPool{layers[0].rank}d({pool})"] if pool > 1 else []
    return [*(line_of(each.layer) for each in layers), *after]


def pytorch_note(layers: Sequence[SmallLayer], pool: int = 1) -> str:
    try:
        return "### In PyTorch\n```\n{}\n```".format("\n".join(lines_of(layers, pool)))
    except NoLine as reason:
        return f"### In PyTorch\n{reason}"


def results(layers: Sequence[SmallLayer], notation: Notation, pool: int = 1) -> Results:
    """Arrays have their axes in the notation's order. The programs always have the channels first."""
    tensors = {"Input": layers[0].x, "Output": layers[-1].y}
    filters = (each for small in layers for each in small.filters)
    tensors |= {f"Filter {n}": each for n, each in enumerate(filters, notation.base)}
    files = {
        name: array_files(name.lower().replace(" ", "-"), each.shape, each.view, notation.with_channels)
        for name, each in tensors.items()
    }
    return Results(files, partial(_plan, layers, pool))


def _plan(layers: Sequence[SmallLayer], pool: int) -> ScriptPlan:
    """It leaves the output in `y`."""
    arrays, lines = {"x": AS_PYTORCH(layers[0].x)}, ["y = x  # The channels come first."]
    for n, each in enumerate(layers, 1):
        arrays[f"weight{n}"] = np.stack([AS_PYTORCH(values) for values in each.filters])
        lines.append(f"y = {_sums(each, f'weight{n}')}")
        if each.bias is not None:
            arrays[f"bias{n}"] = each.bias
            lines.append(f"y = (y.T + bias{n}).T  # One bias for each channel.")
    if pool > 1:
        windows = PowerTensor(layers[-1].y.shape[:-1], (pool,) * layers[-1].rank, pool)
        lines.append(f"y = {call('pool', 'y', kind='max', **pooling(windows, PYTORCH))}")
    return ScriptPlan(arrays, [*lines, "print(y)"], layers[0].rank)


def _sums(small: SmallLayer, weight: str) -> str:
    windows, mode = small.windows, small.convolution.padding_mode
    settings = sliding(windows, PYTORCH) | {"groups": small.convolution.groups}
    if small.layer is small.convolution:
        return call("convolve", "y", weight, **settings | ({} if mode == "zeros" else {"mode": mode}))
    axes = zip(windows.padded_shape, windows.extent, windows.stride, strict=True)
    settings["padding"] = PYTORCH.arranged([before for before, _ in windows.padding])
    settings["output_padding"] = PYTORCH.arranged([(n - extent) % stride for n, extent, stride in axes])
    return call("stamp", "y", weight, **settings)
