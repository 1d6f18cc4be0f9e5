"""Granules: the clusters of a TNN graph."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import networkx as nx
import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import Tags

from graphgeom._estimator import GraphEstimator, GraphSteps
from graphgeom._parameters import Seed, Whole, check_parameter, make_rng
from graphgeom._runtime import running
from graphgeom.clustering.breaks import mend_breaks
from graphgeom.clustering.counts import check_count
from graphgeom.clustering.merging import merge_to_valleys
from graphgeom.clustering.spectral import spectral_labels
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.builders import tnn_graph
from graphgeom.graphs.density import density_peaks
from graphgeom.graphs.metrics import METRICS
from graphgeom.graphs.partition import renumber
from graphgeom.graphs.search import nearest_neighbors
from graphgeom.graphs.subspace import MAX_DIRECTIONS, Subspace

COUNTS = ("auto", "inflection", Whole(1))
METHODS = ("auto", "published")
# These measure a squared length, which does not add up along a path.
SQUARED_METRICS = ("sqeuclidean", "cosine", "correlation")


def spectral_granules(
    G: nx.Graph, n_clusters: int | str = "auto", *, method: str = "auto", random_state: Seed = None
) -> np.ndarray:
    """Cluster a graph's nodes.

    Parameters
    ----------
    G : networkx.Graph
        Usually a `tnn_graph`. An edge without a ``similarity`` counts as 1.
    n_clusters : "auto", "inflection" or int
        A count is met by spectral clustering; "inflection" takes it from `inflection_count`.
        "auto" merges small pieces of the graph until a gap, a neck or a dip in density parts any
        two adjacent clusters; it never joins components.
    method : "auto" or "published"
        "published" always takes the labels from k-means on the Laplacian's eigenvectors, whichever
        rule picks their number.
    random_state : int, RandomState or Generator, optional
        Starts k-means; "auto" draws nothing.

    Returns
    -------
    ndarray
        A label for each node, in the order of ``list(G)``, numbered by first appearance.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx
    >>> gg.spectral_granules(nx.barbell_graph(4, 0), 2, random_state=0).tolist()
    [0, 0, 0, 0, 1, 1, 1, 1]

    References
    ----------
    Ng, Jordan and Weiss, "On spectral clustering: analysis and an algorithm", 2001.
    """
    check_parameter("n_clusters", n_clusters, *COUNTS)
    check_parameter("method", method, *METHODS)
    arrays, rng = to_arrays(G), make_rng(random_state)
    if not arrays.n_nodes:
        return np.zeros(0, int)
    if arrays.metric in SQUARED_METRICS:
        arrays = arrays.with_edge_data(weight=np.sqrt(arrays.lengths))
    with running():
        if n_clusters == "auto":
            labels = renumber(merge_to_valleys(arrays))
            if method == "auto":
                return labels
            count = int(labels.max()) + 1
        else:
            count = inflection_count(G) if n_clusters == "inflection" else int(n_clusters)
        check_count(count, arrays.n_nodes, "nodes")
        return renumber(spectral_labels(arrays, count, rng))


def inflection_count(G: nx.Graph) -> int:
    """The number of clusters by the rule of the multi-granularity principal curves paper.

    Sort the `density_peaks` downwards, and divide each drop by the next. The count is the first
    rank at which that ratio exceeds both its neighbours, or 1 if there is none.

    Examples
    --------
    >>> import graphgeom as gg
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(300, centers=[[0, 0], [9, 0], [4, 8]], random_state=0)
    >>> gg.inflection_count(gg.tnn_graph(X))
    3
    """
    drops = -np.diff(sorted(density_peaks(G).values(), reverse=True))
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.nan_to_num(np.abs(drops[:-1] / drops[1:]))
    peaks = np.flatnonzero((ratios[1:-1] > ratios[:-2]) & (ratios[1:-1] > ratios[2:]))
    return int(peaks[0]) + 2 if len(peaks) else 1


class SpectralGranulation(ClusterMixin, GraphEstimator):
    """Clusters of any shape, and their number: `spectral_granules` of the rows' `tnn_graph`.

    Equal rows count once and share a label.

    Parameters
    ----------
    n_clusters : "auto", "inflection" or int
        See `spectral_granules`. There are never more clusters than distinct rows.
    method : "auto" or "published"
        See `spectral_granules`.
    n_neighbors, metric, approximate
        As in `knn_graph`.
    graph_steps : dict, optional
        A function from graph to graph for the stage ``"neighbors"``. A row whose node it removes
        takes the label of the nearest row left.
    random_state : int, RandomState or Generator, optional
        Starts k-means; "auto" draws nothing.
    n_jobs : int, optional
        The most threads to use; by default all cores.
    verbose : bool
        Show progress bars.

    Attributes
    ----------
    labels_ : ndarray of int
        Each row's cluster, numbered in order of first appearance.
    n_clusters_ : int
    graphs_ : dict of networkx.Graph
        ``"neighbors"`` is the TNN graph. Of equal rows, only the first is a node. For "auto",
        edges of similarity 0 span the gaps between components that may be due to chance.

    Examples
    --------
    >>> import graphgeom as gg
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(500, noise=0.08, random_state=0)
    >>> gg.SpectralGranulation().fit(X).n_clusters_
    2
    """

    _allowed: ClassVar[dict[str, tuple]] = {
        "n_clusters": COUNTS,
        "method": METHODS,
        "n_neighbors": (Whole(1),),
        "metric": METRICS,
    }
    _stages = ("neighbors",)

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        method: str = "auto",
        n_neighbors: int = 10,
        metric: str = "euclidean",
        approximate: bool = False,
        graph_steps: GraphSteps = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.approximate = approximate
        self.graph_steps = graph_steps
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of ``X``."""
        with self._fitting():
            points = self._points(X, reset=True, min_rows=2)
            count = self.n_clusters
            if not isinstance(count, str):
                check_count(count, len(points))
            arrays, originals = self._distinct_graph(points)
            arrays = mend_breaks(arrays) if count == "auto" else arrays
            graph = self._stage("neighbors", arrays.to_graph())
            count = count if isinstance(count, str) else min(count, len(graph))
            labels = np.full(len(points), -1)
            labels[to_arrays(graph).rows] = spectral_granules(
                graph, count, method=self.method, random_state=self.random_state
            )
            self.labels_ = _fill_labels(points, labels[originals], self.metric)
            self.n_clusters_ = int(self.labels_.max()) + 1
        return self

    def _distinct_graph(self, points: np.ndarray) -> tuple[GraphArrays, np.ndarray]:
        """The graph of the distinct rows, and for each row the first one equal to it."""
        arrays = self._neighbors(points)
        if arrays.lengths.all():
            return arrays, arrays.rows
        groups = arrays.keep_edges(arrays.lengths == 0).components()
        rows = np.unique(groups, return_index=True)[1]
        if len(rows) == 1:
            return arrays.keep_nodes(arrays.rows == 0), groups
        distinct = points[np.ix_(rows, rows)] if self.metric == "precomputed" else points[rows]
        return replace(self._neighbors(distinct), nodes=rows.tolist()), rows[groups]

    def _neighbors(self, points: np.ndarray) -> GraphArrays:
        build = partial(
            tnn_graph,
            n_neighbors=self.n_neighbors,
            metric=self.metric,
            approximate=self.approximate,
        )
        if self.n_clusters == "auto" and self.metric == "euclidean" and points.shape[1] > 3:
            # Many columns of noise make all edges about equally long, and each hop a false valley.
            space = Subspace.of_signal(points)
            if space.axes.shape[1] < min(points.shape[1], MAX_DIRECTIONS):
                # Unlike BLAS, einsum rounds equal rows alike.
                signal = np.einsum("ij,jk->ik", points - space.origin, space.axes)
                return to_arrays(build(signal)).with_node_data(pos=space.restore(signal))
        return to_arrays(build(points))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        return tags


def _fill_labels(points: np.ndarray, labels: np.ndarray, metric: str) -> np.ndarray:
    """Give each row labelled -1 the label of its nearest labelled row, and `renumber`."""
    known, unknown = np.flatnonzero(labels >= 0), np.flatnonzero(labels < 0)
    labels = labels.copy()
    if len(unknown):
        reference, queries = points[known], points[unknown]
        if metric == "precomputed":
            queries = queries[:, known]
        nearest = nearest_neighbors(reference, 1, queries, metric=metric).indices[:, 0]
        labels[unknown] = labels[known[nearest]]
    return renumber(labels)
