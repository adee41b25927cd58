"""How a link opens: on which selection and panel, and whether presenting or predicting."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.settings.fields import AXES, FLAG, Spelling, read_axes, read_whole, whole, write_axes
from lcnn_viz.settings.group import Group, Setting

NAMED_KINDS = ("window", "cell", "weight")
RENAMED = {"slide sum": "channel sum"}  # Older links have these names.


class Pin(NamedTuple):
    """A thing of some kind, by its coordinates (window=4,2) or else by its number from 1 (at=edge:17)."""

    kind: str
    cell: Shape = ()
    number: int = 0

    @classmethod
    def read(cls, name: str, text: str) -> "Pin":
        """
        >>> Pin.read("at", "slide sum:7").to_link()
        {'at': 'channel sum:7'}
        """
        if name in NAMED_KINDS:
            return cls(name, cell=read_axes(text))
        kind, colon, number = text.rpartition(":")
        if not colon:
            raise InputError("Write a kind and its number, as in edge:17.")
        return cls(RENAMED.get(kind, kind), number=read_whole(number))

    def to_link(self) -> Mapping[str, str]:
        return {self.kind: write_axes(self.cell)} if self.cell else {"at": f"{self.kind}:{self.number}"}


@dataclass(frozen=True, kw_only=True)
class Mode(Group):
    pin: Pin | None = None
    present: bool = False
    predict: bool = False
    panel: int = 0  # The one that is enlarged, from 1.
    hide: tuple[int, ...] = ()  # The panels that are left out, so that the others can be larger.

    @classmethod
    @cache
    def settings(cls) -> dict[str, Setting]:
        """The pin goes by four names."""
        pins = {
            name: Setting("pin", None, Spelling(partial(Pin.read, name), str), "")
            for name in (*NAMED_KINDS, "at")
        }
        flags = {name: Setting(name, False, FLAG, "") for name in ("present", "predict")}
        panels = {"panel": Setting("panel", 0, whole(0, 99), ""), "hide": Setting("hide", (), AXES, "")}
        return pins | flags | panels

    def to_link(self) -> dict[str, str]:
        modes = {name: f"{on:d}" for name in ("present", "predict", "panel") if (on := getattr(self, name))}
        hidden = {"hide": ",".join(map(str, self.hide))} if self.hide else {}
        return {**(self.pin.to_link() if self.pin else {}), **modes, **hidden}
