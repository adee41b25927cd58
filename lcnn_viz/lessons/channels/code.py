"""The layers as lines of PyTorch, as programs that give the page's numbers, and as files."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.notation import PYTORCH, Notation
from lcnn_viz.lessons.channels.worked import Worked
from lcnn_viz.lessons.results import Results, array_files
from lcnn_viz.lessons.scripts import Script, filled
from lcnn_viz.nn.pytorch_lines import NoLine, line_of

AS_PYTORCH = PYTORCH.with_channels.array


def lines_of(layers: Sequence[Worked], pool: int = 1) -> list[str]:
    pooling = [f"nn.MaxPool{layers[0].rank}d({pool})"] if pool > 1 else []
    return [*(line_of(each.layer) for each in layers), *pooling]


def pytorch_note(layers: Sequence[Worked], pool: int = 1) -> str:
    try:
        return "### In PyTorch\n```\n{}\n```".format("\n".join(lines_of(layers, pool)))
    except NoLine as reason:
        return f"### In PyTorch\n{reason}"


def results(layers: Sequence[Worked], notation: Notation, pool: int = 1) -> Results:
    """Arrays have their axes in the notation's order. The programs always have the channels first."""
    tensors = {"Input": layers[0].x, "Output": layers[-1].y}
    filters = (each for worked in layers for each in worked.filters)
    tensors |= {f"Filter {n}": each for n, each in enumerate(filters, notation.base)}
    files = {
        name: array_files(
            name.lower().replace(" ", "-"), each.shape, partial(notation.with_channels.array, each)
        )
        for name, each in tensors.items()
    }
    scripts = {"NumPy": partial(_numpy_script, layers, pool)}
    with suppress(NoLine):
        scripts["PyTorch"] = partial(_torch_script, layers, lines_of(layers, pool))
    return Results(files, scripts)


def _arrays(layers: Sequence[Worked]) -> dict[str, Floats]:
    arrays = {"x": AS_PYTORCH(layers[0].x)}
    for n, each in enumerate(layers, 1):
        arrays[f"weight{n}"] = np.stack([AS_PYTORCH(values) for values in each.filters])
        arrays |= {} if each.bias is None else {f"bias{n}": each.bias}
    return arrays


def _torch_script(layers: Sequence[Worked], lines: list[str]) -> Script:
    _, *names = arrays = _arrays(layers)
    return filled("channels_torch", arrays, layers=",\n    ".join(lines), parameters=", ".join(names))


def _numpy_script(layers: Sequence[Worked], pool: int) -> Script:
    calls = []
    for n, each in enumerate(layers, 1):
        windows, convolution = each.windows, each.convolution
        settings = {
            name: PYTORCH.arranged(getattr(windows, name)) for name in ("stride", "padding", "dilation")
        }
        written = ", ".join(
            f"{name}={value}" for name, value in {**settings, "groups": convolution.groups}.items()
        )
        if each.layer is convolution:
            calls.append(f'y = convolve(y, weight{n}, {written}, mode="{convolution.padding_mode}")')
        else:
            calls.append(f"y = stamp(y, weight{n}, {written}, size={PYTORCH.arranged(windows.shape)})")
        calls += [] if each.bias is None else [f"y = (y.T + bias{n}).T"]
    calls += [f"y = max_pool(y, {pool})"] if pool > 1 else []
    return filled("channels_numpy", _arrays(layers), layers="\n".join(calls))
