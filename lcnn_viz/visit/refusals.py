"""How a page says that something went wrong: beside the control, and never as a traceback."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.own_data import as_read
from lcnn_viz.player.controls import Control, button, note
from lcnn_viz.settings.files import MissingFile
from lcnn_viz.visit.memory import Notice, Refusal

BOXES = ("number", "text")  # A refused entry stays in one of these.
FAULT = "Something went wrong in lcnn-viz. Your setting is kept: press Undo, or open another page."


@contextmanager
def reporting(report: Callable[[str], object]) -> Iterator[None]:
    """For a fault of our own, the traceback goes to the server's log alone."""
    try:
        yield
    except MissingFile:
        raise
    except InputError as error:
        report(str(error))
    except Exception:
        logging.getLogger(__name__).exception("A visit failed")
        report(FAULT)


@dataclass
class Messages:
    """Puts each message after the row or table that its control is in."""

    refused: Mapping[str, Refusal]
    notice: Notice | None  # Until it has been given its place.
    enter: Callable[[str, Any], object]
    undo: Callable[[], None]

    def among(self, controls: Iterable[Control]) -> Iterator[Control]:
        for control in controls:
            yield control
            if control.kind in ("section", "dialog", "card", "list"):
                control.children = list(self.among(control.children))
                continue
            for each in (each for each in control if each.change):
                if each.name in self.refused:
                    yield from _shown(each, self.refused[each.name], partial(self.enter, each.name))
                if self.notice and self.notice.control == each.name:
                    yield from self.left_over()

    def left_over(self) -> Iterator[Control]:
        """The notice, if it has no place yet: a link has no control, and a change may remove its own."""
        notice, self.notice = self.notice, None
        if notice:
            undo = [button("Undo", self.undo, name="undo that")] if notice.undoable else []
            yield Control("notice", children=[note(notice.message, "plain"), *undo], value=notice.message)


def _shown(control: Control, refusal: Refusal, enter: Callable[[Any], object]) -> Iterator[Control]:
    """A refused file comes with its table as read, and the switches that may mend it."""
    entry = refusal.entry

    def read_again(argument: str, value: Any) -> None:
        enter({**entry, "options": {**entry.get("options", {}), argument: value}})

    if refusal.is_typed:
        control.looks |= {"value": entry, "invalid": True}
    yield note(refusal.message, "error")
    if isinstance(entry, dict):
        yield from as_read("Refused", refusal.account, read_again)
