"""From the settings to the network and the input that Forward and Backward run."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, log10, prod

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, Mask, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.pooling import pooling_windows
from lcnn_viz.core.words import number_text, shape_text
from lcnn_viz.lessons.cnn.ink import drawn_digit
from lcnn_viz.lessons.cnn.runs import run_of
from lcnn_viz.lessons.cnn.settings import Cnn, Training
from lcnn_viz.nn.architecture import ACTIVATIONS, POOLINGS
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.dense import Dense
from lcnn_viz.nn.flatten import Flatten
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.losses import SoftmaxCrossEntropy, SquaredError
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.passes import Backward
from lcnn_viz.nn.pooling import Pool
from lcnn_viz.settings import convolution as shared
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.settings.spots import INPUT
from lcnn_viz.settings.uploads import unattached
from lcnn_viz.work.jobs import Job

# Chosen to have a tie, a cell that wins twice and a closed ReLU, and so that one step moves a winner.
SMALL = shared.Convolution.read(
    {"data": "5,5:5,0,5,1,3,5,4,4,5,5,4,5,5,4,1,0,0,1,3,2,0,2,5,2,2;2,2:1,-1,2,-1;2,2:-1,-2,1,1"},
    unattached,
    [],
)
SMALL_POOLS, SMALL_POOL_STRIDES, SMALL_SEED = ((2,), (3,)), ((2,), (1,)), 709
CLASSES = ("A", "B", "C")
DRAWN = "your drawing"


@dataclass(frozen=True, eq=False)
class Case:
    """One input on its way through one network."""

    network: Network
    tensor: Floats
    classes: tuple[str, ...]
    target: int
    holes: Mask | None = None
    origin: str = ""  # Where the input of a trained network comes from.
    drawable: bool = False
    before_step: "Case | None" = None

    @cached_property
    def backward(self) -> Backward:
        with np.errstate(all="ignore"):
            backward = self.network.forward(self.tensor).backward(self.target)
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
    cnn: Cnn, own: shared.Convolution, training: Training, steps: int = 0, rate: float = 0
) -> Job[Case]:
    case = (
        (yield from _trained(cnn, training))
        if cnn.net == "trained"
        else _untrained(cnn, convolution_of(cnn, own))
    )
    if (target := cnn.target) is not None:
        if target >= len(case.classes):
            raise InputError(f"There is no target {target}. Pick a class from 0 to {len(case.classes) - 1}.")
        case = replace(case, target=target)
    limits.DRAWN_PASS.check(case.network.work, "The network on this page")
    limits.STEPPING_WORK.check(3 * steps * case.network.work, "Taking these steps")
    for _ in range(steps):
        case = replace(case, before_step=None).stepped(rate)
    return case


def convolution_of(cnn: Cnn, own: shared.Convolution) -> shared.Convolution:
    return own if cnn.net == "own" else replace(SMALL, edits=cnn.edits)


def pools_of(cnn: Cnn, count: int) -> list[tuple[Shape, Shape]]:
    """Each filter's pooling size and stride, as written. The last ones serve any further filters."""
    small = cnn.net == "small"
    sizes = cnn.pool or (SMALL_POOLS if small else ((2,),))
    strides = cnn.pool_stride or (SMALL_POOL_STRIDES if small and not cnn.pool else sizes)
    return [(sizes[min(n, len(sizes) - 1)], strides[min(n, len(strides) - 1)]) for n in range(count)]


def _pool(shape: Shape, size: Shape, stride: Shape) -> Pool:
    """One number serves every axis, and as a size it is cut down to fit each."""
    size = tuple(min(size[0], q) for q in shape) if len(size) == 1 else size
    limits.FILTER_CELLS.check(prod(size), "The pooling window")
    return Pool(size, stride * len(shape) if len(stride) == 1 else stride)


def _untrained(cnn: Cnn, setting: shared.Convolution) -> Case:
    small = cnn.net == "small"
    numbers = numbers_of(setting)
    placed = numbers.network.filters
    maps = [each.windows.counts if each.chosen is None else (each.size,) for each in placed]
    pools = [_pool(shape, *written) for shape, written in zip(maps, pools_of(cnn, len(maps)), strict=True)]
    flat = sum(pooling_windows(m, pool.size, pool.stride).size for m, pool in zip(maps, pools, strict=True))
    limits.PARAMETERS.check(flat * (cnn.hidden or len(CLASSES)), "The first dense layer")

    # Dense weights are −1, 0 or 1, times a power of ten that keeps softmax from saturating.
    random = np.random.RandomState([SMALL_SEED if small else setting.seed, flat])
    typical = (
        5 * max(each.values.size for each in placed) ** 0.5 if cnn.activation in ("relu", "identity") else 1
    )
    scale = 1 if small else 10.0 ** -ceil(log10(typical * flat**0.5))
    dense: list[Layer] = []
    for neurons in filter(None, (cnn.hidden, len(CLASSES))):
        shape, last = (flat, neurons), bool(dense) or not cnn.hidden
        weights = random.randint(-1, 2, shape) if small else _lively_weights(random, shape, last)
        dense += [ACTIVATIONS[cnn.activation].build(), Dense(neurons, scale * weights)]
        flat, scale = neurons, 1

    convolution = Convolution(numbers.filters, padding=setting.padding, dilation=setting.dilation)
    layers = [convolution, dense[0], POOLINGS[cnn.pooling].build(size=pools), Flatten(), *dense[1:]]
    loss = SquaredError() if cnn.loss == "squared" else SoftmaxCrossEntropy()
    return Case(
        Network(setting.shape, layers, loss, channels=False), numbers.tensor, CLASSES, 0, numbers.holes
    )


def _lively_weights(random: np.random.RandomState, shape: tuple[int, int], last: bool) -> Ints:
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
    network, examples = (yield from run.history(training.moment))[-1].network, run.data.held_out
    example = training.example_among(len(examples))
    label, drawable = int(examples.labels[example]), training.is_digits
    tensor, origin = examples.tensor(example), f"example {example + 1}: {run.data.classes[label]:.12}"
    if sample := cnn.upload_of(INPUT):
        if sample.values.shape != network.shape:
            raise InputError(
                f"Your input is {shape_text(sample.values.shape)}, but this network was trained on "
                f"{shape_text(network.shape)}. Load one of that shape, or choose Yours, which takes any."
            )
        tensor, origin = sample.values, "your own"
    if drawable and cnn.drawing is not None:
        tensor, origin = drawn_digit(cnn.drawing), DRAWN
    return Case(network, cnn.edited(INPUT, tensor), run.data.classes, label, origin=origin, drawable=drawable)
