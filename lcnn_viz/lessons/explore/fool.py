"""A small change of the input that changes the answer."""

from functools import partial

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.words import counted, number_text
from lcnn_viz.drawing.scans import is_scan
from lcnn_viz.lessons.explore.answer import class_name, neuron_name
from lcnn_viz.lessons.explore.figure import ModelFigure
from lcnn_viz.lessons.explore.growing import Growing, class_and_share, has_rivals, likeliest_bars, shares_of
from lcnn_viz.lessons.explore.pictures import centred
from lcnn_viz.lessons.explore.settings import Viewpoint
from lcnn_viz.nn.ascent import LEVELS, Reached, log_odds
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.player import Expr, Grid, strong, verbatim
from lcnn_viz.player.scene import Row
from lcnn_viz.work.jobs import Job, Work, as_share

SURE = 0.9  # Unless it is told how many steps to take, it stops when the new answer is this likely,
STEPS_FOR_CLASSES, STEPS_FOR_VALUES = 100, 8  # or after so many.


def _most_changed(change: Floats) -> Shape:
    """Where a scan is cut: of the cells that change most, the nearest to their middle.

    >>> _most_changed(np.pad(np.ones((3, 3, 3, 1)), ((0, 9), (9, 0), (0, 9), (0, 0))))
    (1, 10, 1)
    """
    if not is_scan(change.shape[:-1]) or not (sizes := abs(change[..., 0])).any():
        return ()
    cells = np.argwhere(sizes >= 0.99 * sizes.max())  # Equal steps differ by rounding.
    return tuple(cells[np.square(cells - cells.mean(axis=0)).sum(axis=1).argmin()].tolist())


class Fool(Growing):
    """Towards another class. Any other neuron that is being explained is pushed towards the other sign."""

    def __init__(self, figure: ModelFigure, view: Viewpoint) -> None:
        forward, self.neuron = figure.run.forward, figure.start
        values = forward.values[self.neuron.stage]
        self.before = Reached(0, figure.run.given.picture, values, forward.outputs)
        self.has_shares = (
            self.neuron.stage == figure.stages.scores and shares_of(figure, forward.outputs) is not None
        )
        self.has_rivals = self.has_shares and has_rivals(figure)
        if self.has_rivals and self.neuron.number == values.argmax():
            # Among many classes the second is too like the first, so it is one from a tenth of the way down.
            order = np.argsort(-values[:, 0], kind="stable")
            self.neuron = Neuron(self.neuron.stage, int(order[max(len(order) // 10, 1)]))
        self.raises = self.has_rivals or values[self.neuron.number, 0] <= 0
        self.stops_itself = view.steps is None and self.has_shares
        usual = STEPS_FOR_CLASSES if self.has_shares else STEPS_FOR_VALUES
        self.steps = usual if view.steps is None else view.steps
        aim = partial(log_odds, wanted=self.neuron.number) if self.has_rivals else self._pushed
        name = "fool", self.neuron, self.steps, self.stops_itself, self.has_rivals
        super().__init__(figure, name, self.neuron.stage, aim)

    def finished_row(self) -> Job[Row]:
        reached, by_chance = yield from self.job(self._work(), self.steps + 1)
        row = self.draft_row(reached)
        self.figure.layers.say(
            "Changes of the same sizes, with random signs, give ", self._answer(by_chance), "."
        )
        if self.stops_itself and not self._is_done(reached):
            self.figure.layers.say(f"That is short of {SURE:.0%}. Try more steps, or another class.")
        return row

    def draft_row(self, reached: Reached) -> Row:
        figure, ascent = self.figure, self.ascent
        change, span = reached.picture - self.before.picture, ascent.white - ascent.black
        levels = round(float(abs(change).max()) / span * LEVELS)
        times = max(LEVELS // 2 // max(levels, 1), 1)
        aim = f"“{class_name(figure, self.neuron.number)}”" if self.has_rivals else ""
        verb = "raise" if self.raises else "lower"
        purpose = f"towards {aim}" if aim else f"to {verb} {neuron_name(figure, self.neuron)}"
        figure.layers.say(
            verbatim(f"{counted(reached.steps, 'step')} {purpose}: from "),
            strong(self._answer(self.before)),
            " to ",
            strong(self._answer(reached)),
            ".",
        )
        figure.layers.say(
            "No number changes by more than ",
            strong(f"{levels} of {LEVELS}"),
            f" levels, which is {number_text(float(abs(change).max()), 2)}.",
            f" The mean is {number_text(float(abs(change).mean()) / span * LEVELS, 2)} levels.",
        )
        drawn = partial(self.picture, side=13, through=_most_changed(change))
        magnified = drawn(times * change, is_change=True)
        row: list[Grid | str] = [
            drawn(self.before.picture).titled(self._answer(self.before), "the input", self.left_out),
            "+",
            magnified.titled(f"the change, ×{times}", f"at most {levels}/{LEVELS}"),
            "=",
            drawn(reached.picture).titled(self._answer(reached), "changed", self.left_out),
        ]
        if self.has_shares:
            was, now = (shares_of(figure, each.outputs) for each in (self.before, reached))
            assert was is not None and now is not None
            row.append(likeliest_bars(figure, now, [int(was.argmax()), self._class]))
        return centred(row)

    def _work(self) -> Work[tuple[Reached, Reached]]:
        """The result, and that of the same changes with random signs."""
        ascent, picture, steps = self.ascent, self.before.picture, self.steps + 1
        reached = yield from as_share(ascent.fool(picture, self.steps, self._is_done), 0, steps, steps + 1)
        signs = np.random.RandomState(0).choice([-1, 1], picture.shape)
        noisy = (picture + signs * (reached.picture - picture)).clip(ascent.black, ascent.white)
        record = yield from as_share(ascent.forward(noisy), steps, 1, steps + 1)
        return reached, Reached(0, noisy, record.values[ascent.stage], record.outputs)

    def _pushed(self, values: Floats) -> Floats:
        gradient = np.zeros_like(values)
        gradient[self.neuron.number] = 1 if self.raises else -1
        return gradient

    @property
    def _class(self) -> int:
        """The one score of a yes or no speaks for the second class."""
        return self.neuron.number + self.figure.reading.is_binary

    def _is_done(self, reached: Reached) -> bool:
        shares = shares_of(self.figure, reached.outputs) if self.stops_itself else None
        return (
            shares is not None and (shares[self._class] if self.raises else 1 - shares[self._class]) >= SURE
        )

    def _answer(self, reached: Reached) -> Expr:
        """What the network makes of a picture."""
        shares = shares_of(self.figure, reached.outputs) if self.has_shares else None
        if shares is None:
            return verbatim(number_text(float(reached.values[self.neuron.number, 0]), 3))
        number = None if self.figure.reading.picks_one_class else self._class
        return verbatim(class_and_share(self.figure, shares, number))
