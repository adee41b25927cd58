"""Channels are one more axis, which each filter spans whole."""

from math import prod

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.core.words import counted
from lcnn_viz.exercises.arithmetic import dot, product_text, total
from lcnn_viz.exercises.chance import Chance
from lcnn_viz.exercises.conventions import WHOLE_WINDOWS
from lcnn_viz.exercises.diagrams import Illustration, TensorBox, cells_of
from lcnn_viz.exercises.generated import channel_layer, random_layer
from lcnn_viz.exercises.layers import Focus, Layer, cell_under, runs_of, window_facts
from lcnn_viz.exercises.question import Question, ask
from lcnn_viz.exercises.topics.counts import WITH_BIAS
from lcnn_viz.exercises.topics.sums import MOST_TERMS, ask_sop
from lcnn_viz.exercises.topics.windows import counting_steps
from lcnn_viz.exercises.writing import (
    either,
    shape_text,
)

ONE_FILTER = "That is one filter. Each filter has weights of its own."
ONE_MAP = "That is one filter's map. Stack one for each filter."
APART = "That keeps the input's channels apart. A filter adds them all into one map."
MISPLACED = (
    "That puts the maps {first, as PyTorch|last, as the paper} does. Here they go {on the last axis|first}."
)
FLAT = "That treats a filter as flat. It has a slice of weights for every channel."


