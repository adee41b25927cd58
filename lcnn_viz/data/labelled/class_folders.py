"""Pictures in a folder for each class, which may lie in folders for training and for testing."""

import re
from collections.abc import Sequence
from itertools import groupby
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Shape, whole_numbers
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.data.labelled.parts import Subset, sample_of, share_that_fits
from lcnn_viz.data.readers.folders import FolderFile, role_of
from lcnn_viz.data.readers.pictures import read_picture
from lcnn_viz.data.readers.reading import Account, quoted
from lcnn_viz.data.resizing import cubic_weights, mixed

PICTURE_NAME = re.compile(r".*\.(png|jpe?g|jfif|webp|gif|bmp|tiff?|hei[cf])", re.IGNORECASE)
OBLONG = re.compile(r"[0-9]{1,9}x[0-9]{1,9}")
SIDES, LARGEST_KEPT, USUAL_SIDE = (28, 32, 64, 96, 128, 224), 128, 64
LOOKED_AT = 12  # Pictures enough to tell their sizes.
ON_THE_SITE = "Or unpack any archive, and choose a folder of PNG or JPEG pictures."
Labelled = list[tuple[FolderFile, str]]


def pictures_among(members: Sequence[FolderFile]) -> list[FolderFile]:
    return [each for each in members if PICTURE_NAME.fullmatch(each.path[-1])]


def has_class_folders(members: Sequence[FolderFile]) -> bool:
    return len({each.path[:-1] for each in pictures_among(members)}) > 1


def read_class_folders(members: Sequence[FolderFile], account: Account) -> list[Subset]:
    sets = _sets(pictures_among(members))
    used = [member for labelled in sets.values() for member, _ in labelled]
    if not used:
        raise InputError("No two folders side by side have pictures. Put each class in a folder of its own.")
    if skipped := sorted({each.name for each in members} - {each.name for each in used}):
        others = f" and {counted(len(skipped) - 1, 'other file')}" if len(skipped) > 1 else ""
        account.notes.append(
            f"Skipped {quoted(skipped[0])}{others}: only pictures in a class's folder count."
        )
    account.notes.append("Each picture's class is the name of its folder.")
    shapes = [_picture(each, 2 * SIDES[-1]).shape for each in used[:: len(used) // LOOKED_AT + 1]]
    size, channels = _common_size(shapes, account), max(prod(shape[2:]) for shape in shapes)
    share = share_that_fits(len(used) * prod(size) * channels, account)
    sets = {name: [each[n] for n in sample_of(len(each), share)] for name, each in sets.items()}
    limits.FOLDER_BYTES.check(sum(file.size for each in sets.values() for file, _ in each), "The folder")
    pictures = {name: [_fitted(file, size, account) for file, _ in each] for name, each in sets.items()}
    is_colour = any(picture.ndim == 3 for each in pictures.values() for picture in each)
    return [
        Subset(_stacked(pictures[name], is_colour), np.array([label for _, label in each]), name)
        for name, each in sets.items()
        if each
    ]


def _sets(pictures: list[FolderFile]) -> dict[str, Labelled]:
    """By their folders' names. A folder called "train" with no folders in it is a class, of vehicles."""
    depth = _shared_depth(pictures)
    tops = {name: list(inside) for name, inside in groupby(pictures, lambda each: each.path[depth])}
    sets = {
        name: _labelled(inside, min(_shared_depth(inside), min(len(each.path) for each in nested) - 2))
        for name, inside in tops.items()
        if role_of(name) and (nested := [each for each in inside if len(each.path) > depth + 2])
    }
    return sets or {"": _labelled(pictures, depth)}


def _shared_depth(members: list[FolderFile]) -> int:
    """How many folders all of them lie in. They are sorted, so the first and the last tell."""
    pairs = list(zip(members[0].path[:-1], members[-1].path[:-1], strict=False))
    return next((n for n, (first, last) in enumerate(pairs) if first != last), len(pairs))


def _labelled(members: list[FolderFile], depth: int) -> Labelled:
    return [(each, each.path[depth]) for each in members if len(each.path) > depth + 1]


def _common_size(shapes: list[Shape], account: Account) -> Shape:
    options: dict[Any, str] = {side: f"{side}×{side}" for side in SIDES}
    if len(sizes := {shape[:2] for shape in shapes}) == 1 and max(shapes[0][:2]) < 2 * SIDES[-1]:
        options = {"stored": f"As stored, {shape_text(shapes[0][:2])}", **options}
    if isinstance(given := account.given.get("side"), int) or OBLONG.fullmatch(str(given)):
        limits.PICTURE_SIDE.check(max(whole_numbers(_size(given), "side", least=1)), "Each picture")
        options[given] = shape_text(_size(given))
    largest = max(map(max, sizes))
    usual = max(side for side in SIDES if side <= max(min(largest, USUAL_SIDE), SIDES[0]))
    likeliest = "stored" if "stored" in options and largest <= LARGEST_KEPT else usual
    side = account.choose("side", "Pictures' size", options, likeliest)
    return shapes[0][:2] if side == "stored" else _size(side)


def _size(side: Any) -> Shape:
    """From a square's side, or from "100x200"."""
    return tuple(map(int, side.split("x"))) if isinstance(side, str) else (side, side)


def _picture(member: FolderFile, longest_side: int) -> Floats:
    try:
        values = read_picture(member.read(), longest_side).values
        if values.min() < 0 or values.max() > 1 or values.shape[2:] not in ((), (3,)):
            raise InputError("It holds measurements, not grey or colours. Save the examples as an .npz file.")
    except InputError as error:
        way_out = f" {ON_THE_SITE}" if isinstance(error, ModuleNotFoundError) else ""
        raise InputError(f"{quoted(member.name, 80)} cannot be used. {error}{way_out}") from None
    return values


def _fitted(member: FolderFile, size: Shape, account: Account) -> NDArray[np.uint8]:
    """Scaled until it just covers that size, and cut to its middle."""
    picture = _picture(member, 3 * max(size))
    if picture.shape[:2] != size:
        scale = max(np.divide(size, picture.shape[:2]))
        weights = []
        for old, kept in zip(picture.shape[:2], size, strict=True):
            first = ((new := max(round(old * scale), kept)) - kept) // 2
            weights.append(cubic_weights(old, new, slice(first, first + kept)))
        picture = mixed(picture, *weights).clip(0, 1)
        account.notes.append(
            f"Pictures of another size were scaled, and cut to their middle {shape_text(size)}."
        )
    return np.asarray(np.rint(255 * picture), np.uint8)


def _stacked(pictures: list[NDArray[np.uint8]], is_colour: bool) -> NDArray[np.uint8]:
    return np.stack([np.dstack([each] * 3) if is_colour and each.ndim == 2 else each for each in pictures])
