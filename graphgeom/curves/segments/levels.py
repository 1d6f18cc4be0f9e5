"""The neighbour graph at one scale, and its contraction to the next."""

from typing import NamedTuple, Self

import numpy as np

from graphgeom._runtime import jit
from graphgeom.curves.geometry import ranges, running_total
from graphgeom.graphs.partition import sort_by_label

CELL = 0.45  # In scales: the radius of a cell, so that cells a scale apart do not touch.
FLANK = 0.3  # A cell with less than this share of a neighbour's density lies on that one's flank.


class Level(NamedTuple):
    """Cells, and as compressed rows the edges between them."""

    points: np.ndarray
    mass: np.ndarray
    indptr: np.ndarray
    indices: np.ndarray
    gaps: np.ndarray  # the length of the shortest edge of the neighbour graph between two cells

    @classmethod
    def of(
        cls, points: np.ndarray, mass: np.ndarray, indptr: np.ndarray, indices: np.ndarray
    ) -> Self:
        level = cls(points, mass, indptr.copy(), indices.copy(), np.empty(len(indices), np.float32))
        _measure(level)
        return level

    @property
    def sources(self) -> np.ndarray:
        return np.arange(len(self.mass), dtype=np.int32).repeat(self.indptr[1:] - self.indptr[:-1])

    def gathered(self, scale: float) -> np.ndarray:
        """Labels of larger cells, each grown along edges from the heaviest cell still free."""
        labels = np.full(len(self.mass), -1)
        seeds = (-self.mass.astype(np.float32)).argsort(kind="stable")  # Rounding breaks no tie.
        _gather(self, seeds, (CELL * scale) ** 2, labels, np.empty_like(labels))
        return labels

    def merged(self, labels: np.ndarray) -> Self:
        """With one cell for each label, and without the cells whose label is -1."""
        n = labels.max() + 1
        order, bounds = sort_by_label(labels + 1, n + 1)
        edges = (np.empty_like(self.indices), np.empty_like(self.gaps))
        coarse = type(self)(
            np.zeros((n, self.points.shape[1])), np.zeros(n), np.zeros(n + 1, np.intp), *edges
        )
        _contract(self, labels, order[bounds[1] :], np.full(n, -1), coarse)
        return type(self)(*coarse[:3], *(column[: coarse.indptr[-1]] for column in edges))

    def within(self, cells: np.ndarray) -> Self:
        """Only these cells, which must be in order, and the edges between them."""
        owner, entries = ranges(self.indptr[cells], self.indptr[cells + 1])
        others = cells.searchsorted(self.indices[entries]).clip(max=len(cells) - 1)
        kept = cells[others] == self.indices[entries]
        indptr = running_total(np.bincount(owner[kept], minlength=len(cells)))
        edges = others[kept].astype(np.int32), self.gaps[entries[kept]]
        return type(self)(self.points[cells], self.mass[cells], indptr, *edges)

    def ridges(self, scale: float) -> np.ndarray:
        """For each cell, itself; or if it lies on a flank, the cell up from it that does not."""
        uphill = np.empty(len(self.mass), np.intp)
        _climb(self, scale, np.empty(len(self.mass)), uphill)
        return uphill[uphill][uphill[uphill]]


@jit(fastmath=True)
def squared_distance(points: np.ndarray, a: int, b: int) -> float:
    total = 0.0
    for j in range(points.shape[1]):
        total += (points[a, j] - points[b, j]) ** 2
    return total


@jit
def _measure(level: Level) -> None:
    for node in range(len(level.mass)):
        for entry in range(level.indptr[node], level.indptr[node + 1]):
            level.gaps[entry] = np.sqrt(squared_distance(level.points, node, level.indices[entry]))


@jit
def _gather(
    level: Level, seeds: np.ndarray, reach: float, labels: np.ndarray, stack: np.ndarray
) -> None:
    count = 0
    for seed in seeds:
        if labels[seed] >= 0:
            continue
        labels[seed], stack[0], depth = count, seed, 1
        while depth:
            depth -= 1
            node = stack[depth]
            for entry in range(level.indptr[node], level.indptr[node + 1]):
                other = level.indices[entry]
                if labels[other] < 0 and squared_distance(level.points, seed, other) <= reach:
                    labels[other], stack[depth] = count, other
                    depth += 1
        count += 1


@jit
def _contract(
    fine: Level, labels: np.ndarray, order: np.ndarray, slot: np.ndarray, coarse: Level
) -> None:
    count = 0
    for node in order:
        cell = labels[node]
        coarse.mass[cell] += fine.mass[node]
        share = fine.mass[node] / coarse.mass[cell]
        for j in range(fine.points.shape[1]):
            coarse.points[cell, j] += share * (fine.points[node, j] - coarse.points[cell, j])
        for entry in range(fine.indptr[node], fine.indptr[node + 1]):
            other = labels[fine.indices[entry]]
            if other == cell or other < 0:
                continue
            if slot[other] < coarse.indptr[cell]:
                slot[other], coarse.indices[count], coarse.gaps[count] = count, other, np.inf
                count += 1
            coarse.gaps[slot[other]] = min(coarse.gaps[slot[other]], fine.gaps[entry])
        coarse.indptr[cell + 1] = count


@jit
def _climb(level: Level, scale: float, density: np.ndarray, uphill: np.ndarray) -> None:
    for node in range(len(density)):
        density[node] = level.mass[node]
        for entry in range(level.indptr[node], level.indptr[node + 1]):
            other = level.indices[entry]
            nearness = max(1 - squared_distance(level.points, node, other) / (scale * scale), 0.0)
            density[node] += level.mass[other] * nearness * nearness
    for node in range(len(density)):
        uphill[node], best = node, density[node] / FLANK
        for entry in range(level.indptr[node], level.indptr[node + 1]):
            other = level.indices[entry]
            if level.gaps[entry] <= scale and density[other] > best:
                uphill[node], best = other, density[other]
