"""The rules of a visit, each on the fault that it is to prevent. walk.py checks them on random events."""

from dataclasses import dataclass

import pytest

from lcnn_viz.data.readers.class_names import read_class_names
from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.lessons.windows.lesson import Windows
from lcnn_viz.player.controls import button, row
from lcnn_viz.settings.link import Link
from tests.visit.student import Student
from tests.visit.walk import has

ROWS = "Input size, axis 1"


@dataclass(frozen=True, kw_only=True)
class Careless(Windows):
    """A lesson that knows nothing of the rules."""

    def below(self):
        yield button("Wipe", lambda: self.changed(edits=()))
        yield row(button("Clear", lambda: self.changed(edits=())), alters=("edits",))
        yield button("Grow", lambda: self.changed(shape=(9, 9)).remarked("It is now square."), undoable=False)


@pytest.fixture
def careless(monkeypatch):
    monkeypatch.setitem(LESSONS, "windows", Careless)
    return Student("windows").edit("T", 0, 77)


def test_an_event_from_another_page_or_step_is_dropped():
    student = Student("windows")
    late = student.event(ROWS, 9)
    assert student.go("network").send(late).lesson["shape"] == (6, 7)
    late = student.open("tour?step=5").event(ROWS, 9)
    assert student.open("tour?step=6").send(late).lesson["shape"] == (4, 5)


def test_lost_work_is_named_beside_the_control_with_undo(careless):
    wipe, notice = careless.press("Wipe").view["parts"]["below"][:2]
    assert (wipe["name"], notice["kind"]) == ("Wipe", "notice") and "that you typed" in notice["value"]
    assert "77" in careless.reload().press("undo that").link and not has(careless, "undo that")
    assert not has(careless.press("Clear"), "undo that") and "77" not in careless.link


def test_a_lessons_own_remark_stays_until_the_next_change(careless):
    assert "It is now square." in careless.press("Grow").send({"type": "pin"}).text
    assert "square" not in careless.set(ROWS, 8).text
    assert careless.press("Grow", "undo that").lesson["shape"] == (8, 9)


def test_a_link_says_what_it_took_away():
    student = Student("windows").edit("T", 0, 77).open("windows?shape=4,4")
    assert "The link took away" in student.text and "77" in student.press("undo that").link


def test_back_and_next_keep_what_was_done_on_the_next_page():
    student = Student("windows")
    first = student.link
    second = student.go("network").set("Filters", 2).edit("F2", 0, 77).link
    assert "77" in student.back_to(first).link and student.go("network").link == second


def test_back_and_forward_over_a_link_bring_each_side_back():
    student = Student("windows").edit("T", 0, 77)
    first = student.link
    second = student.open("network?shape=4,4").edit("T", 0, 88).link
    assert student.back_to(first).link == first and student.back_to(second).link == second


def test_back_into_a_new_tab_opens_the_link():
    assert Student("").back_to("windows?shape=4,4").lesson["shape"] == (4, 4)


def test_a_link_leaves_what_its_page_does_not_show():
    student = Student("picture?side=12").edit("F1", 0, 77)
    own = student.link
    assert student.open("volumes?pixels=9").go("picture").link == own


def test_a_message_stays_until_its_control_or_an_example_is_used():
    student = Student("windows").set(ROWS, 1)
    (message,) = student.messages
    assert student.press("Coverage").edit("T", 0, 5).send({"type": "tick"}).messages == [message]
    student = Student("windows").set(ROWS, 1).press("Example 1")
    assert not student.messages and student.set("Filter size, axis 1", 1).lesson["shape"] == (6, 7)


def test_a_message_stays_while_a_run_goes_on():
    student = Student("train?task=signals&recipe=epochs:3&epoch=0").press("Run").set("Learning rate", "fast")
    assert student.messages and student.send({"type": "tick"}).messages and student.lesson.epoch == 1


def test_an_enlarged_panel_is_shared_and_saved():
    student = Student("windows").act("share", panel=2).act("html", panel=2)
    assert "panel=2" in student["The link"]["value"] and b'"panel": 2' in student.downloads[0][1]


@pytest.mark.parametrize("text", ["cat \ud83d", "\udc31", "a\x01b"])
def test_any_text_can_be_typed(text):
    student = Student("exercises?questions=1").set("Answer", text).press("Skip").set("Your name", text)
    assert student.press("Save it to hand in").downloads
    assert student.open(f"windows?shape={text}").messages and student.act("share").edit("T", 0, text).messages


def test_a_tab_from_before_controls_had_keys_keeps_what_was_typed():
    student = Student("exercises?questions=1").press("Skip")
    student.tab["groups"]["tab"] = {"picked": '{"Your name":"Zoë","Share":false}'}
    assert student.press("Show my result")["Your name"]["value"] == "Zoë"


def test_a_tab_that_knew_sections_and_choices_by_their_labels_keeps_them():
    student = Student("windows")
    picked = '{"Downloads and code":true,"windows Download":"Weights W","The code for these numbers":true}'
    student.tab["groups"]["tab"] = {"picked": picked}
    student.set("Stride, axis 1", 2)
    assert student["Download"]["value"] == "Weights W" and "import" in student["The code"]["value"]
    assert not student.set("The code for these numbers", False)["The code for these numbers"]["value"]


def test_a_link_can_hold_a_class_name_with_half_an_emoji():
    names = read_class_names('["cat \\ud83d", "dog"]')
    assert Link("explore", {"classes": ",".join(names)}).query == "classes=cat+%3F,dog"
