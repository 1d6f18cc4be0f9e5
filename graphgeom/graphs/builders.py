"""Neighbour graphs. Node ``i`` is row ``i`` and has a ``pos``; a ``weight`` is a length."""

from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np
from scipy.sparse import issparse

from graphgeom._parameters import FLAG, JOBS, Whole, check_parameter
from graphgeom._runtime import jit, map_blocks, running
from graphgeom._validation import Matrix, check_points
from graphgeom.graphs.approximate import approximate_neighbors
from graphgeom.graphs.arrays import GraphArrays
from graphgeom.graphs.metrics import METRICS
from graphgeom.graphs.precomputed import symmetric_distances
from graphgeom.graphs.search import Neighbors, nearest_neighbors
from graphgeom.graphs.symmetrize import BLOCK_ROWS, symmetrize

FIRST_NATURAL_SEARCH = 16  # Enough for most data; the search is doubled until it is.


def knn_graph(
    X: Any,
    n_neighbors: int = 10,
    *,
    mutual: bool = False,
    metric: str = "euclidean",
    approximate: bool = False,
    n_jobs: int | None = None,
) -> nx.Graph:
    """Join each row to its nearest rows.

    Of equally near rows, the one that comes first in ``X`` is taken. No row is its own neighbour;
    equal rows are joined by edges of length zero.

    Parameters
    ----------
    X : array-like, DataFrame or sparse matrix of shape (n_rows, n_columns)
        Sparse rows are never made dense, so their nodes have no ``pos``. Their metrics are
        "euclidean", "sqeuclidean" and "cosine".
    n_neighbors : int
        If there are not that many other rows, all are joined.
    mutual : bool
        Join two rows only if each is among the other's nearest, instead of either.
    metric : str
        "euclidean", "sqeuclidean", "manhattan" ("cityblock"), "chebyshev", "cosine" or
        "correlation"; "braycurtis", "canberra", "hamming" or "jaccard", which measure every pair;
        "lonlat" for longitude and latitude, with lengths in degrees of arc; or "precomputed" if
        ``X`` holds distances, in which case nodes have no ``pos``. That is a dense symmetric
        matrix, or a sparse one as for `distance_graph`, whose stored pairs are the only candidates.
    approximate : bool
        Miss a few neighbours to save time on many rows in many dimensions. Needs the
        ``approximate`` extra. The search of sparse rows is always exact.
    n_jobs : int, optional
        The most threads to use; by default all cores.

    Returns
    -------
    networkx.Graph
        Node ``i`` is row ``i``, with that row as ``pos``. An edge's ``weight`` is its length.

    See Also
    --------
    tnn_graph, snn_graph : Add a ``similarity`` to each edge.
    natural_neighbor_graph : Chooses the number of neighbours.
    distance_graph : Takes a sparse distance matrix as it is.

    Examples
    --------
    >>> import graphgeom as gg
    >>> G = gg.knn_graph([[0, 0], [3, 4], [3, 5]], 1)
    >>> list(G.edges(data="weight")), G.nodes[1]["pos"]
    ([(0, 1, 5.0), (1, 2, 1.0)], (3.0, 4.0))
    """
    check_parameter("mutual", mutual, *FLAG)
    points = _checked(X, metric, n_jobs)
    with running(n_jobs):
        neighbors = _search(points, n_neighbors, metric, approximate)
        return neighbor_arrays(
            points, neighbors, metric, mutual=mutual, exact=not approximate
        ).to_graph()


