"""PyTorch's tensors as they come: on any device, with gradients, and with a batch axis."""

from collections.abc import Sequence
from typing import Any

from lcnn_viz.core.arrays import Floats, as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import PYTORCH
from lcnn_viz.core.words import shape_text
from lcnn_viz.nn.model import as_array, is_from_pytorch


def input_and_filters(tensor: Any, filters: Sequence[Any]) -> tuple[Floats | None, list[Floats]]:
    """Arrays stay as they are. Tensors lose their leading axes of 1, and C×H×W becomes H×W×C."""
    stored = None if tensor is None else _stored(tensor, "The input", rank=1)
    rank = 1 if stored is None else stored.ndim
    kernels = [_stored(each, f"Filter {n}", rank) for n, each in enumerate(filters, 1)]
    if is_from_pytorch(tensor, "tensor") and kernels and kernels[0].ndim < rank:
        raise InputError(
            f"The input is {shape_text(tensor.shape)}, with more axes than its filters. "
            "A scene shows one example: of a batch x, give x[0]."
        )
    return stored, kernels


def _stored(values: Any, name: str, rank: int) -> Floats:
    if not is_from_pytorch(values, "tensor"):
        return as_tensor(values, name)
    array = as_tensor(as_array(values), name)
    while array.ndim > rank and len(array) == 1:
        array = array[0]
    return array.transpose(PYTORCH.stored(range(array.ndim)))
