"""Which model Explore runs, on which input, and what is looked at."""

from dataclasses import dataclass
from typing import ClassVar

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.strokes import Strokes, read_strokes, spell_strokes
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.model import Scaling
from lcnn_viz.nn.outputs import OutputKind
from lcnn_viz.settings.data_sets import DataReading
from lcnn_viz.settings.fields import (
    AXES,
    FLAG,
    NUMBER,
    NUMBERS,
    PAIRS,
    TEXT,
    Spelling,
    labelled,
    optional,
    several,
    whole,
)
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.uploads import UPLOADS, Uploads

DIRECTIONS = {
    "forward": "Forward",
    "backward": "Backward",
    "why": "Why this answer?",
    "health": "Health",
    "examples": "Examples",
}
OF_BATCH = ("health", "examples")  # The directions that show all the examples at once.
METHODS = {
    "saliency": "Saliency",
    "gradcam": "Grad-CAM",
    "occlusion": "Occlusion",
    "patches": "Patches",
    "excite": "Excite",
    "fool": "Fool",
}
# The settings that only some methods read.
READ_BY = {
    "cam": ("gradcam",),
    "channel": ("patches", "excite"),
    "steps": ("excite", "fool"),
    "begin": ("excite",),
}
CAM_LAYERS = {"lenet": 1}  # Its later maps feed dense layers, and there Grad-CAM lights the background.
PHOTO_PATCH = 80  # The objects fill the bundled photographs, so a smaller patch leaves their answers.
BEGINNINGS = {"mean": "The mean example", "grey": "Grey", "input": "This input"}
MEANINGS = {
    OutputKind.LOGITS: "Logits",
    OutputKind.PROBABILITIES: "Probabilities",
    OutputKind.YES_OR_NO: "Yes or no",
    OutputKind.LABELS: "Several labels",
    OutputKind.VALUES: "Values",
    OutputKind.MASK: "A map of classes",
    OutputKind.MAPS: "Maps of values",
}
SCALES = {"own": "Each layer's own", "shared": "One for all layers"}
DRAW, OWN = "draw", "own"
MOST_STEPS = 200

LAYER, NTH = whole(0, limits.LAYERS.most), whole(1, limits.NETWORK_NEURONS.most)


def _read_neuron(text: str) -> Neuron:
    layer, colon, number = text.partition(":")
    if not colon:
        raise InputError("Write a layer and a number from 1, as in 2:5.")
    return Neuron(LAYER.read(layer), NTH.read(number) - 1)


def _read_names(text: str) -> tuple[str, ...]:
    return tuple(name for each in text.replace("\n", ",").split(",") if (name := " ".join(each.split())))


NAMES = Spelling(_read_names, ",".join)
NEURON = Spelling(_read_neuron, lambda neuron: f"{neuron.stage}:{neuron.number + 1}")


@dataclass(frozen=True, kw_only=True)
class Source(Group):
    """The model, and any examples beside it. The rest is for a model of the user's own."""

    model: str = setting("lenet", TEXT, "Model")
    examples: Uploads = setting((), UPLOADS, work="your examples")  # The bytes of a data set's files.
    examples_read: DataReading = setting((), PAIRS)
    # The file's bytes, then those of a second file of weights.
    onnx: Uploads = setting((), UPLOADS, work="your model")
    half: Uploads = setting((), UPLOADS)  # One of those two, while it waits for the other.
    takes: Shape | None = setting(None, optional(AXES), "Input's shape, if the file leaves it open")
    # Left open, each is the model's own.
    white: float | None = setting(None, optional(NUMBER), "Multiply by", work="your scaling")
    mean: tuple[float, ...] | None = setting(None, optional(NUMBERS), "Minus mean", work="your scaling")
    deviation: tuple[float, ...] | None = setting(
        None, optional(NUMBERS), "Over deviation", work="your scaling"
    )
    classes: tuple[str, ...] = setting((), NAMES, "Class names", work="your class names")
    meaning: OutputKind | None = setting(None, optional(labelled(MEANINGS)), "Take them as")  # None guesses.
    output: int | None = setting(None, optional(whole(1, limits.LAYERS.most)), "Output")  # Of several.

    def scaling(self, usual: Scaling) -> Scaling:
        top = usual.top if self.white is None else self.white
        return Scaling(top, self.mean or usual.mean, self.deviation or usual.deviation)


@dataclass(frozen=True, kw_only=True)
class Experiment(Group):
    """The input, and what is done to it and to the network."""

    input: str = setting("", TEXT)  # An example's number, a photograph's name, DRAW or OWN.
    image: Uploads = setting((), UPLOADS, work="your picture")
    strokes: Strokes = setting((), Spelling(read_strokes, spell_strokes), work="your drawing")
    digit: bool | None = setting(
        None, optional(FLAG), "Redraw it as a digit"
    )  # None: if the model reads them.
    shift: Shape | None = setting(None, optional(AXES), work="the shift")
    cover: Shape | None = setting(None, optional(AXES), work="the patch")  # The first cell of a blank patch.
    patch: int = setting(25, whole(5, 90), "Patch, % of the side")
    # Each numbers a channel.
    off: tuple[Neuron, ...] = setting(
        (), several(NEURON, limits.CHANNELS_OFF), work="your switched-off channels"
    )


@dataclass(frozen=True, kw_only=True)
class Viewpoint(Group):
    """Layer 0 is the input. With no cell pinned, it stands for the whole network."""

    renamed: ClassVar = {"origin": "from"}

    direction: str = setting("forward", labelled(DIRECTIONS), "Direction")
    method: str = setting("gradcam", labelled(METHODS), "Method")
    colours: str = setting("own", labelled(SCALES), "Colour scale")
    layer: int = setting(0, LAYER, "Layer")
    channel: int | None = setting(None, optional(NTH), "Channel")  # Of that layer. None is the most active.
    cam: int | None = setting(None, optional(LAYER))  # Grad-CAM's layer, while none is chosen.
    steps: int | None = setting(None, optional(whole(0, MOST_STEPS)), "Steps")  # Along the input's gradient.
    begin: str | None = setting(None, optional(labelled(BEGINNINGS)), "Start from")
    pair: Shape | None = setting(None, optional(AXES))  # A label and an answer, whose examples are on show.
    marked: bool = setting(False, FLAG)  # Whether findings are marked, even if that takes time.
    through: int | None = setting(None, optional(NTH))  # Which of a cell's subtotals is written out.
    origin: Neuron | None = setting(None, optional(NEURON))  # Of the gradient. None is the answer.
