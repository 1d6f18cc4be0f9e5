"""The SpectralGranulation estimator."""

from typing import Any, ClassVar, Self

import networkx as nx
import numpy as np
from scipy.sparse import issparse
from scipy.sparse.csgraph import dijkstra
from sklearn.base import ClusterMixin
from sklearn.utils import Tags

from graphgeom._estimator import GraphEstimator, GraphSteps
from graphgeom._parameters import Seed, Whole
from graphgeom._validation import Matrix
from graphgeom.clustering.counts import check_count
from graphgeom.clustering.granulation import COUNTS, METHODS, spectral_granules
from graphgeom.clustering.neighbors import granulation_graph
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.metrics import METRICS
from graphgeom.graphs.partition import renumber
from graphgeom.graphs.search import nearest_neighbors


class SpectralGranulation(ClusterMixin, GraphEstimator):
    """Clusters of any shape, and their number: `spectral_granules` of a `granulation_graph`.

    Parameters
    ----------
    n_clusters : "auto", "inflection" or int
        See `spectral_granules`. There are never more clusters than distinct rows.
    method : "auto" or "published"
        See `spectral_granules`.
    n_neighbors, metric, approximate
        As in `knn_graph`. A graph or sparse matrix of distances given to `fit` is used whole.
    graph_steps : dict, optional
        A function from graph to graph for the stage ``"neighbors"``. A row whose node it removes
        takes the label of the nearest row left.
    random_state : int, RandomState or Generator, optional
        Starts k-means. The defaults draw nothing.
    n_jobs : int, optional
        The most threads to use; by default all cores.
    verbose : bool
        Show progress bars.

    Attributes
    ----------
    labels_ : ndarray of int
        Each row's cluster, numbered in order of first appearance.
    n_clusters_ : int
        The number of clusters.
    graphs_ : dict of networkx.Graph
        ``"neighbors"`` is the graph that was clustered. Its node ``i`` is row ``i``.

    See Also
    --------
    spectral_granules : The same clustering, as a function of a graph.
    CURE : A hierarchy, with representative rows for each cluster.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(500, noise=0.08, random_state=0)
    >>> gg.SpectralGranulation().fit(X).n_clusters_
    2
    >>> gg.SpectralGranulation().fit_predict(nx.barbell_graph(4, 0)).tolist()
    [0, 0, 0, 0, 1, 1, 1, 1]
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

    def fit(self, X: Any, y: Any = None, *, distances: Any = None) -> Self:
        """Cluster the rows of a table, or the nodes of a graph.

        Parameters
        ----------
        X : array-like, DataFrame, sparse matrix or networkx.Graph
            Rows; with ``metric="precomputed"``, the distances between them; or a graph, whose
            edges may have a length as ``weight`` and an affinity as ``similarity``.
        y : ignored
        distances : sparse matrix of shape (n_rows, n_rows), optional
            The distances to each row's neighbours, in place of a search. See `distance_graph`.

        Returns
        -------
        SpectralGranulation
            This estimator, fitted.
        """
        with self._fitting():
            if self.metric == "precomputed" and issparse(X) and distances is None:
                distances = X
            points, given = self._data(X, distances=distances, sparse=True)
            n_rows = points.shape[0] if given is None else len(given)
            if not isinstance(count := self.n_clusters, str):
                check_count(count, n_rows)
            before = to_arrays(self._neighbors(points) if given is None else given)
            graph = self._stage("neighbors", before.to_graph())
            count = count if isinstance(count, str) else min(count, len(graph))
            labels = np.full(n_rows, -1)
            labels[to_arrays(graph).rows] = spectral_granules(
                graph, count, method=self.method, random_state=self.random_state
            )
            if given is None:
                self.labels_ = renumber(_fill_from_rows(labels, points, self.metric))
            else:
                self.labels_ = renumber(_fill_along_edges(labels, before))
            self.n_clusters_ = int(self.labels_.max()) + 1
        return self

    def _neighbors(self, points: Matrix) -> nx.Graph:
        return granulation_graph(
            points, self.n_neighbors, metric=self.metric, approximate=self.approximate
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        tags.input_tags.sparse = True
        return tags


def _fill_from_rows(labels: np.ndarray, points: Matrix, metric: str) -> np.ndarray:
    """Give each row labelled -1 the label of its nearest labelled row."""
    known, unknown = np.flatnonzero(labels >= 0), np.flatnonzero(labels < 0)
    if len(unknown):
        queries = points[np.ix_(unknown, known)] if metric == "precomputed" else points[unknown]
        nearest = nearest_neighbors(points[known], 1, queries, metric=metric).indices[:, 0]
        labels[unknown] = labels[known[nearest]]
    return labels


def _fill_along_edges(labels: np.ndarray, arrays: GraphArrays) -> np.ndarray:
    """Give each node labelled -1 the nearest label in its component, or else the component's."""
    if labels.min() >= 0:
        return labels
    known = np.flatnonzero(labels >= 0)
    nearest = dijkstra(arrays.matrix(), indices=known, min_only=True, return_predecessors=True)[2]
    return np.where(nearest >= 0, labels[nearest.clip(0)], len(labels) + arrays.components())
