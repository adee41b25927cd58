"""A network as a JSON file: its shape, each layer's settings, and the parameters to the last bit."""

import json
from dataclasses import fields
from typing import Any

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.filters import Filter
from lcnn_viz.nn.layer import Layer, kind_of
from lcnn_viz.nn.losses import SoftmaxCrossEntropy, SquaredError
from lcnn_viz.nn.network import Network, Node
from lcnn_viz.nn.pooling import Pool

FORMAT, VERSION = "lcnn-viz network", 2
KINDS_OF_VERSION_1 = {
    "Convolution",
    "Dense",
    "Flatten",
    "Identity",
    "MaxPool",
    "MeanPool",
    "ReLU",
    "Sigmoid",
    "Tanh",
    "Upsample",
}
LOSSES = {loss.title: loss for loss in (SoftmaxCrossEntropy, SquaredError)}


def save_network(network: Network) -> bytes:
    network.check_own_layers("saved")
    content = {
        "format": FORMAT,
        "version": VERSION,
        "shape": network.shape,
        "channels": network.channels,
        "dtype": network.dtype.name,
        "layers": network.layers,
        "reads": network.reads,
        "names": network.names,
        "loss": network.loss.title,
        "parameters": network.parameters,
        "statistics": network.statistics,
    }
    return json.dumps(content, default=_plain, allow_nan=False).encode()


def load_network(data: bytes) -> Network:
    """Only known layers are built, and their settings pass the same checks and limits as any others."""
    limits.UPLOAD_BYTES.check(len(data), "The file")
    limits.CELLS.check(data.count(b","), "The file")
    limits.TEXT_ROWS.check(data.count(b"[") + data.count(b"{"), "The file")
    try:
        content = json.loads(data)
        if content["format"] != FORMAT:
            raise KeyError("format")
        if content["version"] == 1:
            content = _from_version_1(content)
        if content["version"] != VERSION:
            raise InputError(
                f"The network's file has format version {content['version']!r:.20}, but this program reads "
                f"up to version {VERSION}. Update lcnn-viz."
            )
        layers = zip(_built(content["layers"]), content["reads"], content["names"], strict=True)
        nodes = [Node(layer, reads, str(name)) for layer, reads, name in layers]
        loss = LOSSES[content["loss"]]()
        dtype = {"float32": np.float32, "float64": np.float64}[content["dtype"]]
        network = Network(content["shape"], nodes, loss, channels=bool(content["channels"]), dtype=dtype)
        parameters = content["parameters"]
        statistics = [
            [as_tensor(each, "A running statistic") for each in arrays] for arrays in content["statistics"]
        ]
        return network.with_parameters(
            parameters and as_tensor(parameters, "The list of parameters"), statistics
        )
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, RecursionError, OverflowError):
        raise InputError(
            "The file is not a network saved by lcnn-viz, or is damaged. Save it again."
        ) from None


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """It had a plain list of layers, an input without channels, a bias that was only on or off, and
    the same names for a user's layers as for ours."""
    for layer in (layers := content["layers"]):
        if layer["kind"] == "Convolution" and "bias" in layer:
            layer["bias"] = bool(layer["bias"])
        if (users := f"own {layer['kind']}") in Layer.kinds or layer["kind"] not in KINDS_OF_VERSION_1:
            layer["kind"] = users
    added = {
        "channels": False,
        "dtype": "float64",
        "reads": [[-1]] * len(layers),
        "names": [""] * len(layers),
        "statistics": [[]] * len(layers),
    }
    return content | added | {"version": 2}


def _plain(value: Any) -> Any:
    """What JSON lacks, in terms of what it has. A masked cell becomes a Filter's hole."""
    if np.ma.isMaskedArray(value):
        return Filter(value.filled(0), holes=np.ma.getmaskarray(value))
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    settings = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
    if isinstance(value, Filter) and np.ma.isMaskedArray(masked := settings["values"]):
        holes = np.logical_or(np.ma.getmaskarray(masked), False if value.holes is None else value.holes)
        settings |= {"values": masked.filled(0), "holes": holes}
    return {"kind": kind_of(type(value)), **settings}


def _built(value: Any) -> Any:
    if isinstance(value, list):
        return [_built(each) for each in value]
    if not isinstance(value, dict):
        return value
    kinds: dict[str, Any] = {**Layer.kinds, "Filter": Filter, "Pool": Pool}
    if (kind := value.pop("kind")) not in kinds:
        raise InputError(f"The network has a layer of the unknown kind {kind!r:.40}. Import its class first.")
    return kinds[kind](**{name: _built(each) for name, each in value.items()})
