"""Pasted PyTorch becomes a network's steps. It is parsed, and never run."""

from lcnn_viz.nn.pasting.fitting import Fitted, fitted_steps

__all__ = ["Fitted", "fitted_steps"]
