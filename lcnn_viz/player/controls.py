"""Controls, as data. A lesson says what each shows and what a change means; web/ draws them as plain HTML."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from lcnn_viz.settings.fields import FLAG, Spelling

T = TypeVar("T")


class Download(NamedTuple):
    name: str
    content: bytes


class Control:
    """`change` takes what the student entered. It gives the lesson as it then is, a Link, a Download, the
    job of a Download, or a list of these.

    An event finds its control by `name`. Give one wherever code refers to the control; the label stands in.

    `subject` says what it acts on, such as which question. An event that was made on another is dropped.
    `alters` names the settings or groups that it is for; if it takes other work away, the page says so.
    Its children inherit both. With `afresh` it is an example, which clears all messages.

    `looks` go to the browser as they are; visit/web/types.d.ts lists them.
    """

    def __init__(
        self,
        kind: str,
        label: str = "",
        change: Callable[[Any], Any] | None = None,
        children: Iterable["Control"] = (),
        *,
        name: str = "",
        undoable: bool = True,
        subject: str = "",
        alters: Collection[str] = (),
        afresh: bool = False,
        **looks: Any,
    ) -> None:
        self.kind, self.label, self.change, self.children = kind, label, change, list(children)
        self.name, self.undoable, self.afresh, self.looks = name or label, undoable, afresh, looks
        self.value_in_use = looks.get("value")  # Its looks may come to hold a refused entry instead.
        self.alters: set[str] = set()
        for each in self:
            each.alters.update(alters)
            if subject:
                each.looks.setdefault("subject", subject)

    @property
    def subject(self) -> str:
        return str(self.looks.get("subject", ""))

    def __iter__(self) -> Iterator["Control"]:
        """It, and all that it holds."""
        yield self
        for child in self.children:
            yield from child


def entry(label: str, spelling: Spelling[T], value: T, change: Callable[[T], Any], **more: Any) -> Control:
    """Whichever control suits the spelling: a toggle, a menu, a number box or a text box."""
    kind = (
        "toggle"
        if spelling is FLAG
        else "menu"
        if spelling.options
        else "number"
        if spelling.range
        else "text"
    )
    looks: dict[str, Any] = {
        "value": spelling.write(value),
        "range": spelling.range,
        "options": [*(spelling.options or {}).items()],
    }
    return Control(more.pop("kind", kind), label, lambda text: change(spelling.read(text)), **looks | more)


def button(label: str, press: Callable[[], Any], **more: Any) -> Control:
    return Control("button", label, lambda _: press(), **more)


def switch(
    label: str,
    spelling: Spelling[T],
    value: T,
    change: Callable[[T], Any],
    undoable: bool = False,
    disabled: bool = False,
    name: str = "",
    **looks: Any,
) -> Control:
    """A choice with all its options on show."""

    def option(text: str, caption: str) -> Control:
        key, pressed = f"{name or label}={text}", text == spelling.write(value)
        return button(
            caption,
            lambda: change(spelling.read(text)),
            name=key,
            pressed=pressed,
            undoable=undoable,
            disabled=disabled or None,
        )

    return Control(
        "switch",
        label,
        None,
        (option(*each) for each in (spelling.options or {}).items()),
        name=name,
        **looks,
    )


def row(*controls: Control, label: str = "", **looks: Any) -> Control:
    return Control("row", label, None, controls, **looks)


def note(text: str, tone: str = "quiet") -> Control:
    """Text that stays text. Other tones: plain, strong, title, info, right, wrong and error."""
    return Control("note", value=text, tone=tone)


def guess(text: str, other_way: Control) -> Control:
    """What we have assumed, with the control that says otherwise."""
    return Control("guess", "", None, [note(text), other_way])


def markdown(text: str) -> Control:
    """For our own words only, never a user's."""
    return Control("markdown", value=text)
