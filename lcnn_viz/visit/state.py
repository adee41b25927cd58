"""A visit's settings, and the three ways in which they change: an entry, a link and Undo."""

from contextlib import suppress
from copy import copy
from dataclasses import replace

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.player import Scene
from lcnn_viz.settings.link import Link
from lcnn_viz.visit.figures import Figure, figure_job
from lcnn_viz.visit.memory import Memory
from lcnn_viz.work.jobs import SharedJob


class State:
    """`lesson` is what the memory spells, and `problems` what in it could not be read."""

    lesson: Lesson
    problems: list[str]

    def __init__(self, memory: Memory, address: str = "") -> None:
        self.memory, self.address = memory, address
        self._read()

    def job(self) -> SharedJob[Figure]:
        """The work on this page's scene. It raises an InputError if there can be none."""
        return figure_job(self.lesson.for_scene(self._before))

    def scene(self) -> Scene | None:
        with suppress(InputError):
            return (figure := self.job().result) and figure.scene
        return None

    def accept(self, new: Lesson, undoable: bool) -> None:
        """A change that would spoil the picture is refused. If there is none, any change may mend it."""
        if new.for_link() != self.lesson.for_link():
            limits.LINK_CHARACTERS.check(len(new.link().query), "With that, the link")
        trial = copy(self)
        trial.memory = replace(self.memory, as_linked=False)
        trial._write(new, undoable)
        trial.memory.keep(new.uploads())
        if (refusal := trial._refusal()) and not self._refusal():
            raise refusal
        self.memory, self.lesson, self.problems = trial.memory, trial.lesson, trial.problems

    def open(self, link: Link) -> None:
        if link.page not in LESSONS:
            raise InputError("That is a page which this version does not have. Update lcnn-viz.")
        memory, lesson, pin = self.memory, LESSONS[link.page], self.lesson.pin
        if link.parameters is not None:
            memory.open(lesson, link.parameters, link.uploads)
        else:  # A number means something else on another page.
            self._write(self.lesson.changed(pin=pin if pin and pin.cell else None, panel=0))
        memory.page, memory.refused = link.page, {}
        memory.as_linked, memory.drawn = link.parameters is not None, False
        self._read()
        if link.parameters is None and link.page not in memory.visited:
            self._write(self.lesson.first_look())
        memory.visited = {**memory.visited, link.page: True}
        self._write(self.lesson.opened().pick("Share", False))

    def undo(self) -> None:
        """It first takes back whatever was refused."""
        memory = self.memory
        if not memory.refused and (step := memory.last_step(self.lesson)):
            memory.take_back(step)
            self._read()
            self._write(self.lesson.changed(pin=None).opened())
        memory.refused = {}

    def drop_lost_pin(self) -> None:
        """A selection goes with the thing that it was on. One that a link names stays, to be reported."""
        if self.lesson.pin and not self.memory.as_linked and (scene := self.scene()):
            with suppress(InputError):
                if scene.find(self.lesson.pin):
                    return
            self._write(self.lesson.changed(pin=None))

    def _read(self) -> None:
        lesson, self.problems = self.memory.read(LESSONS.get(self.memory.page, LESSONS[""]))
        self.lesson = lesson.changed(address=self.address)

    def _write(self, new: Lesson, undoable: bool = False) -> None:
        """Whatever a link had that could not be read stays, until a new setting replaces it."""
        moves_on = new.for_link() != self.lesson.for_link()
        mended = new.on_show() if moves_on and self.problems else ()
        unread = self._unread() if self.problems and not moves_on else {}
        changed = {
            member.key: unread.get(name, {}) | getattr(new, name).to_link()
            for name, member in new.members().items()
            if name in mended or getattr(new, name) != getattr(self.lesson, name)
        }
        self.memory.write(changed, new.slug, undoable)
        self.lesson = new
        if moves_on:
            self.problems, self.memory.drawn = [], False

    def _unread(self) -> dict[str, dict[str, str]]:
        """For each group, the stored parameters that the lesson would not write again."""
        unread = {}
        for name, member in self.lesson.members().items():
            stored, written = self.memory.groups.get(member.key, {}), getattr(self.lesson, name).to_link()
            unread[name] = {each: text for each, text in stored.items() if each not in written}
        return unread

    def _before(self) -> Lesson | None:
        """The lesson before the last change, if that was made on this page."""
        steps = self.memory.undo
        made_here = steps and steps[-1].page == self.memory.page
        return self.memory.read(type(self.lesson), steps[-1].groups)[0] if made_here else None

    def _refusal(self) -> InputError | None:
        try:
            self.job()
        except InputError as error:
            return error
        return None
