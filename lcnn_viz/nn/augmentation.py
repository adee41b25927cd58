"""More examples from the same ones: each is moved a little, or mirrored, whenever it is learnt from."""

from dataclasses import dataclass

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.checks import count


@dataclass(frozen=True)
class Augmentation:
    """Each example moves by up to `shift` cells along each axis, and zeros come in behind it.

    With `flip`, half of them are mirrored from left to right. A picture's 1 or 3 channels stay in place.
    """

    shift: int = 0
    flip: bool = False

    def __post_init__(self) -> None:
        if self.shift:
            count(self.shift, "shift")

    def apply(self, neurons: Floats, shape: Shape, random: np.random.RandomState) -> Floats:
        """`neurons` has one column per example."""
        if not (self.shift or self.flip):
            return neurons
        examples = neurons.shape[1]
        tensors = neurons.T.reshape(examples, *shape[::-1]).T  # The examples lie along the last axis.
        has_channels = len(shape) == 3 and shape[-1] in (1, 3)
        for axis in range(len(shape) - has_channels):
            offsets = random.randint(-self.shift, self.shift + 1, examples)
            sources = np.arange(shape[axis])[:, None] - offsets
            if self.flip and axis == min(1, len(shape) - 1):
                sources = np.where(random.randint(2, size=examples), sources[::-1], sources)
            tensors = _gathered(tensors, axis, sources)
        return np.ascontiguousarray(tensors.reshape(-1, examples, order="F"))


def _gathered(tensors: Floats, axis: int, sources: Ints) -> Floats:
    """Position i of example n comes from position `sources[i, n]`, or is 0 if that lies outside."""
    others = tuple(k for k in range(tensors.ndim - 1) if k != axis)
    sources, length = np.expand_dims(sources, others), tensors.shape[axis]
    inside = (sources >= 0) & (sources < length)
    return np.where(inside, np.take_along_axis(tensors, sources % length, axis), 0)
