"""The bundled heartbeat and brain. assets/scans has their credit and licence. All are read-only."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Floats
from lcnn_viz.paths import ASSETS, large_asset

SCANS = ASSETS / "scans"
HEARTBEAT_RATE = 360  # Samples a second.
HEARTBEAT_CREDIT = "MIT-BIH Arrhythmia Database, record 208: Moody and Mark, PhysioNet, ODC-By 1.0"
BRAIN_SPACING = (2.0, 2.0, 2.0)  # A cell's sides, in millimetres.
BRAIN_CREDIT = "ICBM 152 template 2009a, © 1993–2004 Louis Collins, McGill University"
TISSUES = ("other", "grey matter", "white matter")


@cache
def heartbeat() -> Floats:
    """Five minutes of one lead of an electrocardiogram, in millivolts.

    >>> heartbeat().shape, heartbeat()[:3].tolist()
    ((108000,), [-0.245, -0.215, -0.185])
    """
    with np.load(large_asset(SCANS / "heartbeat.npz")) as file:
        millivolts: Floats = file["steps"].cumsum() / 200
    millivolts.flags.writeable = False
    return millivolts


@cache
def brain() -> Floats:
    """A T1 scan, from 0 to 1 in hundredths. Its axes run downwards, backwards and to the right.

    >>> brain().shape
    (94, 116, 98)
    """
    with np.load(large_asset(SCANS / "brain.npz")) as file:
        brightness: Floats = (file["t1"] / 255).round(2)
    brightness.flags.writeable = False
    return brightness


@cache
def tissue() -> NDArray[np.uint8]:
    """Which of `TISSUES` each cell of the brain is.

    >>> tissue().shape, np.unique(tissue()).tolist()
    ((94, 116, 98), [0, 1, 2])
    """
    with np.load(large_asset(SCANS / "brain.npz")) as file:
        labels: NDArray[np.uint8] = file["tissue"]
    labels.flags.writeable = False
    return labels
