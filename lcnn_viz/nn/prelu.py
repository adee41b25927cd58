"""PReLU: a leaky ReLU that learns its leak."""

from dataclasses import dataclass

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Mask, Shape
from lcnn_viz.core.checks import finite
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.nn.arguments import Count, Flag, Number, Tensor
from lcnn_viz.nn.calls import Call, Signature, function, written
from lcnn_viz.nn.explaining import Equation, Form, Role, Words
from lcnn_viz.nn.layer import Cellwise, Made, Stage, Weights
from lcnn_viz.nn.links import LinkSpelling
from lcnn_viz.nn.maps import Maps, one_block
from lcnn_viz.nn.onnx_node import OnnxNode


@dataclass(eq=False)
class PReLU(Cellwise):
    """x above 0, and leak·x below. It learns one leak for all, or one `per_channel`, starting from `leak`."""

    title = "PReLU"
    form, role = Form.FUNCTION, Role.ACTIVATION
    link = LinkSpelling("prelu", options={"per_channel": Flag(False), "leak": Number(0.25)}, menu="PReLU")
    pytorch = (
        Signature("PReLU", num_parameters=Count(1, fits="leak_count"), init=Number(0.25, sets="leak")),
        function("prelu", weight=Tensor()),
    )
    onnx = ("PRelu",)
    per_channel: bool = False
    leak: float = 0.25

    def connect(self, maps: Maps) -> Maps:
        finite(self.leak, "leak")
        if self.per_channel:
            one_block(maps, self.title)
        self.leak_count = self.channels_in if self.per_channel else 1
        return maps

    @property
    def weight_shapes(self) -> list[Shape]:
        return [(self.leak_count, 1)]

    def first_weights(self, random: np.random.RandomState) -> Weights:
        return [np.full(self.leak_count, self.leak)]

    def forward(self, inputs: Floats, weights: Weights) -> tuple[Floats, None]:
        return self._leaked(inputs, inputs, weights[0]), None

    def backward(self, stage: Stage, gradient: Floats) -> Floats:
        return self._leaked(gradient, stage.inputs, stage.weights[0])

    def weight_gradients(self, stage: Stage, gradient: Floats) -> Weights:
        return [(np.minimum(stage.inputs, 0) * gradient).reshape(self.leak_count, -1).sum(axis=1)]

    def _leaked(self, values: Floats, inputs: Floats, leaks: Floats) -> Floats:
        """The values, times the leak wherever the input is not above 0."""
        return np.where(inputs > 0, values, (values.reshape(len(leaks), -1) * leaks).reshape(values.shape))

    def switches(self, stage: Stage) -> Mask:
        return stage.inputs > 0

    def equation(self, stage: Stage, outputs: Ints) -> Equation:
        leaks = stage.weights[0][outputs // (len(stage.outputs) // self.leak_count), 0]
        return Equation("max({x}, 0) + {leak}·min({x}, 0)", {"x": stage.inputs[outputs, 0], "leak": leaks})

    @property
    def words(self) -> Words:
        return Words(
            "PReLU: a positive number passes, and a negative one is multiplied by a leak that is learnt.",
            "Back through PReLU: multiply by 1, or by the leak where the input was negative.",
            "slope·∂",
        )

    @classmethod
    def from_pytorch(cls, call: Call) -> Made:
        if call.signature.is_module:
            return Made(cls(call["num_parameters"] > 1, call["init"]))
        return Made(cls(call["weight"].size > 1), [call["weight"]])

    def line(self, notation: Notation) -> str:
        return written(self.pytorch[0], 0, **self.pytorch_arguments(self.pytorch[0], notation))

    @classmethod
    def from_onnx(cls, node: OnnxNode) -> Made:
        leaks = node.array(1)
        channels = (1,) * (len(node.shape) + 1 - leaks.ndim) + leaks.shape
        last = node.channels_last and channels[-1] == leaks.size
        if not last and leaks.size != channels[1]:
            raise InputError("Only one leak for all, or one for each channel, can be opened.")
        return Made(cls(leaks.size > 1), [leaks], channels_last=last)
