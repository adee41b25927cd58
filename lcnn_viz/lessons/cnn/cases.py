"""From the settings to the network and the input that Forward and Backward run."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, log10, prod

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Mask, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.windows import PerAxis
from lcnn_viz.core.words import number_text, shape_text
from lcnn_viz.lessons.cnn.ink import drawn_digit
from lcnn_viz.lessons.cnn.runs import run_of
from lcnn_viz.lessons.cnn.settings import Cnn, Training
from lcnn_viz.nn.activations import Sigmoid, Tanh
from lcnn_viz.nn.architecture import OWN_CONVOLUTION, PerMap, Step, Steps
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.dense import Dense
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.losses import SoftmaxCrossEntropy, SquaredError
from lcnn_viz.nn.network import Network, Node
from lcnn_viz.nn.passes import Backward, Forward
from lcnn_viz.settings.convolution import ConvolutionSetting
from lcnn_viz.settings.numbers import Numbers, numbers_of
from lcnn_viz.settings.spots import INPUT
from lcnn_viz.settings.uploads import unattached
from lcnn_viz.work.jobs import Job

# Chosen to have a tie, a cell that wins twice and a closed ReLU, and so that one step moves a winner.
SMALL = ConvolutionSetting.read(
    {"data": "5,5:5,0,5,1,3,5,4,4,5,5,4,5,5,4,1,0,0,1,3,2,0,2,5,2,2;2,2:1,-1,2,-1;2,2:-1,-2,1,1"},
    unattached,
    [],
)
SMALL_POOLS, SMALL_POOL_STRIDES, SMALL_SEED = ((2,), (3,)), ((2,), (1,)), 709
CLASSES = ("A", "B", "C")
UNLABELLED = "Your input has no label, so until you choose a Target, the network's own answer stands in. "


@dataclass(frozen=True, eq=False)
class Case:
    """One input on its way through one network."""

    network: Network
    tensor: Floats
    classes: tuple[str, ...]
    target: int
    holes: Mask | None = None
    origin: str = ""  # Where the input of a trained network comes from.
    own_filters: bool = False  # Whether the first layer has the lesson's filters, which can be typed over.
    why_this_target: str = ""
    before_step: "Case | None" = None

    @cached_property
    def forward(self) -> Forward:
        with np.errstate(all="ignore"):
            return self.network.forward(self.tensor)

    @cached_property
    def backward(self) -> Backward:
        with np.errstate(all="ignore"):
            backward = self.forward.backward(self.target)
        if not (size := abs(np.append(backward.parameters, backward.loss)).max()) < limits.LARGEST_VALUE:
            raise InputError(
                f"The numbers ran away, to {number_text(size)}. Lower the learning rate, or take fewer steps."
            )
        return backward

    def stepped(self, rate: float) -> "Case":
        """After one step of plain gradient descent on this input."""
        network = self.network.with_parameters(self.network.parameters - rate * self.backward.parameters)
        return replace(self, network=network, before_step=self)


def case_of(
    cnn: Cnn, convolution: ConvolutionSetting, training: Training, steps: int = 0, rate: float = 0
) -> Job[Case]:
    case = (
        (yield from _trained(cnn, training))
        if cnn.net == "trained"
        else _untrained(cnn, convolution_of(cnn, convolution))
    )
    if (target := cnn.target) is not None:
        if target >= len(case.classes):
            raise InputError(f"There is no target {target}. Pick a class from 0 to {len(case.classes) - 1}.")
        case = replace(case, target=target, why_this_target="")
    check_drawable(case.network)
    limits.STEPPING_WORK.check(3 * steps * case.network.work, "Taking these steps")
    for _ in range(steps):
        case = replace(case, before_step=None).stepped(rate)
    return case


def check_drawable(network: Network) -> None:
    subject = "The network on this page"
    limits.DRAWN_PASS.check(network.work, subject)
    limits.DRAWN_DEPTH.check(len(network.layers), subject)
    limits.PARAMETERS.check(network.parameter_count, subject)
    limits.FILTERS.check(
        max(len(layer.weight_shapes) for layer in network.layers), "A layer of unlike filters"
    )


def convolution_of(cnn: Cnn, students: ConvolutionSetting) -> ConvolutionSetting:
    return students if cnn.net == "own" else replace(SMALL, edits=cnn.edits)


def pools_of(cnn: Cnn, count: int) -> list[tuple[Shape, Shape]]:
    """Each filter's pooling size and stride, as written. The last ones serve any further filters."""
    small = cnn.net == "small"
    sizes = cnn.pool or (SMALL_POOLS if small else ((2,),))
    strides = cnn.pool_stride or (SMALL_POOL_STRIDES if small and not cnn.pool else sizes)
    return [(sizes[min(n, len(sizes) - 1)], strides[min(n, len(strides) - 1)]) for n in range(count)]


