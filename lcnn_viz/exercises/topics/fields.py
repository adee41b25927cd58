"""The receptive field: how much of the input one cell of a deeper map depends on."""

from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.notation import Notation
from lcnn_viz.exercises.chance import Chance
from lcnn_viz.exercises.diagrams import TensorBox
from lcnn_viz.exercises.layers import Layer, per_axis_text
from lcnn_viz.exercises.question import Question, ask
from lcnn_viz.exercises.topics.channels import some_windows
from lcnn_viz.exercises.writing import shape_text


class AxisLayer(NamedTuple):
    """One layer, along one axis."""

    size: int
    stride: int = 1
    dilation: int = 1

    @property
    def extent(self) -> int:
        return self.dilation * (self.size - 1) + 1


def field(steps: Sequence[AxisLayer]) -> int:
    """From one cell of the last map back to the input.

    >>> field([AxisLayer(3, 2), AxisLayer(3)])
    7
    """
    cells = 1
    for step in reversed(steps):
        cells = (cells - 1) * step.stride + step.extent
    return cells


SLIPS: list[tuple[Callable[[list[AxisLayer]], int], str]] = [
    (
        lambda steps: field([each._replace(stride=1) for each in steps]),
        "That leaves the strides out. Neighbouring cells of a map are a stride apart in the layer before.",
    ),
    (
        lambda steps: field([each._replace(dilation=1) for each in steps]),
        "That leaves the dilation out. It spreads a window wider.",
    ),
    (lambda steps: steps[-1].extent, "That is the last layer's window. Each of its cells has a window too."),
    (lambda steps: steps[0].extent, "That is the field of the first map. Each later layer widens it."),
    (lambda steps: field(steps[::-1]), "That takes the layers in the wrong order. Work back from the last."),
    (
        lambda steps: sum(each.extent for each in steps),
        "That adds the sizes. Count the steps between windows.",
    ),
    (
        lambda steps: prod(each.extent for each in steps),
        "That multiplies the sizes, as if no windows overlapped.",
    ),
]


def receptive_field(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    """Level 2 puts pooling between the two convolutions, and level 3 dilates the second."""
    windows, size = some_windows(chance, level, setting), chance.between(2, 3)
    later = {"pooling": AxisLayer(2, 2)} if level > 1 else {}
    later["convolution"] = AxisLayer(size, chance.between(1, 2), 2 if level == 3 else 1)
    axes = [
        [AxisLayer(*first), *later.values()]
        for first in zip(windows.filter_shape, windows.stride, windows.dilation, strict=True)
    ]

    def back_to(layer: int) -> Shape:
        return tuple(field(steps[layer:]) for steps in axes)

    def described(layer: int, name: str) -> str:
        size, stride, dilation = zip(*(steps[layer] for steps in axes), strict=True)
        dilated = f", dilation {per_axis_text(dilation)}" if max(dilation) > 1 else ""
        return f"layer {layer + 1}: {name} {shape_text(size)}, stride {per_axis_text(stride)}{dilated}"

    return ask(
        "What shape is the receptive field of one cell of the last map, in the input?",
        form="shape",
        facts=[described(*each) for each in enumerate(("convolution", *later))],
        conventions=[
            "The input is large, and the cell is far from its border.",
            "The field includes any gaps.",
        ],
        diagrams=TensorBox("A corner of the input,", windows.padded_shape).outline(
            [], [(taps + 1).tolist() for taps in windows.taps]
        ),
        answer=back_to(0),
        slips=[([slip(steps) for steps in axes], diagnosis) for slip, diagnosis in SLIPS],
        hint="Work back from the last layer. A run of n cells reads (n − 1)·stride + the window's reach.",
        solution=[
            "A run of n cells reads (n − 1)·stride + the window's reach. One window of layer 1 is lit.",
            *(
                f"Before layer {n + 1} it is {shape_text(back_to(n))}."
                for n in reversed(range(len(later) + 1))
            ),
        ],
    )
