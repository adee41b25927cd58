"""A batch as points in the plane, such that examples with like values at a layer lie together."""

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.work.jobs import Work

FEATURES = 512  # A longer layer is folded into so many numbers.
NEIGHBOURS = 20  # t-SNE's perplexity.
STEPS, EARLY_STEPS, EXAGGERATION = 240, 80, 8


def folded(values: Floats, signs: Floats) -> Floats:
    """One row of FEATURES for each column. With random signs, distances stay within a few percent."""
    if len(values) <= FEATURES:
        return values.T.astype(np.float32)
    signed, whole = values * signs[: len(values), None], len(values) // FEATURES * FEATURES
    sums = signed[:whole].reshape(-1, FEATURES, values.shape[1]).sum(axis=0)
    sums[: len(values) - whole] += signed[whole:]
    return np.asarray(sums.T, np.float32)


def squared_distances(points: Floats) -> Floats:
    """Between all rows. A point is no neighbour of itself, so the diagonal is infinite."""
    centred = points - points.mean(axis=0)
    lengths = np.square(centred).sum(axis=1)
    distances = (lengths[:, None] + lengths - 2 * centred @ centred.T).clip(0)
    np.fill_diagonal(distances, np.inf)
    return np.asarray(distances)


def neighbour_chances(distances: Floats, neighbours: float) -> Floats:
    """Each row is a Gaussian around its point, just wide enough to have about so many neighbours."""
    gaps = distances - distances.min(axis=1, keepdims=True)
    gaps /= gaps[np.isfinite(gaps)].mean() or 1
    low, high = np.full((len(gaps), 1), -15.0), np.full((len(gaps), 1), 15.0)  # Of the log of its sharpness.
    for _ in range(16):
        middle = (low + high) / 2
        chances = np.exp(-np.exp(middle) * gaps)
        chances /= chances.sum(axis=1, keepdims=True)
        entropy = -(chances * np.log(chances.clip(1e-30))).sum(axis=1, keepdims=True)
        too_wide = entropy > np.log(neighbours)
        low, high = np.where(too_wide, middle, low), np.where(too_wide, high, middle)
    return np.asarray(chances)


def t_sne(features: Floats) -> Work[Floats]:
    """Van der Maaten and Hinton, 2008. It starts from the two principal axes, so it needs no seed."""
    count = len(features)
    centred = features.astype(np.float64) - features.mean(axis=0, dtype=np.float64)
    centred /= abs(centred).max() or 1
    chances = neighbour_chances(squared_distances(centred), min(NEIGHBOURS, count / 4))
    wanted = ((chances + chances.T) / (2 * count)).astype(np.float32)
    yield 0
    axes = np.linalg.eigh(centred @ centred.T).eigenvectors[:, :-3:-1]
    points = (0.01 * axes * np.where(axes[0] < 0, -1, 1)).astype(np.float32)
    velocity = np.zeros_like(points)
    for step in range(STEPS):
        yield step / STEPS
        is_early = step < EARLY_STEPS
        nearness = 1 / (1 + squared_distances(points))
        pulls = ((EXAGGERATION if is_early else 1) * wanted - nearness / nearness.sum()) * nearness
        gradient = pulls.sum(axis=1, keepdims=True) * points - pulls @ points
        velocity = (0.5 if is_early else 0.8) * velocity - (
            count / EXAGGERATION if is_early else count
        ) * gradient
        points = points + velocity
    return np.asarray(points, np.float64)
