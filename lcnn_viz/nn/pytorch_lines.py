"""From our layers to the lines of PyTorch that make them, and from such lines to a network's steps."""

from collections.abc import Sequence
from typing import Any

from lcnn_viz.core.errors import InputError
from lcnn_viz.core.filters import PlacedFilter
from lcnn_viz.core.notation import PYTORCH, Notation
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.nn.architecture import KINDS, Step, Steps, read_layers
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.maps import neuron_count
from lcnn_viz.nn.pooling import Pooling
from lcnn_viz.nn.pytorch_calls import PER_AXIS, SIGNATURES, Call, read_calls

MOST_AXES = 3
FAMILIES = {
    "Conv#d": ("Convolution", "conv"),
    "ConvTranspose#d": ("TransposedConvolution", "tconv"),
    "MaxPool#d": ("MaxPool", "max"),
    "AvgPool#d": ("MeanPool", "mean"),
    "AdaptiveAvgPool#d": ("AdaptiveMeanPool", "adaptive"),
    "AdaptiveMaxPool#d": ("AdaptiveMaxPool", ""),
    "BatchNorm#d": ("BatchNorm", "norm"),
    "Upsample": ("Upsample", "up"),
    "Flatten": ("Flatten", "flat"),
    "Linear": ("Dense", "dense"),
    "Dropout": ("Dropout", "drop"),
    "LeakyReLU": ("LeakyReLU", "leaky"),
    "Hardsigmoid": ("", "hardsigmoid"),
    "Hardswish": ("HardSwish", "hardswish"),
    **{
        name: (name, name.lower())
        for name in ("ReLU", "ReLU6", "ELU", "GELU", "SiLU", "Tanh", "Sigmoid", "Softmax", "Identity")
    },
}
"""For each of PyTorch's layers: our class, and its kind of step."""
SETTINGS = {
    "out_channels": "filters",
    "out_features": "neurons",
    "kernel_size": "size",
    "output_size": "size",
    "scale_factor": "factor",
    "negative_slope": "leak",
    "ceil_mode": "ceil",
    "count_include_pad": "count_padding",
    "eps": "epsilon",
    "p": "rate",
}
"""Our names for its arguments, where they differ."""
# A step does not say these.
IMPLIED = ("in_channels", "in_features", "num_features", "inplace", "bias", "dim")


class NoLine(InputError):
    """PyTorch has no layer for it. The message says why."""


def line_of(layer: Layer, notation: Notation = PYTORCH) -> str:
    """For a layer of a network. The notation gives the order of its axes.

    >>> layer = Convolution(8, size=3, stride=2, padding=1)
    >>> layer.attach(((28, 28),) * 3)
    >>> line_of(layer)
    'nn.Conv2d(3, 8, kernel_size=3, stride=2, padding=1)'
    """
    ours = [each.__name__ for each in type(layer).__mro__]
    if not (family := next((name for name, (own, _) in FAMILIES.items() if own in ours), None)):
        raise NoLine(f"No line of PyTorch is known here for this layer ({layer.title}).")
    rank = len(layer.maps_in[0])
    arguments = {
        name: getattr(layer, SETTINGS.get(name, name), default)
        for name, default in SIGNATURES[family].items()
    }
    arguments |= {"in_channels": len(layer.maps_in), "out_channels": len(layer.maps_out), "dim": 1}
    arguments |= {"in_features": neuron_count(layer.maps_in), "num_features": len(layer.maps_in)}
    arguments["bias"] = arguments.get("bias") is not False
    if isinstance(layer, Convolution):
        check_regular([bank.placed for bank in layer.banks])
        return sliding_line(family, [bank.windows for bank in layer.banks], notation, **arguments)
    if family == "Linear" and (rank > 1 or layer.maps_in[1:]):
        return f"nn.Sequential(nn.Flatten(), {_call(family, rank, arguments)})"
    if isinstance(layer, Pooling):
        return sliding_line(family, layer.windows, notation, **arguments)
    per_axis = {
        name: each for name, each in arguments.items() if name in PER_AXIS and isinstance(each, Sequence)
    }
    return str(
        _call(family, rank, arguments | {name: notation.arranged(each) for name, each in per_axis.items()})
    )


