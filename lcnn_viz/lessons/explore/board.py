"""The former name of ModelFigure, until the cell detail has moved."""

from lcnn_viz.lessons.explore.figure import DETAIL
from lcnn_viz.lessons.explore.figure import ModelFigure as Board

__all__ = ["DETAIL", "Board"]
