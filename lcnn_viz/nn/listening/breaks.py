"""Why a module cannot run, in the student's own terms: the layer, the line, both sizes and the way out."""

import traceback
from math import prod
from pathlib import Path
from typing import Any

import torch

from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.nn.listening.calls import HeardCall, Snapshot
from lcnn_viz.nn.listening.listener import Break, HeardPass
from lcnn_viz.nn.model import as_written

LIBRARIES = Path(torch.__file__).parent, Path(__file__).parents[2]


def explain(failure: Break) -> str:
    error, call = failure
    reason = _sizes(call) if call.reads and isinstance(error, RuntimeError) else None
    if call.args and isinstance(given := call.args[0], torch.nn.Module):
        kind = type(given).__name__
        reason = (
            f"{_name(call)} gets a {kind} layer in place of a tensor. nn.{kind}(x) only makes a layer: "
            "make it in __init__, and call that on x."
        )
    if not reason:
        gets = " and ".join(f"{_size(each)} from {_maker(each)}" for each in call.reads[:4])
        said = f"{type(error).__name__}: {str(error).partition(chr(10))[0]:.300}"
        reason = f"{_name(call)} fails on {gets}. {said}" if gets else f"{_name(call)} fails. {said}"
    return reason + _line(error)


def one_batch_size(name: str, recording: HeardPass, size: int) -> str:
    """For a module that runs on its whole batch, so that the sizes at the break are not what is wrong."""
    assert recording.failure
    error, failed = recording.failure
    calls = (
        call
        for call in recording.calls
        if any(each.tensor.shape[:1] == (size,) for each in call.results.values())
    )
    call = next(calls, failed)
    return (
        f"{name} runs on this batch of {size:,}, but not on one example, which is what a trace follows. "
        f"The batch size seems to be built in at {_name(call)}, so a smaller last batch would fail too. "
        f"Write x.size(0) in place of {size}.{_line(error) if call is failed else ''}"
    )


def lacks_an_axis(call: HeardCall, shape: tuple[int, ...]) -> bool:
    """Whether a convolution gets the input, of this shape, with an axis too few. PyTorch lets that pass."""
    return (
        _convolves(call) and call.reads[0].tensor.shape[1:] == shape[1:] and len(shape) < _weight(call).ndim
    )


def wrong_row(call: HeardCall) -> tuple[str, str] | None:
    """What is wrong with a view(-1, n) whose n is not one example's, and the way out."""
    if call.function_name not in ("view", "reshape") or not (row := _row(call)):
        return None
    if prod(shape := call.reads[0].tensor.shape[1:]) == row:
        return None
    return (
        f"{_name(call)} asks for {row:,} numbers per example, and gets {_product(shape)} from "
        f"{_maker(call.reads[0])}.",
        f"Use x.flatten(1), and give the next layer {prod(shape)} inputs.",
    )


def _sizes(call: HeardCall) -> str | None:
    """The mistakes that most students make."""
    name, shape = call.function_name, call.reads[0].tensor.shape
    if name == "linear" and _weight(call).shape[-1] != shape[-1]:
        return _features(call)
    if wrong := wrong_row(call):
        return " ".join(wrong)
    if name in ("cat", "concat", "concatenate", "add"):
        return _unlike_maps(call)
    if _convolves(call) and len(shape) == _weight(call).ndim:
        groups = _argument(call, 6, "groups", 1)
        expected = len(_weight(call)) if "transpose" in name else _weight(call).shape[1] * groups
        if expected != shape[1]:
            return _channels(call, expected, "in_channels")
        return None if "transpose" in name else _kernel(call, _weight(call).shape[2:], (4, 5))
    if name == "batch_norm" and (means := _argument(call, 1, "running_mean")) is not None:
        return _channels(call, len(means), "num_features") if len(means) != shape[1] else None
    if name.startswith(("max_pool", "avg_pool")):
        return _kernel(call, _argument(call, 1, "kernel_size"), (3, 4 if "max" in name else 99))
    return None


def _features(call: HeardCall) -> str:
    value, (outputs, expected) = call.reads[0], _weight(call).shape
    shape = value.tensor.shape
    if len(shape) > 2:
        cells = prod(shape[1:])
        then = "" if cells == expected else f", and set in_features to {cells}"
        return (
            f"{_name(call)} expects {expected:,} numbers, and gets {_size(value)} from {_maker(value)}, of "
            f"which it reads only the last axis, {shape[-1]:,}. "
            f"Put nn.Flatten() or x.flatten(1) before it{then}."
        )
    maps = value
    while maps.call and maps.tensor.ndim <= 2 and maps.call.reads[0].tensor.numel() == value.tensor.numel():
        maps = maps.call.reads[0]
    per_example = maps.tensor.shape[1:]
    if prod(per_example) != shape[-1]:
        maps, per_example = value, shape[-1:]
    return (
        f"{_name(call)} expects {expected:,} numbers, and gets {_product(per_example)}. They come from "
        f"{_maker(maps)}. Make it nn.Linear({shape[-1]}, {outputs}), or give an input of the size that the "
        "model was built for."
    )


