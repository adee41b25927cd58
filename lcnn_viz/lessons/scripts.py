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
from lcnn_viz.lessons.volumes.volumes import VolumeStack

TEMPLATES = Path(__file__).parent / "templates"
TORCH_RANK = 3
INLINE_CELLS = 300
STACK_CALLS = {
    "conv": "convolve(volumes[-1], {bank}, stride={stride}, padding={padding})",
    "up": "upsample(volumes[-1], {factor})",
    "max": "pool(volumes[-1], 'max', size={size}, stride={stride}, padding={padding})",
    "mean": "pool(volumes[-1], 'mean', size={size}, stride={stride}, padding={padding})",
    "relu": "volumes[-1].clip(min=0)",
    "tanh": "np.tanh(volumes[-1])",
    "sigmoid": "1 / (1 + np.exp(-volumes[-1]))",
    "identity": "volumes[-1]",
}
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
    for number, step in enumerate(stack.steps, 1):
        call, settings = STACK_CALLS[step.kind], step.settings
        if number in stack.convolutions:
            settings["bank"] = (
                f"random_filters({number}, {(settings['filters'], *stack.filter_shape(number))})"
            )
            call += ".clip(min=0)" if stack.relu else ""
        elif windows := stack.windows(number):
            settings |= {"size": windows.filter_shape, "stride": windows.stride}
        if number in stack.own:
            settings["bank"] = f"filters{number}"
            arrays[f"filters{number}"] = stack.filters(number)
        lines.append(f"volumes.append({call.format(**settings)})")
    fields = {"layers": "\n".join(lines), "seed": stack.seed, "gain": 1 + stack.relu}
    return filled(f"stack_{library}", arrays, **fields)


def filled(template: str, arrays: Arrays, **fields: object) -> Script:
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
            f"dilation={windows.dilation}),"
            + ("  # Holes are 0." if each.holes.any() or network.holes is not None else "")
        )
        if each.chosen is not None:
            arrays[f"chosen{n}"] = each.chosen
            choices.append(f"maps[{n - 1}] = maps[{n - 1}].T[chosen{n}.T]  # The chosen windows alone.")
    maps = "\n".join(["maps = [", *calls, "]", *choices])
    return filled(template, arrays, maps=maps, rank=len(network.shape))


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