def check_regular(filters: Sequence[PlacedFilter]) -> None:
    if any(each.holes.any() or each.input_holes is not None for each in filters):
        raise NoLine("PyTorch has no holes. The nearest thing is to multiply by a mask of 0s and 1s.")
    if any(each.chosen is not None for each in filters):
        raise NoLine("PyTorch skips no windows. The nearest thing is to compute all, and index the output.")


def sliding_line(family: str, geometry: Sequence[PowerTensor], notation: Notation, **arguments: Any) -> str:
    """`geometry` has the windows of each filter or map, without the channels."""
    windows, *others = set(geometry)
    if others:
        raise NoLine(
            "In a layer of PyTorch all the windows have one size and stride. Each would need its own."
        )
    if 0 in windows.stride:
        raise NoLine("PyTorch has no stride 0. A stride as long as the input gives the same one window.")
    before, after = (notation.arranged(side) for side in zip(*windows.padding, strict=True))
    sizes = {"kernel_size": windows.filter_shape, "stride": windows.stride, "dilation": windows.dilation}
    arguments |= {name: notation.arranged(each) for name, each in sizes.items()}
    if before == after:
        return str(_call(family, windows.rank, arguments | {"padding": before}))
    if family != "Conv#d" or arguments.get("padding_mode", "zeros") != "zeros":
        raise NoLine("PyTorch pads both ends of an axis alike here. Pad first, with F.pad.")
    if max(windows.stride) == 1 and windows == PowerTensor(
        windows.shape, windows.filter_shape, 1, "same", windows.dilation
    ):
        return str(_call(family, windows.rank, arguments | {"padding": "same"}))
    sides = tuple(side for pair in zip(before[::-1], after[::-1], strict=True) for side in pair)
    padding = _call("ZeroPad#d", windows.rank, {"padding": sides})
    return f"nn.Sequential({padding}, {_call(family, windows.rank, arguments | {'padding': 0})})"


def _call(family: str, rank: int, arguments: dict[str, Any]) -> Call:
    if "#" in family and rank > MOST_AXES:
        raise NoLine(f"PyTorch's layers work along at most {MOST_AXES} axes, and this one has {rank}.")
    return Call(family, rank, arguments)


def read_steps(text: str) -> Steps:
    """A network builder's steps. It works out each layer's inputs itself, and decides on the biases.

    >>> [str(step) for step in read_steps("nn.Sequential(nn.Conv2d(1, 6, 5), nn.ReLU(), nn.MaxPool2d(2))")]
    ['conv:6,1,5,0', 'relu', 'max:2']
    """
    return tuple(map(_step, read_calls(text)))


def read_any_steps(text: str) -> Steps:
    """In PyTorch's spelling, or in our own."""
    return read_steps(text) if "(" in text else read_layers(text)


def _step(call: Call) -> Step:
    _, kind = FAMILIES.get(call.family, ("", ""))
    if kind not in KINDS:
        raise InputError(f"{call.name} cannot be a layer of this network. Leave it out.")
    settings = {}
    for name, default in SIGNATURES[call.family].items():
        ours, value = SETTINGS.get(name, name), call[name]
        if name == "p":
            ours, value = "percent", round(100 * min(max(value, 0), 1))
        if ours in KINDS[kind].defaults and name != "size":
            settings[ours] = PYTORCH.stored(value) if isinstance(value, tuple) else value
        elif value != default and name not in IMPLIED:
            raise InputError(f"Here {call.name} always has {name}={default!r}. Leave that argument out.")
    return Step(kind).changed(**settings)
