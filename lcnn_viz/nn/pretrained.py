"""Networks that come with their weights. See docs/models.md."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.checks import one_of
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.hub import HubFile
from lcnn_viz.data.resizing import as_picture, middle_square
from lcnn_viz.nn import resnet
from lcnn_viz.nn.activations import ReLU
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.dense import Dense
from lcnn_viz.nn.flatten import Flatten
from lcnn_viz.nn.max_pooling import MaxPool
from lcnn_viz.nn.model import Model, Scaling
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.unet import unet
from lcnn_viz.paths import ASSETS
from lcnn_viz.work.jobs import Work, as_share, finish

LENET_WEIGHTS = ASSETS / "lenet" / "weights.npz"
RESNET_WEIGHTS = HubFile(
    "timm/resnet18.a1_in1k",
    "model.safetensors",
    "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
)
IMAGENET_NAMES = HubFile(
    "microsoft/resnet-50",
    "config.json",
    "34c2154c194f829b11125337b98c8f5f9965ff19",
    "a1be0f56d516d0b55f9844ce0fbfe5fb359195cba6c6c102d41ae6c202c84d5e",
)
IMAGENET_SCALING = Scaling(mean=(0.485, 0.456, 0.406), deviation=(0.229, 0.224, 0.225))
RESNET_SHORT_SIDE = 235  # The weights' authors test on the middle 95%.
DOWNLOADS = {"lenet": (), "unet": (), "resnet18": (RESNET_WEIGHTS, IMAGENET_NAMES)}
RESNET_MISSING = (
    "ResNet-18's weights are not on this computer, or are damaged. Whoever runs the app can download them "
    "(47 MB, from the Hugging Face hub) with the command: lcnn-viz fetch resnet18"
)
_OPEN: dict[str, Model] = {}


def untrained_lenet(seed: int = 0) -> Network:
    """LeNet-5's shapes, with today's ReLU and max pooling."""
    features = [Convolution(6, 5, padding=2), ReLU(), MaxPool(2), Convolution(16, 5), ReLU(), MaxPool(2)]
    classifier = [Flatten(), Dense(120), ReLU(), Dense(84), ReLU(), Dense(10)]
    return Network((28, 28), [*features, *classifier], seed=seed, dtype=np.float32)


@cache
def lenet() -> Model:
    """It takes N×1×28×28, from 0 to 1, white on black. data/digits.py makes any digit so."""
    with np.load(LENET_WEIGHTS) as file:
        network = untrained_lenet().with_parameters(file["parameters"])
    return Model("LeNet", network, "channels first", tuple("0123456789")).frozen()


def resnet18() -> Model:
    """It takes N×3×224×224, after its `scaling`. This never downloads, so a visitor may cause the call."""
    return finish(resnet18_in_steps())


def resnet18_in_steps() -> Work[Model]:
    """Its weights are checked and read once, a few milliseconds at a time."""
    if "resnet18" in _OPEN:
        return _OPEN["resnet18"]
    outline = resnet18_outline()
    if not (path := (yield from as_share(RESNET_WEIGHTS.checked_path(), 0, 1, 2))):
        raise InputError(RESNET_MISSING)
    from safetensors import safe_open

    with safe_open(path, "numpy") as file:
        network = yield from as_share(resnet.resnet18_network(file.get_tensor), 1, 1, 2)
    return _OPEN.setdefault("resnet18", replace(outline, network=network).frozen())


@cache
def resnet18_outline() -> Model:
    """Its layers and its classes, at once. Its weights are not yet the trained ones."""
    if not (names := IMAGENET_NAMES.read()) or not RESNET_WEIGHTS.path():
        raise InputError(RESNET_MISSING)
    synonyms = json.loads(names)["id2label"]
    classes = tuple(synonyms[str(number)].split(",")[0] for number in range(len(synonyms)))
    return Model("ResNet-18", resnet.untrained_resnet18(), "channels first", classes, IMAGENET_SCALING)


def is_open(name: str) -> bool:
    """Whether the model is to be had at once."""
    return name in _OPEN or not _downloads(name)


def resnet_picture(picture: ArrayLike) -> Floats:
    """The middle of any picture, as 224×224×3 from 0 to 1. The model's `scaling` comes next."""
    square = middle_square(as_picture(picture), resnet.SIDE, RESNET_SHORT_SIDE)
    return np.asarray(square.clip(0, 1) * np.ones(3))


def is_fetched(name: str) -> bool:
    return all(file.path() for file in _downloads(name))


def fetch(name: str) -> None:
    """Download what a model lacks. Only the person who runs the program may cause this, never a visitor."""
    for file in _downloads(name):
        file.fetch()


def _downloads(name: str) -> tuple[HubFile, ...]:
    one_of(name, tuple(DOWNLOADS), "model")
    return DOWNLOADS[name]


MODELS: dict[str, Callable[[], Model]] = {"lenet": lenet, "unet": unet, "resnet18": resnet18}
OUTLINES = MODELS | {"resnet18": resnet18_outline}
