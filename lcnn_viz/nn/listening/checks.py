"""Findings that only running the module itself can show."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.nn.health.finding import Finding, FindingKind, layer_name, size_text
from lcnn_viz.nn.health.structure import UNUSED_ADVICE, UNUSED_WHY
from lcnn_viz.nn.listening.breaks import wrong_row
from lcnn_viz.nn.listening.calls import (
    HeardCall,
    going_back,
    leading_to,
    modules_text,
    owner_of,
    weights_behind,
)
from lcnn_viz.nn.listening.layouts import as_numpy
from lcnn_viz.nn.listening.listener import HeardPass
from lcnn_viz.nn.listening.module import FEW, IN_PLACE_ADVICE, ListenedModule
from lcnn_viz.nn.model import Model, as_written


def findings(module: ListenedModule, model: Model, x: NDArray[Any], has_loss: bool) -> Iterator[Finding]:
    """If it is random, one example's answer changes whatever the others are."""
    yield from (
        [*_split_examples(module, model)] or [*_random(module, model, x)] or _mixed_batch(module, model, x)
    )
    yield from _not_trained(module, model, has_loss)
    yield from _backward_fails(module, model, x)
    yield from _drops_all(module, model)
    yield from _unused(module, x)


def _split_examples(module: ListenedModule, model: Model) -> Iterator[Finding]:
    """A wrong view(-1, n) runs if n happens to divide an example's size."""
    calls = leading_to([module.result], module.recording.calls)
    if module.result.tensor.ndim > 1 and (rows := len(module.result.tensor)) != module.batch:
        for call in calls:
            if wrong := wrong_row(call):
                why = (
                    f"A batch of {module.batch} then gets {rows:,} rows of outputs, which no longer go with "
                    "the labels."
                )
                yield _finding(model, call, FindingKind.MIXED_BATCH, wrong[0], why, wrong[1])
                return


def _not_trained(module: ListenedModule, model: Model, has_loss: bool) -> Iterator[Finding]:
    """Freezing is on purpose, unless there is a loss and nothing is left to learn."""
    calls = leading_to([module.result], module.recording.calls)
    if unlisted := [call for call in calls if call.unlisted]:
        yield _finding(
            model,
            unlisted[0],
            FindingKind.NOT_TRAINED,
            f"{counted(sum(call.unlisted for call in unlisted), 'weight')} that the output depends on, first "
            f"in {_name(model, unlisted[0])}, are not in model.parameters().",
            "The optimizer never changes them, and they are not saved with the model.",
            "Make every layer in __init__, and keep several in nn.ModuleList or nn.ModuleDict, not in a "
            "plain list or dict.",
        )
    elif has_loss and module.sizes and not module.learning:
        yield _finding(
            model,
            None,
            FindingKind.NOT_TRAINED,
            f"Every parameter of {module.name} has requires_grad=False.",
            "Nothing can learn, and loss.backward() fails.",
            "To train it, call requires_grad_() on the layers that should learn, such as the last one.",
        )
    elif has_loss and (call := _cut_off(module)):
        yield _finding(
            model,
            call,
            FindingKind.NOT_TRAINED,
            f"The gradient stops at {_name(model, call)}, and reaches no weight.",
            "Nothing can learn: loss.backward() fails, or gives only zeros.",
            "Return the scores as they are. Keep argmax, rounding, detach() and torch.tensor(…) for "
            "after the loss.",
        )


def _cut_off(module: ListenedModule) -> HeardCall | None:
    """The last call that stops the gradient, if no weight that could learn gets one."""
    reached, stops = going_back([module.result], module.recording.calls)
    return stops[0] if stops and module.learning and not reached & module.learning else None


def _backward_fails(module: ListenedModule, model: Model, x: NDArray[Any]) -> Iterator[Finding]:
    """Only a change in place can do that, and dropout makes its own in training only."""
    if not any(call.changes or call.kwargs.get("inplace") for call in module.recording.calls):
        return
    if module.overwrites(few := x[np.arange(max(module.batch, 2)) % len(x)]):
        call = _first_to_overwrite(module, few)
        where = f", by {_name(model, call)}" if call else ""
        yield _finding(
            model,
            call,
            FindingKind.NOT_TRAINED,
            f"Values that the backward pass needs are changed in place{where}.",
            "PyTorch's loss.backward() raises an error, so nothing can learn.",
            IN_PLACE_ADVICE,
        )


def _first_to_overwrite(module: ListenedModule, x: NDArray[Any]) -> HeardCall | None:
    """Autograd shows us each tensor that it keeps for the backward pass."""
    kept = []
    with torch.autograd.graph.saved_tensors_hooks(
        lambda each: kept.append((each, each._version, each.detach().clone())), lambda _: None
    ):
        calls = module.listened(x, training=True).calls
    lost = [before for each, version, before in kept if each._version != version]
    return next((call for call in calls if call.changes and any(map(call.reads[0].tensor.equal, lost))), None)


def _drops_all(module: ListenedModule, model: Model) -> Iterator[Finding]:
    for call in leading_to([module.result], module.recording.calls):
        if "dropout" in call.function_name and call.kwargs.get("p") == 1:
            yield _finding(
                model,
                call,
                FindingKind.DEAD,
                f"In training, {_name(model, call)} drops every value, since its p is 1.",
                "It passes nothing on, and no gradient back.",
                "p is the share that is dropped, not the share that is kept: try 0.5 or less.",
            )
            return


