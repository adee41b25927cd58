"""A trace converts the input and the labels for the module. The student's own training loop will not."""

import warnings
from contextlib import suppress
from itertools import product
from typing import Any

import torch
from numpy.typing import NDArray

from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.nn.health.targets import loss_name
from lcnn_viz.nn.listening.calls import Tensor, with_tensors
from lcnn_viz.nn.listening.module import ListenedModule

KEEP_THE_TYPE = "flatten", "view", "reshape", "permute", "transpose", "unsqueeze"


def conversions(
    module: ListenedModule, x: NDArray[Any], given: Any, labels: Tensor | None, loss: Any
) -> list[str]:
    """`x` and `labels` are those of a few examples. `given` is the number type that the input came in."""
    notes = []
    if given not in (None, module.dtype) and _meets_weights(module):
        notes.append(
            f"The input is {given}, and was converted here. "
            f"PyTorch would refuse it: give x.to({module.dtype})."
        )
    if labels is not None and callable(loss) and (mended := _mended(module, x, labels, loss)):
        name = loss_name(loss)
        each = f", {shape_text(labels.shape[1:])} for each example" if labels.ndim > 1 else ""
        notes.append(
            f"The labels are {labels.dtype}{each}, and were converted here. {name} would refuse them: "
            f"give {mended}."
        )
    return notes


def _meets_weights(module: ListenedModule) -> bool:
    """Whether the input keeps its type up to a layer. A module may convert it by itself, as x / 255 does."""
    unchanged = {module.recording.input}
    for call in module.recording.calls:
        if unchanged.intersection(call.reads):
            if call.parameters:
                return call.function_name == "linear" or call.function_name.startswith("conv")
            if call.function_name in KEEP_THE_TYPE:
                unchanged.update(call.results.values())
    return False


def _mended(module: ListenedModule, x: NDArray[Any], labels: Tensor, loss: Any) -> str:
    """The Python that makes labels acceptable to the loss. It is empty if they are, or if none does."""
    shaped = {"y": labels, "y[:, None]": labels[:, None]}
    shaped |= {"y.squeeze(1)": labels.squeeze(1)} if labels.ndim > 1 else {}
    try:
        whole = module.returned(x)
    except InputError:
        return ""
    chosen = module.chosen_in(whole)
    for code, each in shaped.items() if chosen.shape[:1] == labels.shape[:1] else ():
        typed = ("", each), (".long()", each.long()), (".float()", each.float())
        for (ending, tried), outputs in product(typed, (whole, chosen)):
            with suppress(Exception), warnings.catch_warnings(action="ignore"), torch.random.fork_rng([]):
                loss(with_tensors(outputs, torch.clone), tried)  # A student's own may raise anything.
                return "" if code + ending == "y" else code + ending
    return ""
