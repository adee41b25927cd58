"""A copy of a student's module, as it was when traced: its networks, and its runs in PyTorch."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.nn.listening import breaks
from lcnn_viz.nn.listening.building import NetworkBuilder
from lcnn_viz.nn.listening.calls import (
    Snapshot,
    Tensor,
    going_back,
    modules_text,
    named_tensors,
    tensors_in,
    weights_behind,
    with_tensors,
)
from lcnn_viz.nn.listening.copies import copy_of
from lcnn_viz.nn.listening.layouts import as_numpy, first_example
from lcnn_viz.nn.listening.listener import Detaching, HeardPass, class_name, listen
from lcnn_viz.nn.model import Model, output_number

FEW = 5  # Examples to listen to, if one alone does not run. Few axes but a batch's have this size.
IN_PLACE_ADVICE = "Write x = x + y in place of x += y, and leave out inplace=True."


class Overwritten(InputError):
    """PyTorch refuses to go backward."""


class ListenedModule:
    """We listen to the first example's pass, in evaluation mode. `chosen` is one of its outputs."""

    def __init__(self, module: Any, x: NDArray[Any], chosen: int | str | None) -> None:
        self.name, parameters = class_name(module), list(module.parameters())
        if any(map(nn.parameter.is_lazy, parameters)):
            raise InputError(f"{self.name} has lazy layers, which have no weights yet. Run it once first.")
        limits.NETWORK_PARAMETERS.check(sum(each.numel() for each in parameters), self.name)
        like = next((each for each in parameters if each.is_floating_point()), torch.zeros(0))
        looks_up = any(isinstance(part, nn.Embedding | nn.EmbeddingBag) for part in module.modules())
        self.dtype = torch.int64 if looks_up and x.dtype.kind in "iu" else like.dtype
        self.device, self.random_state = like.device, torch.get_rng_state()
        self.sizes = {name: each.numel() for name, each in module.named_parameters()}
        self.learning = {name for name, each in module.named_parameters() if each.requires_grad}
        with self._running():
            self.copy = copy_of(module)
            self.copy.eval()
        self.recording = self._first_recording(x)
        self.batch, self.chosen = len(self.recording.input.tensor), 0
        if not self.recording.failure:
            names = tuple(self.recording.outputs)
            self.chosen = self._answer() if chosen is None else output_number(self.name, chosen, names)
        self._models: dict[int, Model] = {}

    @property
    def result(self) -> Snapshot:
        return list(self.recording.outputs.values())[self.chosen]

    @property
    def nests(self) -> bool:
        """Whether it returns a tuple, a dictionary or the like, and not a bare tensor."""
        return list(self.recording.outputs) != ["output"]

    @property
    def keeps_batch(self) -> bool:
        """Whether the output has a row for each example, to go with its label."""
        return self._has_batch_first(list(self.recording.outputs)[self.chosen])

    @property
    def output_shape(self) -> Shape:
        """Of one example."""
        return tuple(first_example(self.result.tensor, self.batch).shape)

    def recorded_output(self) -> Floats:
        return as_numpy(self.result.tensor).copy()

    def model(self, output: int) -> Model:
        """The network that ends in one of its outputs."""
        if output not in self._models:
            names = tuple(self.recording.outputs)
            model = self._built([value := self.recording.outputs[names[output]]])
            several = {"outputs": names, "of_output": self.model} if len(names) > 1 else {}
            notes = tuple(self._notes(names, output, value))
            self._models[output] = replace(model, output=output, notes=notes, **several)  # type: ignore[arg-type]
        return self._models[output]

    def up_to_break(self, x: NDArray[Any]) -> tuple[str, Model | None]:
        """Why it does not run, and the layers before that, if there are any."""
        assert self.recording.failure
        if len(x) > FEW and self._runs_on(x, self.recording):
            message = breaks.one_batch_size(self.name, self.recording, len(x))
        else:
            message = breaks.explain(self.recording.failure)
        order = {call: number for number, call in enumerate(self.recording.calls)}
        reads = sorted(
            (order[each.call], k, each) for k, each in enumerate(self._before_break()) if each.call
        )
        ends = [value for *_, value in reads if value.tensor.numel()]
        return message, replace(self._built(ends), broken=message) if ends else None

    def output(self, x: NDArray[Any], seed: int | None = None) -> Floats:
        """With a `seed`, it draws other random numbers than it did when it was traced."""
        with self._running(), torch.no_grad():
            if seed is not None:
                torch.default_generator.manual_seed(seed + torch.initial_seed() % 2**32)
            return as_numpy(self.chosen_in(self._run(self.tensor(x)))).copy()

    def returned(self, x: NDArray[Any], chosen: Tensor | None = None) -> Any:
        """All that its forward returns, as a loss gets it. `chosen` stands in for the chosen output."""
        with self._running(), torch.no_grad():
            whole = self._run(self.tensor(x))
        own = self.chosen_in(whole)
        if chosen is None:
            return whole
        return with_tensors(whole, lambda each: chosen.to(own).reshape(own.shape) if each is own else each)

    def chosen_in(self, returned: Any) -> Tensor:
        return dict(named_tensors(returned, "output"))[tuple(self.recording.outputs)[self.chosen]]

    def gradient(self, x: NDArray[Any], index: tuple[int, ...]) -> Floats:
        """Of the sum of the first example's output at this index."""
        with self._running():
            if (leaf := self.tensor(x)).is_floating_point():
                output = self.chosen_in(self._run(leaf.requires_grad_().clone()))
                chosen = first_example(output, len(x))[index]
                if chosen.requires_grad:
                    return as_numpy(self._backward(chosen, [leaf])[0])
        return np.zeros(x.shape, np.float32)

    def overwrites(self, x: NDArray[Any]) -> bool:
        """Whether, in training, it changes values in place that its backward pass needs."""
        with self._running(), suppress(InputError):
            output = self.chosen_in(self._run(self.tensor(x), module := self.fresh(training=True)))
            try:
                if output.requires_grad:
                    self._backward(output, [each for each in module.parameters() if each.requires_grad])
            except Overwritten:
                return True
        return False

    def listened(self, x: NDArray[Any], training: bool = False) -> HeardPass:
        """A new recording, of any batch and in either mode."""
        with self._running():
            return listen(self.fresh(training), self.tensor(x))

    def fresh(self, training: bool = False) -> Any:
        """A module to run once. Its own `train` may change its weights."""
        module = copy_of(self.copy, share_parameters=not training)
        if training:
            module.train()
        return module

    def tensor(self, x: NDArray[Any]) -> Tensor:
        numbers = x if x.dtype in (np.float32, np.float64) else x.astype(np.float64)
        return torch.tensor(np.ascontiguousarray(numbers), dtype=self.dtype, device=self.device)

    def _backward(self, output: Tensor, leaves: list[Tensor]) -> Any:
        try:
            return torch.autograd.grad(output.sum(), leaves, materialize_grads=True)
        except Exception as error:  # A student's own backward may raise anything.
            reason = str(error).partition("\n")[0]
            if "inplace" not in reason:  # PyTorch has no class for this error.
                raise InputError(
                    f"PyTorch's backward pass through {self.name} fails: {reason:.300}"
                ) from error
            raise Overwritten(
                f"{self.name} changes values in place that the backward pass needs. {IN_PLACE_ADVICE}"
            ) from error

    def _run(self, x: Tensor, module: Any = None) -> Any:
        module = self.fresh() if module is None else module
        try:
            with Detaching():
                returned = module(x)
            self.chosen_in(returned)  # It may return something else for this batch.
            return returned
        except Exception as error:  # The module's own code may raise anything.
            reason = str(error).partition("\n")[0]
            raise InputError(
                f"{self.name} runs on the first example, but not on the batch of {len(x):,}: {reason:.300}"
            ) from error

    def _answer(self) -> int:
        """The first output that is not on the way to another with more weights, as an embedding is."""
        weights = [
            set(weights_behind([each], self.recording.calls)) for each in self.recording.outputs.values()
        ]
        return next(k for k, each in enumerate(weights) if not any(each < other for other in weights))

    def _has_batch_first(self, output: str) -> bool:
        """`squeeze()` takes the batch axis from one example only, so two are tried."""
        if self.recording.outputs[output].tensor.shape[:1] == (self.batch,):
            return True
        two = self.listened(as_numpy(self.recording.input.tensor[[0, -1]])).outputs.get(output)
        return two is not None and two.tensor.shape[:1] == (2,)

    def _first_recording(self, x: NDArray[Any]) -> HeardPass:
        recording = self.listened(x[:1])
        calls = [*recording.calls, *([recording.failure.call] if recording.failure else [])]
        if any(breaks.lacks_an_axis(call, x.shape) for call in calls):
            raise self._no_batch_axis(x, " If it is a batch with one channel, give x[:, None].")
        if recording.failure and len(x) > 1 and not (few := self.listened(x[:FEW])).failure:
            recording = few if x.ndim > 1 else recording
        # A whole batch is not tried as one example: it may be large.
        if (
            recording.failure
            and x.ndim <= 3
            and not self.listened(x[None]).failure
            and not self._runs_on(x, recording)
        ):
            raise self._no_batch_axis(x, "")
        if not recording.failure and not recording.outputs:
            raise InputError(
                f"{self.name} returns no tensor that follows from its input. "
                "Does its forward end in `return`?"
            )
        return recording

    def _runs_on(self, x: NDArray[Any], recording: HeardPass) -> bool:
        """Whether it takes the whole batch, and gives a row for each example."""
        with self._running(), torch.no_grad(), suppress(Exception):  # Its own code may raise anything.
            limits.BATCH_NEURONS.check(2 * len(x) * max(recording.stage_sizes), "The batch")
            return x.ndim > 1 and len(tensors_in(self.fresh()(self.tensor(x)))[0]) == len(x)
        return False

    def _no_batch_axis(self, x: NDArray[Any], otherwise: str) -> InputError:
        return InputError(
            f"The input is {shape_text(x.shape)}, which is an axis too few for {self.name}. The first axis "
            f"is the batch: for one example, give x[None], which is {shape_text((1, *x.shape))}.{otherwise}"
        )

    def _before_break(self) -> list[Snapshot]:
        """What the failed call reads or, if a module's own code failed, the last value that was made."""
        assert self.recording.failure
        call, calls = self.recording.failure.call, self.recording.calls
        if call.function_name == "forward" and calls:
            return list(calls[-1].results.values())[:1]
        return call.reads

    def _built(self, ends: Sequence[Snapshot]) -> Model:
        with limits.own_computer(), self._running(), np.errstate(all="ignore"):
            return NetworkBuilder(self.recording, ends, self.sizes).model(self.name)

    def _notes(self, names: tuple[str, ...], output: int, value: Snapshot) -> Iterator[str]:
        if len(names) > 1:
            other = int(not output)
            yield (
                f"{self.name} has {len(names)} outputs. This is {names[output]}. "
                f"To check {names[other]}, give lv.trace output={other}."
            )
        if isinstance(self.copy, torch.jit.ScriptModule):
            yield "A script's calls cannot be heard, so it is one layer. Trace the module itself."
        for path in dict.fromkeys(self.recording.steered):
            yield (
                f"The forward of {path or self.name} takes numbers out of the pass, as `if x.sum() > 0` or "
                "`x.item()` does. These layers keep what it found for the traced example."
            )
        for path in dict.fromkeys(self.recording.unfollowed):
            yield (
                f"The forward of {path or self.name} takes its values out of PyTorch and back, as "
                "`x.numpy()` does. They cannot be followed there, so it is one layer, and no gradient "
                "reaches the layers before that step. Use PyTorch's own functions in its place."
            )
        uses = weights_behind([value], self.recording.calls)
        if shared := [name for name, count in uses.items() if count > 1]:
            yield (
                f"The weights of {modules_text(shared)} are used more than once. Each use is a layer "
                "here, with its own part of their gradient. PyTorch's .grad is the sum of those parts."
            )
        reached, _ = going_back(self.recording.outputs.values(), self.recording.calls)
        if reached & self.learning and (cut := [name for name in uses if name in self.learning - reached]):
            yield (
                f"No gradient reaches {modules_text(cut)}, so only the other layers learn. If that is not "
                "meant, look for a detach(), a torch.no_grad(), an argmax or a rounding."
            )
        if value.tensor.ndim > 1 and not self._has_batch_first(names[output]):
            yield (
                f"For a batch of {self.batch}, the output is {shape_text(value.tensor.shape)}, "
                "so its first axis is not the batch, and no labels are checked. "
                "If that is not meant, look for a view(-1, n) with the wrong n."
            )

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Every run draws the same random numbers, and leaves PyTorch's generator as it was."""
        with (
            ExitStack() as stack,
            torch.inference_mode(False),
            torch.enable_grad(),
            torch.random.fork_rng([]),
        ):
            if "torch._dynamo" in sys.modules:  # Without it nothing is compiled, and it is slow to import.
                stack.enter_context(torch.compiler.set_stance("force_eager"))
            torch.set_rng_state(self.random_state)
            yield
