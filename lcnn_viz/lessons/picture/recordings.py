"""The signal and the scan of the Picture lesson: ours, or the student's own."""

from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.data import scans
from lcnn_viz.player.ranks import Timeline
from lcnn_viz.settings.fields import FLAG, labelled, optional, whole
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.uploads import UPLOADS, Upload, Uploads

PHOTO, SIGNAL, SCAN = "photo", "signal", "scan"
MOST_LEADS = 64
FIRST_BEAT, FIRST_SECONDS = 126, 10  # Of the heartbeat: a normal beat's peak, and how much shows at first.


@dataclass(frozen=True, kw_only=True)
class Subject(Group):
    input: str = setting(PHOTO, labelled({PHOTO: "Photograph", SIGNAL: "Signal", SCAN: "Scan"}), "Input")


class Recording(NamedTuple):
    name: str
    values: NDArray[Any]  # Samples × leads.
    timeline: Timeline
    unit: str = ""


@dataclass(frozen=True, kw_only=True)
class Signal(Group):
    signal: Uploads = setting((), UPLOADS, work="your own signal")
    lead: int = setting(1, whole(1, MOST_LEADS), "Lead")
    smooth: int = setting(9, whole(1, 201), "Samples in the mean")
    pattern: int = setting(37, whole(3, 201), "Samples in the pattern")
    match: int | None = setting(None, optional(whole(1, limits.CELLS.most)))  # The pattern's middle sample.
    threshold: int = setting(30, whole(1, 100), "Least match, in %")

    @property
    def upload(self) -> Upload | None:
        return next(iter(self.signal), None)

    def recording(self) -> Recording:
        if not self.upload:
            values, rate = scans.heartbeat(), scans.HEARTBEAT_RATE
            timeline = Timeline(len(values), 1 / rate, "s", (0, FIRST_SECONDS * rate / len(values)))
            return Recording("Heartbeat", values[:, None], timeline, " mV")
        values, origin = as_leads(self.upload), self.upload.origin
        if origin and origin.get("unit") == "s":
            return Recording("Your signal", values, Timeline(len(values), origin["spacing"][0], "s"))
        return Recording("Your signal", values, Timeline(len(values)))

    def middle(self, lead: NDArray[Any]) -> int:
        """The sample, from 0, that the pattern is cut around. In an own signal, at first the most extreme."""
        if self.match and self.match > len(lead):
            raise InputError(f"There is no sample {self.match:,} to match. The signal has {len(lead):,}.")
        if self.match or not self.upload:
            return (self.match or FIRST_BEAT) - 1
        return int(abs(lead - lead.mean()).argmax())


@dataclass(frozen=True, kw_only=True)
class Scan(Group):
    scan: Uploads = setting((), UPLOADS, work="your own scan")
    tissue: bool = setting(False, FLAG, "Colour the tissues")

    @property
    def upload(self) -> Upload | None:
        return next(iter(self.scan), None)

    @property
    def values(self) -> NDArray[Any]:
        return as_volume(self.upload) if self.upload else scans.brain()

    @property
    def spacing(self) -> tuple[float, ...]:
        if not self.upload:
            return scans.BRAIN_SPACING
        return tuple(self.upload.origin.get("spacing", ())) if self.upload.origin else ()


def subject_of(upload: Upload, showing: str) -> str:
    """By its file and its shape. A narrow table is leads, if it is long or if a signal is on show."""
    kind, shape = upload.origin.get("kind") if upload.origin else None, upload.values.shape
    if kind in ("sound", "picture"):
        return SIGNAL if kind == "sound" else PHOTO
    if prod(shape[2:]) > 1:
        return PHOTO if shape[2:] == (3,) and kind != "scan" and showing != SCAN else SCAN
    shortest, longest = sorted((1, *shape[:2])[-2:])
    is_long = longest > (limits.MOST_SIDE if shortest == 1 else limits.LONGEST_SIDE)
    is_signal = shortest <= MOST_LEADS and (showing == SIGNAL or is_long)
    return SIGNAL if is_signal else PHOTO


def as_leads(upload: Upload) -> NDArray[Any]:
    """Samples × leads. Time is the longer axis."""
    values = np.atleast_2d(upload.values.squeeze())
    if values.ndim > 2 or min(values.shape) > MOST_LEADS or values.size < 2:
        raise InputError(
            f"A signal is a run of samples, in at most {MOST_LEADS} leads, "
            f"but this is {shape_text(upload.values.shape)}."
        )
    return values if len(values) >= values.shape[1] else values.T


def as_volume(upload: Upload) -> NDArray[Any]:
    if upload.values.ndim < 3:
        raise InputError(f"A scan has three axes or more, but this is {shape_text(upload.values.shape)}.")
    return upload.values
