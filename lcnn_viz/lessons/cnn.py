"""The three lessons on the whole CNN."""

from lcnn_viz.core.words import shape_text
from lcnn_viz.lessons.backward.scene import backward_scene
from lcnn_viz.lessons.forward.scene import forward_scene
from lcnn_viz.lessons.lesson import Lesson, Switch, markdown_table
from lcnn_viz.lessons.train.scene import train_scene
from lcnn_viz.player import Scene
from lcnn_viz.settings import Settings
from lcnn_viz.settings.cases import Case, case_of
from lcnn_viz.settings.runs import run_of

GROUPS = ("cnn",)
LAYOUTS = {"tensors": "Tensors", "neurons": "Neurons"}
EXAMPLES = {"Small": "net=small", "Example 1": "net=own", "Digit": "net=trained"}


def show_forward(settings: Settings, case: Case, earlier: Case | None = None) -> Scene:
    return forward_scene(case, settings.cnn.layout, earlier)


def show_backward(settings: Settings, case: Case, earlier: Case | None = None) -> Scene:
    return backward_scene(case, settings.cnn.route, settings.cnn.rate, settings.cnn.check, earlier)


def _train(settings: Settings) -> Scene:
    cnn, run = settings.cnn, run_of(settings)
    example = cnn.example_among(len(run.data.held_out))
    return train_scene(run.data, run.history(cnn.epoch), run.epochs, example, replay=cnn.epoch is None)


def _layers(settings: Settings) -> str:
    """The network being trained, layer by layer."""
    network = run_of(settings).history(0)[0].network
    rows = [("input", shape_text(network.shape), "")]
    for layer, weights in zip(network.layers, network.weights, strict=True):
        maps, parameters = layer.maps_out, sum(each.size for each in weights)
        shapes = ", ".join(map(shape_text, dict.fromkeys(maps)))
        output = f"{len(maps)} maps of {shapes}" if len(maps) > 1 else shapes
        rows.append((layer.title, output, f"{parameters:,}" if parameters else ""))
    layers = markdown_table(("Layer", "Output", "Parameters"), *rows)
    return f"### The network: {network.parameter_count:,} parameters\n{layers}"


FORWARD = Lesson(
    "forward",
    "A CNN is a partial network followed by a fully connected one.",
    lambda settings: show_forward(settings, case_of(settings)),
    GROUPS,
    (Switch("layout", "Picture", LAYOUTS),),
    EXAMPLES,
)

BACKWARD = Lesson(
    "backward",
    "The chain rule carries the blame for a wrong answer back to every weight.",
    lambda settings: show_backward(settings, case_of(settings, settings.cnn.steps)),
    GROUPS,
    (Switch("route", "Picture", {**LAYOUTS, "matrix": "Transposed convolution"}),),
    EXAMPLES,
)

TRAIN = Lesson(
    "train",
    "Many small steps against the gradient turn random filters into useful ones.",
    _train,
    GROUPS,
    examples={
        "Digits": "task=digits",
        "Rank 1": "task=signals",
        "Rank 3": "task=clips",
        "Rank 4": "task=grey-pairs",
        "Rank 6": "task=colour-pairs",
    },
    notes=_layers,
)
