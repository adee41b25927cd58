"""Groups cut the channels and the filters into runs that never meet."""

from math import prod

from lcnn_viz.core.notation import Notation
from lcnn_viz.core.windows import PowerTensor
from lcnn_viz.exercises.arithmetic import product_text
from lcnn_viz.exercises.chance import Chance
from lcnn_viz.exercises.diagrams import Illustration, TensorBox
from lcnn_viz.exercises.layers import Layer
from lcnn_viz.exercises.question import Question, ask
from lcnn_viz.exercises.topics.channels import FLAT, ONE_FILTER, channel_facts, some_windows
from lcnn_viz.exercises.topics.counts import WITH_BIAS

NO_GROUPS = "That lets each filter span every channel. It spans those of its own group."
RUNS = "Each group is a run of neighbouring channels, and of neighbouring filters."


def groups(chance: Chance, level: int, setting: Layer | None, notation: Notation) -> Question:
    flat, count = some_windows(chance, level, setting), chance.between(2, 4)
    depth, per_group = chance.shuffled((2, 3, 4))[:2]
    if level == 3 and chance.one_in(2):
        return _separable(flat, count * depth, count * per_group)
    if level > 1 and chance.one_in(2):
        return _channels_read(
            flat, count, depth, per_group, chance.between(per_group, count * per_group - 1), notation
        )
    return _weights(flat, count, depth, per_group)


def _facts(flat: PowerTensor, count: int, depth: int, per_group: int) -> list[str]:
    return [*channel_facts(flat, count * depth, count * per_group), f"{count} groups"]


def _channels(channels: int, lit: range) -> list[Illustration]:
    """`lit` counts from 0."""
    return TensorBox("Input channels:", (channels,)).outline([], [[c + 1 for c in lit]])


def _weights(flat: PowerTensor, count: int, depth: int, per_group: int) -> Question:
    area, filters = prod(flat.filter_shape), count * per_group
    weights = area * depth * filters
    return ask(
        "How many weights does the grouped layer have? There is no bias.",
        facts=_facts(flat, count, depth, per_group),
        diagrams=_channels(count * depth, range(depth)),
        answer=weights,
        slips=[
            (weights * count, NO_GROUPS),
            (weights // count, "That is one group. Each group has filters of its own."),
            (area * filters, FLAT),
            (area * depth, ONE_FILTER),
            (weights + filters, WITH_BIAS),
            (weights * count * count, "That multiplies by the groups. They divide the channels among them."),
        ],
        hint="How many of the channels does one filter span?",
        solution=[
            f"A filter spans its own group (lit): {count * depth} / {count} = {depth} channels.",
            f"{filters} filters have {product_text((area, depth, filters))} = {weights:,} weights.",
        ],
    )


def _channels_read(
    flat: PowerTensor, count: int, depth: int, per_group: int, m: int, notation: Notation
) -> Question:
    """`m` counts from 0."""
    group, base = m // per_group, notation.base

    def run(group: int, base: int = base) -> range:
        return range(group * depth + base, (group + 1) * depth + base)

    return ask(
        f"Which input channels does filter {m + base} read?",
        form="set",
        facts=_facts(flat, count, depth, per_group),
        conventions=["Channels and filters count from {1|0}.", RUNS],
        diagrams=_channels(count * depth, run(group, 0)),
        answer=run(group),
        slips=[
            (range(base, count * depth + base), NO_GROUPS),
            (run(group, 1 - base), "That counts the channels from {0|1}. Here they count from {1|0}."),
            (
                range(group + base, count * depth + base, count),
                f"That deals the channels out in turn. {RUNS}",
            ),
            *(
                (run(other), f"That is another group. Each has {per_group} filters.")
                for other in range(count)
            ),
        ],
        hint="Cut the filters into equal runs, and the channels too. Which run holds this filter?",
        solution=[
            f"Each group has {per_group} filters and {depth} channels.",
            f"The groups before that of filter {m + base} take {group}·{depth} = {group * depth} channels.",
            f"It reads the next {depth} (lit): {', '.join(map(str, run(group)))}.",
        ],
    )


def _separable(flat: PowerTensor, channels: int, filters: int) -> Question:
    area = prod(flat.filter_shape)
    depthwise, pointwise = area * channels, channels * filters
    return ask(
        "The layer is replaced by a depthwise-separable one. How many weights has that? There is no bias.",
        facts=channel_facts(flat, channels, filters),
        conventions=["Its depthwise part has one filter per channel."],
        diagrams=_channels(channels, range(1)),
        answer=depthwise + pointwise,
        slips=[
            (depthwise, "That is the depthwise part alone. A 1×1 layer follows it, and mixes the channels."),
            (pointwise, "That is the 1×1 part alone. A depthwise layer comes before it."),
            (area * pointwise, "That is the full layer, which it replaces."),
            (
                area * filters + pointwise,
                "The depthwise part has a filter per input channel, not per output.",
            ),
            (depthwise + filters, "A 1×1 filter spans all the channels, so it has a weight for each."),
            (depthwise * pointwise, "That multiplies the two parts. They come one after the other, so add."),
        ],
        hint="It is two layers: one that sees neighbours in each channel alone, and one that mixes channels.",
        solution=[
            f"A depthwise filter spans one channel (lit): {channels}·{area} = {depthwise:,} weights.",
            f"The 1×1 filters span them all: {filters}·{channels} = {pointwise:,} weights.",
            f"Together that is {depthwise + pointwise:,}.",
        ],
    )
