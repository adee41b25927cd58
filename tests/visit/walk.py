"""A student who does anything that the page offers, and what must hold after each thing done."""

import json
import random
import re
import secrets
from collections import Counter
from copy import deepcopy
from dataclasses import replace

import numpy as np

from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.visit.view import control_called
from lcnn_viz.work.cache import CACHE
from tests.visit.files import npy, png
from tests.visit.student import ADDRESS, Student

# Where each page starts, so that its scenes are quick. A page that is not here starts as it opens.
SMALL = {
    "train": "task=signals&recipe=epochs:2;filters:1&epoch=1",
    "picture": "side=12",
    "volumes": "pixels=9&stack=conv:2;conv:2,2;up:2",
}
SLOW = ("Example 3", "Article", "Section 6", "Edge detection", "Blur", "Colour", "Default settings")
TEXTS = "1", "2", "3", "2,2", "1,1", "1,*", "0.01", "9", "0", "-1", "", "two", "<b>", "1e99", "9" * 15
TYPED = "7", "-2.5", "0", "x", "", "seven", "1e99"
FILES = (
    b"1,0,-1\n2,0,-2\n1,0,-1",
    b"0,1,2\n1,0,-1\n2,0,-2",
    b"1,2,3x\n4,5,6",
    b"\xff\x00\x81",
    b"".join(b"%d,0,%d,255,7,1,9\n" % (n % 2, n) for n in range(20)),
    npy(np.arange(240.0).reshape(15, 16)),
    npy(np.ones((2, 2, 2, 2))),
    png(20, 24),
)
ENTRIES = "number", "text", "menu", "toggle", "slider"
FOR_LATER = ("takes",)  # Boxes that say how to read the next upload.
FOLDS = "section", "dialog"
# A message that has one of these asks for a control whose name or text has the word in brackets.
ADVICE = (
    r"add (padding)",
    r"the (learning rate)",
    r"fewer (epochs)",
    r"Raise a (stride)",
    r"Change the (seed)",
)


