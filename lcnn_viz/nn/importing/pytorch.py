"""A torch.nn.Module goes through PyTorch's own ONNX exporter, in memory, and is then read like any file."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from io import BytesIO
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.nn.model import Model, as_array

OPSET = 20

_last: deque[tuple[Any, list[Any], Model]] = deque(maxlen=1)  # A module's outline, its calls and its model.


def model_of_module(module: Any, x: Any) -> Model:
    """The module as it runs on the batch `x` in evaluation mode. It is left as it was."""
    import torch

    parameters, name = list(module.parameters()), type(module).__name__
    if any(map(torch.nn.parameter.is_lazy, parameters)):
        raise InputError(f"{name} has lazy layers, which have no weights yet. Run it once first.")
    limits.NETWORK_PARAMETERS.check(sum(each.numel() for each in parameters), name)
    limits.DATA_CELLS.check((x := as_array(x)).size, "The input")
    like = next(iter(parameters), torch.zeros(0))
    example = torch.tensor(as_tensor(x).copy(), dtype=like.dtype, device=like.device)
    with _evaluating(module), torch.no_grad(), warnings.catch_warnings(action="ignore"):
        model = _opened(module, example, name)
    return replace(model, network=model.network.with_parameters(model.network.parameters))


def _opened(module: Any, x: Any, name: str) -> Model:
    """The last model again if the module is shown to be unchanged, and otherwise a new one."""
    from lcnn_viz.nn.importing.onnx_graph import read_onnx
    from lcnn_viz.nn.importing.recording import recording, repeats

    outline = name, x.shape, x.dtype, [path for path, _ in module.named_modules()]
    for known, known_calls, model in tuple(_last):
        if known == outline and repeats(module, known_calls):
            return model
    _last.clear()
    try:
        with recording(module) as calls:
            graph = _exported(module, x.clone())  # A copy, which only the module could keep alive.
    except Exception as error:  # The module's own code may raise anything.
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"{name} could not be traced on an input of {shape_text(x.shape)}: {reason:.300}"
        ) from error
    weights = {path: _array(each) for path, each in module.state_dict().items()}
    model = read_onnx(graph, None, name, given=weights)
    if calls:
        _last.append((outline, calls, model))
    return model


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
