"""A lesson as a notebook's output: live while the kernel runs, and a picture that is saved with it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from string import Template
from typing import Any
from uuid import uuid4

from numpy.typing import ArrayLike

from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.catalogue import lesson_at
from lcnn_viz.lessons.explore.lesson import Explore
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.nn import tracing
from lcnn_viz.player import Scene
from lcnn_viz.player.html import page_html, web_file
from lcnn_viz.work.jobs import finish

WEB = Path(__file__).with_name("web")


@dataclass(eq=False, repr=False)
class LiveScene(Scene):
    """A scene that knows its lesson. As the last line of a cell, it displays itself."""

    lesson: Lesson = field(default_factory=Lesson)

    @classmethod
    def of(cls, lesson: Lesson) -> "LiveScene":
        """Any lesson, with whatever uploads its settings hold."""
        built = replace(finish(lesson.for_scene().build()), pin=lesson.pin)
        built.find(built.pin)  # Refuses a pin that is not there.
        return cls(**vars(built), lesson=lesson)

    def _repr_html_(self, key: str = "") -> str:
        """The picture, which steps and plays with no kernel. Its frame keeps Jupyter's keys out."""
        return Template(web_file("saved.html", WEB)).substitute(
            key=key, title=escape(self.title), page=escape(page_html(self, light=True))
        )

    def _ipython_display_(self) -> None:
        """The picture, and the widget that hides it. A widget alone would be lost with its kernel."""
        from IPython.display import display

        from lcnn_viz.hosts.notebook.widget import LessonWidget

        key = uuid4().hex
        display({"text/html": self._repr_html_(key), "text/plain": f"lcnn-viz: {self.title}"}, raw=True)
        display(LessonWidget(self.lesson, key))

    def _display_(self) -> Any:
        """marimo's name for the same. Its notebooks keep no outputs, so the widget is enough."""
        from lcnn_viz.hosts.notebook.widget import LessonWidget

        return LessonWidget(self.lesson)


class LiveTrace(tracing.Trace):
    """As the last line of a cell, a trace displays Explore."""

    def scene(self) -> LiveScene:
        return LiveScene.of(Explore.of_trace(self))

    def _repr_html_(self) -> str:
        return self.scene()._repr_html_()

    def _ipython_display_(self) -> None:
        self.scene()._ipython_display_()

    def _display_(self) -> Any:
        return self.scene()._display_()


class LiveBreak(tracing.BrokenModel):
    """Uncaught in a notebook, it displays the network up to the break, and its message for a traceback."""

    is_shown = False  # Jupyter asks twice.

    def _render_traceback_(self) -> list[str]:
        if isinstance(self.trace, LiveTrace) and not self.is_shown:
            self.is_shown = True
            with suppress(InputError):  # The message matters more than the picture.
                self.trace._ipython_display_()
        return [f"InputError: {self}"]


def trace(
    model: Any,
    x: Any,
    y: Any = None,
    *,
    classes: Iterable[Any] = (),
    loss: Any = None,
    output: int | str | None = None,
) -> LiveTrace:
    """Run a torch.nn.Module, an .onnx file, a Network, "lenet" or "resnet18", and keep every stage.

    `x` is an array or a tensor in the model's own layout, batch axis included. `y` has a label for each
    example, `classes` names the outputs, and `loss` is the one that you train with. Of several outputs,
    `output` picks one, by its key or its number from 0. See docs/models.md.
    """
    try:
        return LiveTrace(**vars(tracing.trace(model, x, y, classes=classes, loss=loss, output=output)))
    except tracing.BrokenModel as error:
        raise LiveBreak(str(error), error.trace and LiveTrace(**vars(error.trace))) from error.__cause__


def scene(link: str, tensor: ArrayLike | None = None, filters: Sequence[ArrayLike] = ()) -> LiveScene:
    """The scene that a link opens, with your own input and filters if you give them.

    >>> scene("windows?shape=6,7&filter=2,3&stride=1,2&window=4,2").title
    'Windows'
    """
    return LiveScene.of(lesson_at(link, tensor, filters))
