"""From the bytes of an .onnx file to a Model, node by node."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.explaining import Role
from lcnn_viz.nn.importing import arithmetic, shapes
from lcnn_viz.nn.importing.builder import Array, Builder, Value
from lcnn_viz.nn.importing.constants import folded
from lcnn_viz.nn.importing.operation import Operation
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.layers import LAYERS
from lcnn_viz.nn.model import Model


def _declared(kind: type[Layer], net: Builder, op: Operation) -> Value:
    """An operator that a layer's own file reads. Activations take their input in any layout."""
    op.channels_last = net.lies_last(op.x)
    layer, weights, statistics, channels_last = kind.from_onnx(op)
    x = op.x if layer.cellwise and not weights else net.arranged(op.x, channels_last)
    return net.add(layer, x, weights=tuple(weights), statistics=tuple(statistics))


OPERATORS: dict[str, Callable[[Builder, Operation], Any]] = {
    **{name: partial(_declared, layer) for layer in LAYERS for name in vars(layer).get("onnx", ())},
    **arithmetic.OPERATORS,
    **shapes.OPERATORS,
}
WINDOWED = {name for layer in LAYERS if layer.role in (Role.WEIGHING, Role.POOLING) for name in layer.onnx}
DOMAINS = ("", "ai.onnx", "lcnn_viz")
# What a bad node causes.
DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, OSError)
NOT_ONNX = "The file is not an ONNX model, or is damaged. Export it again."


@np.errstate(all="ignore")
def read_onnx(
    data: bytes,
    shape: Shape | None,
    name: str,
    second_file: Callable[[str], bytes] = lambda location: b"",
    given: dict[str, Array] | None = None,
) -> Model:
    """`given` has weights that the graph lists among its inputs."""
    try:
        return GraphReader(onnx.load_model_from_string(data), shape, second_file, given or {}).model(name)
    except InputError:
        raise
    except (DecodeError, *DAMAGE):
        raise InputError(NOT_ONNX) from None


class GraphReader:
    def __init__(
        self,
        file: onnx.ModelProto,
        shape: Shape | None,
        second_file: Callable[[str], bytes],
        given: dict[str, Array],
    ) -> None:
        self.graph, self.second_file = file.graph, second_file
        if not self.graph.node:
            raise InputError(NOT_ONNX)
        limits.MODEL_NODES.check(len(self.graph.node) + len(self.graph.initializer), "The model")
        self.opset = max(each.version for each in file.opset_import if each.domain in DOMAINS[:2])
        stored = {each.name for each in self.graph.initializer} | given.keys()
        inputs = [each for each in self.graph.input if each.name not in stored]
        if len(inputs) != 1 or len(self.graph.output) != 1:
            raise InputError(
                f"The model has {len(inputs)} inputs and {len(self.graph.output)} outputs. "
                "Export it with one of each."
            )
        self.dtype = (
            np.float64 if inputs[0].type.tensor_type.elem_type == onnx.TensorProto.DOUBLE else np.float32
        )
        batch, shape = _input_shape(inputs[0], shape)
        self.net = Builder(shape, batch, _has_channels_last(file, inputs[0].name, shape))
        self.values: dict[str, Any] = given | {
            each.name: self._array(each) for each in self.graph.initializer
        }
        self.values |= {"": None, inputs[0].name: self.net.input}

    def model(self, name: str) -> Model:
        self._join_biases()
        for number, node in enumerate(self.graph.node, 1):
            self.net.name = _layer_name(node)
            try:
                self.values[node.output[0]] = self._result(node)
            except DAMAGE as error:
                reason = (
                    error
                    if isinstance(error, InputError)
                    else "Its settings do not fit its input, or are damaged."
                )
                raise InputError(
                    f"Layer {self.net.name or number!r:.80} ({node.op_type:.40}): {reason}"
                ) from None
        if not isinstance(output := self.values.get(self.graph.output[0].name), Value):
            raise InputError("The model's output is not a batch of values that follow from its input.")
        return self.net.model(name, output, self.dtype)

    def _result(self, node: onnx.NodeProto) -> Any:
        if missing := [name for name in node.input if name not in self.values]:
            raise InputError(
                f"It reads {missing[0]!r:.60}, which is not the first output of an earlier layer."
            )
        attributes = {each.name: self._attribute(each) for each in node.attribute}
        op = Operation(node.op_type, [self.values[name] for name in node.input], attributes, self.opset)
        if node.domain in DOMAINS:
            if op.kind == "CastLike" and isinstance(op.inputs[1], Value):
                op.inputs[1] = np.zeros(0, self.dtype)
            if all(each is None or isinstance(each, np.ndarray) for each in op.inputs):
                if op.kind == "Shape":
                    return np.array(op.inputs[0].shape, np.int64)[op.get("start", 0) : op.get("end")]
                if (constant := folded(self.net, op)) is not None:
                    return np.asarray(constant)
            elif op.kind in OPERATORS:
                return OPERATORS[op.kind](self.net, op)
        raise InputError("There is no such layer here. Replace it with one of those in docs/models.md.")

    def _join_biases(self) -> None:
        """Some exporters write a dense layer as MatMul, then Add. That Add becomes the layer's bias."""
        uses = Counter(name for node in self.graph.node for name in node.input) + Counter(
            [self.graph.output[0].name]
        )
        products = {node.output[0]: node for node in self.graph.node if node.op_type == "MatMul"}
        for node in self.graph.node:
            follows = node.op_type == "Add" and node.input[0] in products and uses[node.input[0]] == 1
            if follows and isinstance(self.values.get(node.input[1]), np.ndarray):
                products[node.input[0]].input.append(node.input.pop())
                node.op_type = "Identity"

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
    """The batch size that the file's shapes speak of, and one example's shape."""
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
    return batch or 1, tuple(sizes)


def _has_channels_last(file: onnx.ModelProto, name: str, shape: Shape) -> bool:
    """ONNX's windows need channels first, so such an input is turned before it meets any."""
    paths: dict[str, set[str]] = {name: set()}
    for node in file.graph.node:
        if read := [paths[each] for each in node.input if each in paths]:
            before = set.union(*read)
            if node.op_type in WINDOWED:
                return "Transpose" in before or ("Reshape" in before and shape[-1] == 1)
            if node.op_type != "Shape":
                paths[node.output[0]] = before | {node.op_type}
    return bool(file.producer_name == "tf2onnx")  # With no windows to tell, Keras's own layout.


def _layer_name(node: onnx.NodeProto) -> str:
    """The path of the PyTorch module that it came from, as in layer1.0.conv1, or else the node's own name."""
    for entry in node.metadata_props:
        if entry.key == "pkg.torch.onnx.name_scopes":
            return str(["", "", *re.findall(r"'([^']*)'", entry.value[:2000])][-2][:200])
    if not node.name.startswith("/"):
        return str(node.name[:200])
    scopes = [*node.name[:200].split("/")[1:-1], ""]
    return ".".join(scope for scope, inner in pairwise(scopes) if not inner.startswith(f"{scope}."))
