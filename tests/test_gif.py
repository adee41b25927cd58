import zlib
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageSequence

from lcnn_viz.player.gif import gif_of


def round_trip(frames):
    packed = [zlib.compress(Image.fromarray(each).convert("RGBA").tobytes()) for each in frames]
    gif = Image.open(BytesIO(gif_of(packed, frames[0].shape[1::-1], 250)))
    assert (gif.info["duration"], gif.info["loop"]) == (250, 0)
    return np.array([np.asarray(each.convert("RGB")) for each in ImageSequence.Iterator(gif)])


@pytest.mark.parametrize("block", [1, 3, 40])
def test_pillow_reads_back_every_pixel(block):
    random = np.random.default_rng(block)
    palette = random.integers(0, 256, (255, 3), np.uint8)
    frames = (
        palette[random.integers(0, 255, (3, 120 // block, 240 // block))].repeat(block, 1).repeat(block, 2)
    )
    frames = frames[[0, 1, 1, 2]]
    assert np.array_equal(round_trip(frames), frames)


def test_a_highlight_that_moves_leaves_the_rest_as_it_was():
    frames = np.random.default_rng(1).integers(0, 6, (1, 40, 60, 3), np.uint8).repeat(4, axis=0)
    for frame, (top, left) in zip(frames, [(3, 50), (20, 7), (36, 54), (0, 0)], strict=True):
        frame[top : top + 4, left : left + 6] = 255, 210, 63
    assert np.array_equal(round_trip(frames), frames)


def test_of_too_many_colours_a_small_highlight_stays_true():
    frame = np.random.default_rng(0).integers(100, 125, (90, 90, 3), np.uint8)
    frame[5:7, 5:7] = 255, 210, 63
    (shown,) = round_trip([frame])
    assert shown[5, 5].tolist() == [255, 210, 63] and abs(shown.astype(int) - frame).max() < 8
