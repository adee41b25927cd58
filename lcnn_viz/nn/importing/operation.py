"""A node of the ONNX graph that is being read."""

from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.importing.builder import Value
from lcnn_viz.nn.onnx_node import OnnxNode


class Operation(OnnxNode):
    """What the network computes is a Value."""

    @property
    def x(self) -> Value:
        if not isinstance(self.inputs[0], Value):
            raise InputError("Its first input is a constant, not something that the network computes.")
        return self.inputs[0]
