"""The teacher's page and the student's, what scores, the result, and presenting with a clicker."""

import pytest

from lcnn_viz.exercises import Quiz
from lcnn_viz.exercises.moodle import question_bank
from lcnn_viz.work import jobs
from tests.visit import student as browser
from tests.visit.student import Student
from tests.visit.walk import has

PRACTICE = "exercises?topics=shape,sop&seed=3"
HOMEWORK = f"{PRACTICE}&questions=4"
TEACHERS = "Level", "Topics", "Ask about", "Set homework", "Grade in Moodle", "Back to the teacher's controls"


def solve(student):
    return student.set("Answer", student.lesson.question.answer_text)


def step(student, index, beyond=0):
    return student.send({"type": "step", "index": index, "beyond": beyond})


def test_the_class_has_no_teachers_controls_and_the_teacher_gets_back_to_them():
    teacher = Student(PRACTICE).unfold("Set homework").set("Questions", 4)
    link = teacher["The link for your class"]["value"]
    assert link.endswith(HOMEWORK) and has(teacher, "Answer key")
    student = Student(PRACTICE).unfold("Set homework").open(link)
    student.send({"type": "control", "name": "Answer key"})
    assert not any(has(student, name) for name in TEACHERS) and not student.downloads
    assert student.press("Leave the homework").link == "exercises?seed=4"
    assert teacher.press("Try it as a student").reload().link == HOMEWORK and not has(teacher, "Answer key")
    assert teacher.press("Back to the teacher's controls")["The link for your class"]["value"] == link


def test_a_link_to_this_computer_has_a_warning_and_is_not_printed(monkeypatch):
    assert "this computer only" not in Student(PRACTICE).unfold("Set homework").text
    monkeypatch.setattr(browser, "ADDRESS", "http://127.0.0.1:8501/")
    teacher = Student(PRACTICE).unfold("Set homework").press("Worksheet")
    assert "this computer only" in teacher.text and b"127.0.0.1" not in teacher.downloads[0][1]


def test_the_result_has_the_set_each_outcome_and_the_total():
    student = Student(f"{PRACTICE}&questions=6")
    solve(student).set("Answer", "")
    solve(student.set("Answer", 999)).set("Answer", "")
    solve(student.press("Help")).set("Answer", "")
    student.press("Help", "Help").set("Answer", "").set("Answer", "99x99").press("Skip")
    assert "Your result" not in student.text and "Your result: 1 of 6" in student.press("Skip").text
    file = student.set("Your name", "Zoë").press("Save it to hand in").downloads[0][1].decode()
    outcomes = "Right", "Right at try 2", "Right after a hint", "Solution shown", "Wrong", "Not answered"
    for number, outcome in enumerate(outcomes, 1):
        title, score = ("A sop neuron's value", "Output shape")[number % 2], int(number == 1)
        assert f"{number}. [{score}] {title}: {outcome}." in file
        assert f">{number}</td>\n<td>{title}</td>\n<td>{outcome}</td>" in student.text
    assert all(each in file for each in ("Name: Zoë", "Total: 1 of 6", f"{PRACTICE}&questions=6\n"))


def test_a_wrong_answer_costs_one_try_however_often_it_is_sent():
    student = Student(HOMEWORK)
    for text in "98x99", "98x99", "(98, 99)", "hello", "98 by 99":
        student.set("Answer", text)
    assert student.lesson.record.attempt.wrong_tries == 1 and "costs no try" in student.text
    assert student.set("Answer", "99x98").set("Answer", "98x99").lesson.record.attempt.wrong_tries == 2


LOOKS = {
    "no look": lambda student: student,
    "the question presented": lambda student: step(student.act("present"), 0).act("present"),
    "the hint presented": lambda student: step(student.act("present"), 1).act("present"),
    "the solution presented": lambda student: step(student.act("present"), 2).reload().act("present"),
    "a presented live page": lambda student: student.act("present").act("html").act("present"),
    "the answer key": lambda student: student.open(PRACTICE).unfold("Set homework").press("Answer key"),
    "a bank": lambda student: (
        student.open(PRACTICE)
        .unfold("Grade in Moodle")
        .set("Variants per topic", 1)
        .set("Secret seed", 3)
        .press("Question bank (XML)")
    ),
    "the other notation": lambda student: student.press("Notation: PyTorch", "Help", "Help"),
}