def usual_layers(cnn: Cnn, numbers: Numbers) -> Steps:
    """The paper's pipeline (Theorem 3), up to the scores."""
    maps = [each.windows.counts if each.chosen is None else (each.size,) for each in numbers.network.filters]
    sizes, strides = zip(*map(_pool, maps, pools_of(cnn, len(maps))), strict=True)
    pooling = Step(cnn.pooling, (_per_map(sizes), None if sizes == strides else _per_map(strides)))
    hidden = (Step("dense", (cnn.hidden,)), Step(cnn.activation)) if cnn.hidden else ()
    return OWN_CONVOLUTION, Step(cnn.activation), pooling, Step("flat"), *hidden


def _pool(shape: Shape, written: tuple[Shape, Shape]) -> tuple[PerAxis, PerAxis]:
    """One number serves every axis, and as a size it is cut down to fit each."""
    size, stride = written
    size = tuple(min(size[0], q) for q in shape) if len(size) == 1 else size
    limits.FILTER_CELLS.check(prod(size), "The pooling window")
    square = len(set(size)) == 1 and len(size) == len(shape) and min(shape) > 1
    return size[0] if square else size, stride[0] if len(stride) == 1 else stride


def _per_map(settings: tuple[PerAxis, ...]) -> object:
    return settings[0] if len(set(settings)) == 1 else PerMap(settings)


def untrained_network(cnn: Cnn, setting: ConvolutionSetting, numbers: Numbers) -> Network:
    steps = cnn.layers or usual_layers(cnn, numbers)
    own_filters = steps[0] == OWN_CONVOLUTION
    first = (
        [Convolution(numbers.filters, padding=setting.padding, dilation=setting.dilation)]
        if own_filters
        else []
    )
    layers: list[Layer | Node] = [*first, *(step.node() for step in steps[len(first) :]), Dense(len(CLASSES))]
    loss = SquaredError() if cnn.loss == "squared" else SoftmaxCrossEntropy()
    return Network(setting.shape, layers, loss, channels=False if own_filters else None)


def _untrained(cnn: Cnn, setting: ConvolutionSetting) -> Case:
    numbers = numbers_of(setting)
    network = untrained_network(cnn, setting, numbers)
    own_filters = not cnn.layers or cnn.layers[0] == OWN_CONVOLUTION
    check_drawable(network)
    _set_simple_weights(
        network, SMALL_SEED if cnn.net == "small" else setting.seed, cnn.net == "small" and not cnn.layers
    )
    return Case(network, numbers.tensor, CLASSES, 0, numbers.holes, own_filters=own_filters)


def _set_simple_weights(network: Network, seed: int, small: bool) -> None:
    """−1, 0 or 1. The first dense layer's are times a power of ten that keeps softmax from saturating."""
    typical, dense = 5.0, []
    for number, (layer, weights) in enumerate(zip(network.layers, network.weights, strict=True)):
        if isinstance(layer, Dense):
            dense.append((weights[0], typical))
        elif isinstance(layer, Tanh | Sigmoid):
            typical = 1
        elif isinstance(layer, Convolution):
            typical *= max(bank.width for bank in layer.banks) ** 0.5
            if isinstance(layer.filters, int):
                omega = weights[0][:, :-1]
                omega[...] = np.random.RandomState([seed, number]).randint(-1, 2, omega.shape)
    random = np.random.RandomState([seed, len(dense[0][0])])
    for omega, typical in dense:
        last = omega is dense[-1][0]
        scale = 10.0 ** -ceil(log10(typical * len(omega) ** 0.5)) if omega is dense[0][0] and not small else 1
        omega[...] = scale * (
            random.randint(-1, 2, omega.shape) if small else _lively_weights(random, omega.shape, last)
        )


def _lively_weights(random: np.random.RandomState, shape: Shape, last: bool) -> Ints:
    """With three hidden neurons, chance alone would often close every ReLU, and leave no gradient to see.

    So the second hidden neuron mirrors the first, and each neuron weighs the classes differently.
    """
    if last:
        return random.random_sample(shape).argsort() - 1
    weights = 2 * random.randint(2, size=shape) - 1
    weights[:, 1:2] = -weights[:, :1]
    return weights


def _trained(cnn: Cnn, training: Training) -> Job[Case]:
    run = run_of(training)
    examples = run.data.held_out
    example = training.example_among(len(examples))
    label: int | None = int(examples.labels[example])
    tensor = examples.tensor(example)
    origin = f"example {example + 1}: {run.data.classes[examples.labels[example]]:.12}"
    if sample := cnn.upload_of(INPUT):
        if sample.values.shape != run.data.shape:
            raise InputError(
                f"Your input is {shape_text(sample.values.shape)}, but this network was trained on "
                f"{shape_text(run.data.shape)}. Load one of that shape, or choose Yours, which takes any."
            )
        tensor, origin, label = sample.values, "your own", None
    if training.is_digits and cnn.drawing is not None:
        tensor, origin, label = drawn_digit(cnn.drawing), "your drawing", None
    tensor, why = cnn.edited(INPUT, tensor), ""
    # Sums by hand, and the check of a slope, need float64.
    network = (yield from run.history(training.moment))[-1].network.with_dtype(np.float64)
    if label is None:
        with np.errstate(all="ignore"):
            label, why = int(network.forward(tensor).outputs.argmax()), UNLABELLED
    return Case(network, tensor, run.data.classes, label, origin=origin, why_this_target=why)
