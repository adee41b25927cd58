"""A quiz on paper: the worksheet, and its answer key with the worked solutions."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.exercises.quiz import LEVELS, TOPICS, Quiz

TEMPLATES = Environment(
    loader=PackageLoader("lcnn_viz.exercises"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
DEFAULT_TITLE = "Convolutions as networks"


def _slice_label(notation: Notation, corner: Shape) -> str:
    at = ",".join(str(corner[k] - 1 + notation.base) for k in notation.axes(len(corner)) if k > 1)
    return notation.pick(f"·,·,{at}", f"[{at},:,:]")


TEMPLATES.globals["slice_label"] = _slice_label


def worksheet(quiz: Quiz, count: int, title: str = "", link: str = "", key: bool = False) -> str:
    """One HTML file to print. `link` opens the same questions in the app."""
    if count < 1:
        raise InputError(f"The sheet has {count} questions. Ask for 1 or more.")
    limits.QUESTIONS.check(count, "The sheet")
    return TEMPLATES.get_template("worksheet.html").render(
        title=title.strip() or DEFAULT_TITLE,
        questions=quiz.questions(count),
        quiz=quiz,
        link=link,
        key=key,
        topics=TOPICS,
        levels=LEVELS,
    )
