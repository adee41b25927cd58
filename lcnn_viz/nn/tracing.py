"""One pass of any model, with every stage kept. See docs/models.md."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import prod
from os import PathLike
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Shape, as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.nn import pretrained
from lcnn_viz.nn.health import Finding, Health, examine
from lcnn_viz.nn.health.finding import gravest_first
from lcnn_viz.nn.importing import load_model
from lcnn_viz.nn.losses import Loss
from lcnn_viz.nn.model import Model, as_array, is_from_pytorch
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.passes import Forward
from lcnn_viz.work.jobs import Work, finish, within

if TYPE_CHECKING:  # It imports PyTorch.
    from lcnn_viz.nn.listening.module import ListenedModule


@dataclass(frozen=True, eq=False)
class Trace:
    """`inputs` is the whole batch, in the model's own layout. A PyTorch `module` is kept as a copy."""

    make_model: Callable[[], Model]
    inputs: NDArray[Any]
    labels: NDArray[Any] | None = None
    loss: Any = None
    module: "ListenedModule | None" = None
    make_notes: Callable[[], list[str]] = list

    @cached_property
    def model(self) -> Model:
        """A module's layers are built when first asked for. Its output and gradient do not need them."""
        return self.make_model()

    @cached_property
    def forward(self) -> Forward:
        """Every stage of every example. It is run when first asked for."""
        with limits.own_computer():
            return self.model.network.forward(self.model.to_network(self.inputs))

    @cached_property
    def output(self) -> Floats:
        """As the model's own framework gives it."""
        if not self.module:
            return self.model.as_output(self.forward.outputs)
        if len(self.inputs) == self.module.batch:
            return self.module.recorded_output()
        self._check_memory(2 * max(self.module.recording.stage_sizes))
        return self.module.output(self.inputs)

    def gradient(self, *index: int) -> Floats:
        """∂ output[0, *index] / ∂ x, in x's shape. For a whole map, it is the gradient of the map's sum."""
        shape = self.module.output_shape if self.module else self.model.output_cells.shape
        if prod(shape) == 1 and index in ((), (0,)):
            index = ()
        elif not _is_index(index, shape):
            shape = shape or (1,)
            raise InputError(
                f"One example's output is {shape_text(shape)}, so it has no entry {list(index)!r:.60}. "
                f"Give a whole number from 0 to {shape[0] - 1}."
            )
        if self.module:
            self._check_memory(sum(self.module.recording.stage_sizes))
            return self.module.gradient(self.inputs, index)
        gradient = np.zeros_like(self.forward.outputs)
        gradient[self.model.output_cells[index], 0] = 1
        return self.model.as_input(finish(self.forward.chain_rule(len(self.forward.stages), gradient))[0])

    @cached_property
    def health(self) -> Health:
        """Each stage's statistics over the whole batch, and the findings."""
        return finish(self.examined())

    def examined(self) -> Work[Health]:
        """The same as work, for a page that shows its progress."""
        yield 0
        return vars(self).get("health") or (yield from within(limits.own_computer, self._examine()))

    def _examine(self) -> Work[Health]:
        def neurons(part: range) -> Floats:
            return model.network.neurons_of(model.to_network(self.inputs[part.start : part.stop]))

        model, module, count = self.model, self.module, len(self.inputs)
        if not module:
            return (yield from examine(model, neurons, count, self.labels, self.loss))
        from lcnn_viz.nn.listening import checks

        def whole(part: range, chosen: Any) -> Any:
            return module.returned(self.inputs[part.start : part.stop], chosen)

        labels = self.labels if module.keeps_batch else None
        health = yield from examine(model, neurons, count, labels, self.loss, whole if module.nests else None)
        by_running = checks.findings(module, model, self.inputs, self.loss is not None)
        return replace(health, findings=gravest_first([*health.findings, *by_running]))

    @property
    def findings(self) -> list[Finding]:
        """What is wrong with the network, the gravest first. A sound one has none."""
        return self.health.findings

    @cached_property
    def notes(self) -> list[str]:
        """What was converted here, that PyTorch would refuse in training."""
        return self.make_notes()

    def __repr__(self) -> str:
        model = self.model
        shapes = shape_text(model.shape or (1,)), shape_text(model.output_cells.shape or (1,))
        layers = counted(len(model.network.layers), "layer")
        found = [model.broken] if model.broken else [f"{each.kind}: {each}" for each in self.findings]
        lines = (fill(each, 100, subsequent_indent="  ") for each in (*model.notes, *self.notes, *found))
        return "\n".join([f"<Trace of {model.name}: {shapes[0]} → {layers} → {shapes[1]}>", *lines])

    def _check_memory(self, neurons: int) -> None:
        with limits.own_computer():
            count = len(self.inputs)
            limits.BATCH_NEURONS.check(count * neurons, f"A pass of {count:,} examples")


class BrokenModel(InputError):
    """A module that does not run. `trace` has the layers before the break, if there are any."""

    def __init__(self, message: str, trace: Trace | None = None) -> None:
        super().__init__(message)
        self.trace = trace


