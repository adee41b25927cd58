"""Short programs that reproduce a lesson's numbers on their own. Only numbers are written into them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lcnn_viz.core.arrays import as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.core.words import shape_text
from lcnn_viz.data.downloads import exact, written
from lcnn_viz.nn.volume_layers import Enlarge
from lcnn_viz.nn.volumes import VolumeStack

TEMPLATES = Path(__file__).parent / "templates"
TORCH_RANK = 3
INLINE_CELLS = 300
VALUES_FILE = "values.npz"

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Script:
    """`stored` has the arrays that are too long to print. The code loads them from VALUES_FILE."""

    code: str
    stored: Arrays

    def values_file(self) -> bytes:
        return written(lambda file: np.savez_compressed(file, allow_pickle=False, **self.stored))


def numpy_script(tensor: ArrayLike, network: PartialNetwork) -> Script:
    """It leaves the feature maps in `maps`, and Wᵀ·vec(T) in `sop`.

    >>> exec(numpy_script([1, 2, 3], PartialNetwork((3,), [[1, 10]])).code, {})
    [21. 32.]
    """
    return _convolution("numpy", tensor, network)


def torch_script(tensor: ArrayLike, network: PartialNetwork) -> Script:
    """The same with conv1d, conv2d or conv3d."""
    if len(network.shape) > TORCH_RANK:
        raise InputError(
            f"The input has {len(network.shape)} axes, but PyTorch convolves at most {TORCH_RANK}. "
            "Use the NumPy script."
        )
    return _convolution("torch", tensor, network)


def stack_script(library: str, tensor: ArrayLike, stack: VolumeStack) -> Script:
    """For "numpy" or "torch". It leaves the input and every layer's output in `volumes`."""
    lines, arrays = [], {"T": as_tensor(tensor)}
    for number, layer in enumerate(stack.layers, 1):
        if isinstance(step := layer.step, Enlarge):
            call = f"upsample(volumes[-1], {step.factor})"
        else:
            bank = f"random_filters({number}, {(step.filters, *layer.windows.filter_shape)})"
            if number in stack.own:
                arrays[bank := f"filters{number}"] = stack.filters(number)
            call = f"convolve(volumes[-1], {bank}, stride={step.stride}, padding={step.padding})"
            call += ".clip(min=0)" * stack.relu
        lines.append(f"volumes.append({call})")
    fields = {"layers": "\n".join(lines), "seed": stack.seed, "gain": 1 + stack.relu}
    return _fill(f"stack_{library}", arrays, **fields)


def _fill(template: str, arrays: Arrays, **fields: object) -> Script:
    """A template with its fields filled in, and `$arrays` defining each array by its name."""
    stored = {name: values for name, values in arrays.items() if values.size > INLINE_CELLS}
    lines = [f'values = np.load("{VALUES_FILE}")  # Keep that file beside this script.'] if stored else []
    for name, values in arrays.items():
        if name in stored:
            lines.append(f'{name} = values["{name}"]  # {shape_text(values.shape)}')
        else:
            lines.append(_literal(f"{name} = np.array(", values))
    text = (TEMPLATES / f"{template}.txt").read_text(encoding="utf-8")
    return Script(Template(text).substitute(fields, arrays="\n".join(lines)), stored)


def _convolution(template: str, tensor: ArrayLike, network: PartialNetwork) -> Script:
    arrays: dict[str, NDArray[Any]] = {"T": as_tensor(tensor)}
    calls, choices = [], []
    for n, each in enumerate(network.filters, 1):
        windows = each.windows
        arrays[f"F{n}"] = each.values
        calls.append(
            f"    convolve(T, F{n}, stride={windows.stride}, padding={windows.padding}, "
            f"dilation={windows.dilation})," + ("  # Holes are 0." if each.holes.any() else "")
        )
        if each.chosen is not None:
            arrays[f"chosen{n}"] = each.chosen
            choices.append(f"maps[{n - 1}] = maps[{n - 1}].T[chosen{n}.T]  # The chosen windows alone.")
    maps = "\n".join(["maps = [", *calls, "]", *choices])
    return _fill(template, arrays, maps=maps, rank=len(network.shape))


def _literal(opening: str, values: NDArray[Any]) -> str:
    width = max(len(exact(value)) for value in values.flat)
    rows = np.array2string(
        values.astype(float),
        max_line_width=100,
        separator=", ",
        prefix=opening,
        threshold=INLINE_CELLS,
        formatter={"float": lambda value: exact(float(value)).rjust(width)},
    )
    return f"{opening}{rows}, {'bool' if values.dtype == bool else 'float'})"
