"""The size of a transposed convolution's output: Claim 1, solved for the input."""

from collections.abc import Callable
from typing import NamedTuple

from lcnn_viz.core.notation import Notation
from lcnn_viz.exercises.chance import Chance
from lcnn_viz.exercises.diagrams import TensorBox
from lcnn_viz.exercises.layers import Layer, per_axis_text, window_facts
from lcnn_viz.exercises.question import Question, ask
from lcnn_viz.exercises.topics.channels import some_windows
from lcnn_viz.exercises.writing import axis_by_axis, shape_text

BOTH_ENDS = "That cuts the padding off one end. It comes off both."


class TransposedAxis(NamedTuple):
    cells: int
    stride: int
    size: int
    extent: int
    cut: int
    extra: int

    @property
    def output(self) -> int:
        return (self.cells - 1) * self.stride + self.extent - self.cut + self.extra

    @property
    def working(self) -> str:
        return (
            f"({self.cells} − 1)·{self.stride} + {self.extent} − {self.cut} + {self.extra} = {self.output}."
        )


SLIPS: list[tuple[Callable[[TransposedAxis], int], str]] = [
    (lambda a: a.output - a.extra, "That leaves the output padding out. It adds cells at the far end."),
    (
        lambda a: a.output + a.extra,
        "That adds the output padding at both ends. It goes at the far end alone.",
    ),
    (lambda a: a.output + 2 * a.cut, "That adds the padding. A transposed convolution cuts it off."),
    (lambda a: a.output + a.cut, "That leaves the padding on. It is cut off the output."),
    (lambda a: a.output + a.cut // 2, BOTH_ENDS),
    (lambda a: a.output - a.extent + a.size, "That leaves the dilation out. It spreads each stamp wider."),
    (lambda a: a.output + a.stride, "That takes a stride for every cell. The first stamp needs none."),
    (lambda a: a.cells * a.stride, "That is the input times the stride. The filter's size counts too."),
    (lambda a: a._replace(stride=1).output, "That lays the stamps one cell apart. They are a stride apart."),
    (
        lambda a: (a.cells + a.cut - a.extent) // max(a.stride, 1) + 1,
        "That is a plain convolution. A transposed one goes the other way, from its output to its input.",
    ),
]


def transposed_shape(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    """It leads back from a convolution's map. Past level 1, output padding restores the very size."""
    windows = some_windows(chance, level, setting)
    axes = []
    for k, n in enumerate(windows.shape):
        sizes = windows.counts[k], windows.stride[k], windows.filter_shape[k], windows.extent[k]
        axis = TransposedAxis(*sizes, cut=sum(windows.padding[k]), extra=0)
        axes.append(axis._replace(extra=n - axis.output) if level > 1 or axis.output < 1 else axis)
    answer, extra = tuple(each.output for each in axes), tuple(each.extra for each in axes)
    slips = [([slip(each) for each in axes], diagnosis) for slip, diagnosis in SLIPS]
    return ask(
        "What shape is the output of this transposed convolution?",
        form="shape",
        facts=[
            f"input {shape_text(windows.counts)}",
            f"filter {shape_text(windows.filter_shape)}",
            *window_facts(windows),
            f"output padding {per_axis_text(extra)}" if any(extra) else "no output padding",
        ],
        diagrams=TensorBox("Input", windows.counts).outline([], [[q] for q in windows.counts]),
        answer=answer,
        slips=[(shape, diagnosis) for shape, diagnosis in slips if min(shape) > 0],
        hint="Each input cell stamps the filter, one stride after the last. Where does the last stamp end?",
        solution=[
            "The last cell (lit) stamps after (size − 1) strides. Add the filter's reach, take off the "
            "padding, and add the output padding.",
            *axis_by_axis(windows.rank, lambda _, k: axes[k].working),
            f"The output is {shape_text(answer)}.",
        ],
    )
