"""How a page says that something went wrong: beside the control, and never as a traceback."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.own_data import as_read
from lcnn_viz.player.controls import Control, note
from lcnn_viz.settings.files import MissingFile
from lcnn_viz.visit.memory import Refusal

BOXES = ("number", "text")  # A refused entry stays in one of these.
FAULT = "Something went wrong in lcnn-viz. Your setting is kept: press Undo, or open another page."
Enter = Callable[[str, Any], object]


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


def with_refusals(
    controls: Iterable[Control], refused: Mapping[str, Refusal], enter: Enter
) -> Iterator[Control]:
    """A message follows the row or table that its control is in."""
    for control in controls:
        yield control
        if control.kind in ("section", "dialog", "card", "list"):
            control.children = list(with_refusals(control.children, refused, enter))
            continue
        for each in control:
            if each.change and each.name in refused:
                yield from _shown(each, refused[each.name], partial(enter, each.name))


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
