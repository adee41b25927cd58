"""Start: a digit to draw, the ways into the course, and the way into a lesson file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from lcnn_viz.core.notation import Notation
from lcnn_viz.data.strokes import Strokes, read_strokes, spell_strokes
from lcnn_viz.lessons.explore.lesson import Explore
from lcnn_viz.lessons.explore.settings import DRAW
from lcnn_viz.lessons.lesson import Event, Lesson
from lcnn_viz.lessons.share import open_lesson_file
from lcnn_viz.lessons.start.digit import digit_scene
from lcnn_viz.lessons.start.scene import start_scene
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control
from lcnn_viz.settings.convolution import ConvolutionSetting
from lcnn_viz.settings.fields import Spelling, labelled
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.link import Link, group
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.work.jobs import Job

THREE = read_strokes("li2p1Du9szxADxZFywEP6BzAwzQqXWwXYCcbFYDHtcGBODmiyuAsKDnupjJZ")
SMALL = ConvolutionSetting(shape=(4, 5), filter=((2, 2),), stride=((1, 1),), seed=15)
DEMOS = {"digit": "Draw a digit", "neuron": "One window, one neuron"}


@dataclass(frozen=True, kw_only=True)
class Welcome(Group):
    """Until the student draws, the pad has a 3."""

    demo: str = setting("digit", labelled(DEMOS), "Try")
    sketch: Strokes = setting(THREE, Spelling(read_strokes, spell_strokes))


@dataclass(frozen=True, kw_only=True)
class Start(Lesson):
    slug: ClassVar = ""
    title: ClassVar = "Start"
    lead: ClassVar = "See how a convolutional neural network works, down to every sum."
    switches: ClassVar = ("demo",)

    welcome: Welcome = group(Welcome())

    @classmethod
    def text(cls, notation: Notation) -> str:
        return notation.worded(f"# lcnn-viz\n\n{cls.lead}\n\n{cls.prose()}", introduce=True)

    @property
    def explore(self) -> Explore:
        return Explore(writing=self.writing).changed(input=DRAW, strokes=self.welcome.sketch)

    def scene(self) -> Scene | Job[Scene]:
        if self.welcome.demo == "digit":
            return digit_scene(self.explore)
        return start_scene(numbers_of(SMALL), self.notation)

    def below(self) -> Iterator[Control]:
        yield Control("file", "Open a lesson file that a teacher has sent you", open_lesson_file)

    def on_stroke(self, event: Event) -> Self:
        """The first one takes the place of our digit."""
        start = self.on_clear(event) if self.welcome.sketch == THREE else self
        return self.changed(sketch=start.explore.on_stroke(event).experiment.strokes, pin=None)

    def on_clear(self, event: Event) -> Self:
        return self.changed(sketch=(), pin=None)

    def on_pin(self, event: Event) -> Self | Link:
        """A click on LeNet goes on in Explore."""
        if self.welcome.demo == "digit" and event["pin"]:
            return replace(self.explore, mode=self.mode).on_pin(event).link()
        return self.on_select(event)
