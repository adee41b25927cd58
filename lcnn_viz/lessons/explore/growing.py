"""What Excite and Fool share: a job whose newest picture can be seen while it runs, and their panels."""

from collections.abc import Hashable
from math import prod
from typing import TypeVar

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.drawing.photographs import picture_scale
from lcnn_viz.drawing.scans import is_scan
from lcnn_viz.drawing.signals import GUTTER, is_signal
from lcnn_viz.lessons.explore.answer import class_name
from lcnn_viz.lessons.explore.by_rank import Placing, SignalPicture, picture_of
from lcnn_viz.lessons.explore.figure import ModelFigure
from lcnn_viz.lessons.explore.pictures import Thumbnail, bars, percent
from lcnn_viz.nn.ascent import Aim, Ascent, Reached
from lcnn_viz.player import Grid
from lcnn_viz.work.cache import CACHE
from lcnn_viz.work.jobs import Job, Work

T = TypeVar("T")
SIDE = 256  # A larger picture is thinned.
BARS = 4  # The most classes that are listed.


class Growing:
    """An ascent on a figure's run. Everyone who gives the same `name` shares its job."""

    def __init__(self, figure: ModelFigure, name: Hashable, stage: int, aim: Aim) -> None:
        self.figure, self.name, run = figure, name, figure.run
        scale = picture_scale(run.given.picture)
        self.ascent = Ascent(run.model, stage, aim, run.forward.off, scale.low, scale.high, self._keep)
        self._key = "growing", run.key, name

    def job(self, work: Work[T], steps: int) -> Job[T]:
        return self.figure.run.job(self.name, work, 2 * steps + 1, "Stepping along the gradient")

    def so_far(self) -> Reached | None:
        return CACHE.get(self._key, lambda: None)

    def picture(self, tensor: Floats, side: float, is_change: bool = False, through: Shape = ()) -> Thumbnail:
        """Of any but a photograph, the first channel. A line keeps its numbers, and no change is grey."""
        figure, ascent = self.figure, self.ascent
        tensor = tensor.reshape(-1, 1) if figure.stages.is_flat(0) else tensor
        shown = tensor if figure.run.inputs.takes_pictures else tensor[..., :1]
        if self.is_signal:
            line = SignalPicture(shown, (side * 0.85, side / 2), None, Placing())
            line.grid.gutter = GUTTER
            return line
        span = ascent.white - ascent.black
        greys = 0.5 + shown / span if is_change else (shown - ascent.black) / span
        return picture_of(greys.clip(0, 1), (side, side), photograph=True, side=SIDE, through=through)

    @property
    def is_signal(self) -> bool:
        stages = self.figure.stages
        return is_signal([prod(stages.shape(0))]) if stages.is_flat(0) else len(stages.shape(0)) == 2

    @property
    def noun(self) -> str:
        """What the input is called."""
        return (
            "signal" if self.is_signal else "scan" if is_scan(self.figure.stages.shape(0)[:-1]) else "picture"
        )

    @property
    def left_out(self) -> str:
        """For a picture's note."""
        stages, count = self.figure.stages, self.figure.stages.shape(0)[-1]
        is_whole = count == 1 or stages.is_flat(0) or self.figure.run.inputs.takes_pictures
        return "" if is_whole else f"the first of {count} channels"

    def _keep(self, reached: Reached) -> None:
        if not np.isfinite(reached.values).all():
            raise InputError(f"The numbers overflow or become NaN at step {reached.steps}. Take fewer steps.")
        CACHE.put(self._key, reached)


def has_rivals(figure: ModelFigure) -> bool:
    """Whether the answer is the highest of several scores."""
    return figure.has_bars and figure.reading.picks_one_class and not figure.reading.is_binary


def shares_of(figure: ModelFigure, outputs: Floats) -> Floats | None:
    shares = figure.reading.shares(outputs) if figure.has_bars else None
    return None if shares is None else shares[:, 0]


def class_and_share(figure: ModelFigure, shares: Floats, number: int | None = None) -> str:
    """Of the likeliest class, unless another is given. It may hold a user's words."""
    number = int(shares.argmax()) if number is None else number
    return f"“{class_name(figure, number)}” ({percent(shares[number])})"


def likeliest_bars(figure: ModelFigure, shares: Floats, wanted: list[int]) -> Grid:
    """The `wanted` classes are among them in any case."""
    order = np.argsort(-shares, kind="stable").tolist()
    shown = sorted(list(dict.fromkeys(wanted + order))[:BARS], key=order.index)
    return bars("answer", [class_name(figure, n) for n in shown], shares[shown], (9.5, 16.0), share=True)
