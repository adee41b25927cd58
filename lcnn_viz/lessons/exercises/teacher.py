"""What only a teacher's page offers: the class's link with its sheets, and a question bank."""

from collections.abc import Iterator
from dataclasses import replace

from lcnn_viz.core import limits
from lcnn_viz.exercises.moodle import writing_bank
from lcnn_viz.exercises.worksheet import DEFAULT_TITLE, worksheet
from lcnn_viz.lessons.exercises.quiz import QuizLesson
from lcnn_viz.lessons.exercises.settings import Questions
from lcnn_viz.lessons.share import address_of, is_local, link_controls
from lcnn_viz.player.controls import Control, Download, button, note, row
from lcnn_viz.settings.fields import SEED, SHORT_TEXT, optional, whole
from lcnn_viz.settings.pin import Mode
from lcnn_viz.work.jobs import Job, SharedJob

COUNT = whole(1, limits.QUESTIONS.most)
USUAL_COUNT, USUAL_VARIANTS = 10, 20
HOMEWORK_SEED = 101
PRINTED_LINK = 300  # Characters; nobody would type a longer one.
# What the tab remembers.
HOMEWORK, QUESTIONS, SHEET_TITLE, VARIANTS, BANK_SEED = (
    "homework",
    "count",
    "sheet title",
    "variants",
    "bank seed",
)
SET_SEED = "homework seed"  # The last that the teacher gave a homework.
TRYING = "trying"  # The name of the homework that this tab's teacher is trying out.


def homework_section(lesson: QuizLesson) -> Control:
    """Opening it moves to another seed than the one that everyone practises on."""
    section = lesson.section("Set homework", lambda: homework_controls(lesson), name=HOMEWORK)
    if is_off_homework(lesson) and not lesson.picked(HOMEWORK, False):
        apart = lesson.restarting("seed")(lesson.picked(SET_SEED, HOMEWORK_SEED))
        section.change = lambda is_open: (apart if is_open else lesson).pick(HOMEWORK, bool(is_open))
    return section


def is_off_homework(lesson: QuizLesson) -> bool:
    """On the seed that everyone practises on, which the teacher has not chosen."""
    return _is_usual_practice(lesson) and lesson.quiz.seed != lesson.picked(SET_SEED, HOMEWORK_SEED)


def _is_usual_practice(lesson: QuizLesson) -> bool:
    """With "My setting" the seed also makes the values, so it is left alone."""
    return lesson.quiz.seed == Questions().seed and lesson.quiz.about == "generated"


def homework_controls(lesson: QuizLesson) -> Iterator[Control]:
    if _is_usual_practice(lesson):
        yield note("Every student practises on this seed, and would have seen the answers.", "wrong")
    count, title = lesson.picked(QUESTIONS, USUAL_COUNT), lesson.picked(SHEET_TITLE, "")
    homework = lesson.changed(questions=count, question=1, mode=Mode())
    address = address_of(homework)

    def sheet(name: str, key: bool) -> Download:
        printed = address if address and len(address) <= PRINTED_LINK and not is_local(address) else ""
        return Download(
            f"lcnn-{name}.html", worksheet(lesson.questions(), count, title, printed, key).encode()
        )

    yield row(
        lesson.picked_entry(QUESTIONS, "Questions", COUNT, count),
        lesson.control(
            "seed",
            lambda seed: lesson.restarting("seed")(seed).pick(SET_SEED, seed),
            name="Seed of the questions",
        ),
    )
    if address:
        yield from link_controls("The link for your class", address)
    else:
        yield note("This data is too large for a link. Try it as a student, and Share offers a lesson file.")
    yield button("Try it as a student", lambda: homework.pick(TRYING, lesson.name))
    yield note("This is practice. Anyone can compute a link's answers, so grade in Moodle.")
    yield lesson.picked_entry(SHEET_TITLE, "Title on the sheet", SHORT_TEXT, title, placeholder=DEFAULT_TITLE)
    yield row(
        button("Worksheet", lambda: sheet("worksheet", False)),
        button("Answer key", lambda: [lesson.having_seen(range(1, count + 1)), sheet("answer-key", True)]),
    )
    yield note("Open either file in a browser to print it.")


def bank_controls(lesson: QuizLesson) -> Iterator[Control]:
    variants, secret = lesson.picked(VARIANTS, USUAL_VARIANTS), lesson.picked(BANK_SEED, None)

    def export(drawn: object) -> list[QuizLesson | SharedJob[Download]]:
        seed = SEED.read(str(drawn or lesson.quiz.seed)) if secret is None else secret

        def write() -> Job[Download]:
            bank = yield from writing_bank(replace(lesson.questions(), seed=seed), variants)
            return Download("lcnn-moodle.xml", bank.encode())

        seen = range(1, limits.QUESTIONS.most + 1) if seed == lesson.quiz.seed else ()
        return [lesson.having_seen(seen), SharedJob.shared(("bank", lesson.name, seed, variants), write)]

    yield note(
        "This is the way to grade, since anyone can compute a link's answers. Moodle keeps them from "
        "students, and gives each a variant of their own."
    )
    yield lesson.picked_entry(VARIANTS, "Variants per topic", COUNT, variants)
    yield lesson.picked_entry(BANK_SEED, "Secret seed", optional(SEED), secret, placeholder="A random one")
    yield Control("button", "Question bank (XML)", export, draws=True)
    yield note("It has the level and topics above. In Moodle's question bank, import it as Moodle XML.")
