"""One view per kind of layer. Any other kind gets the plain LayerView: its numbers, but no sums."""

import lcnn_viz.nn as nn
from lcnn_viz.drawing.cnn.layers.cellwise import ActivationView, BatchNormView, DropoutView
from lcnn_viz.drawing.cnn.layers.convolution import ConvolutionView
from lcnn_viz.drawing.cnn.layers.dense import DenseView
from lcnn_viz.drawing.cnn.layers.listed import AdaptiveMaxView, CopyingView, SeparableView, SoftmaxView
from lcnn_viz.drawing.cnn.layers.merging import AddView, MultiplyView
from lcnn_viz.drawing.cnn.layers.pooling import MaxPoolView, MeanPoolView
from lcnn_viz.drawing.cnn.layers.transposed import TransposedView
from lcnn_viz.drawing.cnn.layers.upsampling import UpsampleView
from lcnn_viz.drawing.cnn.layers.view import LayerView
from lcnn_viz.nn.activations import Activation
from lcnn_viz.nn.flatten import Rearrangement
from lcnn_viz.nn.separable import Separable

VIEWS: dict[type, type[LayerView]] = {
    nn.Convolution: ConvolutionView,
    nn.TransposedConvolution: TransposedView,
    Activation: ActivationView,
    nn.MaxPool: MaxPoolView,
    nn.MeanPool: MeanPoolView,
    nn.AdaptiveMaxPool: AdaptiveMaxView,
    nn.Upsample: UpsampleView,
    Rearrangement: CopyingView,
    Separable: SeparableView,
    nn.BatchNorm: BatchNormView,
    nn.Dropout: DropoutView,
    nn.Softmax: SoftmaxView,
    nn.Multiply: MultiplyView,
    nn.Dense: DenseView,
    nn.Add: AddView,
}


def view_class(layer: nn.Layer) -> type[LayerView]:
    views = (VIEWS[kind] for kind in type(layer).__mro__ if kind in VIEWS)
    return next((view for view in views if view.explains(layer)), LayerView)
