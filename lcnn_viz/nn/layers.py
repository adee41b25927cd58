"""The list of layers. Links, menus, and the readers of PyTorch and of ONNX are all read off it."""

from lcnn_viz.nn.activations import Identity, LeakyReLU, ReLU, Sigmoid, Tanh
from lcnn_viz.nn.adaptive import AdaptiveMaxPool, AdaptiveMeanPool, GlobalMaxPool, GlobalMeanPool
from lcnn_viz.nn.channels import ChannelShuffle, PixelShuffle, TakeChannels
from lcnn_viz.nn.clipped_activations import Clip, HardSigmoid, HardSwish, ReLU6
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.dense import Dense
from lcnn_viz.nn.dropout import ChannelDropout, Dropout
from lcnn_viz.nn.flatten import Flatten, Reshape
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.max_pooling import MaxPool
from lcnn_viz.nn.mean_pooling import MeanPool
from lcnn_viz.nn.merging import Add, Concatenate, Multiply, Subtract
from lcnn_viz.nn.normalization import BatchNorm, Scale
from lcnn_viz.nn.norms import ChannelNorm, GroupNorm, InstanceNorm, LayerNorm
from lcnn_viz.nn.padding import Crop, Pad, Take
from lcnn_viz.nn.prelu import PReLU
from lcnn_viz.nn.resizing import Resize
from lcnn_viz.nn.response_norm import LocalResponseNorm
from lcnn_viz.nn.smooth_activations import ELU, GELU, Erf, Power, SiLU, Softplus, TanhGELU
from lcnn_viz.nn.softmax import LogSoftmax, Softmax
from lcnn_viz.nn.transposed import TransposedConvolution
from lcnn_viz.nn.upsampling import Upsample

__all__ = [  # noqa: RUF022 (It is the menu's order.)
    "Convolution",
    "ReLU",
    "MaxPool",
    "MeanPool",
    "Dense",
    "BatchNorm",
    "Dropout",
    "Tanh",
    "Sigmoid",
    "GlobalMeanPool",
    "Upsample",
    "Flatten",
    "LayerNorm",
    "GroupNorm",
    "InstanceNorm",
    "PReLU",
    "ChannelNorm",
    "TransposedConvolution",
    "Identity",
    "ReLU6",
    "Clip",
    "LeakyReLU",
    "ELU",
    "GELU",
    "TanhGELU",
    "SiLU",
    "HardSigmoid",
    "HardSwish",
    "Softplus",
    "Erf",
    "Power",
    "Softmax",
    "LogSoftmax",
    "GlobalMaxPool",
    "AdaptiveMeanPool",
    "AdaptiveMaxPool",
    "ChannelDropout",
    "Scale",
    "LocalResponseNorm",
    "Add",
    "Subtract",
    "Multiply",
    "Concatenate",
    "Pad",
    "Crop",
    "Take",
    "TakeChannels",
    "ChannelShuffle",
    "PixelShuffle",
    "Resize",
    "Reshape",
]
LAYERS: list[type[Layer]] = [globals()[name] for name in __all__]
