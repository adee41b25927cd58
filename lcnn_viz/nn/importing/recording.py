"""Whether a PyTorch module still computes what it did, found without computing it.

A module's code may read anything, so no list of its attributes can tell. Its calls to PyTorch can. We record
those of one pass. Later we run its code on a stand-in for the input, and answer each call from the record.
If it makes the same calls, with the same settings and weights, it is the same network.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch.nn.modules.module import _global_forward_hooks, _global_forward_pre_hooks
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakIdKeyDictionary

SETTINGS = (bool, int, float, str, type(None), type(...), torch.dtype, torch.device, torch.memory_format)
QUESTIONS = (  # A tensor's values play no part in these.
    *(getattr(torch.Tensor, name) for name in ("size", "dim", "numel", "__len__")),
    *(getattr(torch.Tensor, name).__get__ for name in ("shape", "ndim", "dtype", "device")),
)
DATA = torch.Tensor.data.__get__


@dataclass(frozen=True)
class Step:
    """A tensor that follows from the input. Step 0 is the input, and step k is what call k made."""

    number: int


@dataclass(eq=False)
class Constant:
    """Any other tensor, such as a weight."""

    tensor: Any

    def __eq__(self, other: Any) -> bool:
        alike = isinstance(other, Constant) and self.tensor.dtype == other.tensor.dtype
        return alike and bool(self.tensor.equal(other.tensor))


class Call(NamedTuple):
    function: Any  # None stands for the module's own `return`.
    arguments: list[Any]
    result: Any  # A Step, or the answer to a question.


class Changed(BaseException):
    """It ends a replay. It is no Exception, so that the module's own code lets it through."""


@contextmanager
def recording(module: Any) -> Iterator[list[Call]]:
    """The calls of the module's pass in this block. The list stays empty if they do not tell all it does."""
    calls: list[Call] = []
    recorder = Recorder()
    if _is_opaque(module):
        yield calls
        return
    with recorder.listening(module):
        yield calls
    # A step that leads nowhere may have steered the code, as in `len(x[x > 0])`.
    if not (recorder.read_values or recorder.unused or recorder.steps):
        calls += recorder.calls


def repeats(module: Any, calls: list[Call]) -> bool:
    """Whether the module makes just these calls."""
    if _is_opaque(module):
        return False
    replayer = Replayer(calls)
    try:
        with replayer.listening(module):
            module(_stand_in())
    except (Changed, Exception):  # If the fault is the module's own, its next real pass reports it.
        return False
    return not replayer.steps


class Listener(TorchFunctionMode):  # type: ignore[misc]
    """While it is active, PyTorch hands it every call. Those that read a step go to `answer`."""

    def __init__(self) -> None:
        # The tensors still in use. After a pass, those that the module kept, as by `self.features = x`.
        self.steps = WeakIdKeyDictionary()

    @contextmanager
    def listening(self, module: Any) -> Iterator[None]:
        """It is active from the start of the module's `forward` to its end."""

        def start(_: Any, inputs: Any) -> None:
            self.steps[inputs[0]] = Step(0)
            active.enter_context(self)

        def end(_: Any, inputs: Any, output: Any) -> None:
            active.close()
            self.answer(None, list(self.described(output)), lambda: None)

        with (
            ExitStack() as active,
            module.register_forward_pre_hook(start),
            module.register_forward_hook(end),
        ):
            yield

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        arguments = list(self.described((args, kwargs)))
        if any(isinstance(each, Step) for each in arguments):
            return self.answer(function, arguments, lambda: function(*args, **kwargs or {}))
        return function(*args, **kwargs or {})

    def answer(self, function: Any, arguments: list[Any], compute: Callable[[], Any]) -> Any:
        raise NotImplementedError

    def described(self, value: Any) -> Iterator[Any]:
        """As parts that can be compared. What we cannot describe equals nothing."""
        if isinstance(value, torch.Tensor):
            is_size = value.dtype == torch.int64 and value.ndim == 0
            yield self.steps.get(value) or (repr(int(value)) if is_size else Constant(value))
        elif isinstance(value, tuple | list | dict):
            yield type(value), len(value)
            for each in value.items() if isinstance(value, dict) else value:
                yield from self.described(each)
        elif isinstance(value, slice):
            yield slice
            yield from self.described((value.start, value.stop, value.step))
        else:
            yield repr(value) if isinstance(value, SETTINGS) else object()


class Recorder(Listener):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Call] = []
        self.unused, self.read_values = {Step(0)}, False

    def answer(self, function: Any, arguments: list[Any], compute: Callable[[], Any]) -> Any:
        kept = [Constant(each.tensor.clone()) if isinstance(each, Constant) else each for each in arguments]
        result = recorded = compute()
        if function in QUESTIONS:
            recorded = _in_plain_numbers(result)
        else:
            self.unused -= {each for each in arguments if isinstance(each, Step)}
            if isinstance(result, torch.Tensor):  # One that is changed in place stays the same step.
                self.unused.add(recorded := self.steps.setdefault(result, Step(len(self.calls) + 1)))
            # The export makes a constant of a number that was read, and of a tensor's `.data`.
            is_plain = function is None or (isinstance(result, torch.Tensor) and function != DATA)
            self.read_values |= not is_plain
        self.calls.append(Call(function, kept, recorded))
        return result


class Replayer(Listener):
    def __init__(self, calls: list[Call]) -> None:
        super().__init__()
        self.calls = iter(calls)

    def answer(self, function: Any, arguments: list[Any], compute: Callable[[], Any]) -> Any:
        call = next(self.calls)
        if call.function != function or call.arguments != arguments:
            raise Changed
        if not isinstance(call.result, Step):
            return call.result
        tensor = next((each for each, step in self.steps.items() if step == call.result), _stand_in())
        self.steps[tensor] = call.result
        return tensor


def _stand_in() -> Any:
    """It has no values, so nothing can be computed from it unseen."""
    return torch.empty(0, device="meta")


def _in_plain_numbers(answer: Any) -> Any:
    """During an export, sizes are tensors."""
    if isinstance(answer, torch.Size):
        return torch.Size(map(int, answer))
    return int(answer) if isinstance(answer, torch.Tensor) else answer


def _is_opaque(module: Any) -> bool:
    """A script's calls pass us by, and hooks are there to see real values."""
    hooked = _global_forward_hooks or _global_forward_pre_hooks
    return bool(hooked) or any(
        isinstance(part, torch.jit.ScriptModule) or part._forward_hooks or part._forward_pre_hooks
        for part in module.modules()
    )
