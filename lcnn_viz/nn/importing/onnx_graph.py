"""From the bytes of an .onnx file to a Model, node by node."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.importing import arithmetic, shapes
from lcnn_viz.nn.importing.builder import Array, Builder, Value
from lcnn_viz.nn.importing.constants import folded
from lcnn_viz.nn.importing.operation import Operation
from lcnn_viz.nn.importing.refusals import MissingWeights
from lcnn_viz.nn.importing.rewriting import Chains, in_order, join_biases, join_group_norms, layer_name
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.layers import LAYERS
from lcnn_viz.nn.model import Model
from lcnn_viz.work.jobs import Work


def _declared(kind: type[Layer], net: Builder, op: Operation) -> Value:
    """An operator that a layer's own file reads. Activations take their input in any layout."""
    op.channels_last = net.lies_last(op.x)
    layer, weights, statistics, channels_last = kind.from_onnx(op)
    any_layout = layer.cellwise and not weights
    x = net.flat_if_flattened(op.x) if any_layout else net.arranged(op.x, channels_last)
    return net.add(layer, x, weights=tuple(weights), statistics=tuple(statistics))


OPERATORS: dict[str, Callable[[Builder, Operation], Any]] = {
    **{name: partial(_declared, layer) for layer in LAYERS for name in vars(layer).get("onnx", ())},
    **arithmetic.OPERATORS,
    **shapes.OPERATORS,
}
WINDOWED = ("Conv", "ConvTranspose", "MaxPool", "AveragePool", "GlobalMaxPool", "GlobalAveragePool")
DOMAINS = ("", "ai.onnx")
# What a bad node causes.
DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, OSError)
NOT_ONNX = "The file is not an ONNX model, or is damaged. Export it again."


def read_onnx(
    data: bytes, shape: Shape | None, name: str, second_file: Callable[[str], bytes]
) -> Work[Model]:
    yield 0
    try:
        net, output = yield from GraphReader(data, shape, second_file).read()
        return net.model(name, output)
    except InputError:
        raise
    except (DecodeError, *DAMAGE):
        raise InputError(NOT_ONNX) from None


