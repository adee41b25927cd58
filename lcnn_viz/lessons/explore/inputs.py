"""What a model can be given, and how each thing is made to fit it. Inputs here have their channels last."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import ceil, prod
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.data import digits
from lcnn_viz.data.mnist import mnist
from lcnn_viz.data.photos import LUMA, PHOTOS, photo
from lcnn_viz.data.resizing import as_picture, cubic_weights, middle_square, mixed
from lcnn_viz.data.scans import brain
from lcnn_viz.data.strokes import Strokes, stroke_picture
from lcnn_viz.lessons.explore.batch import Batch
from lcnn_viz.lessons.explore.settings import DRAW, OWN, Experiment
from lcnn_viz.nn import pretrained, unet
from lcnn_viz.nn.attribution import Patches
from lcnn_viz.nn.model import Model
from lcnn_viz.nn.outputs import OutputReading

DIGIT = digits.SIDE, digits.SIDE, 1
SIGNALS = {"bump": "Bump", "waves": "Waves"}  # For a model that takes no picture.
BRAINS = {"brain": "Held-out brain", "noisy": "With noise"}
PHOTO_SIDE, SHOWN_SIDE = 256, 84
bundled_digits = cache(mnist)


class Given(NamedTuple):
    """`picture` is the input before the model's scaling. `original` is what it was made from."""

    picture: Floats
    note: str
    original: Floats | None = None
    is_empty: bool = False
    example: int | None = None  # Its place in the batch, if it comes from there.
    spacing: Sequence[float] = ()  # From cell to cell, if its file says so.
    unit: str = ""


