import struct
import zlib
from io import BytesIO

import numpy as np
import pytest
import tifffile
from PIL import Image
from pillow_heif import register_heif_opener

from lcnn_viz import InputError
from lcnn_viz.data.readers import read_bytes

register_heif_opener()

COLOURS = np.random.RandomState(0).randint(0, 256, (4, 6, 3)).astype(np.uint8)


def saved(image, kind="PNG", **options):
    image.save(buffer := BytesIO(), kind, **options)
    return buffer.getvalue()


def png(width, height, depth, colour_type, rows=b""):
    """Pillow cannot write 16-bit colour, or a size without its pixels."""
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "GIF", "TIFF", "BMP"])
def test_lossless_formats_are_exact(kind):
    values = read_bytes(saved(Image.fromarray(COLOURS), kind, lossless=True)).values
    assert np.array_equal(values, COLOURS / 255)


@pytest.mark.parametrize(
    ("kind", "mode"), [("JPEG", "RGB"), ("JPEG", "CMYK"), ("HEIF", "RGB"), ("TIFF", "CMYK"), ("TIFF", "LAB")]
)
def test_colour_modes(kind, mode):
    data = saved(Image.new("RGB", (16, 16), (204, 102, 51)).convert(mode), kind)
    assert np.allclose(read_bytes(data).values, [0.8, 0.4, 0.2], atol=0.03)


UPRIGHT = {
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a, -1),
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: np.rot90,
}


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "JPEG", "WEBP", "HEIF"])
@pytest.mark.parametrize("orientation", UPRIGHT)
def test_orientation(kind, orientation):
    blocks = np.dstack([np.kron([[0, 50, 100], [150, 200, 250]], np.ones((16, 16), int))] * 3).astype(
        np.uint8
    )
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = saved(Image.fromarray(blocks), kind, exif=exif.tobytes())
    expected = UPRIGHT[orientation](blocks) / 255
    assert np.abs(read_bytes(data).values - expected).mean() < 0.02
    assert np.abs(read_bytes(data, 24).values - expected[::2, ::2]).mean() < 0.04


def test_every_kind_of_transparency_lies_on_white():
    palette = Image.fromarray(np.uint8([[0, 1]]), "P")
    palette.putpalette([9, 9, 9, 0, 0, 0])
    for data in [
        saved(Image.fromarray(np.uint8([[[9, 9, 9, 0], [0, 0, 0, 255]]]))),
        saved(Image.fromarray(np.uint8([[[9, 0], [0, 255]]]))),
        saved(palette, transparency=0),
        saved(palette, "GIF", transparency=0),
        saved(Image.fromarray(np.uint8([[9, 0]])), transparency=9),
        saved(Image.fromarray(np.uint16([[9, 0]])), transparency=9),
    ]:
        values = np.atleast_3d(read_bytes(data).values)
        assert (values[0, 0] == 1).all()
        assert (values[0, 1] == 0).all()
    assert read_bytes(saved(Image.new("LA", (1, 1), (0, 51)))).values.tolist() == [[0.8]]


def test_bit_depths():
    deep = np.uint16([[0, 258, 65535]])
    for data in [saved(Image.fromarray(deep)), saved(Image.fromarray(deep.astype(">u2")), "TIFF")]:
        assert np.array_equal(read_bytes(data).values, deep / 65535)
    assert np.array_equal(
        read_bytes(png(1, 1, 16, 2, b"\0" + deep.byteswap().tobytes())).values[0], deep / 65535
    )
    assert read_bytes(png(4, 1, 2, 0, b"\0\x1b")).values.tolist() == [[0, 1 / 3, 2 / 3, 1]]
    assert read_bytes(saved(Image.fromarray(np.array([[True, False]])))).values.tolist() == [[1, 0]]
    measured = read_bytes(saved(Image.fromarray(np.float32([[-2, 300]])), "TIFF"))
    assert measured.values.tolist() == [[-2, 300]]
    assert "as stored" in measured.summary


def test_an_animation_gives_its_first_frame_and_says_so():
    red, blue = (Image.new("RGB", (1, 1), colour) for colour in ("red", "blue"))
    reading = read_bytes(saved(red, "GIF", save_all=True, append_images=[blue]))
    assert reading.values.tolist() == [[[1, 0, 0]]]
    assert "first" in reading.summary


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA", "I;16"])
def test_scaling_down_averages(mode):
    stripes = np.tile([False, True], (400, 400))
    image = Image.fromarray(stripes * np.uint16(65535)) if mode == "I;16" else Image.fromarray(stripes)
    reading = read_bytes(saved(image.convert(mode)), longest_side=20)
    assert reading.values.shape[:2] == (10, 20)
    assert np.allclose(reading.values, 0.5, atol=0.03)
    assert "from 320,000 pixels" in reading.summary


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    with pytest.raises(InputError, match="120,000,000"):
        read_bytes(png(side, side, 8, 2))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF", "TIFF", "BMP", "HEIF"])
def test_a_picture_that_is_cut_short(kind):
    data = saved(Image.effect_noise((64, 64), 50).convert("RGB"), kind)
    for length in (30, len(data) // 2):
        with pytest.raises(InputError, match="cut short"):
            read_bytes(data[:length])


def tiff(values, **options):
    tifffile.imwrite(buffer := BytesIO(), values, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "i1", "i2", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits"])
def test_every_kind_of_tiff(dtype, byteorder, compression):
    stored = (COLOURS.astype(int) - 100).astype(dtype)
    expected = stored / {"u1": 255, "u2": 65535}.get(dtype, np.float64(1))
    options = {"byteorder": byteorder, "compression": compression}
    for data, values in [
        (tiff(stored[..., 0], **options), expected[..., 0]),
        (tiff(stored, photometric="rgb", **options), expected),
        (tiff(np.moveaxis(stored, 2, 0), photometric="rgb", planarconfig="separate", **options), expected),
    ]:
        assert np.array_equal(read_bytes(data).values, values)


def test_a_tiff_s_tags_are_followed():
    def read(values, **options):
        return read_bytes(tiff(values, **options)).values

    assert read(np.uint16([[0, 4095]]), bitspersample=12).tolist() == [[0, 1]]
    assert read(np.uint8([[0, 204]]), photometric="miniswhite").tolist() == [[1, 0.2]]
    assert np.allclose(read(np.uint8([[[255, 0, 0, 51]]]), extrasamples=["unassalpha"]), [1, 0.8, 0.8])
    assert np.allclose(read(np.uint8([[[51, 0, 0, 51]]]), extrasamples=["assocalpha"]), [1, 0.8, 0.8])
    orange = np.tile(np.uint8([204, 102, 51]), (16, 16, 1))
    assert np.allclose(read(orange, compression="jpeg"), [0.8, 0.4, 0.2], atol=0.02)
    assert read(COLOURS.reshape(3, 4, 6), photometric="minisblack").shape == (4, 6, 3)
    exif = Image.Exif()
    exif[0x0112] = 6
    palette = Image.fromarray(COLOURS).quantize()
    turned = read_bytes(saved(palette, "TIFF", exif=exif.tobytes())).values
    assert np.array_equal(turned, np.rot90(np.asarray(palette.convert("RGB")), -1) / 255)
