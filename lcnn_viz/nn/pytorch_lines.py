"""From our layers to the lines of PyTorch that make them, and from such a call to a network's step."""

from dataclasses import fields

from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import PYTORCH, Notation
from lcnn_viz.nn.architecture import KINDS, Step, read_layers
from lcnn_viz.nn.calls import Call, NoLine
from lcnn_viz.nn.layer import Layer, same_setting
from lcnn_viz.nn.pytorch_calls import made_by

__all__ = ["NoLine", "line_of", "misfit", "step_of"]


def line_of(layer: Layer, notation: Notation = PYTORCH) -> str:
    """For a layer of a network. The notation gives the order of its axes.

    >>> (step,) = read_layers("conv:8,2,3,1")
    >>> layer = step.node().layer
    >>> layer.attach(((28, 28),) * 3)
    >>> line_of(layer)
    'nn.Conv2d(3, 8, kernel_size=3, stride=2, padding=1)'
    """
    return layer.line(notation)


def step_of(call: Call) -> Step:
    """The step that builds just what the call does. What a link cannot spell is refused."""
    layer = made_by(call).layer
    kind = next((name for name, each in KINDS.items() if each.layer is type(layer)), None)
    if kind is None:
        raise InputError(f"Written like this, {call.name} cannot be a layer of this network. Leave it out.")
    (step,) = read_layers(str(Step(kind).changed(**layer.link_settings())))
    spelt, theirs = step.node().layer, {each.sets: name for name, each in call.signature.arguments.items()}
    for setting in (field.name for field in fields(layer)):
        if same_setting(getattr(layer, setting), getattr(spelt, setting)):
            continue
        if setting in theirs:
            raise call.refusal(theirs[setting])
        raise InputError(f"Here {call.name} always has the {setting} {getattr(spelt, setting)!r}.")
    return step


def misfit(call: Call, layer: Layer) -> str | None:
    """The first argument that does not suit the maps that its layer gets, with the value that would."""
    wanted = layer.pytorch_arguments(call.signature, call.notation)
    for name, argument in call.signature.arguments.items():
        if argument.fits and not same_setting(call[name], wanted[name]):
            return f"{name}={wanted[name]!r}"
    return None