@dataclass(frozen=True)
class Inputs:
    """A model's shape does not tell that it reads digits: one for clothes has the same."""

    model: Model
    own_batch: Batch | None = None
    reads_digits: bool = False
    reads_brains: bool = False

    @property
    def shape(self) -> Shape:
        return input_shape(self.model)

    @property
    def takes_pictures(self) -> bool:
        return len(self.shape) == 3 and self.shape[-1] in (1, 3) and self.shape[:2] != (1, 1)

    @property
    def fits_digits(self) -> bool:
        return self.shape == DIGIT

    @property
    def batch(self) -> Batch:
        """Its own examples, or else whichever bundled ones fit."""
        if self.own_batch:
            return self.own_batch
        if self.reads_brains:
            return Batch("scans", len(BRAINS), _brain, titles=BRAINS)
        if self.fits_digits:
            return Batch.held_out("MNIST digits", bundled_digits(), DIGIT)
        if self.takes_pictures:
            titles = {name: each.title for name, each in PHOTOS.items()}
            return Batch("photographs", len(titles), self._photograph, titles=titles)
        return Batch("signals", len(SIGNALS), self._signal, titles=SIGNALS)

    @property
    def has_labels(self) -> bool:
        """Bundled digits only stand in for the examples of a model that may read anything."""
        return self.batch.labels is not None and bool(self.own_batch or self.reads_digits)

    def wanted(self, class_count: int) -> Ints | None:
        """For each example, the class that the model should answer. None if the labels do not tell."""
        batch = self.batch
        if batch.labels is None or not self.has_labels:
            return None
        if not batch.classes:
            return batch.labels if 0 <= batch.labels.min() <= batch.labels.max() < class_count else None
        outputs = batch.outputs_of_classes(self.model.classes, class_count)
        return None if outputs is None else outputs[batch.labels]

    def why_unscored(self, reading: OutputReading) -> str:
        if not reading.picks_one_class:
            return "The outputs are not taken as one class each, so there is no accuracy."
        if not self.has_labels:
            return "They have no labels for this model, so there is no accuracy."
        return f"Their labels do not match the {reading.class_count:,} classes, so there is no accuracy."

    def fit(self, values: Floats) -> Floats:
        """An example of a data set. Like any array of the right shape, it is taken as it is."""
        differs_in_colours = values.shape[:2] == self.shape[:2] and values.size != prod(self.shape)
        if self.is_oblong and differs_in_colours:
            return self._coloured(as_picture(values))
        return self._uploaded(values, as_digit=False).picture

    @property
    def is_oblong(self) -> bool:
        """A picture is fitted to such a model by way of its middle square."""
        return self.takes_pictures and self.shape[0] != self.shape[1]

    def as_digit(self, experiment: Experiment) -> bool:
        """Whether a picture or a drawing is cropped, traced and centred as MNIST's digits are."""
        usual = self.reads_digits or experiment.input == DRAW
        return self.fits_digits and (usual if experiment.digit is None else experiment.digit)

    def given(self, experiment: Experiment) -> Given:
        if experiment.input == DRAW and self.fits_digits:
            given = self._drawn(experiment.strokes, self.as_digit(experiment))
        elif experiment.input == OWN and (upload := next(filter(None, experiment.image), None)):
            given = self._uploaded(upload.values, self.as_digit(experiment))
            if (origin := upload.origin) and upload.values.shape[: len(self.shape) - 1] == self.shape[:-1]:
                given = given._replace(spacing=origin.get("spacing", ()), unit=origin.get("unit", ""))
        else:
            given = self._from_batch(self.batch.example(experiment.input) if experiment.input else 0)
        return given._replace(picture=self._altered(given.picture, experiment))

    def neurons(self, examples: Sequence[int]) -> Floats:
        """What the network gets for these examples of the batch, one column each."""
        tensors = map(self.model.scaling.apply, map(self.batch.picture, examples))
        return np.stack([each.ravel(order="F") for each in tensors], axis=1)

    def unscaled(self, tensor: Floats) -> Floats:
        """It undoes the model's scaling."""
        scaling = self.model.scaling
        return np.asarray((tensor * np.array(scaling.deviation) + np.array(scaling.mean)) / scaling.top)

    def _from_batch(self, example: int) -> Given:
        label = self.batch.label(example, self.model.classes)
        note = label and (f"labelled {label:.10}" if self.has_labels else f"MNIST's {label}")
        return Given(self.batch.picture(example), note, example=example)

    def _photograph(self, example: int) -> Floats:
        return self._fitted(as_picture(photo(list(PHOTOS)[example], PHOTO_SIDE)))

    def _signal(self, example: int) -> Floats:
        """A bump, or waves."""
        *axes, channel = np.indices(self.shape)
        far = np.sqrt(sum((along / n - 0.45) ** 2 for along, n in zip(axes, self.shape, strict=False)))
        bump, waves = np.exp(-((far * (5 + channel % 3)) ** 2)), (1 + np.cos(25 * far + channel)) / 2
        return np.asarray((bump, waves)[example])

    def _drawn(self, strokes: Strokes, as_digit: bool) -> Given:
        original = stroke_picture(strokes, SHOWN_SIDE)[..., None]
        if as_digit:
            return self._digit(digits.digit_from_strokes(strokes), original)
        return Given(self._fitted(original), "as drawn", original, is_empty=not strokes)

    def _uploaded(self, values: Floats, as_digit: bool) -> Given:
        """An array of the right shape is taken as it is, unless it is a digit on light paper."""
        model, sizes = self.model, _without_ones(values.shape)
        if not (as_digit and values.shape == DIGIT[:2] and np.median(values) > 0.5):
            if sizes == _without_ones(model.shape):
                return Given(model.to_network(values.reshape(1, *model.shape)).reshape(self.shape), "yours")
            if sizes == _without_ones(self.shape):
                return Given(values.reshape(self.shape), "yours")
        if not self.takes_pictures:
            raise InputError(
                f"That is {shape_text(values.shape)}, but the model takes {shape_text(model.shape)}. "
                "Load an array of that shape."
            )
        picture = as_picture(values)
        if not as_digit:
            return Given(self._fitted(picture), "yours, " + _changes(picture.shape, self.shape))
        longest = max(picture.shape[:2])
        rows, columns = (cubic_weights(n, ceil(n * SHOWN_SIDE / longest)) for n in picture.shape[:2])
        return self._digit(digits.digit_from_picture(picture), mixed(picture, rows, columns).clip(0, 1))

    def _digit(self, digit: Floats | None, original: Floats) -> Given:
        if digit is None:
            return Given(np.zeros(DIGIT), "empty", original, is_empty=True)
        return Given(digit[..., None], "cropped, centred", original)

    def _fitted(self, picture: Floats) -> Floats:
        """Its middle, at the model's size and in the model's colours."""
        size = list(self.shape[:-1])
        if self.model.scaling == pretrained.IMAGENET_SCALING and size == [224, 224]:
            return pretrained.resnet_picture(picture)
        top, left = ((max(size) - n) // 2 for n in size)
        middle = middle_square(picture, max(size), max(size))[top : top + size[0], left : left + size[1]]
        return self._coloured(middle.clip(0, 1))

    def _coloured(self, picture: Floats) -> Floats:
        colour = picture * np.ones(3)
        return np.asarray(colour if self.shape[-1] == 3 else (colour @ LUMA)[..., None])

    def _altered(self, picture: Floats, experiment: Experiment) -> Floats:
        """Shifted, then covered. What is left bare is 0 once it is scaled."""
        sizes, blank = self.shape[:-1], self.unscaled(np.zeros(self.shape))
        for name, place in (("shift", experiment.shift), ("cover", experiment.cover)):
            if place and len(place) != len(sizes):
                raise InputError(f"Give the {name} one number for each axis of {shape_text(sizes)}.")
        if experiment.shift:
            steps = list(zip(np.clip(experiment.shift, np.negative(sizes), sizes), sizes, strict=True))
            old, new = (
                tuple(slice(max(0, way * by), n + min(0, way * by)) for by, n in steps) for way in (-1, 1)
            )
            picture, before = blank.copy(), picture
            picture[new] = before[old]
        if experiment.cover:
            sides = zip(experiment.cover, Patches.over(sizes, experiment.patch).size, strict=True)
            patch = tuple(slice(max(first - 1, 0), max(first - 1 + side, 0)) for first, side in sides)
            picture = picture.copy()
            picture[patch] = blank[patch]
        return picture


def _brain(example: int) -> Floats:
    """The part that the toy U-Net has not learnt from."""
    front = brain()[unet.HELD_OUT]
    return (unet.with_noise(front) if example else front)[..., None]


def input_shape(model: Model) -> Shape:
    maps = model.network.maps[0]
    return (*maps[0], len(maps))


def _changes(old: Shape, new: Shape) -> str:
    """
    >>> _changes((30, 40, 3), (28, 28, 1)), _changes((56, 56, 1), (28, 28, 3))
    ('cropped, grey', 'resized')
    >>> _changes((60, 80, 1), (30, 40, 1))
    'cut square, cropped'
    """
    changes = ["resized" if old[0] * new[1] == old[1] * new[0] else "cropped"] if old[:2] != new[:2] else []
    if new[0] != new[1]:
        changes = ["cut square"] * (old[0] != old[1]) + ["cropped"]
    return ", ".join(changes + ["grey"] * (old[2] > new[2])) or "in colour"


def _without_ones(shape: Shape) -> Shape:
    return tuple(n for n in shape if n > 1)
