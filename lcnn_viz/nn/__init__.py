"""Build, run, check and train a whole CNN of any rank. See docs/networks.md."""

from lcnn_viz.data.datasets_file import read_data_set
from lcnn_viz.data.examples import DataSet, data_set
from lcnn_viz.nn import layers
from lcnn_viz.nn.augmentation import Augmentation
from lcnn_viz.nn.files import load_network, save_network
from lcnn_viz.nn.gradient_check import check_input, check_parameter
from lcnn_viz.nn.importing import load_model
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.layers import *  # noqa: F403
from lcnn_viz.nn.losses import SoftmaxCrossEntropy, SquaredError
from lcnn_viz.nn.model import Model, Scaling
from lcnn_viz.nn.network import Network, Node
from lcnn_viz.nn.optimizers import SGD, Adam
from lcnn_viz.nn.pooling import Pool
from lcnn_viz.nn.summary import field_box, field_size, summarize
from lcnn_viz.nn.tasks import TASKS
from lcnn_viz.nn.tracing import Trace, open_model
from lcnn_viz.nn.training import Diverged, score, train

__all__ = [
    "SGD",
    "TASKS",
    "Adam",
    "Augmentation",
    "DataSet",
    "Diverged",
    "Layer",
    "Model",
    "Network",
    "Node",
    "Pool",
    "Scaling",
    "SoftmaxCrossEntropy",
    "SquaredError",
    "Trace",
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
__all__ += layers.__all__
