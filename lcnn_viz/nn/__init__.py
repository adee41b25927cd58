"""Build, run, check and train a whole CNN of any rank. See docs/networks.md."""

from lcnn_viz.data.datasets_file import read_data_set
from lcnn_viz.data.examples import DataSet, data_set
from lcnn_viz.nn.activations import (
    ELU,
    GELU,
    Clip,
    Erf,
    HardSigmoid,
    HardSwish,
    Identity,
    LeakyReLU,
    ReLU,
    ReLU6,
    Sigmoid,
    SiLU,
    Softplus,
    Tanh,
    TanhGELU,
)
from lcnn_viz.nn.adaptive import AdaptiveMaxPool, AdaptiveMeanPool, GlobalMaxPool, GlobalMeanPool
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.dense import Dense
from lcnn_viz.nn.dropout import Dropout
from lcnn_viz.nn.files import load_network, save_network
from lcnn_viz.nn.flatten import Flatten, Reshape
from lcnn_viz.nn.gradient_check import check_input, check_parameter
from lcnn_viz.nn.importing import load_model
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.losses import SoftmaxCrossEntropy, SquaredError
from lcnn_viz.nn.merging import Add, Concatenate, Multiply
from lcnn_viz.nn.model import Model, Scaling
from lcnn_viz.nn.network import Network, Node
from lcnn_viz.nn.normalization import BatchNorm, Scale
from lcnn_viz.nn.optimizers import SGD, Adam
from lcnn_viz.nn.padding import Pad, Take
from lcnn_viz.nn.pooling import MaxPool, MeanPool, Pool
from lcnn_viz.nn.resizing import Resize
from lcnn_viz.nn.softmax import LogSoftmax, Softmax
from lcnn_viz.nn.summary import field_box, field_size, summarize
from lcnn_viz.nn.tasks import TASKS
from lcnn_viz.nn.tracing import Trace, open_model
from lcnn_viz.nn.training import Diverged, score, train
from lcnn_viz.nn.transposed import TransposedConvolution
from lcnn_viz.nn.upsampling import Upsample

__all__ = [
    "ELU",
    "GELU",
    "SGD",
    "TASKS",
    "Adam",
    "AdaptiveMaxPool",
    "AdaptiveMeanPool",
    "Add",
    "BatchNorm",
    "Clip",
    "Concatenate",
    "Convolution",
    "DataSet",
    "Dense",
    "Diverged",
    "Dropout",
    "Erf",
    "Flatten",
    "GlobalMaxPool",
    "GlobalMeanPool",
    "HardSigmoid",
    "HardSwish",
    "Identity",
    "Layer",
    "LeakyReLU",
    "LogSoftmax",
    "MaxPool",
    "MeanPool",
    "Model",
    "Multiply",
    "Network",
    "Node",
    "Pad",
    "Pool",
    "ReLU",
    "ReLU6",
    "Reshape",
    "Resize",
    "Scale",
    "Scaling",
    "SiLU",
    "Sigmoid",
    "Softmax",
    "SoftmaxCrossEntropy",
    "Softplus",
    "SquaredError",
    "Take",
    "Tanh",
    "TanhGELU",
    "Trace",
    "TransposedConvolution",
    "Upsample",
    "check_input",
    "check_parameter",
    "data_set",
    "field_box",
    "field_size",
    "load_model",
    "load_network",
    "open_model",
    "read_data_set",
    "save_network",
    "score",
    "summarize",
    "train",
]
