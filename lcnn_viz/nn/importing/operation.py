"""One node of an ONNX graph, in plain Python values."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.importing.builder import Array, Value


@dataclass
class Operation:
    """An input is a Value, a constant array, or None if it is left out. `opset` is the format's version."""

    kind: str
    inputs: list[Any]
    attributes: dict[str, Any]
    opset: int

    @property
    def x(self) -> Value:
        if not isinstance(self.inputs[0], Value):
            raise InputError("Its first input is a constant, not something that the network computes.")
        return self.inputs[0]

    def constant(self, position: int) -> Array | None:
        given = self.inputs[position] if position < len(self.inputs) else None
        if given is not None and not isinstance(given, np.ndarray):
            raise InputError(
                f"Its input {position + 1} is computed from the network's input, but must be fixed."
            )
        return given if given is not None and given.size else None

    def array(self, position: int) -> Array:
        if (given := self.constant(position)) is None:
            raise InputError(f"Its input {position + 1} is missing. Export the model again.")
        return given

    def get(self, name: str, default: Any = None, position: int | None = None) -> Any:
        """A setting. Many were attributes in early versions, and are now the input at `position`."""
        given = None if position is None else self.constant(position)
        return self.attributes.get(name, default) if given is None else given.tolist()

    def choice(self, name: str, default: Any, known: Collection[Any]) -> Any:
        if (value := self.get(name, default)) not in known:
            raise InputError(f"Its {name} is {value!r:.40}. Only {', '.join(map(str, known))} can be opened.")
        return value
