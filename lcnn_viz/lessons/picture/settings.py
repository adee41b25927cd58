"""The photograph and filters of the Picture lesson."""

from dataclasses import dataclass, replace
from math import prod
from typing import ClassVar, Self

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Shape, per_axis
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.core.words import shape_text
from lcnn_viz.data import photos
from lcnn_viz.data.gallery import GALLERY, SECTION_6, SECTION_6_SIDE, SECTION_6_STRIDE
from lcnn_viz.data.photos import COLOURS, PHOTOS, Channel
from lcnn_viz.settings.fields import AXES, choice, labelled, several, whole
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.spots import ANY, INPUT, Edit
from lcnn_viz.settings.uploads import Upload
from lcnn_viz.settings.values import Values

NAMED = {**SECTION_6, **GALLERY}
CHANNELS = {"red": "Red", "green": "Green", "blue": "Blue", "grey": "Grey", "colour": "All three"}
MAPS = {"compare": "Compare both ways", "large": "Large maps"}
FITS = {"scaled": "Scale it down", "cut": "Take its corner"}
SIDE = whole(limits.LEAST_SIDE, limits.MOST_SIDE)


@dataclass(frozen=True, kw_only=True)
class Photo(Values):
    """The photograph, which Volumes shows too, and own values for it and for each of Picture's filters."""

    renamed: ClassVar = {"uploads": "own", "edits": "retyped", "holes": None}

    photo: str = setting("cat", labelled({name: each.title for name, each in PHOTOS.items()}), "Photograph")
    fit: str = setting("scaled", labelled(FITS), "To make it fit")  # An own picture that is too large.

    def without_filters(self) -> "Photo":
        return Photo(photo=self.photo, fit=self.fit).with_upload(INPUT, self.upload_of(INPUT))

    def pixels(self, side: int, channel: Channel) -> Floats:
        """The student's own picture if there is one, or else the photograph, within side×side."""
        if not (upload := self.upload_of(INPUT)):
            return photos.channel(photos.photo(self.photo, side), channel)
        whole = _picture(upload)
        return photos.channel(
            whole[:side, :side] if self.fit == "cut" else photos.within(whole, side), channel
        )

    @property
    def own_size(self) -> Shape:
        """The rows and columns of the student's picture, or () if there is none."""
        upload = self.upload_of(INPUT)
        return (1, *upload.values.shape[:2])[-2:] if upload else ()

    def with_picture(self, upload: Upload | None) -> Self:
        """Scaling blends neighbouring cells, which suits a photograph and spoils a table of numbers."""
        kind = upload.origin.get("kind", "picture") if upload and upload.origin else "picture"
        is_table = upload is not None and kind != "picture" and upload.values.ndim < 3
        return replace(self.with_upload(INPUT, upload), fit="cut" if is_table else "scaled")

    def with_upload(self, owner: int, upload: Upload | None) -> Self:
        if upload:
            (_picture if owner == INPUT else _filter)(upload)
        return super().with_upload(owner, upload)


@dataclass(frozen=True, kw_only=True)
class Filters(Group):
    channel: Channel = setting("red", labelled(CHANNELS), "Channel")
    side: int = setting(SECTION_6_SIDE, SIDE, "Size")
    kernels: tuple[str, ...] = setting(tuple(SECTION_6), several(choice(*NAMED), limits.PICTURE_FILTERS))
    strides: Shape = setting(SECTION_6_STRIDE, AXES)
    maps: str = setting("compare", labelled(MAPS), "Maps")

    def given(self, photo: Photo, number: int) -> Floats:
        upload = photo.upload_of(number)
        return _filter(upload) if upload else NAMED[self.kernels[number - 1]].values

    def filter(self, photo: Photo, number: int) -> Floats:
        """A flat filter is repeated for all three colours. A coloured one gives one channel its own part."""
        values = self.given(photo, number)
        if values.ndim == 3 and self.channel == "grey":
            values = values.sum(axis=2)  # In grey the three colours agree, so their weights add up.
        return photo.edited(number, photos.channel(values, self.channel))

    def numbers(self, photo: Photo) -> tuple[Floats, PartialNetwork]:
        if not self.kernels:
            raise InputError("There is no filter. Add one.")
        tensor = photo.pixels(self.side, self.channel)
        stride = per_axis(self.strides * 2 if len(self.strides) == 1 else self.strides, 2, "stride", least=1)
        stride = tuple(min(step, limits.MOST_SIDE) for step in stride)  # A longer one gives the same window.
        filters = [self.filter(photo, number) for number in range(1, len(self.kernels) + 1)]
        network = PartialNetwork(tensor.shape, filters, (*stride, 1)[: tensor.ndim])
        limits.CONNECTIONS.check(network.connection_count, "The layer")
        return tensor, network


def edits_for(channel: Channel, edits: tuple[Edit, ...]) -> tuple[Edit, ...]:
    """Typed weights, carried over to another channel, whose filters may have one axis more or less."""
    places = (ANY, COLOURS.index(channel) + 1) if channel in COLOURS else range(len(COLOURS) + 1)
    coloured = [edit for edit in edits if len(edit.spot.cell) == 3]
    for spot, value in edits:
        if len(spot.cell) == 2 and Edit(spot, value) not in map(_flat, coloured):
            coloured.append(Edit(spot._replace(cell=(*spot.cell, ANY)), value))
    flat = [] if channel == "colour" else [_flat(edit) for edit in coloured if edit.spot.cell[2] in places]
    limits.EDITS.check(len(coloured) + len(flat), "The setting")
    return (*coloured, *flat)


def _flat(edit: Edit) -> Edit:
    return edit._replace(spot=edit.spot._replace(cell=edit.spot.cell[:2]))


def _picture(upload: Upload) -> Floats:
    return _flat_or_coloured(upload, "A picture")


def _filter(upload: Upload) -> Floats:
    limits.PICTURE_FILTER.check(max(upload.values.shape), "The filter")
    return _flat_or_coloured(upload, "A filter for a picture")


def _flat_or_coloured(upload: Upload, name: str) -> Floats:
    limits.CELLS.check(upload.values.size, "The data")
    values = np.atleast_2d(upload.values).astype(np.float64, copy=False)
    if prod(values.shape[2:]) == 1:
        return values.reshape(values.shape[:2])
    if values.shape[2:] != (3,):
        raise InputError(
            f"{name} is height×width or height×width×3, but this is {shape_text(values.shape)}. "
            "The Windows lesson takes any shape."
        )
    return values
