"""The rules of a visit: what an event changes, what is refused, and what Undo puts back."""

from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.readers import FileError
from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.lessons.lesson import Event, Lesson
from lcnn_viz.lessons.own_data import as_read
from lcnn_viz.lessons.share import share_controls
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control, Download, button, note, row
from lcnn_viz.player.html import page_html
from lcnn_viz.player.pictures import gif_of
from lcnn_viz.settings.files import account_of
from lcnn_viz.settings.link import Link
from lcnn_viz.visit.figures import Figure, figure_task
from lcnn_viz.visit.memory import Memory
from lcnn_viz.work.jobs import Task

Outcome = Lesson | Link | Download | None
PAGE = ""  # Stands for the control when a refusal has none.
BOXES = ("number", "text")  # A refused entry stays in one of these, and is tried again after the next.
LOOKING = ("select", "pin", "present", "share", "tick", "next")  # Events that Undo passes over.
FORGET = "Forget my work"


class Visit:
    """
    >>> visit = Visit(Memory())
    >>> visit.handle({"type": "open", "link": "windows?shape=6,7&filter=2,3"})
    >>> visit.handle({"type": "control", "name": "Stride, axis 2", "value": "2"})
    >>> visit.lesson.link().query
    'shape=6,7&filter=2,3&stride=1,2'
    """

    def __init__(self, memory: Memory, address: str = "") -> None:
        self.memory, self.address = memory, address
        self.download: Download | None = None
        self._read()

    def handle(self, event: Event) -> None:
        match event:
            case {"type": "open", "link": link}:
                self._attempt(PAGE, None, lambda: Link.parse(link))
            case {"type": "go", "page": page}:
                self._attempt(PAGE, None, lambda: Link(page))
            case {"type": "control", "name": name}:
                self._operate(name, event.get("value"))
            case _:
                name = event["name"] if event["type"] == "action" else event["type"]
                self._attempt(PAGE, None, lambda: self._act(name, event), undoable=name not in LOOKING)

    def task(self, lesson: Lesson | None = None) -> Task[Figure]:
        """The work on this page's scene, or on the one that would follow it."""

        def before() -> Any:
            steps = self.memory.undo
            made_here = steps and steps[-1].page == self.memory.page
            return self.memory.read(type(self.lesson), steps[-1].groups)[0] if made_here else None

        return figure_task((lesson or self.lesson).for_scene(before))

    def scene(self) -> Scene | None:
        with suppress(InputError):
            return (figure := self.task().result) and figure.scene
        return None

    def controls(self) -> dict[str, list[Control]]:
        """By the part of the page that they are in, with each refusal beside its control."""
        lesson = self.lesson
        undo = button("Undo", self._undo, disabled=not (self.memory.last_step(lesson) or self.memory.refused))
        own = [row(undo, button(FORGET, lambda: lesson.pick(f"{FORGET}?", True)), label="Your work")]
        dialogs = [
            lesson.section("Share", lambda: share_controls(lesson), "dialog"),
            lesson.section(f"{FORGET}?", self._forgetting, "dialog"),
        ]
        sidebar, above, below = map(_usable, (lesson.sidebar, lesson.above, lesson.below))
        parts = {
            "sidebar": sidebar and sidebar + own,
            "notation": [lesson.notation_switch()],
            "above": above,
            "below": below + dialogs,
        }
        return {part: list(self._with_refusals(controls)) for part, controls in parts.items()}

    def _read(self) -> None:
        lesson, self.problems = self.memory.read(LESSONS.get(self.memory.page, LESSONS[""]))
        self.lesson = lesson.changed(address=self.address)

    def _act(self, name: str, event: Event) -> Outcome:
        scene = self.scene()
        kind, index = event.get("kind", ""), event.get("index", 0)
        pin = scene.pin_at(kind, index) if scene and kind in scene.kinds else None
        file = f"lcnn-{self.lesson.slug or 'start'}.{name}"
        if scene and name == "html":
            return Download(file, page_html(replace(scene, pin=pin)).encode())
        if scene and name == "gif":
            frames = [b64decode(frame.partition(",")[2]) for frame in event["frames"]]
            return Download(file, gif_of(frames, scene.pace / event["speed"]))
        handler: Callable[[Event], Outcome] | None = getattr(self.lesson, f"on_{name}", None)
        return handler({**event, **_items(scene, event), "pin": pin}) if handler else None

    def _operate(self, name: str, value: Any) -> None:
        if (control := self._enter(name, value)) and control.kind in BOXES:
            for other, (entered, *_) in list(self.memory.refused.items()):
                if other not in (name, PAGE) and isinstance(entered, str):
                    self._enter(other, entered)

    def _enter(self, name: str, value: Any) -> Control | None:
        """The control, if it took the value. One that has gone, or is disabled, takes nothing."""
        everything = (each for part in self.controls().values() for top in part for each in top)
        control = next((each for each in everything if each.name == name and each.change), None)
        if not control or not control.change or control.looks.get("disabled"):
            return None
        change, kept = partial(control.change, value), None if control.kind == "menu" else value
        return control if self._attempt(name, kept, change, control.undoable, control.kind in BOXES) else None

    def _attempt(
        self,
        name: str,
        value: Any,
        change: Callable[[], Outcome],
        undoable: bool = False,
        typed: bool = False,
    ) -> bool:
        try:
            outcome, old = change(), self.lesson
            if isinstance(outcome, Lesson):
                self._accept(outcome, undoable)
            elif isinstance(outcome, Link):
                self._open(outcome)
            elif outcome:
                self.download = outcome
        except InputError as error:
            self.memory.refused[name] = [
                value,
                str(error),
                account_of(error) if isinstance(error, FileError) else (),
            ]
            return False
        refused, moved_on = self.memory.refused, old.for_link() != self.lesson.for_link()
        for other in list(refused):
            stays = (typed and isinstance(refused[other][0], str)) or not moved_on
            if (other == name and outcome) or not stays:
                del refused[other]
        return True

    def _accept(self, new: Lesson, undoable: bool) -> None:
        """A change that would spoil the picture is refused. If there is none, any change may mend it."""
        old, saved = self.lesson, (dict(self.memory.groups), self.memory.undo)
        limits.LINK_CHARACTERS.check(len(new.link().query), "With that, the link")
        works = self._works()
        self._write(new, undoable)
        try:
            figure = self.task().result
        except InputError:
            if works:
                (self.memory.groups, self.memory.undo), self.lesson = saved, old
                raise
        else:
            self._drop_lost_pin(figure)
        self.memory.keep(list(new.uploads()))

    def _write(self, new: Lesson, undoable: bool) -> None:
        old, changed = self.lesson, {}
        mends = self.problems and new.for_link() != old.for_link()
        for name, member in new.members().items():
            if getattr(new, name) != getattr(old, name) or (mends and name in new.on_show()):
                changed[member.key] = getattr(new, name).to_link()
        self.memory.write(changed, new.slug, undoable)
        self.lesson, self.problems = new, [] if mends else self.problems

    def _works(self) -> bool:
        try:
            return bool(self.task())
        except InputError:
            return False

    def _drop_lost_pin(self, figure: Figure | None) -> None:
        with suppress(InputError):
            if not figure or figure.scene.find(self.lesson.pin):
                return
        self._write(self.lesson.changed(pin=None), undoable=False)

    def _open(self, link: Link) -> None:
        if link.page not in LESSONS:
            raise InputError("That is a page which this version does not have. Update lcnn-viz.")
        memory, lesson, pin = self.memory, LESSONS[link.page], self.lesson.pin
        memory.keep(link.uploads)
        if link.parameters is not None and link.parameters != memory.read(lesson)[0].to_link():
            memory.open(lesson, link.parameters)
        elif (
            link.parameters is None and pin and not pin.cell
        ):  # A number means something else on another page.
            self._write(self.lesson.changed(pin=None), undoable=False)
        memory.page, memory.refused = link.page, {}
        self._read()
        self._write(self.lesson.opened().pick("Share", False), undoable=False)
        if link.parameters is None and self._works():
            self._drop_lost_pin(self.task().result)

    def _undo(self) -> None:
        """It first takes back whatever was refused."""
        memory = self.memory
        if not memory.refused and (step := memory.last_step(self.lesson)):
            memory.undo = [each for each in memory.undo if each is not step]
            memory.groups |= step.groups
            self._read()
            self._write(self.lesson.changed(pin=None).opened(), undoable=False)
        memory.refused = {}

    def _forgetting(self) -> Iterator[Control]:
        def forget() -> Link:
            self.memory = Memory()
            return Link(self.lesson.slug, {})

        yield note(
            "This browser keeps your files, your answers and this tab's settings. Nobody else has them.",
            "plain",
        )
        yield button("Forget them all", forget, primary=True)

    def _with_refusals(self, controls: list[Control]) -> Iterator[Control]:
        """A message follows the row or table that its control is in."""
        for control in controls:
            yield control
            if control.kind in ("section", "dialog", "card"):
                control.children = list(self._with_refusals(control.children))
                continue
            for each in control:
                if each.change and each.name in self.memory.refused:
                    yield from self._refusal(each, *self.memory.refused[each.name])

    def _refusal(self, control: Control, entered: Any, message: str, account: Any) -> Iterator[Control]:
        def read_again(argument: str, value: Any) -> None:
            self._enter(control.name, {**entered, "options": {**entered.get("options", {}), argument: value}})

        if control.kind in BOXES:
            control.looks |= {"value": entered, "invalid": True}
        yield note(message, "error")
        if isinstance(entered, dict):
            yield from as_read("Refused", account, read_again)


def _items(scene: Scene | None, event: Event) -> Event:
    """The player counts in the order of the notation, and a lesson always in the paper's."""

    def item(kind: str, place: int) -> int:
        return scene.kinds[kind].item(place) if scene and kind in scene.kinds else place

    held = {kind: item(kind, place) for kind, place in event.get("held", {}).items()}
    return {"index": item(event.get("kind", ""), event.get("index", 0)), "held": held}


def _usable(controls: Callable[[], Iterator[Control]]) -> list[Control]:
    """With settings that cannot be used, some controls cannot be made. The page says why."""
    made: list[Control] = []
    with suppress(InputError):
        made += controls()
    return made
