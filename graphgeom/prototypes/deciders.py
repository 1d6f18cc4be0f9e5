"""For each row, the prototypes of its own and of the other classes that decide its vote."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import issparse

from graphgeom._runtime import jit, map_blocks
from graphgeom._validation import Matrix
from graphgeom.graphs.partition import members
from graphgeom.graphs.search import MAX_TREE_COLUMNS, Neighbors, nearest_neighbors
from graphgeom.graphs.tree import offer

PRODUCTS_AT_ONCE = 2**20  # Enough rows for an efficient product, even with many prototypes.
# The least squared distance, relative to a row's squared norm, that single-precision products
# rank to within about a percent.
RESOLVED = 1e-4
FARTHEST = 1e12  # In widths of the prototypes. A wilder row would overflow single precision.


class Prototypes(NamedTuple):
    """Points with numbered classes, under the Euclidean metric."""

    points: Matrix
    labels: np.ndarray

    def friends(self, rows: Matrix, labels: np.ndarray, count: int) -> Neighbors:
        """Each row's nearest prototypes of its own class. If too few exist, the last repeats."""
        found = Neighbors(np.empty((len(labels), count)), np.empty((len(labels), count), np.intp))
        for group, own in zip(members(labels), members(self.labels), strict=False):
            near = nearest_neighbors(self.points[own], min(count, len(own)), rows[group])
            ranks = np.minimum(np.arange(count), len(own) - 1)
            found.distances[group] = near.distances[:, ranks]
            found.indices[group] = own[near.indices[:, ranks]]
        return found

    def deciders(self, rows: Matrix, labels: np.ndarray, rank: int) -> Neighbors:
        """Each row's friend and enemy of that rank, as two columns.

        In many columns, one product with all prototypes is far quicker than a search for each
        class. It may confuse two that are almost equally near, which does not matter to a gradient.
        """
        if issparse(rows) or rows.shape[1] <= MAX_TREE_COLUMNS:
            return self._search(rows, labels, rank)
        found, doubtful = self._multiply(rows, labels, rank)
        if len(doubtful):
            searched = self._search(rows[doubtful], labels[doubtful], rank)
            found.distances[doubtful], found.indices[doubtful] = searched
        return found

    def _search(self, rows: Matrix, labels: np.ndarray, rank: int) -> Neighbors:
        friends = self.friends(rows, labels, rank)
        enemies = nearest_neighbors(
            self.points, rank, rows, groups=self.labels, query_groups=labels
        )
        return Neighbors(
            *(
                np.c_[own[:, -1], other[np.arange(len(labels)), _last_found(enemies.indices)]]
                for own, other in zip(friends, enemies, strict=True)
            )
        )

    def _multiply(
        self, rows: Matrix, labels: np.ndarray, rank: int
    ) -> tuple[Neighbors, np.ndarray]:
        """`deciders` by products, and the rows for which these are too coarse."""
        centre = self.points.mean(axis=0)
        unit = np.abs(self.points - centre).max() or 1.0
        scaled = ((self.points - centre) / unit).astype(np.float32)
        norms = np.einsum("ij,ij->i", scaled, scaled) / 2
        found = Neighbors(np.empty((len(rows), 2)), np.empty((len(rows), 2), np.int32))

        def measure(block: slice) -> np.ndarray:
            centred = np.empty(rows[block].shape, np.float32)
            _rescale(rows[block], centre, 1 / unit, centred)
            products, lists = (
                centred @ scaled.T,
                (np.empty((2, rank)), np.empty((2, rank), np.int32)),
            )
            _pick(products, norms, self.labels, labels[block], *lists, found.indices[block])
            _measure(rows[block], self.points, found.indices[block], found.distances[block])
            sizes = np.einsum("ij,ij->i", centred, centred)
            return np.square(found.distances[block].min(axis=1) / unit) > RESOLVED * sizes

        resolved = map_blocks(measure, len(rows), PRODUCTS_AT_ONCE // max(scaled.shape) + 1)
        return found, np.flatnonzero(~np.concatenate(resolved))


def _last_found(indices: np.ndarray) -> np.ndarray:
    return (indices >= 0).sum(axis=1) - 1


@jit
def _rescale(rows: np.ndarray, centre: np.ndarray, factor: float, scaled: np.ndarray) -> None:
    for row in range(len(rows)):
        for column in range(len(centre)):
            value = (rows[row, column] - centre[column]) * factor
            scaled[row, column] = min(max(value, -FARTHEST), FARTHEST)


@jit
def _pick(
    products: np.ndarray,
    norms: np.ndarray,
    owners: np.ndarray,
    labels: np.ndarray,
    keys: np.ndarray,
    listed: np.ndarray,
    deciders: np.ndarray,
) -> None:
    """``keys`` and ``listed`` are room for one row's nearest friends and enemies."""
    for row in range(len(products)):
        limit = np.inf
        for rank in range(keys.shape[1]):
            keys[0, rank] = keys[1, rank] = np.inf
        for column in range(len(owners)):
            key, side = norms[column] - products[row, column], owners[column] != labels[row]
            if key < limit or not side:
                offer(keys, listed, np.int64(side), np.float64(key), column)
                limit = keys[1, -1]
        for side in range(2):
            for rank in range(keys.shape[1]):
                if keys[side, rank] < np.inf:
                    deciders[row, side] = listed[side, rank]


@jit(fastmath={"reassoc"})
def _measure(
    rows: np.ndarray, points: np.ndarray, deciders: np.ndarray, distances: np.ndarray
) -> None:
    for row in range(len(rows)):
        for side in range(2):
            point, total = points[deciders[row, side]], 0.0
            for column in range(len(point)):
                total += (rows[row, column] - point[column]) ** 2
            distances[row, side] = np.sqrt(total)
