"""What is shown is what is set, nothing is lost, and nothing leaks."""

import json
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest

from lcnn_viz import nn
from lcnn_viz.core import limits
from lcnn_viz.exercises.scenes import click_answers
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.work import jobs
from lcnn_viz.work.cache import CACHE
from tests.settings.test_lesson_file import zipped
from tests.visit.files import npy, png
from tests.visit.student import ADDRESS, Student
from tests.visit.walk import check_advice, has, received

QUICK = "task=signals&recipe=epochs:3;filters:1"


def test_an_entry_that_was_undone_can_be_made_again_with_a_click_right_after():
    student = Student("windows").set("Input size, axis 1", 9).press("Undo")
    student.send(
        {"type": "control", "name": "Input size, axis 1", "value": "9"},
        {"type": "control", "name": "view=coverage"},
    )
    assert student.link == "windows?shape=9,7&filter=2,3&stride=1,2&view=coverage"


def test_a_refused_entry_stays_beside_its_message_until_it_fits():
    student = Student("windows")
    digest = student.view["digest"]
    box = student.set("Filter size, axis 1", 9)["Filter size, axis 1"]
    assert (box["value"], box["invalid"], student.view["digest"]) == ("9", True, digest)
    sidebar = student.view["parts"]["sidebar"]
    assert "9 wide" in sidebar[[each["kind"] for each in sidebar].index("table") + 1]["value"]
    assert not student.set("Input size, axis 1", 10).messages
    assert student.link.startswith("windows?shape=10,7&filter=9,3")


def test_a_refusal_that_is_folded_away_does_not_use_up_an_undo():
    student = Student("windows").set("Stride, axis 1", 2).unfold("Values").set("Seed", "x")
    assert student.set("Values", False).press("Undo")["Stride, axis 1"]["value"] == "1"


def test_axes_and_filters_come_back_with_their_sizes():
    student = Student("windows?shape=8,9&filter=2,4;3,5&stride=1,2;2,3")
    before = student.lesson.convolution
    student.set("Axes", 1).set("Filters", 1).reload().set("Axes", 2).set("Filters", 2)
    assert student.lesson.convolution == before


@pytest.mark.parametrize(("link", "switch"), [("windows", "View: Columns"), ("indices", "Order: Row-major")])
def test_a_switch_keeps_the_selection(link, switch):
    selection = "window=4,2" if link == "windows" else "cell=4,2"
    assert selection in Student(f"{link}?{selection}").press(switch).link


def test_a_weight_can_be_typed_over_a_wildcard_hole():
    (spec,) = numbers_of(Student("windows?holes=F1:1,*").edit("F1", 2, 7).lesson.convolution).filters
    assert (spec.values[0, 1], spec.holes[0].tolist()) == (7, [True, False, True])


def test_a_weight_can_be_typed_under_all_three():
    lesson = Student("picture?side=12").edit("F1", 0, 5).press("Channel: All three").edit("F1", 0, 7).lesson
    assert lesson.picture.filter(lesson.source, 1)[0, 0].tolist() == [7, 5, 5]


def test_the_download_on_offer_stays_chosen():
    student = Student("volumes?pixels=9&stack=conv:2;conv:2").unfold("Downloads and code")
    assert student.set("Download", "Volume 1").set("Stride", 2)["Download"]["value"] == "Volume 1"


@pytest.mark.parametrize(
    ("link", "name", "value"),
    [
        ("picture?side=12&kernels=gaussian", "Size", 3),
        ("picture?side=12", "Stride down", 0),
        ("forward?net=small", "Pool size, F1", "9,9"),
        (f"train?{QUICK}&layers=dense:4", "Layer's neurons", 999),
    ],
)
def test_a_refusal_asks_only_for_controls_of_its_page(link, name, value):
    student = Student(link).set(name, value)
    check_advice(student, *student.messages)
    with pytest.raises(AssertionError, match="no such control"):
        check_advice(student, "Shrink it or add padding.")


def test_a_worksheet_and_its_key_have_the_seed_just_typed():
    student = Student("exercises?topics=shape").unfold("Set homework")
    entries = {"Seed of the questions": "77", "Worksheet": None, "Answer key": None}
    student.send(*({"type": "control", "name": name, "value": value} for name, value in entries.items()))
    assert [b"seed=77" in content for _, content in student.downloads] == [True, True]


