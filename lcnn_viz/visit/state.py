"""A visit's settings, and the three ways in which they change: an entry, a link and Undo."""

from contextlib import suppress
from copy import copy
from dataclasses import replace
from hashlib import sha256

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.lessons.lesson import SHARE, Lesson
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control
from lcnn_viz.settings.link import Link
from lcnn_viz.settings.pin import Mode
from lcnn_viz.visit.figures import Figure, figure_job
from lcnn_viz.visit.memory import PAGE, Memory, Notice, UndoStep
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

    def accept(self, new: Lesson, control: Control) -> None:
        """A change that would spoil the picture is refused. If there is none, any change may mend it."""
        if new.for_link() != self.lesson.for_link():
            limits.LINK_CHARACTERS.check(len(new.link().query), "With that, the link")
        remark = new.tab.remark or _taken_away("That", self.lesson.losses_in(new, control.alters))
        trial = copy(self)
        trial.memory = replace(self.memory, as_linked=False)
        trial._write(new.changed(remark=""), control.undoable or bool(remark))
        trial.memory.keep(new.uploads())
        if (refusal := trial._refusal()) and not self._refusal():
            raise refusal
        if remark:
            trial.memory.notice = Notice(control.name, remark, trial.memory.undo is not self.memory.undo)
        self.memory, self.lesson, self.problems = trial.memory, trial.lesson, trial.problems

    def open(self, link: Link) -> None:
        if link.page not in LESSONS:
            raise InputError("That is a page which this version does not have. Update lcnn-viz.")
        memory, pin = self.memory, self.lesson.pin
        if link.page != memory.page:
            memory.notice = None
        if link.parameters is not None:
            self._take_settings(link)
        else:  # A number means something else on another page.
            self._write(self.lesson.changed(pin=pin if pin and pin.cell else None, panel=0, hide=()))
        memory.page, memory.refused = link.page, {}
        memory.as_linked, memory.drawn = link.parameters is not None, False
        self._read()
        memory.visited = {**memory.visited, link.page: True}
        opened = self.lesson.opened().pick(SHARE, False)
        self._write(opened.changed(remark=""))
        if opened.tab.remark:
            memory.notice = Notice(PAGE, opened.tab.remark, undoable=False)

    def _take_settings(self, link: Link) -> None:
        memory, lesson, steps = self.memory, LESSONS[link.page], self.memory.undo
        before, _ = memory.read(lesson)
        memory.open(lesson, link.parameters or {}, link.uploads)
        after, _ = memory.read(lesson)
        if memory.aside is not None or after.for_link() == before.for_link():  # A guide's step, or a reload.
            return
        earlier = [each for each in memory.replaced if each != _fingerprint(link)]
        memory.replaced = [*earlier, _fingerprint(self.lesson.link())][-limits.UNDO_STEPS :]
        if remark := _taken_away("The link", before.losses_in(after)):
            memory.notice = Notice(PAGE, remark, memory.undo is not steps)

    def revisited(self, link: Link) -> Link:
        """Where Back or Forward leads. An old address is out of date, so the page opens as it now is.

        Only a page that was left by opening a link gets its settings back.
        """
        if link.page not in self.memory.visited or link.page not in LESSONS:
            return link
        memory = self.memory.without_guide()
        now, _ = memory.read(LESSONS[link.page])
        return link if _fingerprint(link) in (_fingerprint(now.link()), *memory.replaced) else Link(link.page)

    def undo(self) -> None:
        """It first takes back whatever was refused."""
        if not self.memory.refused and (step := self.memory.last_step(self.lesson)):
            self.take_back(step)
        self.memory.refused = {}

    def take_back(self, step: UndoStep) -> None:
        self.memory.take_back(step)
        self._read()
        self._write(self.lesson.changed(pin=None).opened().changed(remark=""))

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


def _taken_away(cause: str, losses: list[str]) -> str:
    """
    >>> _taken_away("That", ["your layers", "the kept run"])
    'That took away your layers and the kept run.'
    """
    return f"{cause} took away {' and '.join(losses)}." if losses else ""


def _fingerprint(link: Link) -> str:
    """Of its page and its settings, whatever is selected."""
    settings = sorted(each for each in (link.parameters or {}).items() if each[0] not in Mode.settings())
    return sha256(repr((link.page, settings)).encode()).hexdigest()[:12]
