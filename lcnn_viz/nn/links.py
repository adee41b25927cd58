"""How a kind of layer is spelt in a link, and offered in the builder."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from lcnn_viz.nn.arguments import Argument


class LinkSpelling(NamedTuple):
    """`settings` follow the `kind` in this order, and the builder has a box for each. `options` come last.

    With a `menu` name, the builder offers it, and a new one has the `first` numbers. `per_map` lets each map
    have its own settings.
    """

    kind: str
    settings: Mapping[str, Argument] = {}
    options: Mapping[str, Argument] = {}
    menu: str = ""
    first: tuple[int, ...] = ()
    per_map: bool = False


class PerMap(tuple[Any, ...]):
    """A setting with one entry for each map."""

    __hash__ = tuple.__hash__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PerMap) and tuple(self) == tuple(other)
