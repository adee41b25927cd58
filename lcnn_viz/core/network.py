"""The same convolution as one sparse layer of neurons (Theorems 1 and 2)."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints, as_shape, as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.filters import Filter, Filters, PlacedFilter, place
from lcnn_viz.core.windows import PADDING_CELL, Padding, PerAxis
from lcnn_viz.core.words import shape_text

if TYPE_CHECKING:
    import networkx as nx
    from scipy import sparse

BLOCK_CONNECTIONS = 1 << 17  # Unless it has been asked for, W is applied in blocks and never held whole.


class PartialNetwork:
    """Input neurons joined to "sum of products" neurons by the shared weights ω.

    `holes` has the input's shape, and is true where it has no cell (Remark 1). A hole keeps its number,
    and has no edges.

    >>> network = PartialNetwork((3, 3), [[[1, 2], [3, 4]]])
    >>> network.sop([[1, 2, 3], [4, 5, 6], [7, 8, 9]])
    array([37., 67., 47., 77.])
    >>> network.weights.toarray()[:, 0]
    array([1., 3., 0., 2., 4., 0., 0., 0., 0.])
    """

    def __init__(
        self,
        shape: Sequence[int],
        filters: Filters,
        stride: PerAxis = 1,
        padding: Padding = 0,
        dilation: PerAxis = 1,
        holes: ArrayLike | None = None,
    ) -> None:
        self.shape = as_shape(shape)
        self.filters = place(self.shape, filters, stride, padding, dilation, holes)
        self.holes = self.filters[0].input_holes
        self.input_count = prod(self.shape)  # Claim 3
        self.sop_count = self.filters[-1].sops.stop  # Claim 4

    @property
    def parameter_count(self) -> int:
        """Numbers that training may change: the filter cells that are not holes."""
        return sum(int((~each.holes).sum()) for each in self.filters)

    @cached_property
    def connection_count(self) -> int:
        """Pairs of an input neuron and a sop neuron that a window joins."""
        return sum(int(each.ties.sum()) for each in self.filters)

    @property
    def nonzero_count(self) -> int:
        """Connections whose ω is not 0: the entries that W stores."""
        return sum(int(each.ties[each.values != 0].sum()) for each in self.filters)

    @cached_property
    def weights(self) -> "sparse.csc_array":
        """W, inputs × sop neurons: entry [i − 1, j − 1] is ω from input i to sop neuron j (Theorem 2)."""
        limits.BUILT_WEIGHTS.check(self.nonzero_count, "W")

        from scipy import sparse

        return sparse.hstack([self._columns(*block) for block in self._blocks()], format="csc")

    def edges(self) -> tuple[Ints, Ints, Floats]:
        """The entries of W, column by column: each one's row and column, from 0, and its ω."""
        inputs, sops, omega = map(np.concatenate, zip(*self.edge_blocks(), strict=True))
        return inputs, sops, omega

    def edge_blocks(self) -> Iterator[tuple[Ints, Ints, Floats]]:
        """The same, a few columns at a time."""
        done = 0
        for table, omega in self._blocks():
            sops, cells = np.nonzero(joined := table != PADDING_CELL)
            yield table[joined], sops + done, omega[cells]
            done += len(table)

    def _blocks(self) -> Iterator[tuple[Ints, Floats]]:
        """W from left to right, a few columns at a time. Row j of a table lists where column j has ω."""
        for each in self.filters:
            omega = each.values.ravel(order="F")
            nonzero = np.flatnonzero(omega)
            for table in _table_blocks(each, nonzero):
                yield table, omega[nonzero]

    def _columns(self, table: Ints, omega: Floats) -> "sparse.csc_array":
        """Row j of the index table lists the rows of W that column j fills with ω."""
        index_type = np.int32 if max(self.input_count, table.size) < 2**31 else np.int64
        rows, entries = table.astype(index_type).ravel(), np.tile(omega, len(table))
        ends = np.arange(len(table) + 1, dtype=index_type) * len(omega)
        if (padding := np.flatnonzero(rows == PADDING_CELL)).size:
            rows, entries = np.delete(rows, padding), np.delete(entries, padding)
            ends = np.subtract(ends, np.searchsorted(padding, ends), dtype=index_type)

        from scipy import sparse

        return sparse.csc_array((entries, rows, ends), shape=(self.input_count, len(table)))

    def sop(self, tensor: ArrayLike) -> Floats:
        """Wᵀ·vec(T): the value of every sop neuron (Theorem 1)."""
        if "weights" in vars(self):
            return np.asarray(self.weights.T @ self._vec(tensor))
        vector = np.append(self._vec(tensor), 0)  # PADDING_CELL reads this extra last entry.
        sops, done = np.empty(self.sop_count), 0
        for table, omega in self._blocks():
            sops[done : done + len(table)] = vector[table] @ omega
            done += len(table)
        return sops

    def backward(self, tensor: ArrayLike, sop_gradient: ArrayLike) -> tuple[Floats, list[Floats]]:
        """The gradient of the tensor, W·∂L/∂sop, and that of each filter, a sum over its tied edges.

        >>> PartialNetwork((6,), [[1, 2, 3]], stride=2).backward([1, 2, 3, 4, 5, 6], [1, 10])
        (array([ 1.,  2., 13., 20., 30.,  0.]), [array([31., 42., 53.])])
        """
        upstream = as_tensor(sop_gradient, "The sop gradient")
        if upstream.shape != (self.sop_count,):
            raise InputError(
                f"The sop gradient is {shape_text(upstream.shape)}. Give a vector with one number for each "
                f'of the {self.sop_count:,} sop neurons; flatten maps with order="F".'
            )
        vector = np.append(self._vec(tensor), 0)  # PADDING_CELL reads and writes this extra last entry.
        vector_gradient = np.zeros_like(vector)
        filter_gradients = []
        done = 0
        for each in self.filters:
            omega = each.values.ravel(order="F")
            tied_sum = np.zeros_like(omega)
            for table in _table_blocks(each):
                arriving = upstream[done : done + len(table)]
                np.add.at(vector_gradient, table.ravel(), np.outer(arriving, omega).ravel())
                tied_sum += arriving @ vector[table]
                done += len(table)
            filter_gradients.append(np.where(each.holes, 0, tied_sum.reshape(each.values.shape, order="F")))
        tensor_gradient = vector_gradient[:-1].reshape(self.shape, order="F")
        return np.where(np.ma.getmask(tensor), 0, tensor_gradient), filter_gradients

    def transposed(self, axes: Sequence[int]) -> "PartialNetwork":
        """The same layer with its axes in another order, which renumbers its neurons."""
        if list(axes) == sorted(axes):
            return self

        def moved(entries: Any) -> Any:
            if isinstance(entries, tuple):
                return [entries[k] for k in axes]
            return None if entries is None else entries.transpose(axes)

        filters = [
            Filter(*map(moved, (each.values, each.windows.stride, each.holes, each.chosen)))
            for each in self.filters
        ]
        first, *others = (each.windows for each in self.filters)
        padding = moved(first.padding) if all(each.padding == first.padding for each in others) else "same"
        return PartialNetwork(
            moved(self.shape), filters, 1, padding, moved(first.dilation), moved(self.holes)
        )

    def to_networkx(self) -> "nx.DiGraph":
        """Nodes "T1", "T2", … in layer 0 and "sop1", … in layer 1, with one edge per nonzero ω."""
        limits.GRAPH_SIZE.check(self.input_count + self.sop_count + self.nonzero_count, "The graph")

        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from((f"T{i}" for i in range(1, self.input_count + 1)), layer=0)
        graph.add_nodes_from((f"sop{j}" for j in range(1, self.sop_count + 1)), layer=1)
        edges = zip(*(each.tolist() for each in self.edges()), strict=True)
        graph.add_weighted_edges_from((f"T{i + 1}", f"sop{j + 1}", omega) for i, j, omega in edges)
        return graph

    def _vec(self, tensor: ArrayLike) -> Floats:
        values = as_tensor(tensor)
        if values.shape != self.shape:
            raise InputError(
                f"The input is {shape_text(values.shape)}, but the network is for {shape_text(self.shape)}."
            )
        return values.ravel(order="F")


def _table_blocks(each: PlacedFilter, cells: Ints | slice = slice(None)) -> Iterator[Ints]:
    """The index table of a filter's sop neurons, a bounded number of rows at a time."""
    rows = max(1, BLOCK_CONNECTIONS // each.values.size)
    for first in range(0, max(each.size, 1), rows):
        yield each.table(slice(first, first + rows), cells)
