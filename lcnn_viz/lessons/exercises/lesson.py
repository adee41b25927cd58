"""The Exercises lesson: from the settings to their questions."""

from lcnn_viz.exercises import TOPICS, Layer, Quiz
from lcnn_viz.exercises.scenes import walkthrough_scene
from lcnn_viz.lessons.convolution import EXAMPLES
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.settings import Settings
from lcnn_viz.settings.numbers import numbers_of


def quiz_of(settings: Settings) -> Quiz:
    """
    >>> quiz_of(Settings.from_query("topics=shape&about=setting")).question(1).answer_text
    '5×3'
    """
    layer = None
    if settings.quiz.about == "setting":
        numbers = numbers_of(settings.convolution)
        layer = Layer(numbers.tensor, numbers.network)
    return Quiz(settings.quiz.topics or tuple(TOPICS), settings.quiz.level, settings.convolution.seed, layer)


EXERCISES = Lesson(
    "exercises",
    "Work it out, and if you slip, find out why.",
    lambda settings: walkthrough_scene(quiz_of(settings).question(settings.quiz.number)),
    groups=("quiz", "convolution"),
    examples={name: EXAMPLES[name].partition("&window")[0] for name in ("Example 1", "Example 3")},
)


def run_name(settings: Settings) -> str:
    """The same for all the questions of one quiz, and different for any other quiz.

    >>> run_name(Settings.from_query("edits=T:1,1:-1")) == run_name(Settings.from_query("edits=T:1,1:-2"))
    False
    >>> run_name(Settings.from_query("question=2&questions=5&present=1")) == run_name(Settings())
    True
    """
    quiz = settings.changed(question=1, questions=0).quiz
    return Settings(convolution=settings.convolution, quiz=quiz).to_query()