def test_nothing_done_in_a_lesson_changes_the_homework():
    student = Student("exercises?topics=shape&about=setting&shape=9,9&filter=4,4&questions=3").press("Help")
    before = student.link, student.view["digest"], student.text
    student.press("Look at the lesson again →", "Example 1").go("exercises")
    assert (student.link, student.view["digest"], student.text) == before


def test_the_score_outlives_a_reload_a_restart_and_the_tab_until_it_is_forgotten():
    student = Student("exercises?questions=4")
    for number in range(1, 5):
        student.set("Answer", student.lesson.question.answer_text)
        CACHE.release(0)
        student = student.set("Answer", "").reload() if number < 4 else Student(student.link, student)
    assert "Your result: 4 of 4" in student.text
    assert "no answers yet" in student.press("Forget my work", "Forget them all").text


def test_a_click_on_a_cell_fills_the_box_and_costs_no_try():
    student = Student("exercises?topics=inverse")
    answers = click_answers(student.lesson.question)
    cell = np.flatnonzero(answers)[0].item()
    student.send({"type": "pin", "kind": "place", "index": cell}, {"type": "pin"})
    assert student["Answer"]["value"] == answers[cell] and not student.lesson.answers.records


def test_an_unchecked_answer_is_kept_for_its_question_and_named_in_the_result():
    student = Student("exercises?topics=shape&questions=3")
    draft = {"type": "draft", "name": "Answer", "value": "4 by", "on": student.view["on"]}
    assert student.send(draft).press("Skip").send(draft)["Answer"]["value"] == ""
    assert student.press("Back").reload()["Answer"]["value"] == "4 by"
    assert "Not checked yet: question 1." in student.press("Show my result").text
    assert "Not checked" not in student.set("Answer", "99 by 99").text


def test_uploads_outlive_a_reload_and_a_restart_and_can_be_removed():
    student = Student("windows").load(png(20, 24)).load(npy(np.ones((2, 2, 3))), "Filter F1")
    digest = student.view["digest"]
    CACHE.release(0)
    assert student.reload().view["digest"] == Student(student.link, student).view["digest"] == digest
    stranger = Student(student.link)
    assert "too large for a link" in stranger.messages[0]
    assert stranger.lesson.convolution.upload_of(1) == student.lesson.convolution.upload_of(1)
    assert not has(student.press("Remove Input"), "Input in use")


def test_a_file_in_use_outlives_newer_ones_that_are_not(monkeypatch):
    monkeypatch.setattr(limits, "KEPT_FILES", 3)
    student = Student("picture?side=12").load(png(20, 24)).go("windows")
    for n in range(4):
        student.load(npy(np.full((15, 15), n)))
    assert not student.go("picture").messages and has(student, "Picture in use")
    assert len(student.browser["origins"]) == 3


def test_a_selection_waits_for_a_scene_that_the_server_has_lost(monkeypatch):
    student = Student(f"train?{QUICK}")
    monkeypatch.setattr(jobs, "TURN_SECONDS", 0.001)
    CACHE.release(0)
    assert "at=moment:2" in student.send({"type": "pin", "kind": "moment", "index": 1}).link
    CACHE.release(0)
    assert student.act("html").downloads


def test_an_input_that_does_not_fit_is_refused_before_the_run_is_made_again():
    student = Student(f"backward?net=trained&{QUICK}")
    CACHE.release(0)
    assert "trained on 24" in student.load(b"1,2\n3,4").messages[0] and "sample" not in student.link


def test_a_loaded_network_hides_the_sizes_that_it_does_not_have():
    network = nn.Network((24,), [nn.Convolution(2, 5), nn.ReLU(), nn.MaxPool(2), nn.Dense(4)])
    student = Student(f"train?{QUICK}").unfold("Your data or network")
    student.upload("Load a network", nn.save_network(network))
    assert has(student, "Network in use") and not has(student, "Layer 1")
    assert has(student.press("Remove Network"), "Layer 1")


def test_forward_and_save_use_the_epoch_that_train_shows():
    student = Student(f"train?{QUICK}&epoch=0").press("Step", "Step")
    saved = nn.load_network(student.act("save").downloads[0][1])
    student.go("forward").press("Network: Trained")
    assert student["After epoch"]["value"] == "2"
    assert np.array_equal(jobs.finish(student.lesson.case()).network.parameters, saved.parameters)


