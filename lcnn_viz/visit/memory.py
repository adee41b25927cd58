"""All that a visit remembers, as plain data. The browser keeps it, and sends it with each request."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from lcnn_viz.core import limits
from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.settings.files import read_upload
from lcnn_viz.settings.group import Parameters
from lcnn_viz.settings.uploads import Origin, Upload

L = TypeVar("L", bound=Lesson)
LASTING = ("answers",)  # The groups that outlive a tab.
NAMES = {  # Each group's parameters.
    member.key: member.default.settings().keys()
    for lesson in LESSONS.values()
    for member in lesson.members().values()
    if member.linked
}


class Step(NamedTuple):
    """What Undo puts back: the groups that one change replaced."""

    page: str | None  # Where it was made. None is for a link that was opened.
    groups: dict[str, Parameters]


@dataclass
class Memory:
    page: str = ""
    groups: dict[str, Parameters] = field(default_factory=dict)  # Each as a link would spell it.
    undo: list[Step] = field(default_factory=list)
    refused: dict[str, Any] = field(
        default_factory=dict
    )  # By control: the entry, the message, a file's account.
    origins: dict[str, Origin] = field(default_factory=dict)  # By the upload's digest.

    @classmethod
    def restore(cls, tab: Mapping[str, Any], browser: Mapping[str, Any]) -> "Memory":
        return cls(
            tab.get("page", ""),
            {**tab.get("groups", {}), **browser.get("groups", {})},
            [Step(*each) for each in tab.get("undo", ())],
            dict(tab.get("refused", {})),
            dict(browser.get("origins", {})),
        )

    def saved(self) -> dict[str, Any]:
        """One part is the tab's own, and all of a browser's tabs share the other."""
        tab, browser = (
            {k: v for k, v in self.groups.items() if v and (k in LASTING) == lasts} for lasts in (False, True)
        )
        return {
            "tab": {"page": self.page, "groups": tab, "undo": self.undo, "refused": self.refused},
            "browser": {"groups": browser, "origins": self.origins},
        }

    def attached(self, digest: str) -> Upload | None:
        return read_upload(self.origins[digest]) if digest in self.origins else None

    def read(self, lesson: type[L], undone: Mapping[str, Parameters] = {}) -> tuple[L, list[str]]:
        groups = {**self.groups, **undone}
        return lesson.load(lambda member: groups.get(member.key, {}), self.attached)

    def keep(self, uploads: Collection[Upload]) -> None:
        for upload in uploads:
            if upload.origin:
                self.origins.pop(upload.digest, None)
                self.origins[upload.digest] = upload.origin
        self.origins = dict([*self.origins.items()][-limits.KEPT_FILES :])

    def write(self, groups: Mapping[str, Parameters], page: str | None, undoable: bool) -> None:
        replaced = {
            key: self.groups.get(key, {})
            for key, new in groups.items()
            if key in NAMES.keys() - {"mode"} and new != self.groups.get(key, {})
        }
        if undoable and replaced:
            self.undo = [*self.undo, Step(page, replaced)][-limits.UNDO_STEPS :]
        self.groups |= groups

    def open(self, lesson: type[Lesson], link: Parameters) -> None:
        """A link replaces what its page shows. If it names other pages' settings, it replaces those too."""
        opened, _ = lesson.read(link, self.attached)
        keys = [lesson.members()[name].key for name in opened.on_show()]
        others = link.keys() - {name for key in keys for name in NAMES[key]}
        keys += [key for key, names in NAMES.items() if others & names and key != "subject"]
        groups = {key: {name: link[name] for name in NAMES[key] if name in link} for key in keys}
        self.write(groups, None, undoable=any(self.groups.get(key) for key in keys if key != "mode"))

    def last_step(self, lesson: Lesson) -> Step | None:
        """The latest change that can be seen on this page."""
        keys = {lesson.members()[name].key for name in lesson.on_show()}
        return next((step for step in reversed(self.undo) if keys & step.groups.keys()), None)
