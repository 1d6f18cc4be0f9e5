"""Distinct rows in an order of their own, and a sample that is the same however they are split.

The sample holds the distinct rows with the smallest hashes. So it depends on neither their order
nor their chunks, and the samples of two chunks merge into the sample of both.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from graphgeom._runtime import jit

SAMPLE_ROWS = 2**15
FULL_WEIGHT = (
    5  # In typical rows. Repeating a row more often, as a parked receiver does, adds little.
)


class Table(NamedTuple):
    """Weighted rows."""

    points: np.ndarray
    weights: np.ndarray
    counts: np.ndarray  # how many of the user's rows each stands for
    rows: np.ndarray  # where the first of those stands

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, index: np.ndarray) -> Self:
        index = index.nonzero()[0] if index.dtype == bool else index
        return type(self)(*(column.take(index, 0) for column in self))

    def distinct(self) -> Self:
        """One row for each set of equal ones, in the order of their hashes."""
        return self.grouped(*distinct_rows(self.points))

    def grouped(self, first: np.ndarray, labels: np.ndarray) -> Self:
        """The rows ``first``, each with the weight and count of all that have its label."""
        weights, counts = (np.bincount(labels, v, len(first)) for v in (self.weights, self.counts))
        return type(self)(self.points.take(first, 0), weights, counts, self.rows[first])

    def sample(self) -> Self:
        """The first distinct rows: `SAMPLE_ROWS`, and one more if there are more."""
        table, wanted = self, SAMPLE_ROWS + 1
        if len(self.rows) > wanted:
            hashes = np.sort(own := _hashes(self.points))
            last = np.flatnonzero(hashes[1:] != hashes[:-1])[:wanted]
            table = self.take(own <= hashes[last[-1] if len(last) == wanted else -1])
        return table.distinct()

    @property
    def typical_weight(self) -> float:
        """The median; or more, if most of the weight is in rows that would then be capped."""
        own = np.sort(self.weights[self.counts > 0] if self.counts.any() else self.weights)
        held = self._replace(weights=own).evidence(float(np.median(own))).cumsum()
        return float(max(np.median(own), own[held.searchsorted(held[-1] / 2)] / FULL_WEIGHT))

    def evidence(self, typical: float) -> np.ndarray:
        """Weights as numbers of typical rows. Beyond `FULL_WEIGHT` they grow by their logarithm."""
        ratio = self.weights / (typical * FULL_WEIGHT)
        return FULL_WEIGHT * np.minimum(ratio, 1 + np.log(np.maximum(ratio, 1)))


def distinct_rows(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal rows, in the order of their hashes, and each row's set."""
    hashes = _hashes(points)
    order = hashes.argsort()
    new = np.ones(len(order), bool)
    new[1:] = np.diff(hashes[order]) != 0
    labels = np.empty_like(order)
    labels[order] = new.cumsum() - 1
    return order if new.all() else np.minimum.reduceat(order, new.nonzero()[0]), labels


def _hashes(points: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(points), np.uint64)
    _hash_rows(np.add(points, 0.0, order="C").view(np.uint64), hashes)  # Adding 0 turns -0 into 0.
    return hashes


@jit
def _hash_rows(bits: np.ndarray, hashes: np.ndarray) -> None:
    """SplitMix64's mixing function, chained over each row's values."""
    for row in range(len(bits)):
        state = np.uint64(0)
        for j in range(bits.shape[1]):
            state = (state ^ bits[row, j]) + np.uint64(0x9E3779B97F4A7C15)
            state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            state ^= state >> np.uint64(31)
        hashes[row] = state
