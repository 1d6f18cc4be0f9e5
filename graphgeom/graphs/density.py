"""Densities of a graph's nodes."""

from collections.abc import Hashable, Mapping

import networkx as nx
import numpy as np

from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.metrics import paired_distances
from graphgeom.graphs.search import nearest_neighbors

FEW_ROWS = 64  # So few that each may simply list all the others.


def snn_density(G: nx.Graph) -> dict[Hashable, float]:
    """The sum of each node's largest similarities.

    Parameters
    ----------
    G : networkx.Graph
        Usually an `snn_graph`. At most ``G.graph["n_neighbors"]`` edges of a node count, if that is
        set; an edge without ``similarity`` is an error.

    Returns
    -------
    dict
        The density of each node, by label.

    See Also
    --------
    snn_graph : Makes the graph.
    density_peaks : Finds cluster centres from a density.

    Examples
    --------
    >>> import graphgeom as gg
    >>> gg.snn_density(gg.snn_graph([[0], [1], [3], [90]], 2))[3]
    0.0
    """
    arrays = to_arrays(G)
    similarity, sources = arrays.edge_values("similarity"), arrays.sources
    limit = arrays.graph_data.get("n_neighbors", np.inf)
    if (arrays.degrees > limit).any():
        rank = np.arange(len(sources)) - arrays.indptr[sources]
        similarity = similarity[np.lexsort((-similarity, sources))] * (rank < limit)
    return arrays.by_node(np.bincount(sources, similarity, arrays.n_nodes).astype(float))


def density_peaks(
    G: nx.Graph, density: Mapping[Hashable, float] | None = None
) -> dict[Hashable, float]:
    """Each node's density times its distance to the nearest denser node. Cluster centres stand out.

    Of equally dense nodes, the earlier counts as denser. The densest node takes the distance to the
    node farthest from it.

    Parameters
    ----------
    G : networkx.Graph
        Its nodes need ``pos``.
    density : dict, optional
        By default a node's density is the sum of ``exp(-(length / cutoff)**2)`` over its edges,
        with the mean length of an edge as the cutoff.

    Returns
    -------
    dict
        The product for each node, by label.

    See Also
    --------
    snn_density : A density that adapts to clusters of unequal spread.

    Examples
    --------
    >>> import graphgeom as gg
    >>> peaks = gg.density_peaks(gg.knn_graph([[0], [1], [2], [20], [21], [22]], 2))
    >>> sorted(sorted(peaks, key=peaks.get)[-2:])
    [1, 4]
    """
    arrays = to_arrays(G)
    if density is None:
        values = _gaussian_density(arrays)
    else:
        values = np.array([density[node] for node in arrays.nodes], float)
    order = np.argsort(-values, kind="stable")
    points = arrays.positions[order]
    distances = _to_nearest_earlier(points, arrays.metric)
    densest = np.broadcast_to(points[0], points.shape)
    distances[0] = paired_distances(densest, points, arrays.metric).max()
    return arrays.by_node(values * distances[np.argsort(order)])


def _gaussian_density(arrays: GraphArrays) -> np.ndarray:
    cutoff = arrays.lengths.mean() if arrays.lengths.any() else 1.0
    return np.bincount(arrays.sources, np.exp(-((arrays.lengths / cutoff) ** 2)), arrays.n_nodes)


def _to_nearest_earlier(points: np.ndarray, metric: str) -> np.ndarray:
    """Each row's distance to the nearest row before it, by divide and conquer."""
    if len(points) <= FEW_ROWS:
        distances, rows = nearest_neighbors(points, len(points), metric=metric)
        return np.where(rows < np.arange(len(points))[:, None], distances, np.inf).min(axis=1)
    first, second = np.array_split(points, 2)
    across = nearest_neighbors(first, 1, second, metric=metric).distances[:, 0]
    within = _to_nearest_earlier(second, metric)
    return np.r_[_to_nearest_earlier(first, metric), np.minimum(across, within)]