def tnn_graph(
    X: Any,
    n_neighbors: int = 10,
    *,
    metric: str = "euclidean",
    approximate: bool = False,
    n_jobs: int | None = None,
) -> nx.Graph:
    """A `knn_graph` whose edges also carry a ``similarity`` that adapts to the local density.

    The similarity is ``exp(-length**2 / (2 * scale_u * scale_v))``. A node's ``scale`` is the
    distance to its neighbour number ``n_neighbors // 2``; where repeated rows make that zero, it is
    the mean length of the node's edges.

    Parameters
    ----------
    X, n_neighbors, metric, approximate, n_jobs
        As in `knn_graph`.

    Returns
    -------
    networkx.Graph
        As from `knn_graph`, with ``similarity`` on the edges and ``scale`` on the nodes.

    See Also
    --------
    knn_graph : The same edges, with lengths only.
    spectral_granules : Clusters such a graph.

    Examples
    --------
    >>> import graphgeom as gg
    >>> round(gg.tnn_graph([[0], [1], [5]], 2)[0][1]["similarity"], 3)
    0.607
    """
    points = _checked(X, metric, n_jobs)
    with running(n_jobs):
        neighbors = _search(points, n_neighbors, metric, approximate)
        arrays = neighbor_arrays(points, neighbors, metric, exact=not approximate)
    inner = neighbors.distances[:, : max(neighbors.indices.shape[1] // 2, 1)]
    scale = inner.max(axis=1, where=inner < np.inf, initial=0.0)
    if not scale.all():
        totals = np.bincount(arrays.sources, arrays.lengths, arrays.n_nodes)
        scale = np.where(scale > 0, scale, totals / np.maximum(arrays.degrees, 1))
    spread = 2 * np.repeat(scale, arrays.degrees) * scale[arrays.indices]
    similarity = np.exp(-(arrays.lengths**2) / np.where(spread > 0, spread, 1.0))
    return arrays.with_edge_data(similarity=similarity).with_node_data(scale=scale).to_graph()


def snn_graph(
    X: Any,
    n_neighbors: int = 15,
    *,
    metric: str = "euclidean",
    approximate: bool = False,
    n_jobs: int | None = None,
) -> nx.Graph:
    """A mutual `knn_graph` whose edges also carry a shared-neighbour ``similarity``.

    With ``S`` the neighbours that ``u`` and ``v`` share, the similarity is
    ``len(S)**2 / sum(d(u, p) + d(v, p) for p in S)``, or 0 if they share none. Where repeated rows
    make that sum zero, each of its terms counts as the shortest positive distance between
    neighbours.

    Parameters
    ----------
    X, n_neighbors, metric, approximate, n_jobs
        As in `knn_graph`.

    Returns
    -------
    networkx.Graph
        As from `knn_graph`, with ``similarity`` on the edges.

    See Also
    --------
    snn_density : Sums these similarities at each node.
    tnn_graph : A similarity from lengths alone.

    Examples
    --------
    >>> import graphgeom as gg
    >>> gg.snn_graph([[0], [1], [3]], 2)[0][1]["similarity"]
    0.2
    """
    points = _checked(X, metric, n_jobs)
    with running(n_jobs):
        neighbors = _search(points, n_neighbors, metric, approximate)
        arrays = neighbor_arrays(points, neighbors, metric, mutual=True, exact=not approximate)
        sources, targets = arrays.sources, arrays.indices
        counts, totals = np.zeros((2, len(targets)))
        map_blocks(
            lambda b: _shared(*neighbors, sources[b], targets[b], counts[b], totals[b]),
            len(targets),
            BLOCK_ROWS,
        )
    positive = neighbors.distances[(neighbors.distances > 0) & (neighbors.indices >= 0)]
    floor = np.maximum(counts, 1) * (positive.min() if positive.size else 1.0)
    return arrays.with_edge_data(
        similarity=counts**2 / np.where(totals > 0, totals, floor)
    ).to_graph()


def natural_neighbor_graph(
    X: Any, *, metric: str = "euclidean", n_jobs: int | None = None
) -> nx.Graph:
    """The mutual `knn_graph` with a neighbour count that the data choose.

    The count grows until every row is some row's neighbour, or a further neighbour reaches no new
    row. It is kept as ``G.graph["n_neighbors"]``. Rows left without an edge are outliers.

    Parameters
    ----------
    X, metric, n_jobs
        As in `knn_graph`.

    Returns
    -------
    networkx.Graph
        As from `knn_graph`.

    See Also
    --------
    knn_graph : Takes the number of neighbours from you.

    Examples
    --------
    >>> import graphgeom as gg
    >>> G = gg.natural_neighbor_graph([[0], [1], [2], [3], [50]])
    >>> G.graph["n_neighbors"], G.degree[4]
    (2, 0)
    """
    points = _checked(X, metric, n_jobs)
    with running(n_jobs):
        searched, count = FIRST_NATURAL_SEARCH, None
        while count is None:
            distances, indices = _search(points, searched, metric, approximate=False)
            searched, count = 2 * searched, _natural_count(indices)
        neighbors = Neighbors(distances[:, :count], indices[:, :count])
        return neighbor_arrays(points, neighbors, metric, mutual=True, exact=True).to_graph()


def neighbor_arrays(
    points: Matrix,
    neighbors: Neighbors,
    metric: str = "euclidean",
    *,
    mutual: bool = False,
    exact: bool = False,
) -> GraphArrays:
    """The arrays of `knn_graph`, for callers that have searched already."""
    return replace(
        symmetrize(neighbors, mutual=mutual, exact=exact),
        node_data={} if metric == "precomputed" or issparse(points) else {"pos": points.copy()},
        graph_data={"metric": metric, "n_neighbors": neighbors.indices.shape[1]},
    )


def _checked(X: Any, metric: str, n_jobs: int | None) -> Matrix:
    check_parameter("metric", metric, *METRICS)
    check_parameter("n_jobs", n_jobs, *JOBS)
    points = check_points(X, min_rows=2, sparse=True)
    return symmetric_distances(points) if metric == "precomputed" else points


def _search(points: Matrix, n_neighbors: int, metric: str, approximate: bool) -> Neighbors:
    check_parameter("n_neighbors", n_neighbors, Whole(1))
    check_parameter("approximate", approximate, *FLAG)
    search = approximate_neighbors if approximate and not issparse(points) else nearest_neighbors
    return search(points, int(min(n_neighbors, points.shape[0] - 1)), metric=metric)


def _natural_count(indices: np.ndarray) -> int | None:
    reached = np.zeros(len(indices), bool)
    for count, column in enumerate(indices.T, 1):
        listed = column[column >= 0]
        nothing_new = reached[listed].all()
        reached[listed] = True
        if nothing_new or reached.all():
            return count
    return None


@jit
def _shared(
    distances: np.ndarray,
    indices: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    counts: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Count the neighbours that each entry's two ends share, and sum the distances to them."""
    for entry in range(len(sources)):
        # The same order of summing in both directions keeps an edge's two entries equal.
        u, v = min(sources[entry], targets[entry]), max(sources[entry], targets[entry])
        count, total = 0, 0.0
        for i in range(indices.shape[1]):
            if indices[u, i] < 0:
                break
            match = 0
            for j in range(indices.shape[1]):
                match += (j + 1) * (indices[u, i] == indices[v, j])  # No branch to mispredict.
            count += match > 0
            total += (match > 0) * (distances[u, i] + distances[v, max(match - 1, 0)])
        counts[entry], totals[entry] = count, total
