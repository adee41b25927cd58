"""Start: one small convolution, and the way into a lesson file."""

from collections.abc import Iterator
from typing import ClassVar

from lcnn_viz.core.notation import Notation
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.lessons.share import open_lesson_file
from lcnn_viz.lessons.start.scene import start_scene
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control
from lcnn_viz.settings.convolution import Convolution
from lcnn_viz.settings.numbers import numbers_of


class Start(Lesson):
    slug: ClassVar = ""
    title: ClassVar = "Start"
    lead: ClassVar = "Every window of the input feeds one neuron, and all windows share the same weights."

    @classmethod
    def text(cls, notation: Notation) -> str:
        return notation.worded(
            f"# A convolution is one sparse layer of neurons\n\n{cls.prose()}", introduce=True
        )

    def scene(self) -> Scene:
        return start_scene(
            numbers_of(Convolution(shape=(4, 5), filter=((2, 2),), stride=((1, 1),), seed=15)), self.notation
        )

    def below(self) -> Iterator[Control]:
        yield Control("file", "Open a lesson file that a teacher has sent you", open_lesson_file)