def _random(module: ListenedModule, model: Model, x: NDArray[Any]) -> Iterator[Finding]:
    if gap := _gap(module.recorded_output(), module.output(x[: module.batch], seed=1), module):
        calls = leading_to([module.result], module.recording.calls)
        call = next((each for each in calls if each.random_state is not None), None)
        where = f", since {_name(model, call)} draws random numbers" if call else ""
        advice = (
            "Use nn.Dropout made in __init__, or F.dropout(x, p, training=self.training). "
            "Add noise in training only."
        )
        if not call and (call := next((each for each in calls if each.unlisted), None)):
            advice = "A layer that is made in forward gets new weights on every run: make it in __init__."
        yield _finding(
            model,
            call,
            FindingKind.RANDOM,
            f"In evaluation, two runs on the same input differ by up to {size_text(gap)}{where}.",
            "Its answers and its test score change from run to run, and are worse than they could be.",
            advice,
        )


def _mixed_batch(module: ListenedModule, model: Model, x: NDArray[Any]) -> Iterator[Finding]:
    """One example is put between others, since a recurrent layer would only pass things on one way."""
    try:
        first, second = map(module.output, _two_batches(x, 3))
    except InputError:  # It takes batches of one size only.
        yield from _one_example_only(module, model, x)
        return
    if first.shape[:1] == (3,) and (gap := _gap(first[1], second[1], module)):
        call = _first_to_mix(module, *map(module.listened, _two_batches(x, FEW)))
        where = f", first in {_name(model, call)}" if call else ""
        yield _finding(
            model,
            call,
            FindingKind.MIXED_BATCH,
            f"In evaluation, one example's output changes by up to {size_text(gap)} when the other examples "
            f"change{where}.",
            "Its answers depend on what happens to share their batch.",
            "Look for dim=0, a mean over everything, a view that moves the batch axis, a missing "
            "batch_first=True, or a batch norm that stays in training mode.",
        )


def _one_example_only(module: ListenedModule, model: Model, x: NDArray[Any]) -> Iterator[Finding]:
    """That may be meant, unless it is given a batch."""
    if module.batch == 1 < len(x) and (failure := module.listened(x[:2]).failure):
        call = failure.call
        gets = f" gets {shape_text(call.reads[0].tensor.shape)} numbers, and" if call.reads else ""
        yield _finding(
            model,
            call,
            FindingKind.MIXED_BATCH,
            f"{module.name} runs on one example. On two, {_name(model, call)}{gets} fails.",
            "It seems to join the examples of a batch, so training would stop there.",
            "Keep the batch axis: use x.flatten(1), and not x.flatten(), x.view(-1) or x.view(1, -1).",
        )


def _two_batches(x: NDArray[Any], size: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """They share only their second example."""
    first = x[np.arange(size) % len(x)]
    second = np.roll(first[::-1], 1 + first[0].size // 3)
    second = second if x.dtype.kind in "biu" else second * 0.5
    second[1] = first[1]
    return first, second


def _first_to_mix(module: ListenedModule, first: HeardPass, second: HeardPass) -> HeardCall | None:
    for call, twin in zip(first.calls, second.calls, strict=False):
        for value, other in zip(call.results.values(), twin.results.values(), strict=False):
            is_batch = value.tensor.shape[:1] == (FEW,) and value.tensor.is_floating_point()
            if is_batch and _gap(as_numpy(value.tensor[1]), as_numpy(other.tensor[1]), module):
                return call
    return None


def _unused(module: ListenedModule, x: NDArray[Any]) -> Iterator[Finding]:
    """A second head may be used in training only."""
    if unused := module.learning - _used(module.recording):
        in_training = module.listened(x[np.arange(2) % len(x)], training=True)
        unused = set() if in_training.failure else unused - _used(in_training)
    if names := [name for name in module.sizes if name in unused]:
        count, first = sum(map(module.sizes.__getitem__, names)), owner_of(names[0])
        measured = f"The output does not depend on {modules_text(names)}, with {counted(count, 'parameter')}."
        layer = "" if first in module.sizes else first
        yield Finding(FindingKind.UNUSED, layer, f"{first} unused", measured, UNUSED_WHY, UNUSED_ADVICE)


def _used(recording: HeardPass) -> set[str]:
    return {*weights_behind(recording.outputs.values(), recording.calls), *recording.returned_parameters}


def _gap(first: NDArray[Any], second: NDArray[Any], module: ListenedModule) -> float:
    """The largest difference, or 0 if rounding explains it."""
    if first.shape != second.shape or not (finite := np.isfinite(first) & np.isfinite(second)).any():
        return 0
    first, second = (np.asarray(each[finite], np.float64) for each in (first, second))
    epsilon = torch.finfo(module.dtype if module.dtype.is_floating_point else torch.float32).eps
    gap = float(abs(first - second).max())
    return gap if gap > min(100 * epsilon, 0.05) * abs(first).max() else 0


def _stage(model: Model, call: HeardCall) -> int:
    """0 if the call has no layer of its own."""
    stages = [stage for stage, name in enumerate(model.network.names, 1) if name == call.name]
    return stages[min(call.turn, len(stages) - 1)] if stages else 0


def _name(model: Model, call: HeardCall) -> str:
    return layer_name(model, stage) if (stage := _stage(model, call)) else as_written(call.name, call.title)


def _finding(
    model: Model, call: HeardCall | None, kind: FindingKind, measured: str, why: str, advice: str
) -> Finding:
    stage = (_stage(model, call) if call else 0) or len(model.network.layers)
    return Finding(kind, call.scope.path if call else "", kind.value, measured, why, advice, stage)