def test_editing_an_input_starts_the_steps_afresh():
    student = Student("backward?net=small").act("step").act("step")
    assert "steps=2" in student.link and "steps" not in student.edit("T", 0, 9).link


def test_a_photo_on_another_page_is_in_no_link_and_no_file():
    student = Student("picture?side=12").load(png(20, 24)).go("windows").press("Example 1").act("share")
    assert student["The link"]["value"] == f"{ADDRESS}windows?shape=6,7&filter=2,3&stride=1,2"
    assert "no data of yours" in student.text
    assert ZipFile(BytesIO(student.press("Save a lesson file").downloads[0][1])).namelist() == ["lesson.json"]


def test_a_lesson_file_says_what_it_holds_and_opens_again():
    student = Student("picture?side=12").load(png(20, 24), name="me.png").act("share")
    assert "me.png (20×24×3)" in student.text and not has(student, "The link")
    assert received(student).view["digest"] == student.view["digest"]


def test_a_lesson_file_that_could_not_be_opened_is_not_written(monkeypatch):
    student = Student("windows").load(png(20, 24)).act("share")
    monkeypatch.setattr(limits, "LESSON_BYTES", limits.Limit(10_000, "bytes", "Use smaller data."))
    assert "limit is 10,000" in student.press("Save a lesson file").messages[0] and not student.downloads


def test_released_links_and_files_open_with_the_settings_of_other_pages():
    link = {"shape": "5,9", "filter": "2,2", "side": "12", "task": "signals", "level": "2"}
    arrays = {"a": {"type": "float64", "shape": [15, 16], "note": ""}}
    lesson = {"format": 1, "page": "windows", "link": {**link, "own": "file:a"}, "arrays": arrays}
    by_file = Student("").open_file(zipped(lesson, a=np.arange(240, dtype="<f8").tobytes()))
    for student in by_file, Student("windows?" + "&".join(map("=".join, link.items()))):
        assert student.link == "windows?shape=5,9&filter=2,2&stride=1,1"
        assert student.tab["groups"]["training"] == {"task": "signals"}
        assert student.go("exercises").link == "exercises?level=2"
        assert student.go("picture")["Size"]["value"] == "12"
    assert by_file.lesson.source.upload_of(0).values.ravel().tolist() == list(range(240))


@pytest.mark.parametrize("link", ["train?task=nope&epoch=3", "train?seed=x&at=moment:2", "windows?seed=x"])
def test_a_link_s_fault_is_reported_until_a_setting_changes(link):
    student = Student(link).send().send({"type": "select"})
    assert "could not be used" in student.messages[0]
    assert not student.set("Epochs" if "train" in link else "Axes", 1).messages


def test_a_good_link_replaces_a_faulty_one_that_fell_back_on_the_same_setting():
    student = Student("windows?seed=x")
    assert student.messages and not student.open("windows?shape=6,7&filter=2,3&stride=1,2").messages


def spoilt(stored):
    """The same, with one part at a time replaced by something of another form."""
    yield from (None, 7, "x", [[]], {"x": 7})
    if isinstance(stored, dict):
        yield from ({**stored, key: bad} for key, value in stored.items() for bad in spoilt(value))
    elif isinstance(stored, list) and len(stored) <= 3:
        yield from (
            [*stored[:n], bad, *stored[n + 1 :]] for n, each in enumerate(stored) for bad in spoilt(each)
        )


def test_any_memory_gives_a_page():
    student = Student("exercises").set("Answer", "1").go("windows").load(b"1,2\n3,4").set("Filters", 0)
    student.browser["groups"]["answers"]["records"] = json.dumps({"a 1": "[", "a 2": 7, "a 3": "[1,2,3]"})
    assert "no answers yet" in Student("exercises", student).text
    for memory in spoilt({"tab": student.tab, "browser": student.browser}):
        if isinstance(memory, dict) and "tab" in memory:
            student.tab, student.browser = memory["tab"], memory["browser"]
            assert student.send().open("windows?shape=5,5").view["digest"] and not student.messages


def test_the_small_network_does_not_take_the_trained_ones_layers():
    student = Student("forward?net=trained&moment=0&layers=conv:2;relu;flat;dense")
    assert student.press("Network: Small").link == "forward?net=small"
    assert "layers=conv:2" in student.press("Network: Trained").link
