"""An endless run of questions, decided by its topics, level and seed."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from zlib import crc32

from lcnn_viz.core.errors import InputError
from lcnn_viz.core.limits import LAST_SEED
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.exercises.chance import Chance
from lcnn_viz.exercises.layers import Layer
from lcnn_viz.exercises.question import Question
from lcnn_viz.exercises.topics import (
    channels,
    counts,
    fields,
    gradients,
    groups,
    indices,
    parameters,
    pooling,
    sums,
    transposed,
    windows,
)

DRAWS = 6


@dataclass(frozen=True)
class Topic:
    title: str
    lesson: str  # The page that teaches it.
    make: Callable[[Chance, int, Layer | None, Notation], Question]


TOPICS = {
    "shape": Topic("Output shape", "windows", windows.output_shape),
    "window": Topic("A window's cells", "windows", windows.window_cells),
    "index": Topic("Linear index", "indices", indices.index_of_cell),
    "inverse": Topic("Index to cell", "indices", indices.cell_of_index),
    "sop": Topic("A sop neuron's value", "network", sums.sop_value),
    "weight": Topic("The weight ω", "network", sums.edge_weight),
    "counts": Topic("The three counts", "network", counts.three_counts),
    "channels": Topic("Channels", "volumes", channels.channels),
    "argmax": Topic("The argmax", "forward", pooling.argmax),
    "gradient": Topic("Where a gradient goes", "backward", gradients.gradient_route),
    "tied": Topic("A tied weight's gradient", "backward", gradients.tied_gradient),
}
USUAL = tuple(TOPICS)  # A quiz that names no topics has these. Adding one would change every such link.
TOPICS |= {
    "groups": Topic("Groups", "channels", groups.groups),
    "parameters": Topic("Parameters with bias", "channels", parameters.parameters),
    "transposed": Topic("Transposed shape", "channels", transposed.transposed_shape),
    "field": Topic("Receptive field", "forward", fields.receptive_field),
}
LEVELS = {1: "First steps", 2: "Practised", 3: "Expert"}


@dataclass(frozen=True)
class Quiz:
    """With a `layer`, every question is about that input and those filters.

    >>> Quiz(("index",), level=1, seed=7).question(1).text
    'What is the linear index of cell (5,2)?'
    """

    topics: tuple[str, ...] = USUAL
    level: int = 1
    seed: int = 0
    layer: Layer | None = None
    notation: Notation = PAPER  # The questions are the same in both, but are written and marked its way.

    def __post_init__(self) -> None:
        if unknown := [topic for topic in self.topics if topic not in TOPICS]:
            raise InputError(f'There is no topic "{unknown[0]}". Pick from {", ".join(TOPICS)}.')
        if not self.topics:
            raise InputError("Pick at least one topic.")
        if self.level not in LEVELS:
            raise InputError(f"There is no level {self.level}. Pick 1, 2 or 3.")
        if not 0 <= self.seed <= LAST_SEED:
            raise InputError(f"The seed is {self.seed}. Pick one from 0 to {LAST_SEED:,}.")

    def topic(self, number: int) -> str:
        """Of question 1, 2, …: the topics take turns, in the order of the lessons."""
        topics = [topic for topic in TOPICS if topic in self.topics]
        return topics[(number - 1) % len(topics)]

    def question(self, number: int) -> Question:
        if not 1 <= number <= LAST_SEED:
            raise InputError(f"There is no question {number}. Pick one from 1 to {LAST_SEED:,}.")
        topic, turn = self.topic(number), (number - 1) // len(set(self.topics))
        chance = Chance(self.seed, crc32(topic.encode()), self.level, turn)
        for _ in range(DRAWS):  # Prefer a question on which a mistake would show.
            before = deepcopy(chance) if self.notation != PAPER else None
            question = TOPICS[topic].make(chance, self.level, self.layer, PAPER)
            if question.mistakes:
                break
        if before:
            question = TOPICS[topic].make(before, self.level, self.layer, self.notation)
        return replace(question.written_in(self.notation), topic=topic)

    def questions(self, count: int) -> list[Question]:
        return [self.question(number) for number in range(1, count + 1)]