class Walk:
    def __init__(self, page, seed):
        self.page, self.random, self.seen = page, random.Random(f"{page} {seed}"), Counter()
        self.student = Student("")
        for slug, query in SMALL.items():
            self.student.open(f"{slug}?{query}")
        self.student.send({"type": "open", "link": "forward?net=trained&" + SMALL["train"]})
        self.student.open("forward?net=small").go(page).tab["undo"] = []
        self.start, self.events = deepcopy(self.student), []

    def take(self, steps):
        for _ in range(steps):
            before = deepcopy(self.student)
            event = self.random.choice([self.control] * 8 + [self.player] * 3 + [self.interruption])()
            print(json.dumps(event))  # After a failure, these lines are the way to it.
            self.events.append(event)
            self.student.send(event)
            check_names(self.student)
            self.check_event(before, event)
            self.check_messages(before, event)
            self.check_second_press(before, event)
            if self.random.random() < 0.3:
                self.random.choice([self.check_repeat, self.check_stranger, self.check_return])(before, event)
            if self.student.view["page"] != self.page:
                self.events.append({"type": "go", "page": self.page})
                self.student.go(self.page)
        self.check_stranger()
        self.check_return()
        self.check_back()
        self.check_other_tab()
        self.check_batch()
        return self

    def control(self):
        offered = [each for each in self.student.controls() if self.values_for(each)]
        weights = [self.weight_of(each) for each in offered]
        control = self.random.choices(offered, weights)[0]
        self.seen[control["name"]] += 1
        value = self.random.choice(self.values_for(control))
        if isinstance(value, bytes):
            self.student.files[file := secrets.token_hex()] = value
            value = {"files": [[file, "my file", len(value)]]}
        return self.student.event(control["name"], value)

    def weight_of(self, control):
        """What was never tried comes first, and folded controls are soon unfolded."""
        if control["kind"] == "section":
            return 0.1 if control["value"] else 8
        if control["name"] == "forget all":
            return 0.1
        return (
            4
            if control["kind"] == "file" or control["name"] == "undo"
            else 2 / (1 + self.seen[control["name"]])
        )

    def values_for(self, control):
        if control.get("disabled") or control["label"] in SLOW:
            return ()
        match control["kind"]:
            case "button":
                return (None,)
            case "section" | "dialog":
                return (not control["value"],)
            case "toggle":
                return "0", "1"
            case "menu":
                return [value for value, _ in control["options"][:2]] + [control["options"][-1][0], "nothing"]
            case "number" | "text" | "slider" | "answer":
                return TEXTS + ("1", "2", "3", "4") * 2
            case "file" | "paste" | "camera":
                return FILES
        return ()

    def player(self):
        scene, pick = self.student.scene, self.random.choice
        if not self.student.view["digest"] or not scene["kinds"]:
            return {"type": "pin"}
        held = {each["name"]: self.random.randrange(each["count"]) for each in scene["kinds"]}
        selection = {"kind": (kind := pick(list(held))), "index": held[kind], "held": held}
        editors = [
            part["editor"]["name"] for each in scene["kinds"] for part in each["parts"] if part["editor"]
        ]
        edits = [
            {"type": "edit", "name": name, "index": pick(range(4)), "text": pick(TYPED)} for name in editors
        ]
        actions = [
            {"type": "action", "name": name, **selection} for name in (*scene["actions"], "present", "share")
        ]
        ticks = [{"type": "tick"}] * self.student.view["ticks"]
        pins = [{"type": "pin", **selection}, {"type": "select", **selection}, {"type": "pin"}]
        event = pick(pick([each for each in (edits, actions, ticks, pins) if each]))
        return event | {"on": self.student.view["on"]}

    def interruption(self):
        if self.random.random() < 0.5 and self.student.view["query"] is not None:
            return {"type": "open", "link": self.student.link}
        return {"type": "go", "page": self.random.choice([*SMALL, "windows", "backward", "exercises", ""])}

    def check_event(self, before, event):
        student, name = self.student, event.get("name") if event["type"] == "control" else ""
        if refusal := student.tab["refused"].get(name):
            if not name and refusal == before.tab["refused"].get(name):  # An earlier one.
                return
            self.seen["refusals"] += 1
            assert refusal[1] in student.messages, "A refusal is not shown."
            assert (student.link, student.view["digest"]) == (before.link, before.view["digest"]), (
                "A refusal changed the picture."
            )
            check_advice(student, refusal[1])
        elif before.view["digest"] and event["type"] == "control" and name != "undo":
            assert student.view["digest"], "A change took the picture away."
        if name and before[name]["kind"] in ENTRIES:
            self.check_entry(name, event["value"], bool(refusal))
            if not refusal and not before[name].get("invalid") and before[name]["value"] != event["value"]:
                now, then = (
                    replace(each.lesson.for_link(), tab=each.lesson.tab) for each in (student, before)
                )
                assert now != then or name in FOR_LATER or not student[name]["value"], (
                    f"{name} shows a value that is not in use."
                )
        if has(student, "undo that") and not has(before, "undo that"):
            self.seen["notices"] += 1
            undone = deepcopy(student).press("undo that")
            assert settings_of(undone, self.page) == settings_of(before, self.page), "A notice's Undo fails."
        if event["type"] == "open":
            assert student.lesson.shown() == before.lesson.shown(), "A reload lost something."
            others = (
                LESSONS.keys() - {"forward", "backward"} if self.page == "train" else ()
            )  # They follow its pin.
            assert settings_of(student, *others) == settings_of(before, *others), "A reload lost something."
        if name != "undo" and len(student.tab["undo"]) == len(before.tab["undo"]) + 1:
            self.check_undo(before)

    def check_entry(self, name, value, refused):
        """A box without a value of its own, such as a search, is emptied."""
        for control in (each for each in self.student.controls() if each["name"] == name):
            if refused and control["kind"] not in ("number", "text"):
                continue
            self.seen["entries"] += 1
            shown = control["value"]
            assert shown == value or (not refused and control["label"].startswith("Find") and not shown), (
                f"{name} shows {shown!r} after {value!r} was entered."
            )

    def check_undo(self, before):
        if self.student.view["page"] == before.view["page"] and has(self.student, "Undo"):
            twin = deepcopy(self.student)
            twin.press(*["Undo"] * (1 + bool(twin.tab["refused"])))
            assert twin.lesson.for_link() == before.lesson.for_link(), "Undo did not put it back."
            self.seen["undos"] += 1

    def check_messages(self, before, event):
        if event["type"] in ("tick", "select"):
            assert set(before.messages) <= set(self.student.messages), "A message vanished."

    def check_second_press(self, before, event):
        """Made on the same screen as the first, it does no more, unless the button says that it repeats."""
        if event["type"] == "control" and (control := before[event["name"]])["kind"] in ("button", "answer"):
            twin = deepcopy(self.student).send(event)
            self.seen["second presses"] += 1
            assert control.get("repeats") or progress_of(twin) == progress_of(self.student), (
                f"A late second press on {event['name']} acted on what the first had made."
            )

    def check_back(self):
        """The address that Back brings is out of date."""
        twin = deepcopy(self.student).go("windows")
        old = twin.link
        twin.go("network").edit("F1", 0, self.random.randrange(100, 999))
        latest, work = twin.link, settings_of(twin, "windows", "network")
        assert settings_of(twin.back_to(old), "windows", "network") == work, "Back lost something."
        twin.back_to(self.student.link).back_to(latest)
        assert settings_of(twin, "windows", "network") == work, "Back lost something."

    def check_other_tab(self):
        """Tabs share the answers and the files, and nothing else."""
        first = deepcopy(self.student)
        second = Student("exercises?seed=77", same_browser_as=first).set("Answer", 1)
        first.browser = second.open("windows?shape=3,3&filter=1,1").load(FILES[0]).browser
        assert first.send().view["digest"] == self.student.view["digest"], "Another tab changed this one."
        answers = [
            dict(each.memory.read(LESSONS["exercises"])[0]["records"]) for each in (self.student, first)
        ]
        assert answers[0].items() < answers[1].items(), "An answer was lost."

    def check_repeat(self, before, event):
        """The reply was lost, and the server restarted."""
        CACHE.release(0)
        before.files = self.student.files
        assert before.send(event).view["parts"] == self.student.view["parts"], "A repeat differs."
        assert (before.link, before.view["digest"]) == (self.student.link, self.student.view["digest"]), (
            "A repeat differs."
        )

    def check_return(self, *_):
        twin = deepcopy(self.student).go("windows").go("").go(self.student.view["page"])
        assert settings_of(twin, self.page) == settings_of(self.student, self.page), "A page lost something."

    def check_stranger(self, *_):
        """The last change and the student's answers may mark the scene, and are in no link."""
        sender = deepcopy(self.student)
        sender.tab["undo"], sender.browser["groups"] = [], {}
        stranger = received(sender.send())
        self.seen["lesson files" if stranger.files else "links"] += 1
        assert stranger.lesson.shown() == sender.lesson.shown(), "A stranger has other settings."
        assert stranger.view["digest"] == sender.view["digest"], "A stranger has another scene."
        assert stranger.view["options"] == sender.view["options"], "A stranger has another selection."

    def check_batch(self):
        self.start.files = self.student.files
        batched = self.start.send(*self.events)
        assert settings_of(batched) == settings_of(self.student), "A batch differs."
        assert batched.view["digest"] == self.student.view["digest"], "A batch differs."


