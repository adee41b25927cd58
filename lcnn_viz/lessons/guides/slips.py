"""Lines that were meant as a step, a scene or a question, and would be printed to the class as words."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from lcnn_viz.lessons.guides.source import Line, Mistake

KEYWORDS = ("Scene", "Question", "Answer", "Mistake")
LABELLED = re.compile(r"[\s*_#>-]*([a-z]+)[\s*_]*:[\s*_]*(.*)", re.IGNORECASE)
LINK = re.compile(r"\S*\?\w+=\S*$|[<`/]*[a-z]+[>`]*$|\[.*\]\(\S+\)$")
STARTS_WITH_NUMBER = re.compile(r"[({]?[-−]?\.?\d")
BOX = re.compile(r"\s*[-*+]? *\[ *(x?) *\](?!\()", re.IGNORECASE)
HEADING = re.compile(r" {0,3}##[^#\s]| {1,3}## ")
CODE_OR_FORMULA = re.compile(r"(`+).*?\1|\$.*?\$")
FOREIGN = {  # Other editors understand these.
    r"<!--": "Students would see this comment. Delete it.",
    r"\\\(.*\\\)|^\s*\\\[(.*\\\])?\s*$": r"Write a formula as $x^2$ or $$x^2$$, not in \( \) or \[ \].",
    r"\]\([^<()\s][^()\s]* +[^\s\"'()][^()]*\)": "A name or a link with a space goes in < >: (<my cat.png>).",
}


def check_markdown(lines: Sequence[Line]) -> None:
    for line in lines:
        if line.matches(HEADING):
            raise Mistake(line, 'Begin a step with "## " at the start of the line, with its space.')
        for pattern, advice in FOREIGN.items():
            if not line.is_code and re.search(pattern, CODE_OR_FORMULA.sub("x", line.text)):
                raise Mistake(line, advice)


def check_words(lines: Sequence[Line]) -> None:
    """Prose may begin with "Question:" in bold, or list tasks. It is a slip once an answer is given away."""
    question = None
    for line in lines:
        keyword, rest = _meant(line)
        box = line.matches(BOX)
        if keyword == "Scene" and LINK.match(rest):
            raise Mistake(line, 'Write "Scene:" plainly, at the start of a line within a step.')
        if keyword == "Question":
            question = line
        is_answer = keyword in ("Answer", "Mistake") and STARTS_WITH_NUMBER.match(rest)
        if is_answer or (box and (box[1] or question)):
            raise Mistake(
                question or line,
                'Students would see the answer. Write "Question:" plainly before it, within a step.',
            )


def check_continuation(line: Line) -> None:
    """A line of a question that is no choice or answer is joined to the one before it."""
    if line.matches(BOX):
        raise Mistake(line, 'Write a choice as "- [ ] No", or the right one as "- [x] Yes".')
    if (keyword := _meant(line)[0]) == "Question":
        raise Mistake(line, 'A step has one question. Begin another step with "## " and its title.')
    if keyword:
        raise Mistake(line, f'Write "{keyword}:" plainly, at the start of the line.')


def _meant(line: Line) -> tuple[str, str]:
    """The keyword that the line begins with, however it is spelt, and what follows."""
    if found := line.matches(LABELLED):
        for keyword in get_close_matches(found[1].capitalize(), KEYWORDS, n=1, cutoff=0.75):
            return keyword, found[2].strip()
    return "", ""
