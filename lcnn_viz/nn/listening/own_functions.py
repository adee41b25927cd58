"""A listener hears only the insides of a torch.autograd.Function, so its call is read from the stack."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from torch.autograd.function import BackwardCFunction, Function

PYTORCHS_APPLY = vars(Function)["apply"]


def apply(cls: type, /, *args: Any, **kwargs: Any) -> Any:
    return PYTORCHS_APPLY.__get__(None, cls)(*args, **kwargs)


APPLY = getattr(Function.apply, "__code__", apply.__code__)  # Its frames hold cls, args and kwargs.


@contextmanager
def apply_on_the_stack() -> Iterator[None]:
    """From PyTorch 2.14 on, `apply` is written in C and has no frame. Meanwhile it gets one."""
    if APPLY is apply.__code__:
        Function.apply = classmethod(apply)
    try:
        yield
    finally:
        Function.apply = PYTORCHS_APPLY


def is_from_own_function(tensor: Any) -> bool:
    return isinstance(tensor.grad_fn, BackwardCFunction)
