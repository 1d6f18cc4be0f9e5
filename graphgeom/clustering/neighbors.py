"""The neighbour graph of a table, made ready for clustering."""

from dataclasses import replace
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from graphgeom._parameters import JOBS, check_parameter
from graphgeom._runtime import running
from graphgeom._validation import Matrix, check_points
from graphgeom.clustering.noise_floor import signal_space
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.builders import tnn_graph
from graphgeom.graphs.search import nearest_neighbors

# On a strand, a node's shortest edge is about a tenth of its longest; in many dimensions, where
# chance breaks nothing, the two are alike.
STRAND_RATIO = 0.5
# The mean step to a node's neighbours over the root mean square one: 0.85 at the tip of a line, 0.6
# at the edge of a sheet.
ONE_SIDED = 0.6
WIDEST_BREAK = 3  # In longest edges. Chance gaps are rarely more than one, and hardly ever two.


def granulation_graph(
    X: Any,
    n_neighbors: int = 10,
    *,
    metric: str = "euclidean",
    approximate: bool = False,
    n_jobs: int | None = None,
) -> nx.Graph:
    """The `tnn_graph` of a table, without what would pass for a border between clusters.

    Of equal rows, only the first is a node. Under the Euclidean metric, principal directions that
    hold only even noise are projected away, in ``pos`` too. Narrow gaps between components, which
    chance leaves along a thin strand, are spanned by edges with ``added=True`` and similarity 0.

    Parameters
    ----------
    X : array-like, DataFrame or sparse matrix of shape (n_rows, n_columns)
    n_neighbors, metric, approximate, n_jobs
        As in `knn_graph`.

    Returns
    -------
    networkx.Graph
        Node ``i`` is row ``i``. Edges have a ``weight`` and a ``similarity``.

    See Also
    --------
    spectral_granules : Clusters the result.
    tnn_graph : The graph of the rows as they are.

    Examples
    --------
    >>> import graphgeom as gg
    >>> list(gg.granulation_graph([[0], [0], [1], [3]], 1).edges)
    [(0, 2), (2, 3)]
    """
    check_parameter("n_jobs", n_jobs, *JOBS)
    points = check_points(X, min_rows=2, sparse=True)
    build = partial(_build, points, n_neighbors, metric, approximate)
    with running(n_jobs):
        arrays = build(_distinct_rows(points, metric))
        if not arrays.lengths.all():  # The metric, or the projection, takes more rows for equal.
            groups = arrays.keep_edges(arrays.lengths == 0).components()
            arrays = build(arrays.rows[np.unique(groups, return_index=True)[1]])
        return arrays.to_graph()


def _distinct_rows(points: Matrix, metric: str) -> np.ndarray:
    """The rows that are not seen at a glance to repeat an earlier one."""
    keep = np.ones(points.shape[0], bool)
    if isinstance(points, np.ndarray) and metric != "precomputed":
        # Unlike BLAS, einsum rounds equal rows alike.
        keys = np.einsum("ij,j->i", points, np.random.default_rng(0).random(points.shape[1]))
        if not np.diff(np.sort(keys)).all():
            order = np.argsort(keys, kind="stable")
            keep[order[1:]] = (points[order[1:]] != points[order[:-1]]).any(axis=1)
    return np.flatnonzero(keep)


def _build(
    points: Matrix, n_neighbors: int, metric: str, approximate: bool, rows: np.ndarray
) -> GraphArrays:
    """The TNN graph of some ``rows``, named by them."""
    graph = partial(tnn_graph, n_neighbors=n_neighbors, metric=metric, approximate=approximate)
    if len(rows) == 1:
        return to_arrays(graph(points)).keep_nodes(np.arange(points.shape[0]) == rows[0])
    if len(rows) < points.shape[0]:
        points = points[np.ix_(rows, rows)] if metric == "precomputed" else points[rows]
        arrays = _build(points, n_neighbors, metric, approximate, np.arange(len(rows)))
        return replace(arrays, nodes=rows.tolist())
    if metric == "euclidean" and isinstance(points, np.ndarray) and (space := signal_space(points)):
        signal = np.einsum("ij,jk->ik", points - space.origin, space.axes)
        return _mend_breaks(to_arrays(graph(signal))).with_node_data(pos=space.restore(signal))
    return _mend_breaks(to_arrays(graph(points)))


def _mend_breaks(arrays: GraphArrays) -> GraphArrays:
    """Join components across narrow gaps, so that the valley test can judge those too.

    A line of random rows breaks a graph of ten neighbours about once in ten thousand rows.
    """
    components = arrays.components()
    if not components.any() or "pos" not in arrays.node_data:
        return arrays
    longest = np.maximum.reduceat(arrays.lengths, arrays.indptr[:-1])
    nodes = _strand_tips(arrays, longest)
    gaps, across = nearest_neighbors(
        arrays.positions[nodes], 1, metric=arrays.metric, groups=components[nodes]
    )
    gaps, across, own = gaps[:, 0], across[:, 0], np.arange(len(nodes))
    facing = (own < across) & (across[across] == own)
    facing &= gaps <= WIDEST_BREAK * np.maximum(longest[nodes], longest[nodes[across]])
    if not facing.any():
        return arrays
    added = np.ones(facing.sum(), bool)
    columns = {"weight": gaps[facing], "similarity": np.zeros(len(added)), "added": added}
    arrays = arrays.with_edge_data(added=np.zeros(len(arrays.indices), bool))
    return arrays.add_edges(nodes[facing], nodes[across[facing]], columns)


def _strand_tips(arrays: GraphArrays, longest: np.ndarray) -> np.ndarray:
    """The nodes whose neighbours lie at very different distances, and to one side."""
    shortest = np.minimum.reduceat(arrays.lengths, arrays.indptr[:-1])
    nodes = np.flatnonzero(shortest < STRAND_RATIO * longest)
    listed = arrays.indices[
        arrays.indptr[nodes, None] + np.arange(arrays.graph_data["n_neighbors"])
    ]
    offsets, total = np.zeros((len(nodes), arrays.positions.shape[1])), np.zeros(len(nodes))
    own = arrays.positions[nodes]
    for column in listed.T:
        step = arrays.positions.take(column, axis=0) - own
        offsets += step
        total += np.einsum("ij,ij->i", step, step)
    return nodes[np.einsum("ij,ij->i", offsets, offsets) > ONE_SIDED**2 * listed.shape[1] * total]
