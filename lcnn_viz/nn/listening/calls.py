"""The record of a module's pass: its calls to PyTorch, and the values that go between them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, is_dataclass
from functools import cached_property
from typing import Any

import torch

from lcnn_viz.nn.model import python_path

Tensor = Any
STEPS = "round", "floor", "ceil", "trunc", "sign"  # Their gradient is 0 everywhere.


@dataclass(eq=False)
class Snapshot:
    """A copy of a tensor that follows from the input. Each change in place makes a new one."""

    tensor: Tensor
    has_gradient: bool
    call: "HeardCall | None" = None  # The input has none.


@dataclass(eq=False)
class Scope:
    """One call of one module. A `leaf` has no modules inside, so the student knows it as one layer."""

    path: str
    class_name: str
    leaf: bool
    returns: list[Snapshot] = field(default_factory=list)


@dataclass(eq=False)
class HeardCall:
    """In `args` and `kwargs`, a Snapshot stands for each tensor that follows from the input."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    scope: Scope
    parameters: frozenset[str]  # The names of those that its other tensors are, or are made from.
    with_gradient: bool  # False under torch.no_grad().
    unlisted: int = 0  # How many of its weights could learn, but are not among the module's parameters.
    turn: int = 0  # How many earlier layers have its name.
    changes: tuple[int, ...] = ()  # Which of its tensors it changes in place.
    random_state: Tensor | None = None  # Before it, if it draws random numbers.
    results: dict[int, Snapshot] = field(default_factory=dict)  # By their place in what `run` gives.

    @cached_property
    def reads(self) -> list[Snapshot]:
        return [each for each in tensors_in((self.args, self.kwargs)) if isinstance(each, Snapshot)]

    @cached_property
    def function_name(self) -> str:
        """As in "conv2d" or "add". A property, or a student's own Function, is known by its owner."""
        name = getattr(self.function, "__name__", "forward")
        if name in ("__get__", "__set__", "apply"):
            name = getattr(getattr(self.function, "__self__", None), "__name__", name)
        return name.strip("_")

    @property
    def name(self) -> str:
        """As in "layer1.0.conv1", or "layer1.0.add" for a function in that block's forward."""
        return self.scope.path if self.scope.leaf else f"{self.scope.path}.{self.function_name}".lstrip(".")

    @property
    def title(self) -> str:
        return self.scope.class_name if self.scope.leaf else self.function_name

    def run(self, tensors: Mapping[Snapshot, Tensor]) -> list[Tensor]:
        """Call it again, on other tensors. It gives those that it returns, and then those that it changes."""

        def given(each: Any) -> Tensor:
            tensor = tensors[each] if isinstance(each, Snapshot) else each
            return tensor.clone() if self.changes else tensor

        args, kwargs = with_tensors((self.args, self.kwargs), given)
        with (
            torch.random.fork_rng([], enabled=self.random_state is not None),
            torch.set_grad_enabled(self.with_gradient and torch.is_grad_enabled()),
        ):
            if self.random_state is not None:
                torch.set_rng_state(self.random_state)
            returned = self.function(*args, **kwargs)
        arguments = tensors_in((args, kwargs))
        return tensors_in(returned) + [arguments[k] for k in self.changes]


def leading_to(values: Iterable[Snapshot], calls: list[HeardCall]) -> list[HeardCall]:
    """The calls that these values depend on, in order."""
    needed = {each.call for each in values}
    for call in reversed(calls):
        if call in needed:
            needed.update(each.call for each in call.reads)
    return [call for call in calls if call in needed]


def going_back(values: Iterable[Snapshot], calls: list[HeardCall]) -> tuple[set[str], list[HeardCall]]:
    """The parameters that the gradient of these values reaches, and the calls that stop it, last first."""
    reached, parameters, stops = {each.call for each in values}, set[str](), []
    for call in filter(reached.__contains__, reversed(calls)):
        if call.function_name in STEPS or not any(each.has_gradient for each in call.results.values()):
            stops.append(call)
        else:
            parameters |= call.parameters
            reached.update(each.call for each in call.reads)
    return parameters, stops


def weights_behind(values: Iterable[Snapshot], calls: list[HeardCall]) -> Counter[str]:
    """The parameters that these values depend on, and how many calls use each."""
    return Counter(name for call in leading_to(values, calls) for name in sorted(call.parameters))


def modules_text(parameters: Iterable[str]) -> str:
    """
    >>> modules_text(["fc.weight", "fc.bias", "0.weight", "scale"])
    'fc, model[0], scale'
    """
    paths = list(dict.fromkeys(map(owner_of, parameters)))
    more = f" and {len(paths) - 4:,} more" if len(paths) > 4 else ""
    return ", ".join(map(python_path, paths[:4])) + more


def owner_of(parameter: str) -> str:
    return parameter.replace("_orig_mod.", "").rpartition(".")[0] or parameter


def named_tensors(tree: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """The tensors and Snapshots in any nest of containers, each with the Python that reaches it.

    >>> [name for name, _ in named_tensors((torch.ones(1), {"mask": torch.ones(1)}, 5), "output")]
    ['output[0]', "output[1]['mask']"]
    """
    if isinstance(tree, torch.Tensor | Snapshot):
        yield name, tree
    elif isinstance(tree, dict):
        for key, each in tree.items():
            yield from named_tensors(each, f"{name}[{key!r}]")
    elif hasattr(tree, "_asdict") or (is_dataclass(tree) and not isinstance(tree, type)):
        for key, each in (tree._asdict() if isinstance(tree, tuple) else vars(tree)).items():  # type: ignore[attr-defined]
            yield from named_tensors(each, f"{name}.{key}")
    elif isinstance(tree, list | tuple):
        for place, each in enumerate(tree):
            if not isinstance(each, int | float):
                yield from named_tensors(each, f"{name}[{place}]")


def tensors_in(tree: Any) -> list[Any]:
    return [each for _, each in named_tensors(tree)]


def with_tensors(tree: Any, change: Callable[[Any], Any]) -> Any:
    """The same arguments, with each tensor or Snapshot changed."""
    if isinstance(tree, torch.Tensor | Snapshot):
        return change(tree)
    if isinstance(tree, dict):
        tree = copy(tree)
        for key, each in tree.items():
            tree[key] = with_tensors(each, change)
        return tree
    if isinstance(tree, list | tuple):
        entries = [with_tensors(each, change) for each in tree]
        return type(tree)(*entries) if hasattr(tree, "_fields") else type(tree)(entries)
    if is_dataclass(tree) and not isinstance(tree, type) and tensors_in(tree):
        tree = copy(tree)
        vars(tree).update(with_tensors(vars(tree), change))
    return tree
