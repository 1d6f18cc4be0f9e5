"""How strongly an edge holds its two nodes in one cluster."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphgeom.clustering.spacing import Spacing, measure_spacing, shortest_edges
from graphgeom.graphs.arrays import GraphArrays

# A stray's similarities underflow. With no hold at all, two strays would pass for a cluster.
MIN_AFFINITY = 1e-3
# An edge that only one end lists among its nearest counts half. Hubs collect such edges from afar.
ONE_WAY = 0.5
MAX_CONTRAST = 1e30  # Keeps the links far from overflow.


class Weights(NamedTuple):
    """What clustering reads from a graph's edges."""

    affinity: csr_array  # squared similarities, which favour edges along a strand over those off it
    degrees: np.ndarray  # each node's total affinity
    links: csr_array  # affinities over the squared spacing at each end: a bridge of noise is weak
    spacing: Spacing


def weigh(arrays: GraphArrays) -> Weights:
    """Measure a graph's edges."""
    shortest = shortest_edges(arrays)
    similarity = _similarity(arrays, shortest)
    squares = np.square(similarity / (similarity.max(initial=0) or 1.0))
    reach = shortest[:, -1]
    one_way = arrays.lengths > np.minimum(reach.repeat(arrays.degrees), reach[arrays.indices])
    squares *= 1 - (1 - ONE_WAY) * one_way
    affinity = arrays.matrix(np.maximum(squares, MIN_AFFINITY, out=squares))
    spacing = measure_spacing(shortest, affinity)
    return Weights(affinity, affinity.sum(axis=1), _by_density(affinity, spacing.typical), spacing)


def _similarity(arrays: GraphArrays, shortest: np.ndarray) -> np.ndarray:
    """Each entry's ``similarity``. If no edge has one, that which `tnn_graph` would give."""
    if "similarity" not in arrays.edge_data:
        inner = shortest[:, : max(shortest.shape[1] // 2, 1)]
        scale = inner.max(axis=1, where=inner < np.inf, initial=0.0)
        spread = 2 * scale[arrays.sources] * scale[arrays.indices]
        return np.exp(-(arrays.lengths**2) / np.where(spread > 0, spread, 1.0))
    similarity = arrays.edge_values("similarity", default=1.0)
    if similarity.size and not 0 <= similarity.min() <= similarity.max() < np.inf:
        raise ValueError("An edge's 'similarity' is unusable. Make each finite and not negative.")
    return similarity


def _by_density(affinity: csr_array, spacings: np.ndarray) -> csr_array:
    closeness = np.clip(np.median(spacings) / spacings, 1 / MAX_CONTRAST, MAX_CONTRAST) ** 2
    links = closeness[affinity.indices]
    links *= affinity.data
    links *= closeness.repeat(np.diff(affinity.indptr))
    return csr_array((links, affinity.indices, affinity.indptr), affinity.shape)
