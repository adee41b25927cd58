"""One node of an ONNX graph, in plain Python values."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError

ACROSS_BATCH = "It works across the examples of a batch, which are kept apart here."
IN_TRAINING = (
    "It is in training mode. Call model.eval() before exporting, and let the layer follow that mode."
)


@dataclass
class OnnxNode:
    """An input is what the network computes, a constant array, or None if it is left out.

    `opset` is the format's version. `channels_last` says that its first input lies so.
    """

    kind: str
    inputs: list[Any]
    attributes: dict[str, Any]
    opset: int
    channels_last: bool = False
    outputs: int = 1  # How many it has.

    @property
    def shape(self) -> Shape:
        """That of one example of its first input."""
        return tuple(self.inputs[0].shape)

    @property
    def map_shape(self) -> Shape:
        if len(self.shape) < 2:
            raise InputError(
                "Its input has no axis to slide along. Give the input a batch axis and a channel axis."
            )
        return self.shape[1:]

    def constant(self, position: int) -> NDArray[Any] | None:
        given = self.inputs[position] if position < len(self.inputs) else None
        if given is not None and not isinstance(given, np.ndarray):
            raise InputError(
                f"Its input {position + 1} is computed from the network's input, but must be fixed."
            )
        return given if given is not None and given.size else None

    def array(self, position: int) -> NDArray[Any]:
        if (given := self.constant(position)) is None:
            raise InputError(f"Its input {position + 1} is missing. Export the model again.")
        return given

    def get(self, name: str, default: Any = None, position: int | None = None) -> Any:
        """A setting. Many were attributes in early versions, and are now the input at `position`."""
        given = None if position is None else self.constant(position)
        return self.attributes.get(name, default) if given is None else given.tolist()

    def number(self, name: str, default: float, position: int | None = None) -> float:
        """A file rounds 0.1 to 32 bits. This is the short decimal again."""
        value = self.get(name, default, position)
        return float(str(np.float32(value))) if float(np.float32(value)) == value else float(value)

    def choice(self, name: str, default: Any, known: Collection[Any]) -> Any:
        if (value := self.get(name, default)) not in known:
            raise InputError(f"Its {name} is {value!r:.40}. Only {', '.join(map(str, known))} can be opened.")
        return value


def per_example(constant: NDArray[Any], shape: Shape) -> NDArray[Any]:
    """A constant that meets a batch, at each cell of one example."""
    try:
        return np.asarray(np.broadcast_to(constant, (1, *shape))[0])
    except ValueError:
        raise InputError(
            "Its constant differs between the examples of a batch, or is larger than its input."
        ) from None
