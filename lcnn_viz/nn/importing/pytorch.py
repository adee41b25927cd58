"""A torch.nn.Module goes through PyTorch's own ONNX exporter, in memory, and is then read like any file."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import lru_cache
from io import BytesIO
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.nn.importing.files import load_model
from lcnn_viz.nn.model import Model, as_array

OPSET = 20


def model_of_module(module: Any, x: Any) -> Model:
    """The module as it runs on the batch `x` in evaluation mode. It is left as it was."""
    import torch

    parameters, name, file = list(module.parameters()), type(module).__name__, BytesIO()
    if any(map(torch.nn.parameter.is_lazy, parameters)):
        raise InputError(f"{name} has lazy layers, which have no weights yet. Run it once first.")
    limits.NETWORK_PARAMETERS.check(sum(each.numel() for each in parameters), name)
    limits.DATA_CELLS.check((x := as_array(x)).size, "The input")
    like = next(iter(parameters), torch.zeros(0))
    example = torch.tensor(as_tensor(x).copy(), dtype=like.dtype, device=like.device)
    with (
        _evaluating(module),
        _own_operators(torch.onnx),
        torch.no_grad(),
        warnings.catch_warnings(action="ignore"),
    ):
        try:
            # This exporter needs no further package. Without folding, batch norm stays a layer.
            torch.onnx.export(
                module, (example,), file, dynamo=False, do_constant_folding=False, opset_version=OPSET
            )
        except Exception as error:  # The module's own code may raise anything.
            reason = str(error).partition("\n")[0]
            raise InputError(
                f"{name} could not be traced on an input of {shape_text(x.shape)}: {reason:.300}"
            ) from error
    model = _opened(file.getvalue(), name)
    return replace(model, network=model.network.with_parameters(model.network.parameters))


@lru_cache(maxsize=1)
def _opened(exported: bytes, name: str) -> Model:
    """Only its export shows that a module is unchanged, since its code may read anything."""
    return load_model(exported, name=name)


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
