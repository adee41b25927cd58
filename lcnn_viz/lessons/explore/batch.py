"""The examples that go with a model. Explore shows one of them at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.examples import DataSet
from lcnn_viz.nn.tracing import Trace
from lcnn_viz.settings.fields import whole


@dataclass(frozen=True, eq=False)
class Batch:
    """`picture` gives one example, with its channels last and before the model's scaling.

    A link calls an example by its number from 1, unless the batch has `titles`: a name and a label for each.
    """

    noun: str
    count: int
    picture: Callable[[int], Floats]
    labels: Ints | None = None  # Places in `classes` or, if there are none, among the model's outputs.
    classes: tuple[str, ...] = ()
    titles: Mapping[str, str] = field(default_factory=dict)
    origin: Trace | None = None  # The trace that it came with.
    caveat: str = ""  # Why its accuracy may not be the model's.
    files: tuple[str, ...] = ()  # If each example was a file, its path in the folder.

    @classmethod
    def held_out(cls, noun: str, data: DataSet, shape: Shape) -> "Batch":
        examples = data.held_out

        def picture(example: int) -> Floats:
            return examples.tensor(example).reshape(shape)

        return cls(noun, len(examples), picture, examples.labels, data.classes, files=examples.names)

    def name(self, example: int) -> str:
        return list(self.titles)[example] if self.titles else str(example + 1)

    def example(self, name: str) -> int:
        """It undoes `name`."""
        if name in self.titles:
            return list(self.titles).index(name)
        if self.titles:
            raise InputError(f"This model has no such input. Pick one of: {', '.join(self.titles)}.")
        try:
            return whole(1, self.count).read(name) - 1
        except InputError as error:
            raise InputError(f"This model's input is the number of one of the {self.noun}. {error}") from None

    def label(self, example: int, outputs: Sequence[str]) -> str:
        """`outputs` are the model's own names for its classes, if it has any."""
        if self.labels is None:
            return ""
        label, names = int(self.labels[example]), self.classes or outputs
        return names[label] if 0 <= label < len(names) else str(label)

    def outputs_of_classes(self, names: Sequence[str], count: int) -> Ints | None:
        """For each of its classes, which of a model's `count` it is: by name, by number, or else in order.

        >>> batch = Batch("examples", 0, print, classes=("2", "0"))
        >>> batch.outputs_of_classes(["2", "1", "0"], 3), batch.outputs_of_classes((), 3)
        (array([0, 2]), array([2, 0]))
        """
        for known in ([name.casefold() for name in names], list(map(str, range(count)))):
            if all(each.casefold() in known for each in self.classes):
                return np.array([known.index(each.casefold()) for each in self.classes])
        return np.arange(count) if len(self.classes) == count else None

    def choices(self) -> dict[str, str]:
        """A few examples to start from, by their names, with their labels."""
        if self.labels is None or not self.classes:
            return dict(self.titles)
        labels = self.labels.tolist()
        classes = list(dict.fromkeys(labels))[:4]
        return {self.name(labels.index(each)): f"{self.classes[each]:.10}" for each in classes}
