"""It hears each call that a module makes to PyTorch, and keeps those that follow from the input."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from types import FrameType
from typing import Any, NamedTuple

import torch
from torch import nn

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.listening.calls import (
    HeardCall,
    Scope,
    Snapshot,
    Tensor,
    named_tensors,
    tensors_in,
    with_tensors,
)
from lcnn_viz.nn.listening.own_functions import APPLY, apply_on_the_stack, is_from_own_function

TO_NUMPY = {"numpy", "__array__"}
# These hand a tensor's numbers to Python, where we cannot follow them.
TO_PYTHON = TO_NUMPY | {
    "item",
    "tolist",
    "__bool__",
    "__int__",
    "__float__",
    "__index__",
    "equal",
    "allclose",
}


class Break(NamedTuple):
    """`call` is the one that raised the error, or else that of the module whose own code did."""

    error: Exception
    call: HeardCall


@dataclass(eq=False)
class HeardPass:
    input: Snapshot
    calls: list[HeardCall] = field(default_factory=list)
    outputs: dict[str, Snapshot] = field(default_factory=dict)
    steered: list[str] = field(default_factory=list)  # The modules whose Python reads numbers of the pass.
    unfollowed: list[str] = field(default_factory=list)  # Those whose whole result comes back from Python.
    returned_parameters: set[str] = field(default_factory=set)  # Those in outputs that no input changes.
    failure: Break | None = None

    @property
    def stage_sizes(self) -> list[int]:
        """Of one example."""
        made = (each for call in self.calls for each in call.results.values())
        return [each.tensor.numel() // len(self.input.tensor) for each in (self.input, *made)]


class Detaching(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Our input has a gradient where the student's had none, which must not break their `x.numpy()`."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in TO_NUMPY:
            args = (args[0].detach(), *args[1:])
        return func(*args, **(kwargs or {}))


def listen(module: Any, x: Tensor) -> HeardPass:
    """One pass. It may change the module, so give it a copy."""
    listener = Listener(module, x := x.requires_grad_(x.is_floating_point()).clone())
    recording = listener.recording
    for path, part in module.named_modules():
        vars(part)["forward"] = partial(listener.module_call, path, part, part.forward)
    try:
        with apply_on_the_stack(), listener:
            output = module(x)
    except InputError:  # The pass is too large.
        raise
    except Exception as error:  # The module's own code may raise anything.
        listener.failed(error, listener.call_of(module, (x,), {}))
    else:
        found = ((name, listener.value_read(each)) for name, each in named_tensors(output, "output"))
        recording.outputs = {name: value for name, value in found if value and value.tensor.numel()}
        recording.returned_parameters = set(listener.call_of(module, tensors_in(output), {}).parameters)
        recording.failure = None
    listener.stop()
    return recording


class Listener(Detaching):
    def __init__(self, module: Any, x: Tensor) -> None:
        super().__init__()
        self.recording, self.cells = HeardPass(_copy(x)), 0
        self.is_deaf = False  # During our own calls.
        self.scopes = [Scope("", class_name(module), leaf=False)]
        self.lost: set[Scope] = set()  # In these, something made a tensor without our hearing it.
        self.steered: set[Scope] = set()
        self.uses: dict[str, dict[Scope | HeardCall, int]] = {}  # The turn of each use of a name.
        self.weights = {id(each): name for name, each in module.named_parameters()}
        # These three go by a tensor's id. Each entry holds its tensor, so that the id is not used again.
        self.values: dict[int, tuple[Tensor, Snapshot, int]] = {id(x): (x, self.recording.input, 0)}
        self.constants: dict[int, tuple[Tensor, frozenset[str]]] = {}
        self.from_functions: dict[int, tuple[Tensor, HeardCall]] = {}
        self.functions: dict[FrameType, HeardCall] = {}
        self.writes: dict[int, list[tuple[Tensor, Snapshot]]] = {}  # Changes in place, by block of memory.

    def stop(self) -> None:
        self.is_deaf = True
        for table in self.values, self.constants, self.from_functions, self.functions, self.writes:
            table.clear()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        run = partial(super().__torch_function__, func, types, args, kwargs)
        name = getattr(func, "__name__", "")
        if self.is_deaf or (name == "__get__" and not isinstance(run(), torch.Tensor)):
            return run()
        if (inside := self._own_function()) and inside.reads:
            returned = run()
            self.from_functions |= {id(each): (each, inside) for each in tensors_in(returned)}
            return returned
        call = self.call_of(func, args, kwargs or {})
        if not call.reads:
            returned = run()
            self.constants |= {id(each): (each, call.parameters) for each in tensors_in(returned)}
            return returned
        if name in TO_PYTHON:
            self.steered.add(call.scope)
        elif name == "__set__" and call.function_name == "data":
            self.lost.add(call.scope)
        returned, made = self._run(call, run, tensors_in((args, kwargs)))
        self._keep(call, made)
        return returned

    def module_call(self, path: str, part: Any, forward: Any, /, *args: Any, **kwargs: Any) -> Any:
        """It stands in for each `forward`. A module whose calls we cannot follow becomes one call."""
        if self.is_deaf:
            return forward(*args, **kwargs)
        path = ".".join(each for each in path.split(".") if each != "_orig_mod")  # torch.compile adds that.
        scope = Scope(path, class_name(part), leaf=bool(path) and _is_leaf(part))
        with self._deaf():
            call = replace(self.call_of(forward, args, kwargs), scope=scope)
        self.scopes.append(scope)
        try:
            returned, made = self._run(call, partial(forward, *args, **kwargs), tensors_in((args, kwargs)))
            with self._deaf():
                values = [value for each in tensors_in(returned) if (value := self._value(each))]
                steers_all = scope in self.steered and (_is_leaf(part) or not values)
                if call.reads and (steers_all or scope in self.lost or _is_script(part)):
                    self.recording.unfollowed += [path] if steers_all and not scope.leaf else []
                    names = frozenset(self.weights.get(id(each), "") for each in part.parameters())
                    call.parameters, scope.leaf = names - {""}, bool(path)
                    self._keep(call, made)
                    values = list(call.results.values())
                elif scope in self.steered:
                    self.recording.steered.append(path)
                scope.returns = values
        finally:
            self.scopes.pop()
        return returned

    def call_of(self, function: Any, args: Any, kwargs: dict[str, Any]) -> HeardCall:
        parameters: set[str] = set()
        unlisted: list[int] = []

        def kept(tensor: Tensor) -> Any:
            if id(tensor) in self.weights:
                parameters.add(self.weights[id(tensor)])
                return tensor
            if value := self.value_read(tensor):
                return value
            if isinstance(tensor, nn.Parameter) and tensor.requires_grad:
                unlisted.append(tensor.numel())
            parameters.update(self.constants.get(id(tensor), (None, ()))[1])
            return tensor.detach().clone()

        args, kwargs = with_tensors((args, kwargs), kept)
        return HeardCall(
            function,
            args,
            kwargs,
            self.scopes[-1],
            frozenset(parameters),
            torch.is_grad_enabled(),
            sum(unlisted),
        )

    def value_read(self, tensor: Tensor) -> Snapshot | None:
        """Where a value leaves a block under torch.no_grad(), a call to `detach` says so."""
        value = self._value(tensor)
        made_without = value and value.call and not value.call.with_gradient and not value.has_gradient
        if made_without and torch.is_grad_enabled():
            return self._add(torch.Tensor.detach, (value,), tensor)
        return value

    def failed(self, error: Exception, call: HeardCall) -> None:
        """The innermost call that an error passes through is its cause."""
        if not self.recording.failure or self.recording.failure.error is not error:
            self.recording.failure = Break(error, call)

    def _run(
        self, call: HeardCall, run: Callable[[], Any], arguments: list[Tensor]
    ) -> tuple[Any, list[Tensor]]:
        """What the call returns, and its tensors as `HeardCall.run` lists them."""
        with self._deaf():
            versions, state = list(map(_version, arguments)), torch.get_rng_state()
        try:
            returned = run()
        except Exception as error:
            self.failed(error, call)
            raise
        with self._deaf():
            call.changes = tuple(k for k, each in enumerate(arguments) if _version(each) != versions[k])
            call.random_state = None if state.equal(torch.get_rng_state()) else state
        return returned, tensors_in(returned) + [arguments[k] for k in call.changes]

    def _keep(self, call: HeardCall, made: list[Tensor]) -> None:
        changed = made[len(made) - len(call.changes) :]
        for place, tensor in enumerate(made):
            if not any(tensor is each for each in made[:place]):
                call.results[place] = self._bind(tensor, call, any(tensor is each for each in changed))
        if made:
            uses = self.uses.setdefault(call.name, {})
            call.turn = uses.setdefault(call.scope if call.scope.leaf else call, len(uses))
            self.recording.calls.append(call)

    def _bind(self, tensor: Tensor, call: HeardCall, is_changed: bool = False) -> Snapshot:
        self.cells += tensor.numel()
        limits.NETWORK_NEURONS.check(self.cells, f"Up to {call.name}, the pass")
        value = _copy(tensor, call)
        if is_changed:
            self.writes.setdefault(_memory(tensor), []).append((tensor, value))
        self.values[id(tensor)] = tensor, value, len(self.writes.get(_memory(tensor), ()))
        return value

    def _add(self, function: Any, args: tuple[Any, ...], tensor: Tensor) -> Snapshot:
        """A call that the module did not make, but which gives this tensor."""
        call = HeardCall(function, args, {}, self.scopes[-1], frozenset(), with_gradient=True)
        self._keep(call, [tensor])
        return call.results[0]

    def _value(self, tensor: Tensor) -> Snapshot | None:
        """What a tensor holds now. None for a constant."""
        if found := self.from_functions.pop(id(tensor), None):
            found[1].results[tensor.output_nr] = self._bind(tensor, found[1])
        _, value, writes_seen = self.values.get(id(tensor), (tensor, None, 0))
        if writes := self.writes.get(_memory(tensor), [])[writes_seen:]:
            # It shares its memory with tensors that have been changed in place since.
            views, values = zip((tensor, value or tensor.detach().clone()), *writes, strict=True)
            places = [
                (each.shape, each.stride(), each.storage_offset(), each.requires_grad) for each in views
            ]
            size = tensor.untyped_storage().nbytes() // tensor.itemsize
            return self._add(overwrite, (values, places, size), tensor)
        if not value and tensor.grad_fn and id(tensor) not in self.constants:
            self.lost.add(self.scopes[-1])
        if (call := value and value.call) and not call.with_gradient and is_from_own_function(tensor):
            self.lost.add(call.scope)  # An `apply` that was looked up before the pass may have no frame.
        return value

    def _own_function(self) -> HeardCall | None:
        """The call of the torch.autograd.Function that is running. It has a backward of its own."""
        frame: FrameType | None = None if torch.is_grad_enabled() else sys._getframe()
        outermost = None
        while frame and frame.f_code is not listen.__code__:
            outermost, frame = frame if frame.f_code is APPLY else outermost, frame.f_back
        if outermost and outermost not in self.functions:
            known = outermost.f_locals
            call = self.call_of(known["cls"].apply, known["args"], known["kwargs"])
            self.functions[outermost] = call = replace(call, with_gradient=True)
            self.recording.calls.append(call)
        return self.functions[outermost] if outermost else None

    @contextmanager
    def _deaf(self) -> Iterator[None]:
        self.is_deaf = True
        try:
            yield
        finally:
            self.is_deaf = False


def overwrite(tensors: tuple[Tensor, ...], places: list[Any], size: int) -> Tensor:
    """The first tensor, after the others are written over it. Each has its place in one block of memory."""
    memory = tensors[0].new_zeros(size)
    for tensor, (*place, has_gradient) in zip(tensors, places, strict=True):
        view = memory.as_strided(*place)
        # Autograd does not see what is written through .data, so there the old gradient goes on.
        view.copy_(tensor if has_gradient else tensor.detach() + (view - view.detach()))
    return memory.as_strided(*places[0][:3]).clone()


def _copy(tensor: Tensor, call: HeardCall | None = None) -> Snapshot:
    return Snapshot(tensor.detach().clone(), tensor.requires_grad, call)


def _version(tensor: Tensor) -> int:
    """It goes up with each change in place."""
    return 0 if tensor.is_inference() else int(tensor._version)


def _memory(tensor: Tensor) -> int:
    return int(tensor.untyped_storage().data_ptr()) if tensor.layout == torch.strided else id(tensor)


def class_name(part: Any) -> str:
    """As the student wrote it, before any compiling or scripting."""
    return str(part.original_name if _is_script(part) else type(getattr(part, "_orig_mod", part)).__name__)


def _is_leaf(part: Any) -> bool:
    """Attention and weight norm keep only weights in their inner modules."""
    children = {name for name, _ in part.named_children()} - {"parametrizations"}
    return not children or isinstance(part, nn.MultiheadAttention)


def _is_script(part: Any) -> bool:
    return isinstance(part, torch.jit.ScriptModule)
