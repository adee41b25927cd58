"""What convolutions and poolings share: how their windows are written."""

from lcnn_viz.core.notation import Notation
from lcnn_viz.core.windows import PowerTensor


def steps_text(windows: PowerTensor, notation: Notation) -> str:
    padding = tuple(map(max, windows.padding))
    stride_text, padding_text = (
        notation.shape(each if len(set(each)) > 1 else each[:1]) for each in (windows.stride, padding)
    )
    return f"stride {stride_text}, padding {padding_text}" if any(padding) else f"stride {stride_text}"
