"""A call of PyTorch as plain values, whether it is read from text or heard as a model runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import PAPER, PYTORCH, Notation
from lcnn_viz.nn.arguments import NEEDED, Argument, Count, Fixed, Flag, Sizes

MOST_AXES = 3
IN_PLACE = Flag(False)


class NoLine(InputError):
    """PyTorch has no layer for it. The message says why."""


@dataclass(frozen=True, eq=False)
class Arriving:
    """Stands for a tensor that the network computes. `shape` is one example's, and is unknown in text.

    `source` is the caller's own note of where it comes from.
    """

    shape: Shape | None = None
    source: Any = None


class Signature:
    """One of PyTorch's modules, or one of its functions, with its arguments in their order.

    In a name, # stands for the number of axes. Several names, with spaces between, take the same arguments.
    """

    def __init__(self, names: str, /, **arguments: Argument) -> None:
        self.names, self.arguments = names.split(), arguments
        self.is_module = names[0].isupper()


def function(names: str, /, **arguments: Argument) -> Signature:
    """Its first argument is the tensor that it works on."""
    return Signature(names, input=Argument(), **arguments)


def module_and_function(module: str, functions: str, /, **arguments: Argument) -> tuple[Signature, ...]:
    return Signature(module, **arguments), function(functions, **arguments)


@dataclass(frozen=True)
class Call:
    """`call[name]` is an argument or its default. Those per axis are in PyTorch's order of axes."""

    family: str  # Its name in the signature.
    signature: Signature
    rank: int  # 0 if its name does not say.
    arguments: Mapping[str, Any]

    @property
    def name(self) -> str:
        return self.family.replace("#", str(self.rank))

    def __getitem__(self, name: str) -> Any:
        """Sizes that are all equal are given as one."""
        argument = self.signature.arguments[name]
        value = self.arguments.get(name, argument.default)
        per_axis = isinstance(argument, Sizes) and isinstance(value, tuple)
        return value[0] if per_axis and not argument.fits and len(set(value)) == 1 else value

    def per_axis(self, name: str) -> Shape:
        return self[name] if isinstance(self[name], tuple) else (self[name],) * self.rank

    @property
    def reads(self) -> list[Arriving]:
        given = (self.arguments.get(name) for name in self.signature.arguments)
        entries = (entry for each in given for entry in (each if isinstance(each, tuple) else [each]))
        return [each for each in entries if isinstance(each, Arriving)]

    @property
    def shape(self) -> Shape | None:
        """That of one example of the first tensor that it reads. Only a running model tells."""
        return self.reads[0].shape if self.reads else None

    @property
    def notation(self) -> Notation:
        """A running model's maps keep its order of axes. Text is for the pages, which have the paper's."""
        return PYTORCH if self.shape is None else PAPER

    @property
    def settings(self) -> dict[str, Any]:
        """Its arguments under the layer's own names."""
        values = {each.sets: self[name] for name, each in self.signature.arguments.items() if each.sets}
        return {
            name: self.notation.stored(value) if isinstance(value, tuple) else value
            for name, value in values.items()
        }

    @property
    def expects(self) -> int | None:
        """How many channels or numbers it says that it gets."""
        if isinstance(shape := self.arguments.get("shape"), tuple) and len(shape) == 2:
            return shape[1] if isinstance(shape[1], int) and shape[1] > 0 else None
        counts = (
            name for name, each in self.signature.arguments.items() if each.fits and each.default is NEEDED
        )
        return next((self[name] for name in counts if isinstance(self[name], int)), None)

    def refusal(self, name: str) -> InputError:
        default = self.signature.arguments[name].default
        if default is NEEDED or default is None:
            return InputError(
                f"Here {self.name} cannot have {name}={self[name]!r:.40}. Change that argument."
            )
        return InputError(f"Here {self.name} always has {name}={default!r}. Leave that argument out.")

    def check_fixed(self) -> None:
        for name, argument in self.signature.arguments.items():
            if isinstance(argument, Fixed) and not np.array_equal(self[name], argument.default):
                raise self.refusal(name)

    def __str__(self) -> str:
        written = []
        for name, argument in self.signature.arguments.items():
            if argument.default is NEEDED and (isinstance(argument, Count) or argument.fits):
                written.append(repr(self[name]))
            elif self[name] != argument.default:
                written.append(f"{name}={self[name]!r}")
        return f"nn.{self.name}({', '.join(written)})".replace("'", '"')


def written(module: Signature, rank: int, **arguments: Any) -> str:
    """The line that makes a module."""
    if "#" in module.names[0] and rank > MOST_AXES:
        raise NoLine(f"PyTorch's layers work along at most {MOST_AXES} axes, and this one has {rank}.")
    return str(Call(module.names[0], module, rank, arguments))