def trace(
    model: Any,
    x: Any,
    y: Any = None,
    *,
    classes: Iterable[Any] = (),
    loss: Any = None,
    output: int | str | None = None,
) -> Trace:
    """Run a torch.nn.Module, an .onnx file, a Network, a Model or a named model.

    `x` is an array or a tensor in the model's own layout, batch axis included. A named model's weights are
    downloaded if they are missing; `open_model` never does that.

    >>> from lcnn_viz.nn import Convolution
    >>> found = trace(Network((3,), [Convolution([[1, 10]])]), [[1, 2, 3]])
    >>> found.output, found.gradient(1)
    (array([[21., 32.]]), array([[ 0.,  1., 10.]]))
    """
    if isinstance(model, str) and model in pretrained.MODELS:
        pretrained.fetch(model)
    if loss is not None and (not callable(loss) or isinstance(loss, type)) and not isinstance(loss, Loss):
        raise InputError("Give the loss as you would call it in training, such as nn.CrossEntropyLoss().")
    names, module = _names(classes), None
    with limits.own_computer():
        inputs = _batch(x)
        if is_from_pytorch(model, "module"):
            module = _listened(model, inputs, output)
    notes = _conversions(module, inputs, x, y, loss) if module else list
    if module and not names:
        labels = _labels(y, len(inputs), ())
        return Trace(partial(module.model, module.chosen), inputs, labels, loss, module, notes)
    opened = module.model(module.chosen) if module else _unchanging(open_model(model, inputs.shape[1:]))
    opened = opened if output is None else opened.with_output(output)
    opened.check_input(inputs)
    named = replace(opened, classes=names) if names else opened
    return Trace(lambda: named, inputs, _labels(y, len(inputs), named.classes), loss, module, notes)


def open_model(model: Any, shape: Shape | None = None) -> Model:
    """`shape` is one example's, for a file that leaves it open. The limit on a file is the free memory."""
    if isinstance(model, Model):
        return model
    if isinstance(model, Network):
        return Model("the network", model)
    if isinstance(model, str) and model in pretrained.MODELS:
        return pretrained.MODELS[model]()
    if isinstance(model, str | PathLike | bytes):
        with limits.own_computer():
            return load_model(model, shape)
    if isinstance(model, type):
        raise InputError(f"{model.__name__} is a class. Make a model from it first: {model.__name__}(…).")
    raise InputError(
        f"The model is a {type(model).__name__}. Give a torch.nn.Module, the path of an .onnx file, "
        "an nn.Network, or a model's name."
    )


def _listened(module: Any, inputs: NDArray[Any], output: int | str | None) -> "ListenedModule":
    from lcnn_viz.nn.listening.module import ListenedModule

    listened = ListenedModule(module, inputs, output)
    if failure := listened.recording.failure:
        with limits.own_computer():
            message, before = listened.up_to_break(inputs)
        raise BrokenModel(message, Trace(lambda: before, inputs) if before else None) from failure.error
    return listened


def _conversions(
    module: "ListenedModule", inputs: NDArray[Any], x: Any, y: Any, loss: Any
) -> Callable[[], list[str]]:
    """Only tensors count: whoever gives an array has yet to choose its type."""
    from lcnn_viz.nn.listening.conversions import conversions
    from lcnn_viz.nn.listening.module import FEW

    labels = y[:FEW].detach().clone() if is_from_pytorch(y, "tensor") and y.ndim else None
    return partial(
        conversions, module, inputs[:FEW], x.dtype if is_from_pytorch(x, "tensor") else None, labels, loss
    )


def _unchanging(model: Model) -> Model:
    """A trace stays as it is when a network's weights change."""
    network = model.network
    if any(array.flags.writeable for arrays in network.weights for array in arrays):
        return replace(model, network=network.with_parameters(network.parameters))
    return model


def _batch(x: Any) -> NDArray[Any]:
    """A checked copy, in the number type that it came in."""
    if any(kind.__name__ in ("DataLoader", "Dataset") for kind in type(x).__mro__):
        raise InputError(
            f"The input is a {type(x).__name__}. Give one batch, as from x, y = next(iter(loader))."
        )
    limits.DATA_CELLS.check((x := as_array(x)).size, "The input")
    is_plain = type(x) is np.ndarray and x.dtype.kind in "biuf" and x.ndim and x.size
    return np.array(x if is_plain and np.isfinite(x).all() else as_tensor(x))


def _is_index(index: tuple[Any, ...], shape: Shape) -> bool:
    fits = (isinstance(i, int | np.integer) and -n <= i < n for i, n in zip(index, shape, strict=False))
    return 0 < len(index) <= len(shape) and all(fits)


def _names(classes: Iterable[Any] | None) -> tuple[str, ...]:
    if isinstance(classes, str | dict | set) or not (classes is None or np.iterable(classes)):
        raise InputError('Give the classes as a list, in the order of the outputs, as in ["cat", "dog"].')
    return () if classes is None else tuple(map(str, classes))


def _labels(y: Any, count: int, classes: tuple[str, ...]) -> NDArray[Any] | None:
    """A label may also be a class's name."""
    if y is None:
        return None
    try:
        labels = np.array(as_array(y) if is_from_pytorch(y, "tensor") else y, ndmin=1)
    except ValueError:
        raise InputError("The labels must be a box of numbers, with rows of equal length.") from None
    if len(labels) != count:
        raise InputError(
            f"There are {counted(len(labels), 'label')} for {count:,} examples. Give one for each."
        )
    if labels.dtype.kind in "biuf":
        return labels
    numbers = {name: number for number, name in enumerate(classes)}
    if unknown := [name for name in map(str, labels.flat) if name not in numbers]:
        raise InputError(
            f"The label {unknown[0]!r:.40} is not among the classes. Give the outputs' names as classes=[…], "
            "or give the labels as numbers."
        )
    return np.reshape([numbers[str(each)] for each in labels.flat], labels.shape)
