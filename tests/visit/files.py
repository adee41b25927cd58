"""Files such as students bring."""

import numpy as np
from PIL import Image

from lcnn_viz.data.downloads import written


def npy(values):
    return written(lambda file: np.save(file, values))


def npz(**arrays):
    return written(lambda file: np.savez(file, **arrays))


def png(height, width, seed=0):
    pixels = np.random.RandomState(seed).randint(0, 256, (height, width, 3), np.uint8)
    return written(lambda file: Image.fromarray(pixels).save(file, "PNG"))


def idx(values):
    return (
        bytes([0, 0, 8, values.ndim])
        + np.array(values.shape, ">u4").tobytes()
        + values.astype("u1").tobytes()
    )
