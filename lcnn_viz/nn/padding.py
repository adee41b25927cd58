"""Padding and cropping as layers of their own."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import add
from typing import Any, ClassVar

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape, as_shape
from lcnn_viz.core.checks import finite
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.padding import PADDING_MODES, copied_positions
from lcnn_viz.core.windows import Padding, padding_pairs
from lcnn_viz.nn.arguments import Argument, Number, Sizes, Word
from lcnn_viz.nn.calls import (
    Call,
    Signature,
    function,
)
from lcnn_viz.nn.channels import TakeChannels
from lcnn_viz.nn.explaining import (
    Equation,
    weighted_sum,
)
from lcnn_viz.nn.layer import Box, Made, Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.separable import AxisEdges, Separable


@dataclass(eq=False)
class Pad(Separable):
    """A negative amount crops. In the mode "zeros", the new cells hold `value`."""

    title = "padding"
    link = LinkSpelling("pad", {"padding": Sizes(1)}, {"mode": Word("zeros", words=PADDING_MODES)})
    pytorch: ClassVar[tuple[Signature, ...]] = (
        Signature(
            "ZeroPad#d ReflectionPad#d ReplicationPad#d CircularPad#d", padding=Sizes(least=0, per_axis=2)
        ),
        function(
            "pad",
            pad=Argument(),
            mode=Word("constant", words=("constant", *PADDING_MODES[1:])),
            value=Number(None),
        ),
    )
    padding: Padding = 1
    mode: str = "zeros"
    value: float = 0.0

    def new_shape(self, shape: Shape) -> Shape:
        finite(self.value, "padding's value")
        self.pairs = padding_pairs(self.padding, len(shape), least=1 - max(shape))
        return as_shape(tuple(map(add, shape, map(sum, self.pairs))), "padded size")

    def axis_edges(self, axis: int, before: int, after: int) -> AxisEdges:
        return AxisEdges.copying(copied_positions(before, *self.pairs[axis], self.mode), before)

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        outputs, _ = super().forward(inputs, weights)
        if self.value:
            copies, _ = super().forward(np.ones_like(inputs), weights)
            outputs[copies == 0] = self.value
        return outputs, None

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        if not self.value:
            return weighted_sum()
        is_copy = np.isin(outputs, self.edges_into(stage, outputs).outputs)
        return weighted_sum(np.where(is_copy, 0.0, self.value))

    def reach(self, box: Box) -> Box:
        return box - np.array([before for before, _ in self.pairs], np.int64)

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        """PyTorch lists the two sides of each axis, from the last axis on."""
        if call.signature.is_module:
            mode, value = PADDING_MODES[call.signature.names.index(call.family)], 0.0
            sides = (call.per_axis("padding") * 2)[: 2 * call.rank]
        else:
            mode, value = "zeros" if call["mode"] == "constant" else call["mode"], call["value"] or 0.0
            sides = call["pad"]
            if not isinstance(sides, tuple) or len(sides) % 2 or not all(isinstance(n, int) for n in sides):
                raise InputError("Write pad as two whole numbers for each axis.")
            sides += (0,) * (2 * len(call.shape or ()) - 2 - len(sides))
        pairs = zip(sides[-2::-2], sides[::-2], strict=True)
        padding = [before if before == after else (before, after) for before, after in pairs]
        if len(padding) == 1 and call.shape is None and not call.rank:
            raise InputError("Give pad two numbers for each axis of the maps, or use ZeroPad1d.")
        return Made(cls(call.notation.stored(padding), mode, value))

    def link_settings(self) -> dict[str, Any]:
        if np.iterable(self.padding) and any(map(np.iterable, self.padding)):
            raise InputError("Here both ends of an axis are padded alike.")
        return super().link_settings()

    def line(self, notation: Notation) -> str:
        sides = tuple(side for pair in notation.arranged(self.pairs)[::-1] for side in pair)
        if self.mode != "zeros":
            return f'F.pad(x, {sides}, "{self.mode}")'
        return f"F.pad(x, {sides}, value={self.value:g})" if self.value else f"F.pad(x, {sides})"


class Crop(Pad):
    """Padding by negative amounts, which is what slices of the maps' axes are."""

    title = "cropping"
    pytorch = (function("getitem", index=Argument()),)

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        """A slice of the channels, or one with a step, becomes the layer for that."""
        kept = _positions_kept(call)
        channels, *axes = kept
        whole = [range(n) for n in call.shape or ()]
        cut = [axis for axis in range(len(kept)) if kept[axis] != whole[axis]]
        if cut == [0]:
            return Made(TakeChannels(list(channels)))
        if axes and 0 not in cut and all(positions.step == 1 for positions in axes):
            ends = zip(axes, whole[1:], strict=True)
            return Made(cls([(-positions.start, positions.stop - len(axis)) for positions, axis in ends]))
        if len(cut) == 1:
            return Made(Take(list(kept[cut[0]]), cut[0] - 1))
        raise InputError("Cut one axis at a time.")

    def line(self, notation: Notation) -> str:
        cuts = (f"{-before or ''}:{after or ''}" for before, after in notation.arranged(self.pairs))
        return f"x[:, :, {', '.join(cuts)}]"


def _positions_kept(call: Call) -> list[range]:
    """On each axis of one example."""
    index = list(call["index"]) if isinstance(call["index"], tuple) else [call["index"]]
    if call.shape is None or not all(each is ... or isinstance(each, slice) for each in index):
        raise InputError("Indexing cannot be a layer of this network.")
    gap = index.index(...) if ... in index else len(index)
    before, after = index[:gap], index[gap + 1 :]
    batch, *cuts = before + [slice(None)] * (len(call.shape) + 1 - len(before) - len(after)) + after
    ends = (end for cut in cuts for end in (cut.start, cut.stop, cut.step))
    if batch != slice(None) or not all(isinstance(end, int | None) for end in ends):
        raise InputError("Only fixed slices of the channels and the maps can be a layer.")
    return [range(n)[cut] for n, cut in zip(call.shape, cuts, strict=True)]


@dataclass(eq=False)
class Take(Separable):
    """Keeps these positions of one axis, in this order. Both count from 0."""

    title = "selection"
    positions: Sequence[int]
    axis: int = 0

    def new_shape(self, shape: Shape) -> Shape:
        known = self.axis in range(len(shape)) and np.iterable(self.positions)
        if not known or not all(
            each in range(-shape[self.axis], shape[self.axis]) for each in self.positions
        ):
            raise InputError("Give an axis of the maps, and a list of positions on it. Both count from 0.")
        return as_shape((*shape[: self.axis], len(self.positions), *shape[self.axis + 1 :]), "new size")

    def axis_edges(self, axis: int, before: int, after: int) -> AxisEdges:
        kept = np.array(self.positions, np.int64) % before if axis == self.axis else np.arange(before)
        return AxisEdges.copying(kept, before)
