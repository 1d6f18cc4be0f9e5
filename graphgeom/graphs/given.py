"""The neighbour graph that a user gives to ``fit``, as a graph or as a sparse distance matrix."""

from dataclasses import replace

import networkx as nx
from scipy.sparse import csr_array, issparse

from graphgeom._validation import Matrix
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.metrics import NORMS, PAIRWISE
from graphgeom.graphs.precomputed import distance_arrays


def numbered_rows(G: nx.Graph, min_rows: int) -> GraphArrays:
    """``G`` with its nodes numbered in order, without self-loops, and with its lengths checked."""
    arrays = to_arrays(G)
    if arrays.n_nodes < min_rows:
        raise ValueError(
            f"The graph has {arrays.n_nodes} node(s), but at least {min_rows} are needed. "
            "Pass a larger graph."
        )
    if (loops := arrays.sources == arrays.indices).any():
        arrays = arrays.keep_edges(~loops)
    if "pos" in arrays.node_data:
        arrays = arrays.with_node_data(pos=arrays.positions)
    arrays.lengths  # noqa: B018 (reading checks them, while errors can name the user's labels)
    return replace(arrays, nodes=range(arrays.n_nodes))


def rows_with_distances(points: Matrix, distances: csr_array, metric: str | None) -> nx.Graph:
    """The graph of ``distances``, whose nodes have the rows of a dense ``points`` as ``pos``."""
    arrays = distance_arrays(distances)
    if arrays.n_nodes != points.shape[0]:
        raise ValueError(
            f"distances has {arrays.n_nodes} rows, but X has {points.shape[0]}. "
            "Pass the distances between the rows of X, in their order."
        )
    if issparse(points) or metric == "precomputed":
        return replace(arrays, graph_data={"metric": "precomputed"}).to_graph()
    graph_data = {"metric": metric if metric in (*NORMS, *PAIRWISE) else "euclidean"}
    return replace(arrays, node_data={"pos": points.copy()}, graph_data=graph_data).to_graph()