def _channels(call: HeardCall, expected: int, setting: str) -> str:
    value = call.reads[0]
    found, maker = value.tensor.shape[1], _maker(value, axes=slice(1, 2))
    way_out = f"Set its {setting} to {found}, or make {maker} have {expected}."
    if not _sized_by(value, slice(1, 2)) and value.tensor.shape[-1] == expected:
        way_out = "The input seems to have its channels last. PyTorch wants them first: x.movedim(-1, 1)."
    return f"{_name(call)} expects {counted(expected, 'channel')}, and gets {found:,} from {maker}. {way_out}"


def _unlike_maps(call: HeardCall) -> str | None:
    """Where a skip connection joins the main way."""
    first, *others = call.reads
    maps = [each for each in others if each.tensor.ndim == first.tensor.ndim > 2]
    if other := next((each for each in maps if each.tensor.shape[2:] != first.tensor.shape[2:]), None):
        needs = "maps of one size"
        way_out = (
            "Pad the convolutions between them, give both ways the same stride, or use an input whose sides "
            "every pooling divides."
        )
    elif call.function_name == "add" and maps and maps[0].tensor.shape[1] != first.tensor.shape[1]:
        other, needs = maps[0], "as many channels on both sides"
        way_out = "Put a convolution with a kernel of 1 on the skip, to change its channels."
    else:
        return None
    gets = " and ".join(f"{_size(each)} from {_maker(each)}" for each in (first, other))
    return f"{_name(call)} needs {needs}, and gets {gets}. {way_out}"


def _kernel(call: HeardCall, size: Any, places: tuple[int, int]) -> str | None:
    """`places` are those of the padding and the dilation among the call's arguments."""
    value = call.reads[0]
    sides = value.tensor.shape[2:]
    padding, dilation = _argument(call, places[0], "padding", 0), _argument(call, places[1], "dilation", 1)
    settings = size, 0 if isinstance(padding, str) else padding, dilation
    try:
        size, padding, dilation = (torch.tensor(each).expand(len(sides)) for each in settings)
    except (RuntimeError, TypeError):
        return None
    span = (size - 1) * dilation + 1
    if (span <= torch.tensor(sides) + 2 * padding).all():
        return None
    padded = (
        f", {shape_text((torch.tensor(sides) + 2 * padding).tolist())} with padding" if padding.any() else ""
    )
    return (
        f"{_name(call)} has a kernel that spans {shape_text(span.tolist())}, but its maps from "
        f"{_maker(value, axes=slice(2, None))} are only {shape_text(sides)}{padded}. Add padding, use a "
        "smaller kernel, remove a pooling or a stride before it, or give a larger input."
    )


def _row(call: HeardCall) -> int | None:
    """The n of view(-1, n) or view(batch, n)."""
    sizes = call.args[1] if len(call.args) == 2 else call.args[1:]
    return sizes[1] if isinstance(sizes, tuple | list) and len(sizes) == 2 and sizes[1] > 0 else None


def _convolves(call: HeardCall) -> bool:
    return call.function_name.startswith("conv") and hasattr(_weight(call), "ndim")


def _weight(call: HeardCall) -> Any:
    return _argument(call, 1, "weight")


def _argument(call: HeardCall, place: int, name: str, default: Any = None) -> Any:
    found = call.args[place] if place < len(call.args) else call.kwargs.get(name, default)
    return found.tensor if isinstance(found, Snapshot) else found


def _maker(value: Snapshot, axes: slice = slice(1, None)) -> str:
    call = _sized_by(value, axes)
    return _name(call) if call else "the input"


def _sized_by(value: Snapshot, axes: slice) -> HeardCall | None:
    """The layer that gave a value its size on these axes. None if it has the input's."""
    while value.call and value.call.reads[0].tensor.shape[axes] == value.tensor.shape[axes]:
        if value.call.function_name == "linear" or _convolves(value.call):
            break
        value = value.call.reads[0]
    return value.call


def _name(call: HeardCall) -> str:
    if call.function_name == "forward" and not call.scope.leaf:
        return f"{call.scope.path or call.scope.class_name}'s forward"
    return as_written(call.name, call.title)


def _size(value: Snapshot) -> str:
    shape = value.tensor.shape
    return shape_text(shape[1:] if len(shape) > 1 else shape) if shape else "one number"


def _product(shape: Any) -> str:
    return f"{shape_text(shape)} = {prod(shape):,}" if len(shape) > 1 else f"{prod(shape):,}"


def _line(error: Exception) -> str:
    """The last line of the student's own code that the error passed through."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not any(map(Path(frame.filename).is_relative_to, LIBRARIES)):
            file = Path(frame.filename)  # Jupyter names a cell's file by a number.
            source = "its cell" if file.stem.isdigit() else file.name
            where = f"\nLine {frame.lineno} of {source}, in {frame.name}"
            return f"{where}: {frame.line:.200}" if frame.line else f"{where}."
    return ""
