"""What a model can be given, and how each thing is made to fit it. Inputs here have their channels last."""

from dataclasses import dataclass
from functools import cache
from math import ceil
from typing import NamedTuple

import numpy as np

from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.data import digits
from lcnn_viz.data.examples import DataSet
from lcnn_viz.data.mnist import mnist
from lcnn_viz.data.photos import LUMA, PHOTOS, photo
from lcnn_viz.data.resizing import as_picture, cubic_weights, middle_square, mixed
from lcnn_viz.data.strokes import stroke_picture
from lcnn_viz.lessons.explore.settings import DRAW, OWN, Experiment
from lcnn_viz.nn import pretrained
from lcnn_viz.nn.attribution import Patches
from lcnn_viz.nn.model import Model
from lcnn_viz.settings.fields import whole

DIGIT = digits.SIDE, digits.SIDE, 1
SIGNALS = {"bump": "Bump", "waves": "Waves"}  # For a model that takes no picture.
PHOTO_SIDE, SHOWN_SIDE, SEARCHED = 256, 84, 200
bundled_digits = cache(mnist)


class Given(NamedTuple):
    """`picture` is the input before the model's scaling. `original` is what it was made from."""

    picture: Floats
    note: str
    original: Floats | None = None
    is_empty: bool = False


@dataclass(frozen=True)
class Inputs:
    model: Model
    trained_on: DataSet | None = None

    @property
    def shape(self) -> Shape:
        maps = self.model.network.maps[0]
        return (*maps[0], len(maps))

    @property
    def takes_pictures(self) -> bool:
        return len(self.shape) == 3 and self.shape[-1] in (1, 3)

    @property
    def takes_digits(self) -> bool:
        return self.shape == DIGIT

    @property
    def data(self) -> DataSet | None:
        return self.trained_on or (bundled_digits() if self.takes_digits else None)

    def choices(self) -> dict[str, str]:
        """A few inputs to start from, with their labels."""
        if not (data := self.data):
            return {name: each.title for name, each in PHOTOS.items()} if self.takes_pictures else SIGNALS
        labels = data.held_out.labels.tolist()
        classes = list(dict.fromkeys(labels))[:4]
        return {str(labels.index(each) + 1): f"{data.classes[each]:.10}" for each in classes}

    def given(self, experiment: Experiment) -> Given:
        name = experiment.input or next(iter(self.choices()))
        if name == DRAW and self.takes_digits:
            digit = digits.digit_from_strokes(experiment.strokes)
            given = self._digit(digit, stroke_picture(experiment.strokes, SHOWN_SIDE)[..., None])
        elif name == OWN and (upload := next(filter(None, experiment.image), None)):
            given = self._own(upload.values)
        else:
            given = self._bundled(name)
        return given._replace(picture=self._altered(given.picture, experiment))

    def others(self) -> list[Floats]:
        """Inputs to search for what excites a filter."""
        names = (
            map(str, range(1, min(len(self.data.held_out), SEARCHED) + 1)) if self.data else self.choices()
        )
        return [self._bundled(name).picture for name in names]

    def unscaled(self, tensor: Floats) -> Floats:
        """It undoes the model's scaling."""
        scaling = self.model.scaling
        return np.asarray((tensor * np.array(scaling.deviation) + np.array(scaling.mean)) / scaling.top)

    def _bundled(self, name: str) -> Given:
        if data := self.data:
            try:
                example = whole(1, len(data.held_out)).read(name) - 1
            except InputError as error:
                raise InputError(f"This model's input is the number of a held-out example. {error}") from None
            label = data.classes[data.held_out.labels[example]]
            return Given(data.held_out.tensor(example).reshape(self.shape), f"labelled {label:.10}")
        if name not in self.choices():
            raise InputError(f"This model has no such input. Pick one of: {', '.join(self.choices())}.")
        if self.takes_pictures:
            return Given(self._fitted(as_picture(photo(name, PHOTO_SIDE))), "")
        *axes, channel = np.indices(self.shape)
        far = np.sqrt(sum((along / n - 0.45) ** 2 for along, n in zip(axes, self.shape, strict=False)))
        waves = (1 + np.cos(25 * far + channel)) / 2
        return Given(np.exp(-((far * (5 + channel % 3)) ** 2)) if name == "bump" else waves, "")

    def _own(self, values: Floats) -> Given:
        """An array of the right shape is taken as it is, unless it is a digit on light paper."""
        model, sizes = self.model, _without_ones(values.shape)
        if not (self.takes_digits and values.shape == DIGIT[:2] and np.median(values) > 0.5):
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
        if self.takes_digits:
            rows, columns = (cubic_weights(n, ceil(n * SHOWN_SIDE / max(sizes))) for n in picture.shape[:2])
            return self._digit(digits.digit_from_picture(picture), mixed(picture, rows, columns).clip(0, 1))
        return Given(self._fitted(picture), "yours")

    def _digit(self, digit: Floats | None, original: Floats) -> Given:
        if digit is None:
            return Given(np.zeros(DIGIT), "empty", original, is_empty=True)
        return Given(digit[..., None], "cropped, centred", original)

    def _fitted(self, picture: Floats) -> Floats:
        """Its middle, at the model's size and in the model's colours."""
        *size, channels = self.shape
        if self.model.scaling == pretrained.IMAGENET_SCALING and size == [224, 224]:
            return pretrained.resnet_picture(picture)
        top, left = ((max(size) - n) // 2 for n in size)
        middle = middle_square(picture, max(size), max(size))[top : top + size[0], left : left + size[1]]
        colour = middle.clip(0, 1) * np.ones(3)
        return np.asarray(colour if channels == 3 else (colour @ LUMA)[..., None])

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


def _without_ones(shape: Shape) -> Shape:
    return tuple(n for n in shape if n > 1)
