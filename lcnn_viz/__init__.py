"""A convolution of any rank is one sparse layer of neurons: sop = Wᵀ·vec(T)."""

from lcnn_viz import nn
from lcnn_viz.core.convolution import feature_maps
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.filters import Filter
from lcnn_viz.core.indices import cell_at, linear_index
from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.core.pooling import max_pool
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.data.readers import read_tensor
from lcnn_viz.drawing.figure import figure
from lcnn_viz.hosts.notebook import scene, trace

__all__ = [
    "Filter",
    "InputError",
    "PartialNetwork",
    "PowerTensor",
    "cell_at",
    "feature_maps",
    "figure",
    "linear_index",
    "max_pool",
    "nn",
    "read_tensor",
    "scene",
    "trace",
]
