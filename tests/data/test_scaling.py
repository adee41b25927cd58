"""Pillow is the oracle: it made the numbers of the released links."""

import numpy as np
import pytest
from PIL import Image

from lcnn_viz.core import limits
from lcnn_viz.data.photos import PHOTOS, photo
from lcnn_viz.data.readers import read_tensor
from lcnn_viz.data.scaling import BOX, fitted, resampled, shrunk_plane
from lcnn_viz.paths import ASSETS


def by_pillow(plane, shape, kernel, **options):
    image = Image.fromarray(plane.astype(np.float32))
    return np.asarray(image.resize(shape[::-1], kernel, **options), np.float64)


@pytest.mark.parametrize("name", PHOTOS)
def test_a_photograph_keeps_its_numbers_at_every_size(name):

    planes = np.moveaxis(np.atleast_3d(read_tensor(ASSETS / "photos" / f"{name}.png")), 2, 0)
    for side in range(limits.LEAST_SIDE, limits.MOST_SIDE):
        scaled = [by_pillow(each, (side, side), Image.Resampling.HAMMING, reducing_gap=3) for each in planes]
        assert np.array_equal(np.atleast_3d(photo(name, side)), np.dstack(scaled).round(2)), side


def test_any_plane_scales_as_in_pillow():
    random = np.random.default_rng(0)
    for _ in range(200):
        plane, side = random.random(random.integers(2, 150, 2)), int(random.integers(1, 40))
        assert np.allclose(
            resampled(plane, (8, 8), BOX), by_pillow(plane, (8, 8), Image.Resampling.BOX), 0, 2e-7
        )
        if side < max(plane.shape):
            expected = by_pillow(plane, fitted(plane.shape, side), Image.Resampling.HAMMING, reducing_gap=3)
            assert np.allclose(shrunk_plane(plane, side), expected, 0, 2e-7)
