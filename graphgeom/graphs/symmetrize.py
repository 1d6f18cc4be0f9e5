"""From each row's list of neighbours to an undirected graph."""

import numpy as np

from graphgeom._runtime import jit, map_blocks
from graphgeom.graphs.arrays import GraphArrays
from graphgeom.graphs.search import Neighbors

BLOCK_ROWS = 32_768


def symmetrize(neighbors: Neighbors, *, mutual: bool = False, exact: bool = False) -> GraphArrays:
    """Join two rows if either lists the other or, with ``mutual``, if both do.

    A node's row starts with its own neighbours, nearest first. Sparse arithmetic would be slower,
    and would drop the edges of length zero. Saying that the lists are ``exact`` saves time.
    """
    distances, indices = (np.ascontiguousarray(part) for part in neighbors)
    n_rows = len(indices)
    if indices[:, -1].min() < 0:  # Some lists are short.
        listed = indices >= 0
        pairs = np.nonzero(listed)[0], indices[listed], distances[listed]
        return join_pairs(n_rows, *pairs, mutual=mutual)
    returned = np.empty(indices.shape, bool)
    reach = distances[:, -1].copy() if exact else np.full(n_rows, np.nan)
    map_blocks(
        lambda b: _mark_returned(distances, indices, reach, b.start, b.stop, returned),
        n_rows,
        BLOCK_ROWS,
    )
    if mutual:
        indptr = np.r_[0, np.cumsum(returned.sum(axis=1))]
        return GraphArrays(
            range(n_rows), indptr, indices[returned], {"weight": distances[returned]}
        )
    one_way = np.flatnonzero(~returned)
    degrees = indices.shape[1] + np.bincount(indices.ravel()[one_way], minlength=n_rows)
    indptr = np.r_[0, np.cumsum(degrees)]
    targets, lengths = np.empty(indptr[-1], np.int32), np.empty(indptr[-1])
    filled = indptr[:-1] + indices.shape[1]
    map_blocks(
        lambda b: _copy_lists(distances[b], indices[b], indptr[b], targets, lengths),
        n_rows,
        BLOCK_ROWS,
    )
    _append_reversed(distances, indices, one_way, filled, targets, lengths)
    return GraphArrays(range(n_rows), indptr, targets, {"weight": lengths})


def join_pairs(
    n_rows: int,
    sources: np.ndarray,
    targets: np.ndarray,
    lengths: np.ndarray,
    *,
    mutual: bool = False,
) -> GraphArrays:
    """An edge for each pair that is listed in either direction or, with ``mutual``, in both.

    Of two lengths, the edge takes the shorter.
    """
    keys = np.minimum(sources, targets).astype(np.int64) * n_rows + np.maximum(sources, targets)
    keys, edge, counts = np.unique(keys, return_inverse=True, return_counts=True)
    shortest = np.full(len(keys), np.inf)
    np.minimum.at(shortest, edge, lengths)
    keep = counts > mutual
    low, high = np.divmod(keys[keep], n_rows)
    return GraphArrays.from_edges(range(n_rows), low, high, {"weight": shortest[keep]})


@jit
def _mark_returned(
    distances: np.ndarray,
    indices: np.ndarray,
    reach: np.ndarray,
    start: int,
    stop: int,
    returned: np.ndarray,
) -> None:
    """Mark the mutual neighbours. ``reach`` is each row's distance to its last neighbour.

    Only a row at exactly a neighbour's reach, or at an unknown one, is looked up in its list.
    """
    for row in range(start, stop):
        for j in range(indices.shape[1]):
            other = indices[row, j]
            found = distances[row, j] < reach[other]
            if not (found | (distances[row, j] > reach[other])):
                for k in range(indices.shape[1]):
                    found |= indices[other, k] == row
            returned[row, j] = found


@jit
def _copy_lists(
    distances: np.ndarray,
    indices: np.ndarray,
    starts: np.ndarray,
    targets: np.ndarray,
    lengths: np.ndarray,
) -> None:
    for row in range(len(indices)):
        for j in range(indices.shape[1]):
            targets[starts[row] + j], lengths[starts[row] + j] = indices[row, j], distances[row, j]


@jit
def _append_reversed(
    distances: np.ndarray,
    indices: np.ndarray,
    one_way: np.ndarray,
    filled: np.ndarray,
    targets: np.ndarray,
    lengths: np.ndarray,
) -> None:
    for entry in one_way:
        row, j = entry // indices.shape[1], entry % indices.shape[1]
        other = indices[row, j]
        targets[filled[other]], lengths[filled[other]] = row, distances[row, j]
        filled[other] += 1