def has(student, name):
    return control_called(name, student.view) is not None


def received(sender):
    """Someone else, who opens what Share offers."""
    sender.set("Share", True).set("Open in presenter mode", int(sender.lesson.mode.present))
    if has(sender, "The link"):
        return Student(sender["The link"]["value"].removeprefix(ADDRESS))
    return Student("").open_file(sender.press("Save a lesson file").downloads[-1][1])


def settings_of(student, *pages):
    """What each page would show, and the answers."""
    memory = student.memory
    lessons = [memory.read(LESSONS[page])[0].for_link() for page in pages or LESSONS]
    return lessons, memory.groups.get("answers")


def progress_of(student):
    """Its page's settings, and what would score."""
    exercises = student.memory.read(LESSONS["exercises"])[0]
    return student.lesson.for_link(), [each.attempt for each in exercises.answers.all().values()]


def check_names(student):
    kinds = (*ENTRIES, *FOLDS, "button", "answer", "file", "paste", "camera")
    names = Counter(each["name"] for each in student.controls() if each["kind"] in kinds)
    assert [name for name, count in names.items() if count > 1] == [], "Two controls have one name."


def check_advice(student, message):
    if asked := [found[1] for advice in ADVICE if (found := re.search(advice, message))]:
        twin = deepcopy(student)
        for section in [each["name"] for each in twin.controls() if each["kind"] == "section"]:
            twin.unfold(section)
        names = " ".join(each["name"] + each["label"] for each in twin.controls()).lower()
        assert [word for word in asked if word not in names] == [], f"The page has no such control: {message}"
