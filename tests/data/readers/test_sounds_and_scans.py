import gzip
import struct
import wave

import nibabel
import numpy as np
import pytest
import tifffile

from lcnn_viz import InputError
from lcnn_viz.core import limits
from lcnn_viz.data.downloads import written
from lcnn_viz.data.readers import read_bytes
from tests.visit.student import Student

VOLUME = np.arange(5 * 6 * 7, dtype=np.uint8).reshape(5, 6, 7)


def wav(width, channels, samples):
    def write(file):
        with wave.open(file, "wb") as sound:
            sound.setparams((channels, width, 8000, 0, "NONE", ""))
            sound.writeframes(b"".join(n.to_bytes(width, "little", signed=width > 1) for n in samples))

    return written(write)


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_a_sound_runs_from_minus_1_to_1_at_any_depth(width):
    half = 2 ** (8 * width - 2)
    samples = [n * half + 128 * (width == 1) for n in (-2, -1, 0, 1)]
    mono, stereo = read_bytes(wav(width, 1, samples)), read_bytes(wav(width, 2, samples))
    assert mono.values.tolist() == [-1, -0.5, 0, 0.5] and stereo.values.tolist() == [[-1, -0.5], [0, 0.5]]
    assert (mono.spacing, mono.unit) == ((1 / 8000,), "s") and "8,000 samples a second" in mono.summary


def test_a_sound_that_is_cut_short_says_so():
    file = wav(2, 1, range(100))
    assert "missing" in read_bytes(file[:-20]).summary and "missing" not in read_bytes(file).summary
    with pytest.raises(InputError, match="damaged"):
        read_bytes(file[:30])


def nifti(values, kind=nibabel.Nifti1Image):
    image = kind(values, np.diag([-1, 2, 3.5, 1]))
    image.header.set_xyzt_units("mm")
    return image.to_bytes()


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_a_scan_keeps_its_axes_and_its_cells_proportions(kind):
    for values in VOLUME, np.stack([VOLUME, VOLUME // 2], -1):
        reading = read_bytes(gzip.compress(nifti(values, kind)))
        assert np.array_equal(reading.values, values)
        assert (reading.spacing, reading.unit) == ((1, 2, 3.5), "mm")
    assert "to the left, the front and the top" in reading.summary


def test_a_scan_has_its_own_scale():
    file = nifti(VOLUME)
    scaled = file[:112] + struct.pack("<2f", 0.5, -100) + file[120:]
    assert np.array_equal(read_bytes(scaled).values, VOLUME / 2 - 100)
    with pytest.raises(InputError, match="cut short"):
        read_bytes(file[:-9])


def test_a_page_averages_a_scan_that_is_too_large(monkeypatch):
    monkeypatch.setattr(limits, "CELLS", limits.Limit(100, "cells", "Shrink it."))
    with pytest.raises(InputError, match="limit is 100"):
        read_bytes(nifti(VOLUME))
    reading = read_bytes(nifti(VOLUME), 1024)
    assert (reading.values.shape, reading.spacing) == ((3, 3, 4), (2, 4, 7))
    assert reading.values[0, 1, 0] == VOLUME[:2, 2:4, :2].mean()
    assert reading.values[2, 2, 3] == VOLUME[4:, 4:, 6:].mean()


def tiff(frames, **options):
    return written(lambda file: tifffile.imwrite(file, frames, **options))


def test_a_tiff_stack_is_a_scan():
    frames = np.moveaxis(VOLUME, 2, 0)
    metadata = {"spacing": 3.0, "unit": "um", "axes": "ZYX"}
    reading = read_bytes(tiff(frames, imagej=True, resolution=(2, 4), metadata=metadata))
    assert np.array_equal(reading.values, VOLUME / 255)
    assert (reading.spacing, reading.unit) == ((0.25, 0.5, 3), "µm")
    colour = np.stack([frames, frames // 2, frames // 3], -1)
    assert np.array_equal(read_bytes(tiff(colour, photometric="rgb")).values, np.moveaxis(colour, 0, 2) / 255)
    channels = tiff(np.moveaxis(colour[..., :2], 3, 1), imagej=True, metadata={"axes": "ZCYX"})
    assert np.array_equal(read_bytes(channels).values, np.moveaxis(colour[..., :2], 0, 2) / 255)


def test_an_upload_that_gave_its_first_frame_still_does():
    frames = np.random.RandomState(0).randint(0, 256, (5, 20, 20), np.uint8)
    student = Student("windows").load(tiff(frames))
    assert "shape=20,20,5" in student.link
    student.set("Input frames", "first")
    for origin in student.browser["origins"].values():
        origin["options"].pop("frames", None)  # As it was stored when there was no such choice.
    assert np.array_equal(student.reload().lesson.convolution.upload_of(0).values, frames[0] / 255)
