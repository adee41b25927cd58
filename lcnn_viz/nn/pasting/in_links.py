"""A link's layers, which a teacher may also write as lines of PyTorch."""

from dataclasses import replace

from lcnn_viz.nn.architecture import Steps, read_layers
from lcnn_viz.nn.calls import Call
from lcnn_viz.nn.pasting.reader import read_calls
from lcnn_viz.nn.pytorch_lines import step_of

LEFT_TO_THE_PAGE = ("bias", "dim")


def read_any_steps(text: str) -> Steps:
    """In PyTorch's spelling, or in our own.

    >>> [str(step) for step in read_any_steps("nn.Sequential(nn.Conv2d(1, 6, 5), nn.MaxPool2d(2))")]
    ['conv:6,1,5,0', 'max:2']
    """
    return tuple(step_of(_as_linked(call)) for call in read_calls(text)) if "(" in text else read_layers(text)


def _as_linked(call: Call) -> Call:
    """A stored link must keep its numbers, and its lines never chose the biases or a share of a percent."""
    arguments = {name: value for name, value in call.arguments.items() if name not in LEFT_TO_THE_PAGE}
    if "p" in arguments:
        arguments["p"] = round(100 * min(max(arguments["p"], 0), 1)) / 100
    return replace(call, arguments=arguments)
