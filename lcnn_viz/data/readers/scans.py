"""Volumes: NIfTI files and TIFF stacks, with the true proportions of their cells."""

import re
from collections.abc import Sequence
from io import BytesIO
from itertools import count
from math import ceil, prod
from typing import Any

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Shape, as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import number_text, shape_text
from lcnn_viz.data.readers.pictures import TIFF, tiff_frame
from lcnn_viz.data.readers.reading import Account, Choice, Reading, decoding

NIFTI = re.compile(rb".{344}n\+1\0|.{4}n\+2\0", re.DOTALL)
UNITS = {"meter": "m", "mm": "mm", "micron": "µm", "um": "µm", "\\u00B5m": "µm", "nm": "nm"}
SIDES = {"L": "left", "R": "right", "A": "front", "P": "back", "S": "top", "I": "bottom"}


def read_nifti(data: bytes, shrinks: bool) -> Reading:
    """With its axes as stored, and its values in their own scale. A fourth axis is usually time."""
    import nibabel

    library: Any = nibabel
    with decoding("The NIfTI file is damaged or cut short. Save it again."):
        image = (library.Nifti2Image if data[4:7] == b"n+2" else library.Nifti1Image).from_bytes(data)
        if image.get_data_dtype().kind not in "iuf":
            raise InputError("The scan holds colours or complex numbers. Save one real number for each cell.")
        block = _block(image.shape, shrinks)
        values = np.asarray(image.dataobj)
        spacing, unit = image.header.get_zooms()[:3], UNITS.get(image.header.get_xyzt_units()[0], "")
        is_placed = image.header["qform_code"] or image.header["sform_code"]
        towards = [SIDES[code] for code in library.aff2axcodes(image.affine) if code] if is_placed else []
    notes = (
        [f"Its axes run to the {towards[0]}, the {towards[1]} and the {towards[2]}."]
        if len(towards) == 3
        else []
    )
    if (scale := (image.dataobj.slope, image.dataobj.inter)) != (1, 0):
        notes.append("Multiplied by {} and added {}, as its header asks.".format(*map(number_text, scale)))
    if values.dtype.kind == "f" and (blank := np.isnan(values)).any():
        notes.append(f"{int(blank.sum()):,} cells have no value, as outside a mask, and read 0.")
        values = np.where(blank, 0, values)
    while values.ndim > 3 and values.shape[-1] == 1:
        values = values[..., 0]
    return _scan(values, block, spacing, unit, notes)


def read_stack(data: bytes, shrinks: bool, account: Account) -> Reading | None:
    """H×W×frames, and then any colours. None unless it is a TIFF file of several frames of one size."""
    if not re.match(TIFF, data):
        return None
    from tifffile import PHOTOMETRIC, TiffFile

    with decoding("The TIFF file is damaged or cut short. Save it again."), TiffFile(BytesIO(data)) as file:
        first = file.pages.first
        pages = [page.aspage() for page in file.pages if page.shape == first.shape]  # Others are previews.
        is_plain = first.photometric in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
        options = {"all": f"All {len(pages):,}, as a scan", "first": "The first, as a picture"}
        if len(pages) < 2 or not is_plain or account.choose("frames", "Frames", options, "all") == "first":
            return None
        block = _block((first.imagelength, first.imagewidth, len(pages), first.samplesperpixel), shrinks)
        if any(max(np.add(page.dataoffsets, page.databytecounts)) > len(data) for page in pages):
            raise EOFError
        values = np.stack([tiff_frame(page) for page in pages], axis=2)
        imagej = file.imagej_metadata or {}
        spacing: tuple[float, ...] = ()
        if "spacing" in imagej and all(first.resolution):
            spacing = 1 / first.resolution[1], 1 / first.resolution[0], abs(imagej["spacing"])
        leading, axes = file.series[0].shape[: -len(first.shape)], file.series[0].axes
    notes = [f"Its {len(pages):,} frames lie along axis 3."]
    values = values[..., 0] if values.shape[3] == 1 else values
    if len(leading) == 2 and prod(leading) == len(pages) and values.ndim == 3:  # Such as slices and channels.
        values = values.reshape(*values.shape[:2], *leading)
        values = values.swapaxes(2, 3) if axes[1] == "Z" else values
        notes = [f"Its {len(pages):,} frames lie along axes 3 and 4."]
    return _scan(
        values, block, spacing, UNITS.get(imagej.get("unit", ""), ""), notes, tuple(account.choices.values())
    )


def _block(shape: Shape, shrinks: bool) -> int:
    """How many cells along each of the first three axes are averaged, so that the scan fits."""
    limits.RANK.check(len(shape), "The scan")
    (limits.SCAN_CELLS if shrinks else limits.CELLS).check(prod(shape), "The scan")
    most = limits.CELLS.allowed
    return next(n for n in count(1) if prod(ceil(each / n) for each in shape[:3]) * prod(shape[3:]) <= most)


def _scan(
    values: Floats,
    block: int,
    spacing: Sequence[float],
    unit: str,
    notes: list[str],
    choices: tuple[Choice, ...] = (),
) -> Reading:
    if block > 1:
        notes.append(
            f"Averaged blocks of {block}×{block}×{block} cells of its {shape_text(values.shape)}, to fit."
        )
        for axis, length in enumerate(values.shape[:3]):
            starts = np.arange(0, length, block)
            sums = np.add.reduceat(np.moveaxis(values, axis, -1), starts, axis=-1, dtype=np.float64)
            values = np.moveaxis(sums / np.diff(starts, append=length), -1, axis)
    sizes = (
        tuple(block * float(each) for each in spacing) if all(0 < each < np.inf for each in spacing) else ()
    )
    if sizes:
        notes.append(f"A cell is {' × '.join(map(number_text, sizes))} {unit}".strip() + ".")
    values = np.ascontiguousarray(as_tensor(values, "The scan"))
    return Reading(values, "scan", tuple(notes), choices, spacing=sizes, unit=unit)
