"""All that a visit remembers, as plain data. The browser keeps it, and sends it with each request."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from lcnn_viz.core import limits
from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.settings.files import read_again
from lcnn_viz.settings.group import Parameters
from lcnn_viz.settings.uploads import Origin, Upload

L = TypeVar("L", bound=Lesson)
LASTING = ("answers",)  # The groups that outlive a tab.
TABS_OWN = (
    *("page", "undo", "refused", "notice", "as_linked", "drawn", "visited", "replaced"),
    *("bookmark", "shelf", "left", "aside"),
)
PAGE = ""  # Stands for the control when a message has none.
NAMES = {  # Each group's parameters.
    member.key: member.default.settings().keys()
    for lesson in LESSONS.values()
    for member in lesson.members().values()
    if member.linked
}
LOCAL = {each.key for lesson in LESSONS.values() for each in lesson.members().values() if each.local}


class UndoStep(NamedTuple):
    """What Undo puts back: the groups that one change replaced."""

    page: str | None  # Where it was made. None is for a link that was opened.
    groups: dict[str, Parameters]


class Refusal(NamedTuple):
    entry: Any  # The text of a box, the files of an upload, or None.
    message: str
    account: Sequence[Any] = ()  # See files.account_of.

    @property
    def is_typed(self) -> bool:
        return isinstance(self.entry, str)


class Notice(NamedTuple):
    """What the latest change did beside what it was asked to do."""

    control: str
    message: str
    undoable: bool


class Bookmark(NamedTuple):
    """How far the student has come in a guide."""

    guide: str
    step: int
    beat: int
    answers: dict[str, str | None]  # By the step. None is for an answer that was shown.


@dataclass
class Memory:
    page: str = ""
    groups: dict[str, Parameters] = field(default_factory=dict)  # Each as a link would spell it.
    undo: list[UndoStep] = field(default_factory=list)
    refused: dict[str, Refusal] = field(default_factory=dict)  # By the control's name.
    notice: Notice | None = None
    origins: dict[str, Origin] = field(default_factory=dict)  # By the upload's digest.
    as_linked: bool = False  # Nothing was changed since a link was opened.
    drawn: bool = False  # The browser has had the scene of these settings.
    visited: dict[str, bool] = field(default_factory=dict)  # By the page.
    replaced: list[str] = field(default_factory=list)  # The fingerprints of pages that a link has changed.
    bookmark: Bookmark = field(default_factory=lambda: Bookmark("", 0, 0, {}))
    shelf: list[Bookmark] = field(default_factory=list)  # Of the guides that were read before that one.
    left: dict[str, str] = field(default_factory=dict)  # The last guide's links as they were left, by step.
    aside: dict[str, Any] | None = None  # While a guide is read: the tab's own part, as it was before.
    given: Collection[Upload] = ()  # The host's own. They are not saved.

    @classmethod
    def restore(cls, tab: Any, browser: Any, given: Collection[Upload] = ()) -> "Memory":
        """A browser's storage may hold anything. Whatever has not the form that `saved` gives is left out."""
        tab, browser = _table(tab), _table(browser)
        groups = _groups(tab.get("groups")) | _groups(browser.get("groups"))
        memory = cls(str(tab.get("page", "")), groups, given=given)
        memory.as_linked, memory.drawn = bool(tab.get("as_linked")), bool(tab.get("drawn"))
        for step in _list(tab.get("undo")):
            match step:
                case [str() | None as page, dict(replaced)]:
                    memory.undo.append(UndoStep(page, _groups(replaced)))
        memory.visited = _table(tab.get("visited"))
        memory.replaced = list(map(str, _list(tab.get("replaced"))))
        match tab.get("notice"):
            case [str(control), str(message), bool(undoable)]:
                memory.notice = Notice(control, message, undoable)
        memory.bookmark = _bookmark(tab.get("bookmark")) or memory.bookmark
        memory.shelf = list(filter(None, map(_bookmark, _list(tab.get("shelf")))))
        memory.left = {step: link for step, link in _table(tab.get("left")).items() if isinstance(link, str)}
        memory.aside = tab["aside"] if isinstance(tab.get("aside"), dict) else None
        for name, refusal in _table(tab.get("refused")).items():
            match refusal:
                case [entry, str(message), list(account)]:
                    memory.refused[name] = Refusal(entry, message, account)
        for digest, origin in _table(browser.get("origins")).items():
            match origin:
                case {"file": str(file), "name": str(name), "reader": str(reader), "options": dict(options)}:
                    memory.origins[digest] = Origin(file=file, name=name, reader=reader, options=options)
        return memory

    def saved(self) -> dict[str, Any]:
        """One part is the tab's own, and all of a browser's tabs share the other."""
        tab, browser = (
            {k: v for k, v in self.groups.items() if v and (k in LASTING) == lasts} for lasts in (False, True)
        )
        return {
            "tab": {**{name: getattr(self, name) for name in TABS_OWN}, "groups": tab},
            "browser": {"groups": browser, "origins": self.origins},
        }

    def for_guide(self, slug: str) -> "Memory":
        """With no settings. The student's own wait aside."""
        aside = self.saved()["tab"] if self.aside is None else self.aside
        shelf = {each.guide: each for each in (*self.shelf, self.bookmark) if each.guide}
        bookmark = shelf.pop(slug, Bookmark(slug, 0, 0, {}))
        cleared = replace(self, groups=self._lasting(), undo=[], refused={}, notice=None)
        return replace(cleared, bookmark=bookmark, shelf=list(shelf.values()), aside=aside)

    def without_guide(self) -> "Memory":
        if self.aside is None:
            return self
        before = Memory.restore(self.aside, {"groups": self._lasting()})
        restored = {name: getattr(before, name) for name in ("page", "groups", "undo", "visited")}
        return replace(self, **restored, notice=None, aside=None)

    def _lasting(self) -> dict[str, Parameters]:
        return {key: group for key, group in self.groups.items() if key in LASTING}

    def attached(self, digest: str) -> Upload | None:
        """None if the browser does not name it, or names it in a way that no longer reads."""
        with suppress(KeyError, TypeError, ValueError):
            return read_again(self.origins[digest], digest)
        return next((each for each in self.given if each.digest == digest), None)

    def read(self, lesson: type[L], undone: Mapping[str, Parameters] = {}) -> tuple[L, list[str]]:
        groups = {**self.groups, **undone}
        return lesson.load(lambda member: groups.get(member.key, {}), self.attached)

    def keep(self, uploads: Iterable[Upload]) -> None:
        """Past the limit, the oldest file that no page uses is forgotten."""
        new = {each.digest: each.origin for each in uploads if each.origin}
        origins = [*(each for each in self.origins.items() if each[0] not in new), *new.items()]
        if len(origins) > limits.KEPT_FILES:
            settings = str((self.groups, self.left, self.aside))
            origins.sort(key=lambda each: each[0] in new or each[0] in settings)
        self.origins = dict(origins[-limits.KEPT_FILES :])

    def write(self, groups: Mapping[str, Parameters], page: str | None, undoable: bool) -> None:
        replaced = {
            key: self.groups.get(key, {})
            for key, new in groups.items()
            if key in NAMES.keys() - {"mode"} and new != self.groups.get(key, {})
        }
        if undoable and replaced:
            self.undo = [*self.undo, UndoStep(page, replaced)][-limits.UNDO_STEPS :]
            self.notice = None
        self.groups = {**self.groups, **groups}

    def take_back(self, step: UndoStep) -> None:
        self.undo = [each for each in self.undo if each is not step]
        self.groups, self.drawn, self.notice = {**self.groups, **step.groups}, False, None

    def open(self, lesson: type[Lesson], link: Parameters, uploads: Iterable[Upload]) -> None:
        """A link replaces what its page shows. If it names other pages' settings, it replaces those too."""
        self.keep(uploads)
        now, problems = self.read(lesson)
        if link == now.to_link() and not problems:  # A reload.
            return
        opened, _ = lesson.read(link, self.attached)
        on_show = [lesson.members()[name].key for name in opened.on_show()]
        others = link.keys() - {name for key in on_show for name in NAMES[key]}
        keys = on_show + [key for key, names in NAMES.items() if others & names and key not in LOCAL]
        groups: dict[str, Parameters] = {
            key: {name: link[name] for name in NAMES[key] if name in link} for key in keys
        }
        for key, name, text in () if problems else self._unnamed(on_show, link, now.to_link()):
            keeping = groups | {key: {**groups[key], name: text}}
            kept, faults = self.read(lesson, keeping)
            if not faults and kept.shown() == opened.shown():  # What the link does not show stays.
                groups = keeping
        self.write(groups, None, undoable=any(self.groups.get(key) for key in keys if key != "mode"))

    def _unnamed(
        self, keys: list[str], link: Parameters, shown: Parameters
    ) -> Iterator[tuple[str, str, str]]:
        """The stored parameters of these groups for which the link asks nothing new."""
        for key in keys:
            for name, text in self.groups.get(key, {}).items():
                if link.get(name) in (None, shown.get(name)) and link.get(name) != text:
                    yield key, name, text

    def last_step(self, lesson: Lesson) -> UndoStep | None:
        """The latest change that can be seen on this page."""
        keys = {lesson.members()[name].key for name in lesson.on_show()}
        return next((step for step in reversed(self.undo) if keys & step.groups.keys()), None)


def _table(stored: Any) -> dict[str, Any]:
    return stored if isinstance(stored, dict) else {}


def _list(stored: Any) -> list[Any]:
    return stored if isinstance(stored, list) else []


def _bookmark(stored: Any) -> Bookmark | None:
    match stored:
        case [str(guide), int(place), int(beat), dict(answers)]:
            given = {step: text for step, text in answers.items() if isinstance(text, str | None)}
            return Bookmark(guide, place, beat, given)
    return None


def _groups(stored: Any) -> dict[str, Parameters]:
    return {
        key: {name: text for name, text in _table(group).items() if isinstance(text, str)}
        for key, group in _table(stored).items()
    }