def channels(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    """A layer without channels is given some, on a new last axis."""
    focus = (setting or channel_layer(chance, level)).pick(chance)
    windows, count = focus.windows, len(focus.layer.network.filters)
    flat = sliding_part(windows)
    spans = flat.rank < windows.rank
    if spans and level > 1 and focus.filter.values.size <= MOST_TERMS and chance.one_in(2):
        return _summed_value(chance, focus, notation)
    depth = windows.shape[-1] if spans else chance.between(2, 4)
    count = count if count > 1 else chance.between(5, 8)
    if level == 3:
        return _second_layer(flat, depth, count, chance.pick([10, 12, 16]))
    return _weights(flat, depth, count) if chance.one_in(2) else _stacked_shape(flat, depth, count, notation)


def sliding_part(windows: PowerTensor) -> PowerTensor:
    """Without the last axis, if the filter spans that whole."""
    spans = windows.rank > 1 and 1 < windows.shape[-1] == windows.filter_shape[-1] == windows.padded_shape[-1]
    axes = slice(-1 if spans else None)
    shape, size, stride = windows.shape[axes], windows.filter_shape[axes], windows.stride[axes]
    return PowerTensor(shape, size, stride, windows.padding[axes], windows.dilation[axes])


def some_windows(chance: Chance, level: int, setting: Layer | None) -> PowerTensor:
    """For a question that brings its own channels."""
    return sliding_part((setting or random_layer(chance, level)).pick(chance).windows)


def _stack_text(shape: Shape, channels: int) -> str:
    return either(lambda notation: notation.with_channels.shape((*shape, channels)))


def channel_facts(flat: PowerTensor, depth: int, count: int) -> list[str]:
    return [
        f"input {shape_text(flat.shape)} with {depth} channels",
        f"{counted(count, 'filter')}, each {shape_text(flat.filter_shape)} on the sliding axes",
        *window_facts(flat),
    ]


def first_window(flat: PowerTensor, depth: int) -> list[Illustration]:
    box = TensorBox("Input {T|x}", (*flat.shape, depth), (*flat.padding, (0, 0)))
    return box.outline([], [*runs_of(flat, (1,) * flat.rank), range(1, depth + 1)])


def _stacked_shape(flat: PowerTensor, depth: int, count: int, notation: Notation) -> Question:
    maps = flat.counts

    def stack(*shape: int) -> Shape:
        """Stored so that the notation writes the channels in their place, even beside one other axis."""
        return notation.stored(notation.with_channels.arranged(shape))

    return ask(
        "The feature maps are stacked on a {last axis|first dim}. What shape is the stack?",
        form="shape",
        conventions=[WHOLE_WINDOWS],
        facts=channel_facts(flat, depth, count),
        diagrams=first_window(flat, depth),
        answer=stack(*maps, count),
        slips=[
            (
                stack(*maps, depth),
                "The input's channels are summed away. The new axis has one map per filter.",
            ),
            (stack(*maps, depth * count), APART),
            (stack(*maps, depth, count), APART),
            (maps, ONE_MAP),
            (stack(*maps, 1), ONE_MAP),
            (notation.stored(notation.pick((count, *maps), (*notation.arranged(maps), count))), MISPLACED),
            (stack(*flat.shape, count), "The number of maps is right, but count the windows on each axis."),
        ],
        hint="A filter covers all the channels at once, so it cannot slide along them.",
        solution=[
            *counting_steps(flat),
            f"A window (lit) spans all {depth} channels, so each filter makes one {shape_text(maps)} map.",
            f"{count} filters give {_stack_text(maps, count)}.",
        ],
    )


def _weights(flat: PowerTensor, depth: int, count: int) -> Question:
    area = prod(flat.filter_shape)
    return ask(
        "How many weights do the filters have together? There is no bias.",
        facts=channel_facts(flat, depth, count),
        diagrams=first_window(flat, depth),
        answer=area * depth * count,
        slips=[
            (area * count, FLAT),
            (area * depth, ONE_FILTER),
            (area, FLAT),
            ((area * depth + 1) * count, WITH_BIAS),
            (area * depth * count * flat.size, "That gives each window its own weights. They are shared."),
        ],
        hint="A filter has one weight for each cell of its window, in every channel.",
        solution=[
            f"A window (lit) spans every channel: a filter is {_stack_text(flat.filter_shape, depth)}.",
            f"{count} filters have {product_text((area, depth, count))} = {area * depth * count:,} weights.",
        ],
    )


def _second_layer(flat: PowerTensor, depth: int, count: int, later: int) -> Question:
    size = tuple(min(q, 2) for q in flat.counts)
    area, stack = prod(size), _stack_text(flat.counts, count)
    return ask(
        f"The maps are stacked and fed to a second layer of {later} filters, each {shape_text(size)} on the "
        "sliding axes. How many weights has the second layer? There is no bias.",
        facts=channel_facts(flat, depth, count),
        diagrams=first_window(flat, depth),
        answer=area * count * later,
        slips=[
            (area * later, FLAT),
            (area * depth * later, "That uses the input's channels, not the first layer's maps."),
            (area * depth * count * later, APART),
            (area * count, ONE_FILTER),
            (area * later * later, "That uses this layer's own maps, not the first layer's."),
        ],
        hint="How many channels does the second layer see? Each of the first layer's filters makes one.",
        solution=[
            f"A first-layer window (lit) sums all {depth} channels, so the stack is {stack}.",
            f"A second-layer filter spans those {count} maps: it is {_stack_text(size, count)}.",
            f"{later} of them have {product_text((*size, count, later))} = {area * count * later:,} weights.",
        ],
    )


def _summed_value(chance: Chance, focus: Focus, notation: Notation) -> Question:
    window = focus.pick_window(chance)
    runs, taps = runs_of(focus.windows, window), cells_of(focus.filter_box.axes)
    depth = focus.windows.shape[-1]
    values = {tap: focus.layer.value(cell_under(runs, tap)) for tap in taps}
    apart = [dot((values[t], focus.weight(t)) for t in taps if t[-1] == c) for c in range(1, depth + 1)]
    slips = [
        (total(apart) / depth, "That averages the channels. They are added."),
        *((value, "That is one channel alone. A filter adds them all into one number.") for value in apart),
        (dot((values[tap], focus.weight((*tap[:-1], 1))) for tap in taps), FLAT),
    ]
    return ask_sop(chance, focus, window, False, notation, first_slips=slips)
