"""The stack's volumes, its filters and its program, as they are downloaded."""

from collections.abc import Callable
from functools import partial
from math import prod

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.notation import PYTORCH, Notation
from lcnn_viz.lessons.results import Results, array_files
from lcnn_viz.lessons.scripts import ScriptPlan, call, pooling, sliding
from lcnn_viz.lessons.volumes.volumes import Activations, VolumeStack

LAST = "volumes[-1]"
CELLWISE = {
    "relu": f"{LAST}.clip(min=0)",
    "tanh": f"np.tanh({LAST})",
    "sigmoid": f"1 / (1 + np.exp(-{LAST}))",
    "identity": LAST,
}


def volume_results(
    tensor: Floats, stack: VolumeStack, channel: int, notation: Notation, run: Callable[[], Activations]
) -> Results:
    def bank(k: int) -> Floats:
        """PyTorch writes the axis that is stored last first, and both notations list the filters first."""
        return np.moveaxis(stack.filters(k), 0, notation.pick(0, -1))

    files = {"Input": array_files("input", tensor.shape, tensor.view, notation)}
    for k, shape in enumerate(stack.shapes[1:], 1):
        front = min(channel, shape[-1])
        z = front - 1 + notation.base
        whole, one = partial(lambda k: run().volume(k), k), partial(lambda *at: run().channel(*at), k, front)
        files[f"Volume {k}"] = array_files(f"volume-{k}", shape, whole, notation)
        files[f"Volume {k}, channel {z}"] = array_files(f"volume-{k}-channel-{z}", shape[:-1], one, notation)
        if parameters := stack.counts(k)[0]:
            files[f"Filters of layer {k}"] = array_files(
                f"filters-{k}", (parameters,), partial(bank, k), notation
            )
    return Results(files, partial(_plan, tensor, stack, notation))


def _plan(tensor: Floats, stack: VolumeStack, notation: Notation) -> ScriptPlan:
    """It leaves the input and every layer's output in `volumes`."""
    arrays, lines = {"x": PYTORCH.array(tensor)}, ["volumes = [x]  # The channels come first."]
    for k, step in enumerate(stack.steps, 1):
        windows = stack.windows(k)
        if not windows:
            made = call("upsample", LAST, **step.settings) if step.kind == "up" else CELLWISE[step.kind]
        elif k not in stack.convolutions:
            made = call("pool", LAST, kind=step.kind, **pooling(windows, PYTORCH))
        else:
            if k in stack.uploaded:
                arrays[f"filters{k}"] = np.moveaxis(stack.filters(k), -1, 1)
            else:
                lines.append(f"filters{k} = np.moveaxis({_random_filters(stack, k)}, -1, 1)")
            made = call("convolve", LAST, f"filters{k}", **sliding(windows, PYTORCH))
            made += ".clip(min=0)" if stack.relu else ""
        lines.append(f"volumes.append({made})")
    if not notation.is_pytorch:
        lines.append(
            "volumes = [np.moveaxis(each, 0, -1) for each in volumes]  # Channels last, as on the page."
        )
    return ScriptPlan(arrays, [*lines, r'print(*(volume.shape for volume in volumes), sep="\n")'], rank=2)


def _random_filters(stack: VolumeStack, k: int) -> str:
    """As `VolumeStack.filters` draws them."""
    shape = stack.filter_shape(k)
    spread, whole = f"np.sqrt({stack.gain} / {prod(shape)})", (stack.shapes[k][-1], *shape)
    return f"np.random.RandomState([{stack.seed}, {k}]).normal(0, {spread}, {whole}).round(3)"
