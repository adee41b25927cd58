import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from lcnn_viz.core.errors import InputError
from lcnn_viz.data.digits import digit_from_picture, digit_from_strokes
from lcnn_viz.data.ink import middle_lines
from lcnn_viz.data.mnist import mnist
from lcnn_viz.data.resizing import resized
from lcnn_viz.data.strokes import as_strokes, read_strokes, spell_strokes
from tests.digit_samples import TUNING, penned, photographed, written

FOUR = [np.array(stroke) / 100 for stroke in TUNING["4 open"]]


def ring(pen, radius=40, centre=(70, 190)):
    rows, columns = np.indices((200, 300))
    return (abs(np.hypot(rows - centre[0], 1.5 * (columns - centre[1])) - radius) < pen / 2).astype(float)


def likeness(first, second):
    """Centring moves by whole pixels, so two that are alike may lie one pixel apart."""
    moved = (np.roll(first, step, (0, 1)) for step in product((-1, 0, 1), repeat=2))
    return max(np.corrcoef(each.ravel(), second.ravel())[0, 1] for each in moved)


def test_digits_are_sized_centred_and_inked_as_mnist_s_are():
    training = mnist().training
    theirs = [training.tensor(k) for k in range(300)]
    ours = [digit_from_strokes(as_strokes(s)) for *_, s in written(TUNING, np.random.RandomState(0))]
    for digit in theirs + ours:
        assert 19 <= np.ptp(np.argwhere(digit), axis=0).max() + 1 <= 20
        assert np.allclose(ndimage.center_of_mass(digit), 14, atol=0.51)
        assert digit.shape == (28, 28) and digit.min() == 0 and 0.9 < digit.max() <= 1
    assert np.mean(ours) == pytest.approx(np.mean(theirs), rel=0.15)


def test_a_drawing_s_size_and_place_do_not_matter():
    large, small = (
        digit_from_strokes(as_strokes(s * size + at for s in FOUR)) for size, at in [(1, 0), (0.2, 0.8)]
    )
    assert likeness(large, small) > 0.95 and likeness(large, digit_from_picture(ring(6))) < 0.7


@pytest.mark.parametrize(
    "picture",
    [
        ring(2),
        ring(20),
        255 - 255 * ring(6).astype(np.uint8),
        ring(3, 12, (185, 12)),
        np.kron(1 - ring(2), np.ones((8, 8))),
        np.dstack([ring(6) * 0 + 1, ring(6) * 0 + 1, 1 - ring(6)]),
        1 - ring(10)[26:115, 161:220],
        photographed(ring(6), np.random.RandomState(0)),
    ],
    ids=["thin", "thick", "bytes", "corner", "large", "yellow", "cut close", "photograph"],
)
def test_pen_paper_size_and_place_do_not_matter(picture):
    assert likeness(digit_from_picture(picture), digit_from_picture(ring(6))) > 0.9


def test_a_stroke_that_does_not_touch_belongs_to_the_digit_but_a_far_blot_does_not():
    five = [0.5 * np.array(stroke) / 100 for stroke in TUNING["5 loose bar"]]
    picture = penned(five, np.random.RandomState(7))
    assert ndimage.label(picture)[1] == 2
    picture[400:420, 400:420] = 1
    assert likeness(digit_from_picture(picture), digit_from_strokes(as_strokes(five))) > 0.9


def test_an_empty_box_gives_nothing():
    random = np.random.RandomState(0)
    pages = [photographed(np.zeros((300, 400)), random) for _ in range(10)]
    for picture in [np.zeros((28, 28)), np.ones((1, 1)), np.ones((2, 900, 3)), random.rand(99, 99), *pages]:
        assert digit_from_picture(picture) is None
    for strokes in [[], [[(0.5, 0.5)]], [[(0.5, 0.5), (0.51, 0.5)]]]:
        assert digit_from_strokes(as_strokes(strokes)) is None


@pytest.mark.parametrize(
    "picture", [np.ones(9), np.ones((9, 9, 5)), np.full((9, 9), np.nan), np.ones((0, 9)), np.ones((1, 10**6))]
)
def test_what_is_no_picture_is_refused(picture):
    with pytest.raises(InputError):
        digit_from_picture(picture)


@pytest.mark.parametrize("seed", range(5))
def test_thinning_keeps_every_piece_and_every_hole(seed):
    ink = np.pad(ndimage.gaussian_filter(np.random.RandomState(seed).randn(80, 80), 3) > 0, 1)
    lines = middle_lines(ink)
    assert not (lines & ~ink).any() and not ndimage.binary_erosion(lines, np.ones((3, 3))).any()
    assert ndimage.label(lines, np.ones((3, 3)))[1] == ndimage.label(ink, np.ones((3, 3)))[1]
    assert ndimage.label(~lines)[1] == ndimage.label(~ink)[1]


@pytest.mark.parametrize("scale", [0.13, 0.5, 1, 2.7])
def test_resizing_agrees_with_pillow(scale):
    picture = np.random.RandomState(0).rand(61, 40)
    ours = resized(picture, scale)
    theirs = Image.fromarray(picture.astype(np.float32)).resize(ours.shape[::-1], Image.Resampling.BICUBIC)
    assert np.allclose(ours, theirs, atol=1e-6)


def test_a_link_gives_back_the_same_strokes():
    random = np.random.RandomState(0)
    for count in range(5):
        lines = [random.uniform(-0.1, 1.1, (random.randint(1, 40), 2)) for _ in range(count)]
        strokes = as_strokes(lines)
        assert read_strokes(spell_strokes(strokes)) == strokes
        assert all(
            np.allclose(s, line.clip(0, 1), atol=0.001) for s, line in zip(strokes, lines, strict=True)
        )


@pytest.mark.parametrize("text", ["ab", "abc.", "abc..abc", "ab!", "abé", "abc\n", "abc" * 2001])
def test_a_damaged_drawing_is_refused(text):
    with pytest.raises(InputError, match="drawing"):
        read_strokes(text)


def test_digits_need_numpy_alone():
    program = """
import sys
sys.modules.update(PIL=None, scipy=None)
from lcnn_viz.data import digits, strokes
assert digits.digit_from_picture(strokes.stroke_picture(strokes.read_strokes("999XXX"))).any()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
