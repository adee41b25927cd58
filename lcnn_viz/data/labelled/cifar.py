"""CIFAR's binary batches. A record is a label, or CIFAR-100's coarse and fine one, then 3×32×32 bytes."""

import re

import numpy as np

from lcnn_viz.data.labelled.parts import Subset
from lcnn_viz.data.readers.arrays import is_whole_idx

SHAPE, CELLS = (3, 32, 32), 3072
CLASS_COUNTS = (10,), (20, 100)  # Of each label in a record.


def read_batch(data: bytes, name: str) -> Subset | None:
    """None for any other file. A batch has no header, so its length and its labels tell."""
    for counts in CLASS_COUNTS:
        if len(data) % (len(counts) + CELLS) == 0 and not is_whole_idx(data):
            records = np.frombuffer(data, np.uint8).reshape(-1, len(counts) + CELLS)
            if (records[:, : len(counts)] < counts).all():
                pictures = np.moveaxis(records[:, len(counts) :].reshape(-1, *SHAPE), 1, -1)
                return Subset(pictures, records[:, len(counts) - 1], name)
    return None


def class_names(data: bytes) -> list[str] | None:
    """Those of a file like batches.meta.txt, which has one on each line. None for any other file."""
    if len(data) > 10_000 or not re.fullmatch(rb"[A-Za-z][A-Za-z_ \r\n]*", data):
        return None
    return [line.strip() for line in data.decode().splitlines() if line.strip()]
