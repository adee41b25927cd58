"""Endless seeded questions. Each is plain data, with its answer and every diagnosis computed in advance."""

from lcnn_viz.exercises.layers import Layer
from lcnn_viz.exercises.marking import Attempt, Verdict, mark
from lcnn_viz.exercises.question import Question
from lcnn_viz.exercises.quiz import LEVELS, TOPICS, USUAL, Quiz

__all__ = ["LEVELS", "TOPICS", "USUAL", "Attempt", "Layer", "Question", "Quiz", "Verdict", "mark"]
