"""Graphs whose edges cross the borders between classes."""

import networkx as nx
import numpy as np

from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.metrics import paired_distances
from graphgeom.graphs.search import nearest_neighbors
from graphgeom.prototypes.labels import name_nodes, node_labels
from graphgeom.prototypes.rows import distinct


def border_nodes(G: nx.Graph) -> list:
    """The nodes that have an edge to a node with another ``label``.

    Parameters
    ----------
    G : networkx.Graph
        A neighbour graph whose nodes have a ``label``.

    Returns
    -------
    list
        The nodes, in the order of ``G``.

    See Also
    --------
    outvoted_nodes : The nodes on the wrong side of a border.
    chain_fronts : The nodes nearest to a border.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx
    >>> G = nx.path_graph(4)
    >>> nx.set_node_attributes(G, dict(enumerate("aabb")), "label")
    >>> gg.border_nodes(G)
    [1, 2]
    """
    arrays = to_arrays(G)
    return name_nodes(arrays, distinct(arrays.sources[crossing_entries(arrays)]))


def crossing_entries(arrays: GraphArrays) -> np.ndarray:
    """Which entries join two classes."""
    labels = node_labels(arrays)[1]
    return labels[arrays.sources] != labels[arrays.indices]


def nearest_among(points: np.ndarray, candidates: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each of ``rows``, the nearest of the rows ``candidates``."""
    return candidates[nearest_neighbors(points[candidates], 1, points[rows]).indices[:, 0]]


def pair_graph(points: np.ndarray, pairs: list[np.ndarray]) -> nx.Graph:
    """A graph of all rows, with the edges in the (n, 2) arrays ``pairs``. Edges may repeat."""
    ends = np.sort(np.concatenate([np.zeros((0, 2), np.int64), *pairs]), axis=1)
    sources, targets = np.divmod(distinct(ends[:, 0] * len(points) + ends[:, 1]), len(points))
    lengths = paired_distances(points[sources], points[targets], "euclidean")
    return GraphArrays.from_edges(
        range(len(points)), sources, targets, {"weight": lengths}, {"pos": points.copy()}
    ).to_graph()
