"""The player's own frames, assembled into a GIF. It needs NumPy alone, so it also runs in a browser."""

import struct
import zlib
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint32]  # Red is the lowest byte.
COLOURS, UNCHANGED = 255, 255  # The palette's size, and the index that lets the frame before show through.
CLEAR, END, LAST_CODE = 256, 257, 4095  # Of LZW.
LOOP = b"\x21\xff\x0bNETSCAPE2.0\x03\x01\0\0\0"


def gif_of(frames: Iterable[bytes], size: tuple[int, int], milliseconds: float) -> bytes:
    """Each frame is width × height pixels of RGBA, deflated. The GIF loops, and stores only what changes."""
    parts = [b"GIF89a", struct.pack("<HHBBB", *size, 0x70, 0, 0), LOOP]
    delay = struct.pack("<3sBHBB", b"\x21\xf9\x04", 0b101, round(milliseconds / 10), UNCHANGED, 0)
    before = None
    for frame in frames:
        rgba = zlib.decompressobj().decompress(frame, 4 * size[0] * size[1])
        pixels = np.frombuffer(rgba, "<u4").reshape(size[::-1])
        parts += [delay, _image(pixels, np.ones(pixels.shape, bool) if before is None else pixels != before)]
        before = pixels
    return b"".join([*parts, b";"])


def _image(pixels: Pixels, changed: NDArray[np.bool_]) -> bytes:
    """The smallest rectangle around the changed pixels."""
    changed[0, 0] |= not changed.any()  # A frame needs one pixel at least.
    rows, columns = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
    rectangle = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    palette, indices = _quantised(pixels[changed])
    image = np.full(changed[rectangle].shape, UNCHANGED, np.uint8)
    image[changed[rectangle]] = indices
    stream = _packed(np.array([*_codes(image.ravel())]))
    blocks = (stream[start : start + 255] for start in range(0, len(stream), 255))
    head = struct.pack("<cHHHHB768sB", b",", columns[0], rows[0], *image.shape[::-1], 0x87, palette, 8)
    return b"".join([head, *(bytes([len(block)]) + block for block in blocks), b"\0"])


def _quantised(pixels: Pixels) -> tuple[bytes, NDArray[np.uint8]]:
    """Each new colour is the worst served one, by its error and its area. Small highlights then stay true."""
    colours, which, areas = np.unique(pixels, return_inverse=True, return_counts=True)
    rgb = colours.view(np.uint8).reshape(-1, 4)[:, :3]
    points, weights = rgb.T.astype(np.float32, order="C"), np.sqrt(areas)
    errors, nearest, palette = np.full(len(rgb), 1e6, np.float32), np.zeros(len(rgb), np.uint8), bytearray()
    for index in range(min(COLOURS, len(rgb))):
        worst = np.argmax(errors * weights)
        distances = np.square(points - points[:, worst, None]).sum(axis=0)
        nearest[distances < errors] = index
        errors = np.minimum(errors, distances)
        palette += rgb[worst].tobytes()
    return bytes(palette), nearest[which]


def _codes(indices: NDArray[np.uint8]) -> Iterator[tuple[int, int]]:
    """LZW's codes and their widths. It reuses only runs of one colour, and so never loops over pixels."""
    starts = np.flatnonzero(np.append(True, indices[1:] != indices[:-1]))
    newest, runs = END, dict[int, list[int]]()  # By colour: the codes of its runs of 1, 2, … pixels.
    yield CLEAR, 9
    for colour, left in zip(
        indices[starts].tolist(), np.diff(starts, append=len(indices)).tolist(), strict=True
    ):
        while left:
            known = runs.setdefault(colour, [colour])
            length = min(left, len(known))
            yield known[length - 1], newest.bit_length()
            newest, left = newest + 1, left - length
            if left:
                known.append(newest)
            if newest == LAST_CODE:
                yield CLEAR, 12
                newest, runs = END, {}
    yield END, newest.bit_length()


def _packed(codes: NDArray[np.int64]) -> bytes:
    """Lowest bit first."""
    values, widths, bits = codes[:, :1], codes[:, 1:], np.arange(12)
    return np.packbits((values >> bits & 1)[bits < widths].astype(bool), bitorder="little").tobytes()
