"""Where a window lies, worked out step by step, and where each common mistake would put it."""

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.core.words import number_text
from lcnn_viz.exercises.layers import runs_of
from lcnn_viz.exercises.writing import (
    axis_by_axis,
)

NO_STRIDE = "That moves the window one cell at a time. Each step moves it by the stride."
OFF_BY_ONE = (
    "That is one window {too far|short}. Windows count from {1|0}, so window γ has moved {γ − 1|γ} strides."
)
NO_PADDING = "That starts the first window on the input's first cell. It starts on the padding before it."
NO_DILATION = "That leaves out the dilation, which spreads the filter's cells apart."
DILATION_AS_STRIDE = "That treats the dilation as a stride. It spreads the filter's cells, not the windows."
WRONG_ORDER = "That is {row|column}-major order; here the {first axis|last dim} runs fastest."
WRONG_BASE = "That counts from {0, as NumPy|1, as the paper} does. Here cells and neurons count from {1|0}."
OTHER_NOTATION = (
    "That is right in {PyTorch's|the paper's} notation: from {0, along each row|1, down each column}. "
    "Here it is {the paper's|PyTorch's}; the switch is at the top of the page."
)
BACKWARDS = "Those coordinates are backwards. {Axis 1, the row, comes first|The column comes last}."
FLIPPED = "That flips the filter, as signal processing does. A CNN lays it on the window as it is."


def misplaced(windows: PowerTensor, window: Shape, notation: Notation) -> dict[str, list[list[int]]]:
    """The window's runs under each mistake, by diagnosis.

    >>> from lcnn_viz.core.notation import PAPER
    >>> misplaced(PowerTensor((9,), (2,), stride=3), (2,), PAPER)[NO_STRIDE]
    [[2, 3]]
    """
    wrong: dict[str, list[list[int]]] = {}
    for k, run in enumerate(runs_of(windows, window)):
        g, stride, dilation, before = window[k], windows.stride[k], windows.dilation[k], windows.padding[k][0]
        packed = range(run[0], run[0] + len(run))
        for diagnosis, coordinates in {
            NO_PADDING: [i + before for i in run],
            NO_DILATION: list(packed),
            NO_STRIDE: [i - (g - 1) * (stride - 1) for i in run],
            OFF_BY_ONE: [i + notation.pick(stride, -stride) for i in run],
            DILATION_AS_STRIDE: [i + (g - 1) * stride * (dilation - 1) for i in packed],
            FLIPPED: run[::-1],
        }.items():
            wrong.setdefault(diagnosis, []).append(coordinates)
    return wrong


def placing_steps(windows: PowerTensor, window: Shape) -> list[str]:
    """One line per axis (Lemma 1).

    >>> from lcnn_viz.core.notation import PAPER, PYTORCH
    >>> line = placing_steps(PowerTensor((6, 7), (2, 3), stride=(1, 2)), (4, 2))[1]
    >>> PAPER.worded(line)
    'Axis 2: it starts at 1 + (2 − 1)·2 = 3 and reads 3, 4, 5.'
    >>> PYTORCH.worded(line)
    'Dim 1: it starts at 1·2 = 2 and reads 2, 3, 4.'
    """
    runs = runs_of(windows, window)

    def step(notation: Notation, k: int) -> str:
        before, shift = windows.padding[k][0], notation.base - 1
        moves = notation.pick(f"1 + ({window[k]} − 1)", str(window[k] - 1))
        start = f"{moves}·{windows.stride[k]}" + (f" − {before}" if before else "")
        named = [
            number_text(i + shift) + ("" if 1 <= i <= windows.shape[k] else " (padding)") for i in runs[k]
        ]
        listed = ", ".join(named if len(named) <= 6 else [*named[:2], "…", named[-1]])
        subject = f"window {notation.cell(window)}" if k == notation.axes(windows.rank)[0] else "it"
        return f"{subject} starts at {start} = {number_text(runs[k][0] + shift)} and reads {listed}."

    return axis_by_axis(windows.rank, step)
