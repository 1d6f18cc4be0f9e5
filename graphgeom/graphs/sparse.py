"""Exact neighbour search on sparse rows, and in a sparse matrix of distances.

Neither makes anything dense: besides its input, a search holds one number for each row.
"""

import numpy as np
from scipy.sparse import csr_array

from graphgeom._runtime import jit
from graphgeom.graphs.metrics import check_directions
from graphgeom.graphs.tree import offer

SPARSE_METRICS = ("euclidean", "sqeuclidean", "cosine")

type Parts = tuple[np.ndarray, np.ndarray, np.ndarray]


def embed_sparse(rows: csr_array | np.ndarray, metric: str) -> csr_array:
    """Sparse rows whose Euclidean distances are in the same order as those under ``metric``."""
    if metric not in SPARSE_METRICS:
        raise ValueError(
            f"metric={metric!r} cannot measure sparse rows. Use one of "
            f"{', '.join(map(repr, SPARSE_METRICS))}, or pass X.toarray()."
        )
    rows = csr_array(rows, dtype=float, copy=True)
    rows.sum_duplicates()
    if metric == "cosine":
        sizes = check_directions(np.sqrt(_squared_norms(rows)))
        rows.data /= np.repeat(sizes, np.diff(rows.indptr))
    return rows


class SparseSearch:
    """Euclidean search through an inverted index of ``points``.

    Dot products give a lower bound on each distance. A pair whose bound could make it a neighbour
    is then measured from its differences, so no precision is lost.
    """

    def __init__(self, points: csr_array, groups: np.ndarray) -> None:
        self.rows, self.columns = _parts(points), _parts(points.T.tocsr())
        self.groups = groups
        # Twice the worst rounding error of a product, relative to the rows' squared norms.
        self.error = 2 * (points.shape[1] + 8) * float(np.finfo(float).eps)
        self.norms = (1 - self.error) * _squared_norms(points)

    def __call__(
        self, queries: csr_array, groups: np.ndarray, distances: np.ndarray, rows: np.ndarray
    ) -> None:
        """Fill in the squared distances and rows of each query's neighbours outside its group."""
        norms = (1 - self.error) * _squared_norms(queries)
        reference = self.rows, self.columns, self.groups, self.norms
        _search(reference, (_parts(queries), groups, norms), self.norms.copy(), distances, rows)


def search_stored(
    point_groups: np.ndarray, queries: csr_array, groups: np.ndarray, *found: np.ndarray
) -> None:
    """Fill in the smallest stored distances of each query. An absent entry is no neighbour."""
    _offer_stored(_parts(queries), point_groups, groups, *found)


def _parts(matrix: csr_array) -> Parts:
    """With one type of index, so that each kernel is compiled once."""
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data


def _squared_norms(rows: csr_array) -> np.ndarray:
    return rows.multiply(rows).sum(axis=1)


@jit
def _squared_distance(a: Parts, row_a: int, b: Parts, row_b: int) -> float:
    """Summed in the order of the columns, so it is the same in both directions."""
    i, stop_a, j, stop_b = a[0][row_a], a[0][row_a + 1], b[0][row_b], b[0][row_b + 1]
    total = 0.0
    while i < stop_a or j < stop_b:
        in_a = i < stop_a and (j == stop_b or a[1][i] <= b[1][j])
        in_b = j < stop_b and (i == stop_a or b[1][j] <= a[1][i])
        gap = (a[2][i] if in_a else 0.0) - (b[2][j] if in_b else 0.0)
        total += gap * gap
        i, j = i + in_a, j + in_b
    return total


@jit
def _search(
    reference: tuple, asked: tuple, bounds: np.ndarray, distances: np.ndarray, rows: np.ndarray
) -> None:
    points, (starts, holders, values), point_groups, point_norms = reference
    queries, groups, norms = asked
    for query in range(len(groups)):
        for row in range(len(bounds)):
            bounds[row] = point_norms[row] + norms[query]
        for entry in range(queries[0][query], queries[0][query + 1]):
            column, factor = queries[1][entry], 2 * queries[2][entry]
            for k in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
                bounds[np.uint32(holders[k])] -= factor * values[k]
        worst = np.inf
        for row in range(len(bounds)):
            if bounds[row] <= worst and point_groups[row] != groups[query]:
                offer(distances, rows, query, _squared_distance(queries, query, points, row), row)
                worst = distances[query, -1]


@jit
def _offer_stored(
    queries: Parts,
    point_groups: np.ndarray,
    groups: np.ndarray,
    distances: np.ndarray,
    rows: np.ndarray,
) -> None:
    starts, others, values = queries
    for query in range(len(groups)):
        for entry in range(starts[query], starts[query + 1]):
            if point_groups[others[entry]] != groups[query]:
                offer(distances, rows, query, values[entry], np.int64(others[entry]))
