"""Pictures as they look on screen: upright, on white, from 0 (black) to 1 (white)."""

import re
from io import BytesIO
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, as_tensor, whole_numbers
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import shape_text
from lcnn_viz.data.readers.reading import Reading, decoding
from lcnn_viz.data.scaling import fitted, shrunk_plane

if TYPE_CHECKING:
    from PIL import Image

TIFF, HEIC = rb"II[*+]\0|MM\0[*+]", rb"(?s:....)ftyp(hei|hev|m[is]f1)"
# Netpbm's format for bare samples. With no Pillow in a browser, the site has its pictures decoded into this.
PAM = rb"P7\n(?:# PIXELS (\d+)\n)?WIDTH (\d+)\nHEIGHT (\d+)\nDEPTH ([1-4])\nMAXVAL 255\nENDHDR\n"
PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP|GIF8[79]a|BM.{13}\0\0\0|%b|%b|%b" % (TIFF, HEIC, PAM), re.DOTALL
)
ORIENTATION = 274  # The tag's number. Of its values, 5 to 8 swap the axes; then these axes are reversed:
REVERSED = {2: (1,), 3: (0, 1), 4: (0,), 5: (), 6: (1,), 7: (0, 1), 8: (0,)}
FIRST_FRAME = "It has several frames; this is the first."
TURNED = "Turned it upright, as its orientation tag asks."
ON_WHITE = "Transparent parts are white."


class Stored(NamedTuple):
    """A picture as its file holds it."""

    planes: NDArray[Any]  # Channels × H × W.
    white: int | None  # None for measurements.
    opacity: NDArray[Any] | None
    pixels: int  # Before any scaling down.
    orientation: int
    animated: bool


def read_picture(data: bytes, longest_side: int | None = None) -> Reading:
    """H×W if it is stored as grey, otherwise H×W×3. Of several frames, the first."""
    if longest_side is not None:
        whole_numbers([longest_side], "longest side", least=1)
    side = longest_side or limits.PIXELS.most
    with decoding("The picture is damaged, cut short or stored in a rare way. Save it again as PNG or JPEG."):
        stored = _from_pam(data) or _from_tiff(data) or _from_pillow(data, side)
        values = np.dstack([shrunk_plane(_on_white(plane, stored), side) for plane in stored.planes])
    if turned := stored.orientation in REVERSED:
        values = np.flip(
            values.swapaxes(0, 1) if stored.orientation > 4 else values, REVERSED[stored.orientation]
        )
    amount = f"{stored.pixels / 1e6:.3g} million" if stored.pixels >= 1e6 else f"{stored.pixels:,}"
    notes = {
        FIRST_FRAME: stored.animated,
        TURNED: turned,
        ON_WHITE: stored.opacity is not None and stored.opacity.min() < (stored.white or 1),
        "Its pixels are measurements with no fixed white, so they are kept as stored.": not stored.white,
        f"Scaled it down from {amount} pixels to {shape_text(values.shape[:2])}.": values[..., 0].size
        < stored.pixels,
    }
    values = np.ascontiguousarray(values[..., 0] if values.shape[2] == 1 else values)
    return Reading(as_tensor(values, "The picture"), "picture", tuple(filter(notes.get, notes)))


def _shrunk(image: "Image.Image", side: int) -> "Image.Image":
    from PIL import Image

    return image.resize(fitted(image.size, side), Image.Resampling.HAMMING, reducing_gap=3)


def _on_white(plane: NDArray[Any], stored: Stored) -> Floats:
    colour: Floats = np.divide(plane, stored.white or 1, dtype=np.float64)
    if stored.opacity is None:
        return colour
    opacity: Floats = stored.opacity / (stored.white or 1)
    return colour * opacity + (1 - opacity)


def _from_pam(data: bytes) -> Stored | None:
    if not (header := re.match(PAM, data)):
        return None
    pixels, width, height, depth = map(int, header.groups(b"0"))
    samples = np.frombuffer(data, np.uint8, offset=header.end()).reshape(height, width, depth)
    colours, opacity = _colours_and_opacity(samples)
    return Stored(colours, 255, opacity, pixels or width * height, 1, False)


