"""Opens every link and phrase of a guide, so that a mistake shows at start-up and not in front of a class."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.guides.guide import SELECTION, Guide
from lcnn_viz.lessons.guides.source import blaming
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.player import Scene
from lcnn_viz.settings.link import Link
from lcnn_viz.work.jobs import finish


class Checker:
    def __init__(self, lessons: Mapping[str, type[Lesson]], guides: Collection[str]) -> None:
        self.lessons, self.guides = lessons, guides
        self.last: tuple[Lesson, Scene] | None = None  # Most phrases share their step's scene.

    def check(self, guide: Guide) -> None:
        _ = guide.title  # A file with none is refused.
        with blaming(guide.lines[0]):
            pictures = {*guide.files.values()} - {guide.file}
            limits.GUIDE_PICTURE_BYTES.check(
                sum(each.stat().st_size for each in pictures), "With its pictures, it"
            )
        for step in guide.steps:
            with blaming(step.line):
                self._show(step.link)
            for beat, phrase in enumerate(step.phrases, 1):
                with blaming(phrase.line):
                    if not phrase.link.parameters:
                        raise InputError(
                            "This phrase lights nothing. Give it a selection, as in ?window=1,1."
                        )
                    self._read(
                        Link(step.link.page, dict.fromkeys(phrase.link.parameters, "")), names_only=True
                    )
                    self._show(step.link_at(beat))
        for link, line in (
            *guide.opening.references,
            *(each for step in guide.steps for each in step.references),
        ):
            with blaming(line):
                if link.page not in self.guides:
                    self._read(link)

    def _read(self, link: Link, names_only: bool = False) -> Lesson:
        if link.page not in self.lessons:
            raise InputError(f'There is no page "{link.page}". {_way_out(link.page, self.lessons)}')
        lesson = self.lessons[link.page]
        known = [
            name for each in lesson.members().values() if each.linked for name in each.default.settings()
        ]
        for name in link.parameters or {}:
            if name not in known:
                raise InputError(f'{lesson.title} has no parameter "{name}". {_way_out(name, known)}')
        return lesson.from_query("" if names_only else link.query)

    def _show(self, link: Link) -> None:
        lesson = self._read(link).opened()
        if not self.last or self.last[0] != lesson.for_scene():
            self.last = lesson.for_scene(), finish(lesson.for_scene().build())
        scene = self.last[1]
        if not scene.panels:
            raise InputError(f"{lesson.title} has no scene. Link to it in the words instead.")
        if (panel := max(lesson.mode.panel, *lesson.mode.hide, 0)) > len(scene.panels):
            raise InputError(f"There is no panel {panel}. This scene has {len(scene.panels)}.")
        if lesson.pin and not scene.find(lesson.pin):
            selection = Link("", {k: v for k, v in (link.parameters or {}).items() if k in SELECTION}).query
            raise InputError(
                f"{selection} lights nothing here. Click the thing, and copy its link's selection."
            )


def _way_out(name: str, known: Collection[str]) -> str:
    close = get_close_matches(name, known, 1)
    return f'Did you mean "{close[0]}"?' if close else f"Use one of: {', '.join(filter(None, known))}."
