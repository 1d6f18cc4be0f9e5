"""Joining a graph's components."""

import networkx as nx
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.search import nearest_neighbors


def connect_components(G: nx.Graph) -> nx.Graph:
    """Join each component to its nearest, by their closest pair of nodes, until one is left.

    The added edges are the shortest set that connects the graph. They have ``added=True``, and the
    others ``added=False``. If edges have a ``similarity``, added edges get the lowest there is.

    Parameters
    ----------
    G : networkx.Graph
        Its nodes need ``pos``, unless it is connected already.

    Returns
    -------
    networkx.Graph
        A connected copy of ``G``.

    See Also
    --------
    knn_graph : Often has several components.

    Examples
    --------
    >>> import graphgeom as gg
    >>> G = gg.connect_components(gg.knn_graph([[0], [1], [7], [8]], 1))
    >>> G[1][2]
    {'weight': 6.0, 'added': True}
    """
    arrays = to_arrays(G)
    sources, targets, lengths = shortest_bridges(arrays)
    columns = {"weight": lengths, "added": np.ones(len(lengths), bool)}
    if "similarity" in arrays.edge_data:
        lowest = arrays.edge_values("similarity", default=1.0).min(initial=1.0)
        columns["similarity"] = np.full(len(lengths), lowest)
    marked = arrays.with_edge_data(added=arrays.edge_values("added", default=0.0) != 0)
    return (marked.add_edges(sources, targets, columns) if len(lengths) else marked).to_graph()


def shortest_bridges(arrays: GraphArrays) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ends and lengths of a minimum spanning tree over the components (Borůvka's method)."""
    labels = arrays.components()
    bridges: list[tuple[int, int, float]] = []
    while labels.any():
        # The largest component's nearest can wait: it costs the most to find and is never needed.
        asking = np.flatnonzero(labels != np.bincount(labels).argmax())
        distances, nearest = nearest_neighbors(
            arrays.positions,
            1,
            arrays.positions[asking],
            metric=arrays.metric,
            groups=labels,
            query_groups=labels[asking],
        )
        by_length = np.argsort(distances[:, 0], kind="stable")
        joined = DisjointSet(range(labels.max() + 1))
        for i in by_length[np.sort(np.unique(labels[asking[by_length]], return_index=True)[1])]:
            if joined.merge(labels[asking[i]], labels[nearest[i, 0]]):
                bridges.append((asking[i], nearest[i, 0], distances[i, 0]))
        labels = np.unique([joined[label] for label in joined], return_inverse=True)[1][labels]
    table = np.array(bridges).reshape(-1, 3)
    return table[:, 0].astype(np.int32), table[:, 1].astype(np.int32), table[:, 2]
