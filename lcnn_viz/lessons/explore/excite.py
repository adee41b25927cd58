"""The picture that excites one channel most, grown from a plain one."""

from functools import cached_property, partial
from math import prod

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import counted, number_text
from lcnn_viz.lessons.explore.answer import neuron_name
from lcnn_viz.lessons.explore.by_rank import picture_of
from lcnn_viz.lessons.explore.figure import ModelFigure
from lcnn_viz.lessons.explore.growing import Growing, class_and_share, has_rivals, likeliest_bars, shares_of
from lcnn_viz.lessons.explore.inputs import Inputs
from lcnn_viz.lessons.explore.patches import channel_in
from lcnn_viz.lessons.explore.pictures import centred
from lcnn_viz.lessons.explore.settings import BEGINNINGS, Viewpoint
from lcnn_viz.nn.ascent import Reached, higher_half, log_odds
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.explaining import Role
from lcnn_viz.player import strong, verbatim
from lcnn_viz.player.scene import Row
from lcnn_viz.work.jobs import Job, Work, as_share

STEPS = 40
FEWEST, AVERAGED = 32, 100  # Examples, for their mean. That of fewer would still show each one.


def beginnings(inputs: Inputs) -> dict[str, str]:
    """The usual one comes first."""
    return {name: each for name, each in BEGINNINGS.items() if name != "mean" or inputs.batch.count >= FEWEST}


class Excite(Growing):
    """For a channel of the chosen layer, or else for the neuron that is being explained."""

    def __init__(self, figure: ModelFigure, view: Viewpoint) -> None:
        stages, able = figure.stages, beginnings(figure.run.inputs)
        self.steps, self.begin = STEPS if view.steps is None else view.steps, view.begin or next(iter(able))
        if self.begin not in able:
            raise InputError(f"A mean example takes {FEWEST} examples or more. Start from grey.")
        stage = figure.layer or figure.start.stage
        self.channel = channel_in(figure, stage, view) if figure.layer else stages.channel_of(figure.start)
        size = prod(stages.shape(stage)[:-1])
        self.cells = slice(self.channel * size, (self.channel + 1) * size)
        # A ReLU that is off passes no gradient, so the aim is what it reads.
        is_activation = stage and stages.layer(stage).role is Role.ACTIVATION and stages.layer(stage).cellwise
        self.stage = (stages.network.reads[stage - 1][0] or stage) if is_activation else stage
        is_class = self.stage == stages.scores and has_rivals(figure)
        aim = partial(log_odds, wanted=self.channel) if is_class else partial(higher_half, cells=self.cells)
        name = "excite", self.stage, self.channel, is_class, self.begin, self.steps
        super().__init__(figure, name, self.stage, aim)

    def finished_row(self) -> Job[Row]:
        start, reached = yield from self.job(self._work(), self.steps)
        figure, stages = self.figure, self.figure.stages
        what = "it is" if stages.is_flat(self.stage) else "the higher half of its map averages"
        here = self._height(figure.run.forward.values[self.stage])
        figure.layers.say(strong(f"The {self.noun} that excites ", verbatim(self._subject)), ".")
        figure.layers.say(
            f"After {counted(reached.steps, 'step')} along the gradient, {what} ",
            strong(self._height(reached.values)),
            f". The start gives {here}." if self.begin == "input" else ".",
        )
        if (shares := self._shares(reached)) is not None:
            answer = class_and_share(figure, shares)
            figure.layers.say(verbatim(f"{figure.run.model.name} answers {answer}."))
        else:
            figure.layers.say(
                f"The weights stay as they are: only the {self.noun} changes. Each step is smoothed."
            )
        first = self.picture(start, 7).titled("start", BEGINNINGS[self.begin].lower())
        return centred([first, "→", *self._grown(reached)])

    def draft_row(self, reached: Reached) -> Row:
        self.figure.layers.say(strong(f"Growing the {self.noun} that excites ", verbatim(self._subject)), ".")
        self.figure.layers.say(f"Step {reached.steps} of {self.steps}.")
        return centred(self._grown(reached))

    def _work(self) -> Work[tuple[Floats, Reached]]:
        ascent, run = self.ascent, self.figure.run
        start = run.given.picture
        if self.begin == "grey":
            start = np.full(start.shape, (ascent.black + ascent.white) / 2)
        elif self.begin == "mean":
            start, count = np.zeros(start.shape), min(run.inputs.batch.count, AVERAGED)
            for example in range(count):
                start += run.inputs.batch.picture(example) / count
                yield example / count / (self.steps + 2)
        return start, (
            yield from as_share(ascent.excite(start, self.steps), 1, self.steps + 1, self.steps + 2)
        )

    def _grown(self, reached: Reached) -> Row:
        figure, stages = self.figure, self.figure.stages
        grown = self.picture(reached.picture, 20).titled(counted(reached.steps, "step"), self.left_out)
        if (shares := self._shares(reached)) is not None:
            return [grown, "→", likeliest_bars(figure, shares, [self.channel + figure.reading.is_binary])]
        if stages.is_flat(self.stage):
            return [grown]
        maps = reached.values.reshape(stages.shape(self.stage), order="F")
        made = picture_of(maps, (10.0, 10.0), [self.channel])
        made.grid.colour_bar = True
        return [grown, "→", made.titled("its map", f"layer {self.stage}")]

    def _shares(self, reached: Reached) -> Floats | None:
        return shares_of(self.figure, reached.outputs) if self.stage == self.figure.stages.scores else None

    def _height(self, values: Floats) -> str:
        return number_text(float((higher_half(values, self.cells) * values).sum()), 3)

    @cached_property
    def _subject(self) -> str:
        stages = self.figure.stages
        if stages.is_flat(self.stage):
            return neuron_name(self.figure, Neuron(self.stage, self.channel))
        return f"channel {self.channel + stages.notation.base} of layer {self.stage}"
