"""The 10,000 digits of MNIST's test set. assets/mnist has their credit and licence."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.data.examples import DataSet, data_set
from lcnn_viz.paths import ASSETS, large_asset

MNIST = ASSETS / "mnist" / "digits.npz"


def mnist() -> DataSet:
    """28×28, from 0 to 1, white on black. The bundled LeNet has never seen the held-out ones.

    >>> len(mnist().training), len(mnist().held_out)
    (8000, 2000)
    """
    with np.load(large_asset(MNIST)) as file:
        return split_digits(file["inputs"], file["labels"])


def split_digits(pictures: NDArray[np.uint8], labels: NDArray[np.uint8]) -> DataSet:
    data = data_set(pictures, labels, seed=0)
    return replace(
        data, training=replace(data.training, divisor=255), held_out=replace(data.held_out, divisor=255)
    )
