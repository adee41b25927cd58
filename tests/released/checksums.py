"""An array in a few numbers, which change if any value changes or moves."""

import numpy as np

TOLERANCE = 1e-6  # Of the array's norm.


def checksum(values):
    """Its shape, its norm, and two sums with fixed random weights along each axis."""
    array = np.asarray(values, np.float64)
    return [list(array.shape), float(np.linalg.norm(array)), _weighted(array, 1), _weighted(array, 2)]


def differences(arrays, recorded):
    """The names of the recorded arrays that are missing or have other numbers."""
    return [name for name, sums in recorded.items() if name not in arrays or not _agrees(arrays[name], sums)]


def _agrees(values, recorded):
    shape, *sums = checksum(values)
    return shape == recorded[0] and np.allclose(sums, recorded[1:], 0, TOLERANCE * recorded[1] + 1e-12)


def _weighted(array, seed):
    while array.ndim:
        array = array @ np.random.RandomState([seed, array.ndim]).normal(size=array.shape[-1])
    return float(array)
