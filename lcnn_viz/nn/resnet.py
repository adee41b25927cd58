"""ResNet-18 (He and others, 2015) from our layers. A layer's PyTorch name finds its weights."""

from collections.abc import Callable, Iterator

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.nn.activations import ReLU
from lcnn_viz.nn.adaptive import GlobalMeanPool
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.dense import Dense
from lcnn_viz.nn.flatten import Flatten
from lcnn_viz.nn.max_pooling import MaxPool
from lcnn_viz.nn.merging import Add
from lcnn_viz.nn.network import Network, Node
from lcnn_viz.nn.normalization import BatchNorm
from lcnn_viz.work.jobs import Work

SIDE = 224


def untrained_resnet18() -> Network:
    return Network((SIDE, SIDE, 3), list(_nodes()), channels=True, dtype=np.float32)


def resnet18_network(tensor: Callable[[str], Floats]) -> Work[Network]:
    """`tensor` gives the weights of a name, laid out as in PyTorch."""
    network = untrained_resnet18()
    network.parameters = np.empty(network.parameter_count, np.float32)
    for number, node in enumerate(_nodes()):
        yield number / len(network.layers)
        arrays = network.weights[number] + network.statistics[number]
        for array, stored in zip(arrays, _arrays(node, tensor), strict=True):
            array[...] = stored.reshape(array.shape)
    return network


def _nodes() -> Iterator[Node]:
    yield Node(Convolution(64, 7, stride=2, padding=3, bias=False), name="conv1")
    yield Node(BatchNorm(), name="bn1")
    yield Node(ReLU(), name="relu")
    yield Node(MaxPool(3, stride=2, padding=1), name="maxpool")
    for number, filters in enumerate((64, 128, 256, 512), 1):
        yield from _block(f"layer{number}.0", filters, stride=1 if number == 1 else 2)
        yield from _block(f"layer{number}.1", filters, stride=1)
    yield Node(GlobalMeanPool(), name="avgpool")
    yield Node(Flatten(), name="flatten")
    yield Node(Dense(1000), name="fc")


def _block(name: str, filters: int, stride: int) -> Iterator[Node]:
    """Two convolutions, added to the block's own input. With a stride, that input is shrunk to match."""
    yield Node(Convolution(filters, 3, stride, padding=1, bias=False), name=f"{name}.conv1")
    yield Node(BatchNorm(), name=f"{name}.bn1")
    yield Node(ReLU(), name=f"{name}.relu1")
    yield Node(Convolution(filters, 3, padding=1, bias=False), name=f"{name}.conv2")
    yield Node(BatchNorm(), name=f"{name}.bn2")
    if stride == 1:
        yield Node(Add(), (-1, -6), f"{name}.add")
    else:
        yield Node(Convolution(filters, 1, stride, bias=False), (-6,), f"{name}.downsample.0")
        yield Node(BatchNorm(), name=f"{name}.downsample.1")
        yield Node(Add(), (-3, -1), f"{name}.add")
    yield Node(ReLU(), name=f"{name}.relu2")


def _arrays(node: Node, tensor: Callable[[str], Floats]) -> list[Floats]:
    """PyTorch reads a filter row by row, where Lemma 2 goes down its columns. Its dense W is our Wᵀ."""
    match node.layer:
        case Convolution():
            return [tensor(f"{node.name}.weight").swapaxes(2, 3)]
        case BatchNorm():
            return [
                tensor(f"{node.name}.{each}") for each in ("weight", "bias", "running_mean", "running_var")
            ]
        case Dense():
            return [tensor(f"{node.name}.weight").T, tensor(f"{node.name}.bias")]
    return []
