"""Pasted PyTorch becomes a network's steps. It is parsed, and never run."""

from lcnn_viz.nn.pasting.fitting import Fitted, fitted_steps
from lcnn_viz.nn.pasting.in_links import read_any_steps
from lcnn_viz.nn.pasting.reader import read_calls
from lcnn_viz.nn.pasting.source import EXAMPLE

__all__ = ["EXAMPLE", "Fitted", "fitted_steps", "read_any_steps", "read_calls"]
