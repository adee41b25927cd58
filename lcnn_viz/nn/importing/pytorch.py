"""A torch.nn.Module goes through PyTorch's own ONNX exporter, in memory, and is then read like any file."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from io import BytesIO
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.nn.model import Model, as_array
from lcnn_viz.nn.passes import Forward

OPSET = 20

_last: list[tuple[Any, list[Any], Model]] = []  # At most one module's outline, its calls and its model.


def run_module(module: Any, x: Any) -> tuple[Model, Forward]:
    """Its model, and its pass over the batch `x` in evaluation mode. The module is left as it was."""
    import torch

    parameters, name = list(module.parameters()), type(module).__name__
    if any(map(torch.nn.parameter.is_lazy, parameters)):
        raise InputError(f"{name} has lazy layers, which have no weights yet. Run it once first.")
    limits.NETWORK_PARAMETERS.check(sum(each.numel() for each in parameters), name)
    limits.DATA_CELLS.check((x := as_array(x)).size, "The input")
    like = next(iter(parameters), torch.zeros(0))
    example = torch.tensor(as_tensor(x).copy(), dtype=like.dtype, device=like.device)
    outline = name, x.shape, like.dtype, [path for path, _ in module.named_modules()]
    with _evaluating(module), torch.no_grad(), warnings.catch_warnings(action="ignore"):
        if model := _known(module, outline):
            return model, model.network.forward(model.to_network(x))
        _last.clear()  # Two large models are never held at once.
        model, calls, own = _opened(module, example, name)
        forward = model.network.forward(model.to_network(x))
    _check_agrees(model, forward, own, torch.finfo(like.dtype).eps)
    _last[:] = [(outline, calls, model)] if calls else []
    return model, forward


def _known(module: Any, outline: Any) -> Model | None:
    """The last model again, if the module is shown to be unchanged."""
    from lcnn_viz.nn.importing.recording import repeats

    return next(
        (model for known, calls, model in tuple(_last) if known == outline and repeats(module, calls)), None
    )


def _opened(module: Any, x: Any, name: str) -> tuple[Model, list[Any], Any]:
    """The model, the module's calls if they tell all that it does, and its own output."""
    from lcnn_viz.nn.importing.onnx_graph import read_onnx
    from lcnn_viz.nn.importing.recording import recording

    try:
        with recording(module) as calls, _own_output(module, x) as outputs:
            graph = _exported(module, x.clone())  # A copy, which only the module could keep alive.
    except Exception as error:  # The module's own code may raise anything.
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"{name} could not be traced on an input of {shape_text(x.shape)}: {reason:.300}"
        ) from error
    weights = {path: _array(each) for path, each in module.state_dict().items()}
    return read_onnx(graph, None, name, given=weights).frozen(), calls, outputs[0]


@contextmanager
def _own_output(module: Any, x: Any) -> Iterator[list[Any]]:
    """It gets the output of the pass in this block. A script takes no hook, so it has a pass of its own."""
    import torch
    from torch.utils._pytree import tree_leaves

    outputs: list[Any] = []

    def keep(output: Any) -> None:
        outputs.extend(_array(each).copy() for each in tree_leaves(output) if torch.is_tensor(each))

    if isinstance(module, torch.jit.ScriptModule):
        keep(module(x.clone()))
        yield outputs
    else:
        with module.register_forward_hook(lambda _module, _inputs, output: keep(output)):
            yield outputs


def _check_agrees(model: Model, forward: Forward, own: Any, epsilon: float) -> None:
    """The exporter drops some steps without a word. Rounding errors grow with the largest stage."""
    gap = abs(model.as_output(forward.outputs).ravel() - own.ravel()).max()
    allowed = epsilon**0.5 * abs(own).max()
    if gap > allowed and gap > allowed + 100 * epsilon * max(abs(each).max() for each in forward.values):
        raise InputError(
            f"PyTorch's export of {model.name} is up to {gap:.3g} away from the module's own output. "
            "Its forward may draw random numbers, as F.dropout does without training=self.training, or "
            "change a tensor in place through a view or .data. Write that step as y = f(y)."
        )


def _exported(module: Any, x: Any) -> bytes:
    """The graph. It names the weights as `state_dict` does; only a script's must be written into it."""
    import torch

    with _own_operators(torch.onnx):
        torch.onnx.export(
            module,
            (x,),
            file := BytesIO(),
            dynamo=False,  # This exporter needs no further package.
            do_constant_folding=False,  # So batch norm stays a layer.
            export_params=isinstance(module, torch.jit.ScriptModule),
            keep_initializers_as_inputs=True,  # Or it would search the weights for equal ones.
            opset_version=OPSET,
        )
    return file.getvalue()


def _array(tensor: Any) -> Any:
    """With no copy, if NumPy can compute in its type."""
    is_short = tensor.is_floating_point() and tensor.itemsize < 4
    return (tensor.float() if is_short else tensor).numpy(force=True)


@contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    modes = [(part, part.training) for part in module.modules()]
    try:
        module.eval()
        yield
    finally:
        for part, training in modes:
            part.training = training


@contextmanager
def _own_operators(exporter: Any) -> Iterator[None]:
    """Keep whole the layers that the exporter would drop, take apart or refuse."""
    operators: dict[str, Callable[..., Any]] = {
        "dropout": lambda g, x, rate, training: _like(x, g.op("lcnn_viz::Dropout", x, rate, training)),
        "silu": lambda g, x: _like(x, g.op("lcnn_viz::Swish", x)),
    }
    for rank in (1, 2, 3):
        operators[f"adaptive_avg_pool{rank}d"] = lambda g, x, size: _pooled(g, "AdaptiveMeanPool", x, size)
        operators[f"adaptive_max_pool{rank}d"] = lambda g, x, size: (
            _pooled(g, "AdaptiveMaxPool", x, size),
            None,
        )
    with ExitStack() as stack:
        for name, write in operators.items():
            exporter.register_custom_op_symbolic(f"aten::{name}", write, OPSET)
            stack.callback(exporter.unregister_custom_op_symbolic, f"aten::{name}", OPSET)
        yield


def _like(x: Any, result: Any) -> Any:
    return result.setType(x.type())


def _pooled(g: Any, kind: str, x: Any, size: Any) -> Any:
    """The exporter's later steps ask for the result's shape."""
    traced = next(g.original_node.outputs())
    return _like(traced, g.op(f"lcnn_viz::{kind}", x, size))
