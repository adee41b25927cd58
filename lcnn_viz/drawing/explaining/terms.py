"""Terms as tables in which the player looks up those of the selected neuron."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.nn.edges import Terms, sums_by
from lcnn_viz.player import Expr, span, table, where


@dataclass(frozen=True, eq=False)
class Listed:
    """The neurons that a table has: all the `count`, or only the `chosen` few."""

    count: int
    chosen: Ints | None = None

    @property
    def numbers(self) -> Ints:
        return np.arange(self.count) if self.chosen is None else self.chosen

    def slot(self, neuron: Expr) -> Expr:
        """Its place among them. For one that is left out this is empty, and so is all that follows."""
        return (
            neuron if self.chosen is None else span(len(self.chosen)).keep(table(self.chosen).equals(neuron))
        )

    def slots(self, neurons: Ints) -> Ints:
        return neurons if self.chosen is None else np.searchsorted(self.chosen, neurons)


class TermTable:
    """The terms of the listed neurons, one neuron's after another's. Only the columns that are used travel.

    `at_ends` is all that the far ends hold. A scene mostly has those numbers already, so they are looked up.
    """

    def __init__(self, terms: Terms, listed: Listed, at_ends: Floats | None = None) -> None:
        self.terms, self.listed, self._at_ends = terms, listed, at_ends
        self.slots = listed.slots(terms.near)
        self.counts = np.bincount(self.slots, minlength=len(listed.numbers))
        self.most = int(self.counts.max(initial=0))
        self._is_even = self.counts.min(initial=self.most) == self.most
        self._columns: dict[str, Expr] = {}

    def at(self, neurons: Expr) -> "TermList":
        """Of one neuron or, if all are listed, of any number of them."""
        slots = self.listed.slot(neurons)
        if self._is_even:  # All have as many terms, so a neuron's rows start at slot·most.
            return TermList(self, (slots.keep(slots >= 0) * self.most).each_plus(span(self.most)))
        # Otherwise try `most` rows from each one's first, and keep those before the next one's.
        places = span(slots.size * self.most)
        slot = slots[places // self.most]
        rows = self._firsts[slot] + places % self.most
        return TermList(self, rows.keep(rows < self._firsts[slot + 1]))

    def has(self, neuron: Expr) -> Expr:
        """Whether it is listed. A long table comes in pages, and until its page has come it is not."""
        slot = self.listed.slot(neuron)
        return slot.size if self._is_even else slot.keep(self._firsts[slot + 1] >= self._firsts[slot]).size

    def column(self, name: str) -> Expr:
        if name not in self._columns:
            self._columns[name] = table(getattr(self.terms, name))
        return self._columns[name]

    def carried(self, rows: Expr) -> Expr:
        if self._at_ends is None or self.listed.chosen is not None:
            return self.column("carried")[rows]
        ends = self.column("ends")[rows]
        return where(ends < 0, 0, self._far[ends])

    def slopes(self, rows: Expr) -> Expr:
        """A weight that many edges share is sent once."""
        if self._shared_slopes is None:
            return self.column("slopes")[rows]
        return self._shared_slopes[self.column("weights")[rows]]

    def beyond(self, most: int, amounts: Floats) -> Floats:
        """For each listed neuron, the sum of the amounts of its terms after the first `most`."""
        turns = np.arange(len(self.terms)) - (self.counts.cumsum() - self.counts)[self.slots]
        return sums_by(self.slots, amounts * (turns >= most), len(self.counts))

    @cached_property
    def _firsts(self) -> Expr:
        return table(np.append(0, self.counts.cumsum()))

    @cached_property
    def _far(self) -> Expr:
        return table(np.asarray(self._at_ends))

    @cached_property
    def _shared_slopes(self) -> Expr | None:
        weights, slopes = self.terms.weights, self.terms.slopes
        if weights is None or weights.max(initial=0) >= len(weights) // 2:
            return None  # With under two edges to a weight, nothing would be saved.
        by_weight = np.zeros(weights.max() + 1)
        by_weight[weights] = slopes
        return table(by_weight) if (by_weight[weights] == slopes).all() else None


@dataclass(frozen=True, eq=False)
class TermList:
    """Some rows of a table. Its columns are those of `Terms`."""

    table: TermTable
    rows: Expr

    @property
    def ends(self) -> Expr:
        return self.table.column("ends")[self.rows]

    @property
    def maps(self) -> Expr:
        return self.table.column("maps")[self.rows]

    @property
    def cells(self) -> Expr:
        return self.table.column("cells")[self.rows]

    @property
    def weights(self) -> Expr:
        return self.table.column("weights")[self.rows]

    @property
    def carried(self) -> Expr:
        return self.table.carried(self.rows)

    @property
    def slopes(self) -> Expr:
        return self.table.slopes(self.rows)

    @property
    def size(self) -> Expr:
        return self.rows.size

    def head(self, count: int) -> "TermList":
        return TermList(self.table, self.rows.head(count))

    def keep(self, condition: Expr) -> "TermList":
        return TermList(self.table, self.rows.keep(condition))
