"""How far apart a neighbour graph's nodes lie, how evenly, and in how many dimensions."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphgeom._runtime import jit
from graphgeom.graphs.arrays import GraphArrays

NEAR = 4  # The neighbours that set the spacing: few enough to lie on a node's own strand.
FAR = 10  # The neighbours over which evenness is judged.
SMOOTHING_STEPS = 6  # Averages the spacing over some fifty nodes.
# Random rows on a thin curve measure as low as 0.6 to 0.8, so only a lower dispersion is believed.
DISPERSION_MARGIN = 1.3
MIN_DISPERSION = 0.3  # Even a lattice's counts vary with how a window falls on it.
LIST_QUANTILE = 0.1  # In a neighbour graph, at least this share of the nodes gain no further edge.
N_WEDGES = 4000  # The pairs of edges on which the triangle inequality is tried.
ROUNDING = 1e-4  # Above the error of distances in single precision.


class Spacing(NamedTuple):
    """The local geometry of a graph's nodes."""

    shortest: np.ndarray  # the lengths of each node's few shortest edges, padded with infinity
    typical: np.ndarray  # the mean of the very shortest, smoothed over the graph
    inverse_dimension: np.ndarray  # 1 on a line, 1/2 in the plane, 0 if all are equally long
    dispersion: float  # the variance of a count of nodes over its mean: 1 if they lie at random


def shortest_edges(arrays: GraphArrays) -> np.ndarray:
    """The lengths of each node's edges to its nearest neighbours, in order. Zeros are skipped."""
    listed = arrays.graph_data.get("n_neighbors")
    listed = listed or max(int(np.quantile(arrays.degrees, LIST_QUANTILE)), NEAR)
    shortest = np.full((arrays.n_nodes, min(listed, FAR)), np.inf)
    _shortest_edges(arrays.indptr, arrays.lengths, shortest)
    return shortest


def measure_spacing(shortest: np.ndarray, affinity: csr_array) -> Spacing:
    """Measure a graph from its `shortest_edges`, smoothing along its ``affinity``."""
    near = shortest[:, :NEAR]
    counts = np.isfinite(near).sum(axis=1)
    typical = near.sum(axis=1, where=np.isfinite(near)) / np.maximum(counts, 1)
    typical[counts == 0] = np.median(typical[counts > 0]) if counts.any() else 1.0
    logs, degrees = np.log(typical), affinity.sum(axis=1)
    for _ in range(SMOOTHING_STEPS):
        logs = (logs + np.divide(affinity @ logs, degrees, out=logs.copy(), where=degrees > 0)) / 2
    log_lengths = np.log(shortest)
    return Spacing(
        shortest, np.exp(logs), _inverse_dimension(log_lengths), _dispersion(log_lengths)
    )


def obeys_triangle_inequality(arrays: GraphArrays) -> bool:
    """Whether a sample of the graph's triangles could lie in a metric space."""
    first = np.flatnonzero(np.diff(arrays.sources) == 0)
    if not len(first := first[:: len(first) // N_WEDGES + 1]):
        return True
    opposite = arrays.matrix()[arrays.indices[first], arrays.indices[first + 1]]
    sides = np.c_[arrays.lengths[first], arrays.lengths[first + 1], opposite][opposite > 0]
    return bool(np.all(2 * sides.max(axis=1) <= (1 + ROUNDING) * sides.sum(axis=1)))


def _inverse_dimension(log_lengths: np.ndarray) -> np.ndarray:
    """The maximum likelihood estimate of Levina and Bickel (2004), at each node."""
    known = np.isfinite(log_lengths)
    counts = known.sum(axis=1)
    farthest = np.where(counts > 0, log_lengths[np.arange(len(counts)), counts - 1], 0.0)
    return (counts * farthest - log_lengths.sum(axis=1, where=known)) / np.maximum(counts - 1, 1)


def _dispersion(log_lengths: np.ndarray) -> float:
    """Compare the step from the first neighbour to the second with later steps.

    Among random rows in any dimension, ``j * log(d[j + 1] / d[j])`` has the same mean for every
    rank ``j``. Among evenly spaced rows the first step is far smaller.
    """
    last, complete = log_lengths.shape[1], np.isfinite(log_lengths[:, -1])
    if last < NEAR or not complete.any():
        return 1.0
    first, second, middle, end = (
        log_lengths[complete, rank - 1].mean() for rank in (1, 2, last // 2, last)
    )
    expected = (end - middle) / (1 / np.arange(last // 2, last)).sum()
    ratio = DISPERSION_MARGIN * (second - first) / expected if expected > 0 else 1.0
    return float(np.clip(ratio, MIN_DISPERSION, 1))


@jit
def _shortest_edges(indptr: np.ndarray, lengths: np.ndarray, shortest: np.ndarray) -> None:
    last = shortest.shape[1] - 1
    for node in range(len(shortest)):
        for entry in range(indptr[node], indptr[node + 1]):
            place, length = last, lengths[entry]
            if 0 < length < shortest[node, last]:
                while place and length < shortest[node, place - 1]:
                    shortest[node, place] = shortest[node, place - 1]
                    place -= 1
                shortest[node, place] = length
