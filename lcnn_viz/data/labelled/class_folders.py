"""Pictures in a folder for each class, which may lie in folders for training and for testing."""

import re
from collections import Counter, defaultdict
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
from lcnn_viz.data.readers.pictures import FIRST_FRAME, ON_WHITE, TURNED, read_picture
from lcnn_viz.data.readers.reading import YES_OR_NO, Account, Reading, quoted
from lcnn_viz.data.resizing import cubic_weights, mixed

PICTURE_NAME = re.compile(r".*\.(png|jpe?g|jfif|webp|gif|bmp|tiff?|hei[cf])", re.IGNORECASE)
OBLONG = re.compile(r"[0-9]{1,9}x[0-9]{1,9}")
SIDES, LARGEST_KEPT, USUAL_SIDE = (28, 32, 64, 96, 128, 224), 128, 64
LOOKED_AT = 12  # Pictures enough to tell their sizes.
ON_THE_SITE = "Or unpack any archive, and choose a folder of PNG or JPEG pictures."
MOST_NAMED = 20  # Of the pictures that cannot be used, for each reason.
CHANGES = {  # Those that a plain Image.open(…).convert("RGB") does not make, and a first frame.
    ON_WHITE: "Laid the transparent parts of {} on white.",
    TURNED: "Turned {} upright, by the EXIF orientation tag.",
    FIRST_FRAME: "Took the first frame of {} with several.",
}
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
    faults: dict[str, str] = {}
    some = (_picture(each, 2 * SIDES[-1], faults) for each in used[:: len(used) // LOOKED_AT + 1])
    if not (shapes := [each.values.shape for each in some if each]):
        raise InputError(_described(faults))
    size, channels = _common_size(shapes, account), max(prod(shape[2:]) for shape in shapes)
    share = share_that_fits(len(used) * prod(size) * channels, account)
    sets = {name: [each[n] for n in sample_of(len(each), share)] for name, each in sets.items()}
    limits.FOLDER_BYTES.check(sum(file.size for each in sets.values() for file, _ in each), "The folder")
    pictures = _pictures([file for each in sets.values() for file, _ in each], size, faults, account)
    if faults:
        sets = _without(faults, sets, account)
    is_colour = any(picture.ndim == 3 for picture in pictures.values())
    depth = _shared_depth(sorted(used, key=lambda each: each.path))
    return [
        Subset(
            _stacked([pictures[file] for file, _ in each], is_colour),
            np.array([label for _, label in each]),
            name,
            tuple("/".join(file.path[depth:]) for file, _ in each),
        )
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


def _picture(member: FolderFile, longest_side: int, faults: dict[str, str]) -> Reading | None:
    """If it cannot be used, `faults` gets the reason under its name."""
    try:
        values = (reading := read_picture(member.read(), longest_side)).values
        if values.min() < 0 or values.max() > 1 or values.shape[2:] not in ((), (3,)):
            raise InputError("It holds measurements, not grey or colours. Save the examples as an .npz file.")
    except InputError as error:
        way_out = f" {ON_THE_SITE}" if isinstance(error, ModuleNotFoundError) else ""
        faults[member.name] = f"{error}{way_out}"
        return None
    return reading


def _pictures(
    files: list[FolderFile], size: Shape, faults: dict[str, str], account: Account
) -> dict[FolderFile, NDArray[np.uint8]]:
    pictures, done = {}, Counter[str]()
    for file in files:
        if reading := _picture(file, 3 * max(size), faults):
            pictures[file] = _fitted(reading.values, size, account)
            done.update(reading.notes)
    account.notes += [
        words.format(counted(done[change], "picture")) for change, words in CHANGES.items() if done[change]
    ]
    return pictures


def _described(faults: dict[str, str]) -> str:
    """
    >>> _described({"b.png": "Damaged.", "a.png": "Damaged."})
    '"a.png", "b.png" cannot be used. Damaged.'
    """
    by_reason = defaultdict(list)
    for name, reason in sorted(faults.items()):
        by_reason[reason].append(quoted(name, 120))
    sentences = []
    for reason, names in list(by_reason.items())[:MOST_NAMED]:
        others = f" and {counted(len(names) - MOST_NAMED, 'other')}" if len(names) > MOST_NAMED else ""
        sentences.append(f"{', '.join(names[:MOST_NAMED])}{others} cannot be used. {reason}")
    return " ".join(sentences)


def _without(faults: dict[str, str], sets: dict[str, Labelled], account: Account) -> dict[str, Labelled]:
    """No class may go with them, since the others would then stand for other outputs."""
    kept = {name: [pair for pair in each if pair[0].name not in faults] for name, each in sets.items()}
    before, after = ({label for each in part.values() for _, label in each} for part in (sets, kept))
    others, account.choices = account.choices, {}  # A refusal offers only what can mend it.
    if lost := before - after:
        raise InputError(f"{_described(faults)} That leaves the class {quoted(min(lost))} with no picture.")
    label = "Leave out what cannot be used"
    if not account.choose("skip", label, YES_OR_NO, bool(account.given.get("guess"))):
        raise InputError(f"{_described(faults)} Or pass skip=True, to go on with the other pictures.")
    account.choices = others | account.choices
    account.notes.insert(0, f"Left out {counted(len(faults), 'picture')}: {_described(faults)}")
    return kept


def _fitted(picture: Floats, size: Shape, account: Account) -> NDArray[np.uint8]:
    """Scaled until it just covers that size, and cut to its middle."""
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
