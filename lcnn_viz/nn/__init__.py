"""Build, run, check and train a whole CNN of any rank. See docs/networks.md."""

from lcnn_viz.data.datasets_file import read_data_set
from lcnn_viz.data.examples import DataSet, data_set
from lcnn_viz.nn.activations import Identity, ReLU, Sigmoid, Tanh
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.dense import Dense
from lcnn_viz.nn.files import load_network, save_network
from lcnn_viz.nn.flatten import Flatten
from lcnn_viz.nn.gradient_check import check_input, check_parameter
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.losses import SoftmaxCrossEntropy, SquaredError
from lcnn_viz.nn.network import Network, Node
from lcnn_viz.nn.optimizers import SGD, Adam
from lcnn_viz.nn.pooling import MaxPool, MeanPool, Pool
from lcnn_viz.nn.tasks import TASKS
from lcnn_viz.nn.training import Diverged, score, train
from lcnn_viz.nn.upsampling import Upsample

__all__ = [
    "SGD",
    "TASKS",
    "Adam",
    "Convolution",
    "DataSet",
    "Dense",
    "Diverged",
    "Flatten",
    "Identity",
    "Layer",
    "MaxPool",
    "MeanPool",
    "Network",
    "Node",
    "Pool",
    "ReLU",
    "Sigmoid",
    "SoftmaxCrossEntropy",
    "SquaredError",
    "Tanh",
    "Upsample",
    "check_input",
    "check_parameter",
    "data_set",
    "load_network",
    "read_data_set",
    "save_network",
    "score",
    "train",
]
