"""Where a window lies, worked out step by step, and where each common mistake would put it."""

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.core.words import cell_text, number_text
from lcnn_viz.exercises.layers import runs_of

NO_STRIDE = "That moves the window one cell at a time. Each step moves it by the stride."
FROM_ZERO = "That is one window too far. Windows count from 1, so window γ has moved γ − 1 strides."
NO_PADDING = "That starts the first window on the input's first cell. It starts on the padding before it."
NO_DILATION = "That leaves out the dilation, which spreads the filter's cells apart."
DILATION_AS_STRIDE = "That treats the dilation as a stride. It spreads the filter's cells, not the windows."
ROW_MAJOR = "That is row-major order; here the first axis runs fastest."
COUNTED_FROM_ZERO = "That counts from 0, as NumPy does. Here cells and neurons count from 1."
BACKWARDS = "Those coordinates are backwards. Axis 1, the row, comes first."
FLIPPED = "That flips the filter, as signal processing does. A CNN lays it on the window as it is."


def misplaced(windows: PowerTensor, window: Shape) -> dict[str, list[list[int]]]:
    """The window's runs under each mistake, by diagnosis.

    >>> misplaced(PowerTensor((9,), (2,), stride=3), (2,))[NO_STRIDE]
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
            FROM_ZERO: [i + stride for i in run],
            DILATION_AS_STRIDE: [i + (g - 1) * stride * (dilation - 1) for i in packed],
            FLIPPED: run[::-1],
        }.items():
            wrong.setdefault(diagnosis, []).append(coordinates)
    return wrong


def placing_steps(windows: PowerTensor, window: Shape) -> list[str]:
    """One line per axis (Lemma 1).

    >>> placing_steps(PowerTensor((6, 7), (2, 3), stride=(1, 2)), (4, 2))[1]
    'Axis 2: it starts at 1 + (2 − 1)·2 = 3 and reads 3, 4, 5.'
    """
    lines = []
    for k, run in enumerate(runs_of(windows, window)):
        before = windows.padding[k][0]
        start = f"1 + ({window[k]} − 1)·{windows.stride[k]}" + (f" − {before}" if before else "")
        named = [number_text(i) + ("" if 1 <= i <= windows.shape[k] else " (padding)") for i in run]
        listed = ", ".join(named if len(named) <= 6 else [*named[:2], "…", named[-1]])
        subject = "it" if k else f"window {cell_text(window)}"
        lines.append(f"Axis {k + 1}: {subject} starts at {start} = {number_text(run[0])} and reads {listed}.")
    return lines
