"""Maps of any new size, by the nearest cell or by linear interpolation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape, per_axis
from lcnn_viz.core.checks import one_of, positive
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.windows import PerAxis
from lcnn_viz.nn.arguments import Argument, Fixed, Flag, Sizes, Word
from lcnn_viz.nn.calls import (
    Call,
    NoLine,
    Signature,
    function,
    written,
)
from lcnn_viz.nn.layer import Made
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.separable import AxisEdges, Separable
from lcnn_viz.nn.upsampling import Upsample

# Where the new positions i lie on an old axis of n cells that grows by the factor f.
ALIGNMENTS: dict[str, Callable[[Floats, int, float], Floats]] = {
    "centres": lambda i, n, f: (i + 0.5) / f - 0.5,
    "centres, if several": lambda i, n, f: (i + 0.5) / f - 0.5 if len(i) > 1 else i,
    "corners": lambda i, n, f: i * (n - 1) / max(len(i) - 1, 1),
    "starts": lambda i, n, f: i / f,
}
ROUNDINGS: dict[str, Callable[[Floats], Floats]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "nearest": lambda at: np.floor(at + 0.5),
    "nearest, ties down": lambda at: np.ceil(at - 0.5),
}


class Factors(Argument):
    """One for all axes, or one for each. Whole ones become integers."""

    def checked(self, value: Any, name: str, rank: int) -> Any:
        factors = [positive(each, name) for each in (value if isinstance(value, tuple) else [value])]
        numbers = tuple(int(each) if each.is_integer() else each for each in factors)
        return numbers if len(set(numbers)) > 1 else numbers[0]


LINEAR = ("linear", "bilinear", "trilinear")  # By the number of axes.
INTERPOLATION = {
    "size": Sizes(None, sets="size"),
    "scale_factor": Factors(None, sets="factor"),
    "mode": Word("nearest", words=("nearest", *LINEAR)),
    "align_corners": Flag(None),
    "recompute_scale_factor": Fixed(None),
}


@dataclass(eq=False)
class Resize(Separable):
    """Give the new `size`, or a `factor`. `mode` is "linear", or how a position is rounded to one cell.

    PyTorch's `align_corners=True` is `align="corners"`. Its "nearest" is `mode="floor", align="starts"`.
    """

    title = "resizing"
    link = LinkSpelling("linear", {"factor": Sizes(2)})
    pytorch = (
        Signature("Upsample", **INTERPOLATION),
        function("interpolate", **INTERPOLATION, antialias=Fixed(False)),
    )
    factor: float | Sequence[float] = 2
    mode: str = "linear"
    align: str = "centres"
    size: PerAxis | None = None

    def new_shape(self, shape: Shape) -> Shape:
        one_of(self.mode, ("linear", *ROUNDINGS), "mode")
        one_of(self.align, ALIGNMENTS, "alignment")
        size = self.size
        if size is None:
            given = list(self.factor) if np.iterable(self.factor) else [self.factor] * len(shape)
            if len(given) != len(shape):
                raise InputError(f"Give one factor, or one for each of the {len(shape)} axes.")
            self.factors = [positive(each, "factor") for each in given]
            size = [int(n * factor) for n, factor in zip(shape, self.factors, strict=True)]
        new = per_axis(size, len(shape), "new size", least=1)
        if self.size is not None:
            self.factors = [after / before for before, after in zip(shape, new, strict=True)]
        return new

    def axis_edges(self, axis: int, before: int, after: int) -> AxisEdges:
        at = ALIGNMENTS[self.align](np.arange(after, dtype=np.float64), before, self.factors[axis])
        at = np.where(abs(at - at.round(1)) < 1e-9, at.round(1), at).clip(0, before - 1)  # 2.999… is 3.
        if self.mode != "linear":
            return AxisEdges.copying(ROUNDINGS[self.mode](at).astype(np.int64), before)
        left, past = np.divmod(at, 1)
        starts, ends = np.concatenate([left, left + 1]).astype(np.int64), np.tile(np.arange(after), 2)
        return AxisEdges(starts, ends, np.concatenate([1 - past, past]), (before, after))

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        size, factor = call.settings["size"], call.settings["factor"]
        if (size is None) == (factor is None):
            raise InputError(f"{call.name} needs either size or scale_factor.")
        factor = factor or 2
        if call["mode"] != "nearest":
            return Made(cls(factor, "linear", "corners" if call["align_corners"] else "centres", size))
        if size is None and not np.mod(factor, 1).any():
            return Made(Upsample(factor))
        return Made(cls(factor, "floor", "starts", size))

    def line(self, notation: Notation) -> str:
        arguments, rank = self.pytorch_arguments(self.pytorch[0], notation), len(self.axes)
        if self.size is not None:
            del arguments["scale_factor"]
        if self.mode == "linear" and self.align != "starts" and rank <= len(LINEAR):
            arguments |= {"mode": LINEAR[rank - 1], "align_corners": self.align == "corners" or None}
        elif (self.mode, self.align) != ("floor", "starts"):
            raise NoLine("PyTorch has no layer that resizes in this way.")
        return written(self.pytorch[0], rank, **arguments)
