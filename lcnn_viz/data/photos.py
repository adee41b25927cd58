"""The bundled photographs, and how any picture becomes an input: a size, and a choice of channels."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.data.readers import read_tensor
from lcnn_viz.data.scaling import shrunk_plane
from lcnn_viz.paths import ASSETS, large_asset

Channel = Literal["red", "green", "blue", "grey", "colour"]
COLOURS = ("red", "green", "blue")
LUMA = np.array([0.299, 0.587, 0.114])  # ITU-R BT.601: how bright each colour looks.


@dataclass(frozen=True)
class BundledPhoto:
    title: str
    credit: str


PHOTOS = {
    "cat": BundledPhoto("Cat", "Stefan van der Walt, CC0"),
    "coffee": BundledPhoto("Coffee", "Rachel Michetti, CC0"),
    "camera": BundledPhoto("Camera", "Lav Varshney, CC0"),
    "bricks": BundledPhoto("Bricks", "CC0Textures, CC0"),
}


@lru_cache(maxsize=16)
def photo(name: str, side: int) -> Floats:
    """A bundled photograph, side×side×3 or (if it is grey) side×side, from 0 to 1 in hundredths. Read-only.

    >>> photo("cat", 200).shape
    (200, 200, 3)
    """
    values = within(read_tensor(large_asset(ASSETS / "photos" / f"{name}.png")), side).round(2)
    values.flags.writeable = False
    return values


def within(picture: Floats, side: int) -> Floats:
    """An H×W or H×W×3 picture, scaled down if it must be to fit in side×side."""
    if max(picture.shape[:2]) <= side:
        return picture
    scaled = np.dstack([shrunk_plane(plane, side) for plane in np.moveaxis(np.atleast_3d(picture), 2, 0)])
    return scaled.reshape(*scaled.shape[:2], *picture.shape[2:])


def channel(picture: Floats, which: Channel) -> Floats:
    """One colour or the brightness (H×W), or all three colours (H×W×3). In a grey picture the three agree.

    >>> channel(np.array([[[1.0, 0.0, 0.0]]]), "grey")
    array([[0.299]])
    """
    if picture.ndim == 2:
        return np.dstack([picture] * 3) if which == "colour" else picture
    if which == "colour":
        return picture
    return picture @ LUMA if which == "grey" else picture[..., COLOURS.index(which)]
