"""Results as files for other programs. Every number is written in full, so it reads back exactly."""

from collections.abc import Callable
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.data.readers.tables import listing_header

if TYPE_CHECKING:
    from scipy import sparse

W_LAYOUT = (
    " W: rows are input cells and columns are sop neurons, both numbered with the {first|last} axis fastest."
)


def npy(values: Floats) -> bytes:
    return written(lambda file: np.save(file, np.asarray(values, order="C"), allow_pickle=False))


def csv(values: Floats, notation: Notation = PAPER) -> bytes:
    """A vector or a matrix as it stands. Any other shape has one line per cell, in the notation's order.

    >>> print(csv(np.array([[[1, 2.5]]])).decode().strip())
    axis 1,axis 2,axis 3,value
    1,1,1,1
    1,1,2,2.5
    """
    limits.TEXT_CELLS.check(values.size, "The table")
    values = notation.array(values)
    if values.ndim == 1 or (values.ndim == 2 and 1 not in values.shape):
        # With their points, "0.0,1.0" cannot be taken for a header, nor for a decimal comma.
        lines = [",".join(map(repr, row)) for row in (np.atleast_2d(values) + 0.0).tolist()]
    else:
        lines = list(map(exact, values.ravel(notation.order).tolist()))
        for along in reversed(np.unravel_index(np.arange(values.size), values.shape, notation.order)):
            lines = [f"{i},{rest}" for i, rest in zip((along + notation.base).tolist(), lines, strict=True)]
        lines.insert(0, ",".join(listing_header(values.ndim, notation)))
    return "\n".join([*lines, ""]).encode()


def matrix_market(network: PartialNetwork, notation: Notation = PAPER) -> bytes:
    """W for R, MATLAB and Julia. The format counts from 1, as the paper does."""
    from scipy.io import mmwrite

    limits.TEXT_CELLS.check(network.nonzero_count, "W")
    weights, layout = _weights(network, notation), notation.worded(W_LAYOUT)
    return written(lambda file: mmwrite(file, weights, comment=layout, symmetry="general"))


def sparse_npz(network: PartialNetwork, notation: Notation = PAPER) -> bytes:
    """W for `scipy.sparse.load_npz`."""
    from scipy import sparse

    return written(lambda file: sparse.save_npz(file, _weights(network, notation)))


def graphml(network: PartialNetwork, notation: Notation = PAPER) -> bytes:
    """The neurons and their edges, for Gephi, Cytoscape, igraph or NetworkX."""
    import networkx as nx

    layers = zip(
        ("T", "sop"), notation.pick(("T", "sop"), ("x", "y")), _in_order(network, notation), strict=True
    )
    names = {
        f"{old}{neuron + 1}": f"{new}{number}"
        for old, new, neurons in layers
        for number, neuron in enumerate(neurons.tolist(), notation.base)
    }
    graph = nx.relabel_nodes(network.to_networkx(), names)
    return written(lambda file: nx.write_graphml(graph, file, prettyprint=False))


def _weights(network: PartialNetwork, notation: Notation) -> "sparse.sparray":
    inputs, sops = _in_order(network, notation)
    return network.weights[inputs][:, sops] if notation.is_pytorch else network.weights


def _in_order(network: PartialNetwork, notation: Notation) -> tuple[Ints, Ints]:
    """The input neurons and the sop neurons, by their numbers of Lemma 2, as the notation lists them."""
    sops = [
        each.first_sop + np.argsort(notation.place(each.kept, each.windows.counts))
        for each in network.filters
    ]
    return notation.index(np.arange(network.input_count), network.shape), np.concatenate(sops)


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
