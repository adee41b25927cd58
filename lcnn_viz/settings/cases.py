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
from lcnn_viz.nn.architecture import ACTIVATIONS, POOLINGS
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.dense import Dense
from lcnn_viz.nn.flatten import Flatten
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.losses import SoftmaxCrossEntropy, SquaredError
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.passes import Backward
from lcnn_viz.nn.pooling import Pool
from lcnn_viz.settings import Settings
from lcnn_viz.settings import convolution as shared
from lcnn_viz.settings.drawing import drawn_digit
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.settings.runs import run_of
from lcnn_viz.settings.spots import INPUT

# Chosen to have a tie, a cell that wins twice and a closed ReLU, and so that one step moves a winner.
SMALL = Settings.from_query(
    "data=5,5:5,0,5,1,3,5,4,4,5,5,4,5,5,4,1,0,0,1,3,2,0,2,5,2,2;2,2:1,-1,2,-1;2,2:-1,-2,1,1"
).convolution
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


def source_of(settings: Settings) -> str:
    """Unless told, run the student's setting if they have made one, and else the small network."""
    untouched = replace(shared.Convolution(), seed=settings.convolution.seed)
    return settings.cnn.net or ("small" if settings.convolution == untouched else "own")


def convolution_of(settings: Settings) -> shared.Convolution:
    return settings.convolution if source_of(settings) == "own" else replace(SMALL, edits=settings.cnn.typed)


def case_of(settings: Settings, steps: int = 0) -> Case:
    case = _trained(settings) if source_of(settings) == "trained" else _untrained(settings)
    if (target := settings.cnn.target) is not None:
        if target >= len(case.classes):
            raise InputError(f"There is no target {target}. Pick a class from 0 to {len(case.classes) - 1}.")
        case = replace(case, target=target)
    limits.DRAWN_PASS.check(case.network.work, "The network on this page")
    limits.STEPPING_WORK.check(3 * steps * case.network.work, "Taking these steps")
    for _ in range(steps):
        case = replace(case, before_step=None).stepped(settings.cnn.rate)
    return case


def pools_of(settings: Settings) -> list[tuple[Shape, Shape]]:
    """Each filter's pooling size and stride, as written. The last ones serve any further filters."""
    cnn, small = settings.cnn, source_of(settings) == "small"
    sizes = cnn.pool or (SMALL_POOLS if small else ((2,),))
    strides = cnn.pool_stride or (SMALL_POOL_STRIDES if small and not cnn.pool else sizes)
    count = len(convolution_of(settings).filter)
    return [(sizes[min(n, len(sizes) - 1)], strides[min(n, len(strides) - 1)]) for n in range(count)]


def _pool(shape: Shape, size: Shape, stride: Shape) -> Pool:
    """One number serves every axis, and as a size it is cut down to fit each."""
    size = tuple(min(size[0], q) for q in shape) if len(size) == 1 else size
    limits.FILTER_CELLS.check(prod(size), "The pooling window")
    return Pool(size, stride * len(shape) if len(stride) == 1 else stride)


def _untrained(settings: Settings) -> Case:
    cnn, setting, small = settings.cnn, convolution_of(settings), source_of(settings) == "small"
    numbers = numbers_of(setting)
    placed = numbers.network.filters
    maps = [each.windows.counts if each.chosen is None else (each.size,) for each in placed]
    pools = [_pool(shape, *written) for shape, written in zip(maps, pools_of(settings), strict=True)]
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


def _trained(settings: Settings) -> Case:
    cnn, run = settings.cnn, run_of(settings)
    network, examples = run.history(cnn.moment)[-1].network, run.data.held_out
    example = cnn.example_among(len(examples))
    label, drawable = int(examples.labels[example]), run.plan.source == "digits"
    tensor, origin = examples.tensor(example).copy(), f"example {example + 1}: {run.data.classes[label]:.12}"
    if sample := next(filter(None, cnn.sample), None):
        if sample.values.shape != network.shape:
            raise InputError(
                f"Your input is {shape_text(sample.values.shape)}, but this network was trained on "
                f"{shape_text(network.shape)}. Load one of that shape, or choose Yours, which takes any."
            )
        tensor, origin = sample.values.copy(), "your own"
    if drawable and cnn.drawing is not None:
        tensor, origin = drawn_digit(cnn.drawing), DRAWN
    for spot, value in cnn.typed:
        if spot.owner == INPUT and (place := spot.where(tensor.shape)):
            tensor[place] = value
    return Case(network, tensor, run.data.classes, label, origin=origin, drawable=drawable)