@pytest.mark.parametrize("look", LOOKS)
def test_an_answer_that_was_seen_does_not_score(look):
    student = solve(LOOKS[look](Student(HOMEWORK)).open(HOMEWORK))
    assert f"So far: {int(look in ('no look', 'the question presented'))} of 4" in student.text


def test_presenting_takes_no_score_away_and_a_late_step_counts_for_no_other_question():
    student = solve(Student(HOMEWORK)).act("present")
    late = {"type": "step", "on": student.view["on"], "index": 5, "beyond": 1}
    step(step(student, 1), 2).send(late, late, {**late, "beyond": 0})
    assert "So far: 2 of 4" in solve(student.act("present")).text


def test_the_bank_is_a_job_with_a_seed_of_its_own(monkeypatch):
    monkeypatch.setattr(jobs, "TURN_SECONDS", 0)
    replies, reply_to = [], browser.reply_to
    teacher = Student(PRACTICE).unfold("Grade in Moodle").set("Variants per topic", 3)
    monkeypatch.setattr(browser, "reply_to", lambda sent: replies.append(reply_to(sent)) or replies[-1])
    teacher.set("Question bank (XML)", 4321)
    assert teacher.downloads == [
        ("lcnn-moodle.xml", question_bank(Quiz(("shape", "sop"), seed=4321), 3).encode())
    ]
    assert b"Writing the question bank" in replies[0] and "the way to grade" in teacher.text
    assert not teacher.lesson.answers.records


def test_a_late_press_counts_for_no_other_question():
    student = solve(Student(HOMEWORK))
    onwards = student.event("Answer", student["Answer"]["value"])
    student.send(onwards, onwards)
    assert student.lesson.quiz.number == 2 and not student.lesson.record.attempt.counts
    hint, skip = student.event("Help"), student.event("Skip")
    attempt = student.send(hint, hint).lesson.record.attempt
    assert attempt.hinted and not attempt.solved
    assert student.send(skip, skip).lesson.quiz.number == 3


def test_practice_is_not_the_usual_homework():
    teacher = Student("exercises").unfold("Set homework")
    student = solve(Student("exercises")).open(teacher["The link for your class"]["value"])
    assert "So far: 0 of 10" in student.text and "So far: 1 of 10" in solve(student).text
    assert "practises on this seed" in teacher.set("Seed of the questions", 1).text


@pytest.mark.parametrize("seed", [None, 77, 1])
def test_the_link_for_the_class_outlasts_the_pages_bare_address(seed):
    teacher, name = Student("exercises").unfold("Set homework"), "The link for your class"
    link = (teacher.set("Seed of the questions", seed) if seed else teacher)[name]["value"]
    assert teacher.reload()[name]["value"] == link
    assert has(teacher.open("exercises?"), name) == (seed == 1)
    assert teacher.unfold("Set homework")[name]["value"] == link


def test_undo_stays_in_the_homework():
    student = Student(PRACTICE).open(HOMEWORK)
    assert student.send({"type": "control", "name": "undo"}).link == HOMEWORK
    assert student.press("Leave the homework", "Undo").link == HOMEWORK


def test_the_other_notation_says_where_the_score_is():
    student = solve(Student(HOMEWORK)).press("Notation: PyTorch")
    assert "In the paper's you have answered 1, and have 1 of 4" in student.text
    assert "So far: 1 of 4" in student.press("other notation").text


@pytest.mark.parametrize("practice", ["exercises?seed=1", PRACTICE])
def test_practice_never_counts_as_homework(practice):
    student = solve(Student(practice)).set("Answer", "").press("Help", "Help")
    student.open(f"{practice}&questions=2")
    assert not any(each.attempt.counts for each in student.lesson.records())
    assert "Your result: 2 of 2" in solve(solve(student).set("Answer", "")).text
    assert not student.open(f"{practice}&question=2").lesson.record.attempt.scores


def test_an_answer_from_before_practice_was_kept_apart_opens_in_both():
    student = Student(HOMEWORK).set("Answer", "99x99")  # It has the key that both once had.
    assert student.open(PRACTICE).lesson.record.text == "99x99"
    assert "Output shape: 0 of 1" in solve(student).text
    assert student.open(HOMEWORK).lesson.record.text == "99x99"
