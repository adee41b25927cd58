"""Results as files for other programs. Every number is written in full, so it reads back exactly."""

from collections.abc import Callable
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.data.readers.tables import listing_header

if TYPE_CHECKING:
    from scipy import sparse

W_LAYOUT = " W: rows are input cells and columns are sop neurons, both numbered with the first axis fastest."


def npy(values: Floats) -> bytes:
    return written(lambda file: np.save(file, np.asarray(values), allow_pickle=False))


def csv(values: Floats) -> bytes:
    """A vector or a matrix as it stands. Any other shape has one line per cell, in the order of Lemma 2.

    >>> print(csv(np.array([[[1, 2.5]]])).decode().strip())
    axis 1,axis 2,axis 3,value
    1,1,1,1
    1,1,2,2.5
    """
    limits.TEXT_CELLS.check(values.size, "The table")
    if values.ndim == 1 or (values.ndim == 2 and 1 not in values.shape):
        # With their points, "0.0,1.0" cannot be taken for a header, nor for a decimal comma.
        lines = [",".join(map(repr, row)) for row in (np.atleast_2d(values) + 0.0).tolist()]
    else:
        lines = list(map(exact, values.ravel(order="F").tolist()))
        numbers = np.arange(values.size)
        for along in reversed(np.unravel_index(numbers, values.shape, order="F")):
            lines = [f"{i},{rest}" for i, rest in zip((along + 1).tolist(), lines, strict=True)]
        lines.insert(0, ",".join(listing_header(values.ndim)))
    return "\n".join([*lines, ""]).encode()


def matrix_market(weights: "sparse.sparray") -> bytes:
    """W for R, MATLAB and Julia. The format counts from 1, as the paper does."""
    from scipy.io import mmwrite

    limits.TEXT_CELLS.check(weights.nnz, "W")
    return written(lambda file: mmwrite(file, weights, comment=W_LAYOUT, symmetry="general"))


def sparse_npz(weights: "sparse.sparray") -> bytes:
    """W for `scipy.sparse.load_npz`."""
    from scipy import sparse

    return written(lambda file: sparse.save_npz(file, weights))


def graphml(network: PartialNetwork) -> bytes:
    """The neurons and their edges, for Gephi, Cytoscape, igraph or NetworkX."""
    import networkx as nx

    return written(lambda file: nx.write_graphml(network.to_networkx(), file, prettyprint=False))


def exact(value: float) -> str:
    """The shortest text that reads back as this number.

    >>> exact(3.0), exact(-0.0), exact(1 / 3)
    ('3', '0', '0.3333333333333333')
    """
    return repr(float(value) + 0.0).removesuffix(".0")


def written(write: Callable[[BytesIO], object]) -> bytes:
    buffer = BytesIO()
    write(buffer)
    return buffer.getvalue()
