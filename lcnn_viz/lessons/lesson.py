"""A lesson is its settings, with what they show and what each control and event does to them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, ClassVar, Self, TypeVar
from urllib.parse import parse_qsl

from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import NOTATIONS, PAPER, Notation
from lcnn_viz.paths import PACKAGE
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control, button, entry, note, row, switch
from lcnn_viz.settings.fields import PAIRS, TEXT, Spelling, labelled, optional
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.link import Link, Settings, group
from lcnn_viz.settings.losses import lost_work
from lcnn_viz.work.jobs import Job

Event = Mapping[str, Any]
"""From the player: its selection as `kind`, `index`, `held` and `pin`, and what else the event has to say."""
T = TypeVar("T")
SHARE, EXAMPLES = "share", "examples"  # The names of the dialog and of the row of examples.
FORMER_NAMES = {  # What a tab may have stored.
    "Your name": "student",
    "Questions": "count",
    "Title on the sheet": "sheet title",
    "Variants per topic": "variants",
    "Secret seed": "bank seed",
    "Trying": "trying",
    "Set homework": "homework",
    "Picture and filters": "picture and filters",
    "Padding and dilation": "padding and dilation",
    "Holes and skipped windows": "holes and windows",
    "Values": "value settings",
    "Paste PyTorch": "pasted line",
    "Downloads and code": "all downloads",
    "More settings": "more settings",
    "Your own data": "own data",
    "Your data or network": "own files",
    "More layers, and the loss": "more layers",
    "Paste PyTorch, or type": "layers as text",
    "Your own model": "own model",
    "How the examples were read": "examples as read",
    "The code for these numbers": "code dialog",
    "Your own examples": "own examples",
    "Change the input": "input changes",
    "Open layer": "open layer",
    "New layer": "new layer",
}
FORMER_PICKERS = {  # These stand after their page's slug.
    "Download": "thing to download",
    "Library": "code library",
    "Use it as": "use of data",
    "From": "way in",
}


def _renamed(stored: str) -> str:
    slug, _, picker = stored.partition(" ")
    return (
        f"{slug} {FORMER_PICKERS[picker]}" if picker in FORMER_PICKERS else FORMER_NAMES.get(stored, stored)
    )


@dataclass(frozen=True, kw_only=True)
class Tab(Group):
    """What a browser tab remembers beside the settings."""

    address: str = setting("", TEXT)  # Of the app, for the links that it hands out.
    picked: tuple[tuple[str, Any], ...] = setting((), PAIRS)  # Open sections, the download on offer, …
    remark: str = setting("", TEXT)  # On the change that led here. The visit takes it off, and shows it.

    @classmethod
    def fitted(cls, given: dict[str, Any], problems: list[str]) -> Self:
        picked = {_renamed(name): value for name, value in given.get("picked", ())}
        return replace(cls(**given), picked=tuple(picked.items()))


@dataclass(frozen=True, kw_only=True)
class Writing(Group):
    """Until the student picks a notation, each lesson has its usual one."""

    notation: str | None = setting(
        None, optional(labelled({"paper": "Paper", "pytorch": "PyTorch"})), "Notation"
    )


@dataclass(frozen=True, kw_only=True)
class Lesson(Settings):
    """The player's event "edit" calls `on_edit`, and so on. Like a control, each gives the changed lesson."""

    slug: ClassVar[str]
    title: ClassVar[str]
    lead: ClassVar[str]  # One sentence under the title.
    switches: ClassVar[tuple[str, ...]] = ()  # The settings that choose a view, above the scene.
    examples: ClassVar[Mapping[str, str]] = {}  # A name, and its link's query.
    choices: ClassVar[tuple[str, ...]] = ()  # The kinds whose pin is a change that Undo takes back.

    tab: Tab = group(Tab(), linked=False)
    writing: Writing = group(Writing())

    @property
    def usual_notation(self) -> Notation:
        return PAPER

    @property
    def notation(self) -> Notation:
        """Give it to the Scene. Notes, prose and controls are put into its words by the visit."""
        return NOTATIONS.get(self.writing.notation or "", self.usual_notation)

    @property
    def subject(self) -> str:
        """What the scene's indices count in. The player's events that were made on another are dropped."""
        return ""

    @property
    def can_undo(self) -> bool:
        return True

    def remarked(self, text: str) -> Self:
        """Say what else a change has done. It stands beside the control, with Undo."""
        return self.changed(remark=f"{self.tab.remark} {text}".strip())

    def with_notation(self, name: str) -> Self:
        return self.changed(notation=name)

    def notation_switch(self) -> Control:
        each = self.setting("notation")
        return switch(each.label, each.spelling, self.notation.name, self.with_notation, name=each.name)

    @classmethod
    def prose(cls) -> str:
        return (PACKAGE / "lessons" / (cls.slug or "start") / "prose.md").read_text(encoding="utf-8")

    @classmethod
    def text(cls, notation: Notation) -> str:
        """The page's Markdown. What comes before the first "##" or "###" heading stands above the scene."""
        return f"# {cls.title}\n\n" + notation.worded(f"{cls.lead}\n\n{cls.prose()}", introduce=True)

    def scene(self) -> Scene | Job[Scene]:
        """The scene, or a job that makes it."""
        return Scene(self.title)

    def draft(self) -> Scene | None:
        """What there is to see while that job is unfinished."""
        return None

    def build(self) -> Job[Scene]:
        scene = self.scene()
        return scene if isinstance(scene, Scene) else (yield from scene)

    def notes(self) -> str:
        """Markdown on these very numbers. Never users' text."""
        return ""

    def sidebar(self) -> Iterator[Control]:
        return iter(())

    def above(self) -> Iterator[Control]:
        return map(self.switch_of, self.switches)

    def below(self) -> Iterator[Control]:
        return iter(())

    def opened(self) -> Self:
        """As the lesson is on arriving at its page."""
        return self

    def for_scene(self, before: Callable[[], Self | None] = lambda: None) -> Self:
        """Just what decides the scene, so that equal ones are built once. `before` is the last change's."""
        return self.for_link()

    @property
    def is_running(self) -> bool:
        """While it is, the page sends "tick" events."""
        return False

    def on_select(self, event: Event) -> Self:
        """The student has stepped somewhere."""
        return self.changed(
            pin=event["pin"], **{name: event[name] for name in ("predict", "panel") if name in event}
        )

    def on_pin(self, event: Event) -> Self | Link:
        return self.on_select(event)

    def on_present(self, event: Event) -> Self:
        return self.changed(present=not self.mode.present)

    def on_share(self, event: Event) -> Self:
        return self.on_select(event).pick(SHARE, True)

    def on_export(self, event: Event) -> Self:
        return self

    def link(self) -> Link:
        return Link(self.slug, self.to_link(), list(self.shown().uploads()))

    def left_behind(self) -> str:
        """What is on show, but stays in this program when the lesson is shared."""
        return ""

    def setter(self, name: str, **others: Any) -> Callable[[Any], Self]:
        """What a change of one setting does. It sets the `others` too."""
        return lambda value: self.changed(**{name: value}, **others)

    def control(self, name: str, change: Callable[[Any], Any] | None = None, /, **more: Any) -> Control:
        """The control of one setting, as that is declared. Given another value `in_use`, it is disabled."""
        each, value = self.setting(name), self[name]
        if (in_use := more.pop("in_use", None)) is not None:
            value, more = in_use, more | {"disabled": True}
        more = {"name": name, "alters": (name,), **more}
        return entry(each.label, each.spelling, value, change or self.setter(name), **more)

    def switch_of(self, name: str, in_use: Any = None, **others: Any) -> Control:
        """The same as a row of buttons. A change sets the `others` too."""
        each, value = self.setting(name), self[name] if in_use is None else in_use
        change = self.setter(name, **others)
        return switch(
            each.label, each.spelling, value, change, disabled=in_use is not None, name=name, alters=(name,)
        )

    def picked(self, name: str, default: T) -> T:
        value: T = dict(self.tab.picked).get(name, default)
        return value

    def pick(self, name: str, value: object) -> Self:
        return self.changed(picked=tuple({**dict(self.tab.picked), name: value}.items()))

    def picked_entry(self, name: str, label: str, spelling: Spelling[T], default: T, **more: Any) -> Control:
        """The control of a value that is no setting, but that the tab remembers."""
        return entry(label, spelling, self.picked(name, default), partial(self.pick, name), name=name, **more)

    def picker(
        self, name: str, label: str, options: Mapping[str, T], draw: Any = switch
    ) -> tuple[T, Control]:
        """A choice that is no setting, such as what to download: what is picked, and the control.

        `options` has each by its caption. Each page remembers its own choice.
        """
        key = f"{self.slug} {name}"
        caption = picked if (picked := self.picked(key, "")) in options else next(iter(options))
        spelling = labelled({each: self.notation.worded(each) for each in options})
        return options[caption], draw(label, spelling, caption, partial(self.pick, key), name=name)

    def section(
        self, label: str, content: Callable[[], Iterable[Control]], kind: str = "section", name: str = ""
    ) -> Control:
        """Controls that are folded away, or in a "dialog". While they are, they cost nothing."""
        name = name or label
        is_open = self.picked(name, False)
        try:
            children = list(content()) if is_open else []
        except InputError as error:
            children = [note(str(error))]
        return Control(kind, label, lambda on: self.pick(name, bool(on)), children, name=name, value=is_open)

    @classmethod
    @cache
    def _read_example(cls, query: str) -> tuple[Self, dict[str, str]]:
        return cls.from_query(query), dict(parse_qsl(query))

    def losses_in(self, new: Self, altered: Collection[str] = ()) -> list[str]:
        examples = [self._read_example(query)[0] for query in self.examples.values()]
        return lost_work(self, new, altered, examples)

    def example(self, query: str) -> Self:
        """An example stands in for all that the page shows, but for the view."""
        example, named = self._read_example(query)
        view = {name: self[name] for name in self.switches if name not in named}
        groups = {
            name: getattr(example, name) for name in example.on_show() if name not in ("mode", "writing")
        }
        return self.changed(**groups, **view, pin=example.pin)

    def example_buttons(self) -> Control:
        shown = self.shown()

        def one(name: str, query: str) -> Control:
            example = self.example(query)
            return button(name, lambda: example, pressed=example.shown() == shown, afresh=True)

        return row(*(one(*each) for each in self.examples.items()), label="Examples", name=EXAMPLES)


def markdown_table(heading: Sequence[str], *rows: Sequence[object]) -> str:
    """A heading that ends in a colon has its column set to the right.

    >>> print(markdown_table(("Axis", "Size:"), (1, 6)))
    | Axis | Size |
    | --- | --: |
    | 1 | 6 |
    """
    rule = ["--:" if each.endswith(":") else "---" for each in heading]
    lines = [each.rstrip(":") for each in heading], rule, *rows
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