def _colours_and_opacity(samples: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any] | None]:
    planes = np.moveaxis(samples, 2, 0)
    return (planes, None) if len(planes) % 2 else (planes[:-1], planes[-1])


def _from_tiff(data: bytes) -> Stored | None:
    """Grey and RGB of any number type. Palettes and print colours are left to Pillow, which converts them."""
    if not re.match(TIFF, data):
        return None
    from tifffile import PHOTOMETRIC, TiffFile

    with TiffFile(BytesIO(data)) as file:
        page = file.pages.first
        limits.PIXELS.check(page.size // min(page.samplesperpixel, 4), "The picture")
        if page.photometric not in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB):
            return None
        if max(np.add(page.dataoffsets, page.databytecounts)) > len(data):
            raise EOFError
        return _from_page(page, file.pages.is_multipage)


def tiff_frame(page: Any) -> Floats:
    """One page of a TIFF file as it looks, H×W×channels."""
    stored = _from_page(page, animated=False)
    return np.dstack([_on_white(plane, stored) for plane in stored.planes])


def _from_page(page: Any, animated: bool) -> Stored:
    from tifffile import EXTRASAMPLE, PHOTOMETRIC

    samples = page.asarray(squeeze=False)[:, 0]  # Separate planes × H × W × interleaved planes.
    planes = np.moveaxis(samples, 3, 0).reshape(-1, *samples.shape[1:3])
    white = 2**page.bitspersample - 1 if planes.dtype.kind in "bu" and page.bitspersample <= 16 else None
    opacity = None
    if page.extrasamples[-1:] in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,)):
        planes, opacity = planes[:-1], planes[-1]
        if page.extrasamples[-1] == EXTRASAMPLE.ASSOCALPHA:  # The colours are already multiplied by it.
            planes = planes / np.where(opacity, opacity / (white or 1), 1)
    if white and page.photometric == PHOTOMETRIC.MINISWHITE:
        planes = white - planes.astype(np.float32)
    return Stored(planes, white, opacity, planes[0].size, page.tags.valueof(ORIENTATION, 1), animated)


def _from_pillow(data: bytes, side: int) -> Stored:
    with _open(data) as image:
        limits.PIXELS.check(pixels := image.width * image.height, "The picture")
        animated = (
            getattr(image, "is_animated", False) and image.format != "MPO"
        )  # A photo with its previews.
        if image.format == "PNG" and data[24] == 16:  # Pillow would keep 8 bits of the 16.
            from imagecodecs import png_decode

            samples, white = np.atleast_3d(png_decode(data)), 65535
        elif image.mode == "I;16":  # A deep grey HEIC.
            samples, white = np.atleast_3d(np.asarray(image)), 65535
        else:
            if shrinks := side < max(image.size):  # JPEG and HEIC can then skip most of the decoding.
                image.draft(None, fitted(image.size, 2 * side))
            mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
            mode += "A" if image.has_transparency_data else ""
            plain = image if image.mode == mode else image.convert(mode)
            samples, white = np.atleast_3d(np.asarray(_shrunk(plain, side) if shrinks else plain)), 255
        orientation = image.getexif().get(ORIENTATION, 1)  # Once decoded, since that turns a TIFF already.
    colours, opacity = _colours_and_opacity(samples)
    return Stored(colours, white, opacity, pixels, orientation, animated)


def _open(data: bytes) -> "Image.Image":
    from PIL import Image

    formats = ["PNG", "JPEG", "WEBP", "GIF", "TIFF", "BMP"]
    if re.match(HEIC, data):
        from pillow_heif import register_heif_opener

        register_heif_opener()
        formats = ["HEIF"]
    try:
        return Image.open(BytesIO(data), formats=formats)
    except Image.DecompressionBombError:
        raise InputError(
            f"The picture has more pixels than the limit of {limits.PIXELS.most:,}. {limits.PIXELS.way_out}"
        ) from None
