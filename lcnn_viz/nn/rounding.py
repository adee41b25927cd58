"""Sums as they come out by hand. A computer makes 0.1 + 0.2 − 0.3 more than 0, which opens a ReLU."""

import numpy as np

from lcnn_viz.core.arrays import Floats

DIGITS = 10  # No one works by hand to more.
ERROR = 8 * np.finfo(np.float64).eps  # How far off a sum may be, for the size of its terms.
POWERS = np.array([float(10**n) for n in range(23)])  # The powers of ten that float64 holds exactly.


@np.errstate(all="ignore")
def as_by_hand(sums: Floats, sizes: Floats) -> Floats:
    """A sum within rounding error of a short decimal becomes that decimal. `sizes` is Σ|term| for each.

    >>> as_by_hand(np.array([0.1 + 0.2 - 0.3, 0.1 + 0.2, 1e-30]), np.array([0.6, 0.3, 1e-30])).tolist()
    [0.0, 0.3, 1e-30]
    """
    power = POWERS.take(np.nan_to_num(DIGITS - np.log10(sizes)).clip(0, len(POWERS) - 1).astype(int))
    decimals = np.rint(sums * power) / power + 0.0  # Adding 0 turns −0 into 0.
    return np.where(abs(sums - decimals) < ERROR * sizes, decimals, sums)
