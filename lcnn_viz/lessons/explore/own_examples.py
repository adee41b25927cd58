"""A user's own examples as a batch: those of a trace, or a data set beside the model."""

from math import prod
from typing import Any

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.data.examples import DataSet
from lcnn_viz.lessons.explore.batch import Batch
from lcnn_viz.lessons.explore.inputs import Inputs
from lcnn_viz.nn import Model, Trace


def batch_of_trace(model: Model, trace: Trace) -> Batch:
    """Its inputs are already scaled, so the network gets them as they are under any scaling of `model`."""
    inputs = Inputs(model)

    def picture(example: int) -> Floats:
        return inputs.unscaled(model.to_network(trace.inputs[example : example + 1]).reshape(inputs.shape))

    return Batch("examples", len(trace.inputs), picture, _class_numbers(trace.labels), origin=trace)


def batch_of_data(model: Model, data: DataSet) -> Batch:
    """All its examples, those that Train would hold out first. Pictures are fitted to the model."""
    inputs, first, rest = Inputs(model), data.held_out, data.training

    def picture(example: int) -> Floats:
        return inputs.fit(
            first.tensor(example) if example < len(first) else rest.tensor(example - len(first))
        )

    try:
        picture(0)
    except InputError:
        raise InputError(
            f"The data set's examples are {shape_text(data.shape)}, but the model takes "
            f"{shape_text(model.shape)}. Load examples of that shape."
        ) from None
    labels = np.concatenate([first.labels, rest.labels])
    caveat = ""
    if inputs.takes_pictures and len(data.shape) > 1 and max(data.shape) < max(inputs.shape):
        caveat = f" They are enlarged from {shape_text(data.shape[:2])}, which may cost accuracy."
    if inputs.is_oblong and data.shape[:2] != inputs.shape[:2] and prod(data.shape) != prod(inputs.shape):
        caveat += f" Each is cut to its middle square, and that to {shape_text(inputs.shape[:2])}."
    files = first.names + rest.names
    return Batch("examples", len(labels), picture, labels, data.classes, caveat=caveat, files=files)


def _class_numbers(labels: Any) -> Ints | None:
    """Labels may also be values or masks, which name no one class.

    >>> _class_numbers(np.eye(2)[::-1]), _class_numbers(np.array([[1.0], [0.0]]))
    (array([1, 0]), array([1, 0]))
    """
    if labels is None or labels.ndim > 2 or (labels != labels.round()).any():
        return None
    rows = labels.reshape(len(labels), -1)
    if rows.shape[1] == 1:
        return np.asarray(rows[:, 0], np.int64)
    is_one_hot = np.isin(rows, (0, 1)).all() and (rows.sum(axis=1) == 1).all()
    return np.asarray(rows.argmax(axis=1)) if is_one_hot else None
