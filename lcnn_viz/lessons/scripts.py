"""Short programs that reproduce a lesson's numbers on their own. Only numbers are written into them.

A lesson writes its program once. Each library's template defines the same functions, on arrays with their
channels first, and a script takes those that its program calls.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.notation import Notation
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.core.words import shape_text
from lcnn_viz.data.downloads import exact, written

TEMPLATES = Path(__file__).parent / "templates"
TORCH_RANK = 3  # PyTorch slides along no more axes than these.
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


@dataclass(frozen=True, eq=False)
class ScriptPlan:
    """Arrays by their names, and the lines that work on them. Its windows slide along `rank` axes.

    >>> plan = ScriptPlan({"x": np.array([[[1, 2]]])}, ["print(upsample(x, 2))"], rank=2)
    >>> exec(plan.script("NumPy").code, {})
    [[[1. 1. 2. 2.]
      [1. 1. 2. 2.]]]
    """

    arrays: Arrays
    lines: Sequence[str]
    rank: int

    @property
    def libraries(self) -> list[str]:
        return ["NumPy", "PyTorch"] if self.rank <= TORCH_RANK else ["NumPy"]

    def script(self, library: str) -> Script:
        stored = {name: values for name, values in self.arrays.items() if values.size > INLINE_CELLS}
        arrays = (
            [f'values = np.load("{VALUES_FILE}")  # Keep that file beside this script.'] if stored else []
        )
        for name, values in self.arrays.items():
            loaded = f'{name} = values["{name}"]  # {shape_text(values.shape)}'
            arrays.append(loaded if name in stored else _literal(f"{name} = np.array(", values))
        program = "\n".join([*arrays, "", *self.lines, ""])
        return Script(_with_definitions(program, library), stored)


def call(function: str, *arguments: str, **settings: object) -> str:
    """
    >>> call("upsample", "x", factor=2)
    'upsample(x, factor=2)'
    """
    return (
        f"{function}({', '.join([*arguments, *(f'{name}={value!r}' for name, value in settings.items())])})"
    )


def sliding(windows: PowerTensor, notation: Notation) -> dict[str, Any]:
    """The settings of `convolve`. A stride of 0 becomes one past the end, which gives the same one window."""
    stride = [step or length for step, length in zip(windows.stride, windows.padded_shape, strict=True)]
    settings: dict[str, Sequence[Any]] = {
        "stride": stride,
        "padding": windows.padding,
        "dilation": windows.dilation,
    }
    return {name: notation.arranged(each) for name, each in settings.items()}


def pooling(windows: PowerTensor, notation: Notation) -> dict[str, Any]:
    """The settings of `pool`."""
    padding = tuple(before for before, _ in windows.padding)
    settings = {"size": windows.filter_shape, "stride": windows.stride, "padding": padding}
    return {name: notation.arranged(each) for name, each in settings.items()}


def _with_definitions(program: str, library: str) -> str:
    """A template's functions call only those above them."""
    imports, *functions = (
        (TEMPLATES / f"{library.lower()}.txt").read_text(encoding="utf-8").strip().split("\n\n\n")
    )
    for function in reversed(functions):
        name = function.removeprefix("def ").partition("(")[0]
        if re.search(rf"\b{name}\(", program):
            program = f"{function}\n\n\n{program}"
    return f"{imports}\n\n\n{program}"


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