class GraphReader:
    def __init__(self, data: bytes, shape: Shape | None, second_file: Callable[[str], bytes]) -> None:
        file = onnx.load_model_from_string(data)
        self.graph, self.second_file = file.graph, second_file
        if not self.graph.node:
            raise InputError(NOT_ONNX)
        self.size = len(self.graph.node) + len(self.graph.initializer)
        limits.MODEL_NODES.check(self.size, "The model")
        self.opset = max(each.version for each in file.opset_import if each.domain in DOMAINS)
        self.stored = {each.name: each for each in self.graph.initializer}
        inputs = [each for each in self.graph.input if each.name not in self.stored]
        if len(inputs) != 1 or len(self.graph.output) != 1:
            raise InputError(
                f"The model has {len(inputs)} inputs and {len(self.graph.output)} outputs. "
                "Export it with one of each."
            )
        self.nodes = in_order(self.graph.node)
        is_double = inputs[0].type.tensor_type.elem_type == onnx.TensorProto.DOUBLE
        batch, shape = _input_shape(inputs[0], shape)
        last = _has_channels_last(self.nodes, inputs[0].name, shape, file.producer_name)
        self.net = Builder(shape, batch, last, np.float64 if is_double else np.float32)
        self.values: dict[str, Any] = {"": None, inputs[0].name: self.net.input}

    def read(self) -> Work[tuple[Builder, Value]]:
        """First what follows from constants alone, since the joining of nodes depends on it."""
        chains, layers = Chains(self.nodes, [self.graph.output[0].name]), []
        join_biases(chains, self._is_stored_row)
        for number, node in enumerate(self.nodes, 1):
            if node.op_type != "If" and all(self._is_constant(name) for name in node.input if name):
                self._run(node, number)
                yield 0
            else:
                layers.append((number, node))
        join_group_norms(chains, lambda name: self._value(name) if self._is_constant(name) else None)
        for number, node in layers:
            self._run(node, number)
            yield number / len(self.nodes)
        if not isinstance(output := self.values.get(self.graph.output[0].name), Value):
            raise InputError("The model's output is not a batch of values that follow from its input.")
        return self.net, output

    @np.errstate(all="ignore")
    def _run(self, node: onnx.NodeProto, number: int) -> None:
        self.net.name = name = layer_name(node)
        try:
            result = self._branch(node, number) if node.op_type == "If" else self._result(node)
            self.values.update(
                zip(node.output, result if isinstance(result, list) else [result], strict=False)
            )
        except MissingWeights:
            raise
        except DAMAGE as error:
            is_known = isinstance(error, InputError)
            reason = error if is_known else "Its settings do not fit its input, or are damaged."
            raise InputError(f"Layer {name or number!r:.80} ({node.op_type:.40}): {reason}") from None

    def _result(self, node: onnx.NodeProto) -> Any:
        attributes = {each.name: self._attribute(each) for each in node.attribute}
        op = Operation(node.op_type, list(map(self._value, node.input)), attributes, self.opset)
        op.outputs = len(node.output)
        if node.domain in DOMAINS:
            if op.kind == "CastLike" and isinstance(op.inputs[1], Value):
                op.inputs[1] = np.zeros(0, self.net.dtype)
            if all(each is None or isinstance(each, np.ndarray) for each in op.inputs):
                if op.kind == "Shape":
                    return np.array(op.inputs[0].shape, np.int64)[op.get("start", 0) : op.get("end")]
                if (constant := folded(self.net, op)) is not None:
                    return np.asarray(constant)
            elif op.kind in OPERATORS:
                return OPERATORS[op.kind](self.net, op)
        raise InputError(
            "There is no such layer here. Replace it, or open the PyTorch module itself with lv.trace."
        )

    def _branch(self, node: onnx.NodeProto, number: int) -> list[Any]:
        """PyTorch's older exporter asks whether an axis has one cell before it squeezes it."""
        if not self._is_constant(node.input[0]):
            raise InputError("Which way it goes depends on the input. Only a fixed choice can be opened.")
        taken = "then_branch" if self._value(node.input[0]).item() else "else_branch"
        (branch,) = (each.g for each in node.attribute if each.name == taken)
        self.size += len(branch.node) + len(branch.initializer)
        limits.MODEL_NODES.check(self.size, "The model")
        self.stored |= {each.name: each for each in branch.initializer}
        for inner in in_order(branch.node):
            self._run(inner, number)
        return [self._value(each.name) for each in branch.output]

    def _is_stored_row(self, name: str) -> bool:
        return name in self.stored and prod(self.stored[name].dims[:-1]) == 1

    def _is_constant(self, name: str) -> bool:
        return name in self.stored or isinstance(self.values.get(name), np.ndarray)

    def _value(self, name: str) -> Any:
        """A stored array is unpacked when it is read, and not kept, so that weights are not held twice."""
        if name in self.values:
            return self.values[name]
        if name not in self.stored:
            raise InputError(f"It reads {name!r:.60}, which is not the first output of an earlier layer.")
        return self._array(self.stored[name])

    def _attribute(self, attribute: onnx.AttributeProto) -> Any:
        value = onnx.helper.get_attribute_value(attribute)
        if attribute.name == "to":
            return onnx.helper.tensor_dtype_to_np_dtype(value)
        if isinstance(value, onnx.TensorProto):
            return self._array(value)
        return value.decode() if isinstance(value, bytes) else value

    def _array(self, tensor: onnx.TensorProto) -> Array:
        """The onnx package is never left to find a second file by itself."""
        self.net.allow(abs(prod(tensor.dims)))
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            where = {entry.key: entry.value for entry in tensor.external_data}
            length = prod(tensor.dims) * onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
            first = int(where.get("offset", 0))
            raw = self.second_file(where["location"])[first : first + length]
            if len(raw) != length:
                raise InputError("The file of weights is too short for this model. Export both again.")
            tensor = onnx.TensorProto(dims=tensor.dims, data_type=tensor.data_type, raw_data=raw)
        array = onnx.numpy_helper.to_array(tensor)
        return (
            array
            if array.dtype.kind in "biu" or array.dtype in (np.float32, np.float64)
            else array.astype(np.float32)
        )


def _input_shape(given: onnx.ValueInfoProto, shape: Shape | None) -> tuple[int, Shape]:
    """The file's batch size, or 0 if it is open, and one example's shape."""
    declared = [max(axis.dim_value, 0) for axis in given.type.tensor_type.shape.dim]
    batch, *sizes = declared or [0] * (1 + len(shape or [0]))
    if not sizes:
        raise InputError(
            "The model's input has no batch axis. Export it with a batch of examples, as in x[None]."
        )
    if not all(sizes):
        if shape is None or len(shape) != len(sizes):
            text = "×".join(str(n or "?") for n in sizes)
            raise InputError(
                f"The model takes N×{text}. Give an input with these axes, or export it with fixed sizes."
            )
        sizes = [fixed or chosen for fixed, chosen in zip(sizes, shape, strict=True)]
    return batch, tuple(sizes)


def _has_channels_last(nodes: list[onnx.NodeProto], name: str, shape: Shape, producer: str) -> bool:
    """ONNX's windows need channels first, so such an input is turned before it meets any."""
    paths: dict[str, set[str]] = {name: set()}
    for node in nodes:
        if read := [paths[each] for each in node.input if each in paths]:
            before = set.union(*read)
            if node.op_type in WINDOWED:
                return "Transpose" in before or ("Reshape" in before and shape[-1] == 1)
            if node.op_type != "Shape":
                paths[node.output[0]] = before | {node.op_type}
    return producer == "tf2onnx"  # With no windows to tell, Keras's own layout.
