"""Dijkstra's search, stopped early, for kernels that run it from every node."""

from typing import NamedTuple, Self

import numpy as np

from graphgeom._runtime import jit, progress
from graphgeom.graphs.arrays import GraphArrays
from graphgeom.unrolling.local import floored_lengths, twins

DETOUR_BLOCK = 4096


class Search(NamedTuple):
    """A graph whose open edges have finite ``lengths``, and the results of one search in it."""

    indptr: np.ndarray
    indices: np.ndarray
    lengths: np.ndarray
    distances: np.ndarray
    reached: np.ndarray

    @classmethod
    def over(cls, arrays: GraphArrays, lengths: np.ndarray) -> Self:
        size = arrays.n_nodes
        return cls(
            arrays.indptr, arrays.indices, lengths, np.full(size, np.inf), np.zeros(size, np.int32)
        )


def open_short_detours(
    arrays: GraphArrays, kept: np.ndarray, costs: np.ndarray, limits: np.ndarray
) -> np.ndarray:
    """``kept``, and each entry of finite cost that has a detour within its limit, cheapest first.

    Every edge that is let in shortens other detours, so the search goes on until none is.
    """
    lengths, twin = floored_lengths(arrays), twins(arrays)
    search = Search.over(arrays, np.where(kept, lengths, np.inf))
    waiting = np.flatnonzero(~kept & np.isfinite(costs) & (arrays.sources < arrays.indices))
    waiting = waiting[np.argsort(costs[waiting], kind="stable")]
    while True:
        for start in progress(range(0, len(waiting), DETOUR_BLOCK), "detours"):
            _try_entries(search, waiting[start : start + DETOUR_BLOCK], twin, lengths, limits)
        if (closed := np.isinf(search.lengths[waiting])).all():
            return np.isfinite(search.lengths)
        waiting = waiting[closed]


@jit
def _try_entries(
    search: Search, entries: np.ndarray, twin: np.ndarray, lengths: np.ndarray, limits: np.ndarray
) -> None:
    for entry in entries:
        source, target = search.indices[twin[entry]], search.indices[entry]
        count, exhausted = np.int64(4), False
        while search.lengths[entry] == np.inf and not exhausted:  # Most detours are found at once.
            found, touched = explore(search, np.int64(source), limits[entry], count)
            if search.distances[target] < np.inf:
                search.lengths[entry] = search.lengths[twin[entry]] = lengths[entry]
            forget(search, touched)
            count, exhausted = 4 * count, found < count


@jit
def explore(search: Search, source: int, limit: float, count: int) -> tuple[int, int]:
    """Find the ``count`` nodes nearest to ``source`` that are within ``limit`` of it.

    Returns how many were found and how many were touched. ``reached`` lists the found nodes in
    order and then the other touched ones, and all have ``distances`` until `forget` is called.
    The frontier of so short a search is small, and scanning it is quicker than keeping a heap.
    """
    indptr, indices, lengths, distances, reached = search
    distances[source], reached[0] = 0.0, source
    found, touched = 0, 1
    while found < min(touched, count):
        best, least = found, np.inf
        for place in range(found, touched):
            if distances[reached[place]] < least:
                best, least = place, distances[reached[place]]
        node = reached[best]
        reached[best], reached[found] = reached[found], node
        found += 1
        for entry in range(indptr[node], indptr[node + 1]):
            other, distance = indices[entry], least + lengths[entry]
            if distance < min(distances[other], limit):
                if distances[other] == np.inf:
                    reached[touched] = other
                    touched += 1
                distances[other] = distance
    return found, touched


@jit
def forget(search: Search, touched: int) -> None:
    for place in range(touched):
        search.distances[search.reached[place]] = np.inf
