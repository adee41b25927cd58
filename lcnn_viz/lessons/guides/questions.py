"""A step's question. A typed answer is marked as the exercises are; a choice is right or wrong."""

import re
from html import escape
from typing import NamedTuple

from lcnn_viz.exercises.marking import RIGHT, Verdict, mark, readings
from lcnn_viz.exercises.question import Form, Question, ask
from lcnn_viz.lessons.guides.slips import check_continuation
from lcnn_viz.lessons.guides.source import Line, Mistake
from lcnn_viz.lessons.guides.words import Renderer

OPTION = re.compile(r"\s*(?:[-*+] *\[([ x])\]|(answer|mistake)\s*:)\s*(.*)", re.IGNORECASE)
NUMBERS = re.compile(r"[({]?[-−]?\.?\d[-−\d\s.,/×xe]*[)}]?")
NOT_YET = "Not yet."
CLOSE = "Close. Give three significant digits or more."


class Option(NamedTuple):
    text: str  # HTML, like the reason.
    is_right: bool
    reason: str


class Asked(NamedTuple):
    text: str
    options: list[Option]
    typed: Question | None  # If there is none, the options are offered.

    def verdict(self, given: str | None) -> Verdict:
        """In HTML. A choice is given by its place, from 0, and None asks for the answer."""
        right = next(option for option in self.options if option.is_right)
        if given is None:
            return Verdict("right", f"The answer: <strong>{right.text}</strong>. {right.reason}")
        if self.typed:
            verdict = _marked(self.typed, given)
            return Verdict("right", f"{RIGHT} {right.reason}") if verdict.kind == "right" else verdict
        chosen = {str(n): option for n, option in enumerate(self.options)}.get(given, Option("", False, ""))
        opening = RIGHT if chosen.is_right else NOT_YET
        return Verdict("right" if chosen.is_right else "wrong", f"{opening} {chosen.reason}")


def _marked(question: Question, given: str) -> Verdict:
    """10% is 0.1, or else 10. A fraction that is rounded too far is not wrong, unless it is a listed slip."""
    texts = re.sub(r" *%", "e-2", given), given
    verdicts = [mark(question, text) for text in texts]
    for message in RIGHT, *(each.diagnosis for each in question.mistakes):
        if found := [each for each in verdicts if each.message == message]:
            return found[0]
    if question.answer.tolerance:
        rounded = [[float(f"{question.answer.numbers[0]:.{digits}g}")] for digits in (1, 2)]
        if any(each in rounded for text in texts for each in readings(text, "number")):
            return Verdict("unread", CLOSE)
    return verdicts[-1]


def read_question(lines: list[Line], words: Renderer) -> Asked:
    """From its "Question:" line to the end of the step."""
    first, *entries = _entries(lines)
    text, matches = words.inline(first, first.text.partition(":")[2].strip()), []
    for line in entries:
        if not (match := line.matches(OPTION)):
            raise Mistake(line, 'A question ends its step. Only "Answer:", "Mistake:" or choices may follow.')
        matches.append(match)
    is_typed, options, phrases = any(match[2] for match in matches), [], len(words.phrases)
    for line, match in zip(entries, matches, strict=True):
        answer, _, reason = map(str.strip, match[3].partition(" | "))
        if is_typed and not (match[2] and NUMBERS.fullmatch(answer)):
            raise Mistake(
                line, 'A typed answer is like 15, 5×3, (4,2) or {1, 2}. Put its reason after " | ".'
            )
        shown = escape(answer) if is_typed else words.inline(line, answer)
        is_right = (match[1] or match[2]).lower() in ("x", "answer")
        options.append(Option(shown, is_right, words.inline(line, reason)))
    if len(words.phrases) > phrases:
        raise Mistake(words.phrases[phrases].line, "A phrase cannot be in an answer. Move it to the words.")
    if sum(option.is_right for option in options) != 1:
        raise Mistake(
            first, 'A question needs one right answer: a line "Answer: 15", or a choice "- [x] Yes".'
        )
    return Asked(text, options, _typed(options) if is_typed else None)


def _entries(lines: list[Line]) -> list[Line]:
    """An entry may run over several lines."""
    entries: list[Line] = []
    for before, line in zip([lines[0]._replace(text=""), *lines], lines, strict=False):
        if entries and not line.matches(OPTION):
            check_continuation(line)
        if before.text.strip() and not line.matches(OPTION):
            entries[-1] = entries[-1]._replace(text=f"{entries[-1].text} {line.text.strip()}")
        elif line.text.strip():
            entries.append(line)
    return entries


def _typed(options: list[Option]) -> Question:
    right = next(option.text for option in options if option.is_right)
    forms: dict[str, Form] = {r"\{": "set", r"\(|.*, ": "cell", ".*[×x]": "shape"}
    form: Form = next((each for pattern, each in forms.items() if re.match(pattern, right)), "number")

    def numbers(text: str) -> list[float]:
        """In one number, a comma groups thousands or is the decimal point."""
        found = list(readings(text, form))
        return next((each for each in found if form == "number" and len(each) == 1), found[0])

    slips = [(numbers(each.text), f"{NOT_YET} {each.reason}") for each in options if not each.is_right]
    if_zero = next((diagnosis for wrong, diagnosis in slips if wrong == [0]), "")
    empty = {"facts": (), "diagrams": (), "solution": ()}
    return ask("", answer=numbers(right), slips=slips, hint="", form=form, if_zero=if_zero, **empty)
