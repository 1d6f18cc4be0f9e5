"""The CURE estimator."""

import math
from typing import Any, ClassVar, Self

import networkx as nx
import numpy as np
from sklearn.base import ClusterMixin

from graphgeom._estimator import GraphEstimator, GraphSteps
from graphgeom._parameters import Number, Seed, Whole, make_rng
from graphgeom._runtime import map_threads
from graphgeom.clustering.counts import check_count
from graphgeom.clustering.merge_tree import (
    SLOW_SIZE,
    TREE_PARAMETERS,
    cure_tree,
    cut_merge_tree,
    name_leaves,
    node_steps,
    scatter_rule,
)
from graphgeom.clustering.representatives import scatter
from graphgeom.graphs.arrays import to_arrays
from graphgeom.graphs.partition import members, renumber
from graphgeom.graphs.search import nearest_neighbors

SAMPLE_SIZE = 10_000  # Leaves 100 rows to a cluster that holds one row in a hundred.
OUTLIER_SHARE = 0.1  # Clusters may differ tenfold from the average before they count as strays.


class CURE(ClusterMixin, GraphEstimator):
    """Hierarchical clustering in which a few scattered rows stand for each cluster.

    A sample of the rows is merged by `cure_tree` and cut by `cut_merge_tree`. Outliers, and rows
    outside the sample, join the cluster of the nearest clustered row.

    Parameters
    ----------
    n_clusters : int
    representatives : "classic" or "max-min"
        Classic representatives start at the row farthest from the mean. For the other kind, see
        `max_min_representatives`.
    n_representatives : int
        The most that a cluster has while merging. Final max-min representatives have no limit.
    theta : float
        Where max-min representatives stop; lower gives more.
    shrink : float
        The share of the way to its cluster's mean that a representative moves, for merging only.
        0 follows chains of rows; 1 compares means.
    sample_size : int or None
        The most rows to merge; None merges all.
    n_partitions : int
        Merge this many random parts separately, down to a third of their rows, before pooling.
    drop_slow : bool
        Count as outliers the clusters that by then have only one or two rows.
    outlier_share : float
        Count as outliers the final clusters smaller than this share of an average one.
    graph_steps : dict, optional
        A function from graph to graph for the stage ``"merges"``.
    random_state : int, RandomState or Generator, optional
        Draws the sample and the partitions.
    n_jobs : int, optional
        The most threads to use; by default all cores.
    verbose : bool
        Show progress bars.

    Attributes
    ----------
    labels_ : ndarray of int
        Each row's cluster, numbered in order of first appearance.
    representative_indices_ : list of ndarray
        For each cluster, the rows that represent it, chosen from all of its rows but outliers.
    representatives_ : list of ndarray
        Their coordinates.
    outliers_ : ndarray of bool
        Which rows were sampled but had no part in forming the clusters.
    graphs_ : dict of networkx.Graph
        ``"merges"`` is the merge tree. Its leaves are the sampled rows.

    See Also
    --------
    cure_tree, cut_merge_tree : The two steps, as functions.
    SpectralGranulation : Finds the number of clusters too.

    Examples
    --------
    >>> import graphgeom as gg
    >>> model = gg.CURE(2, n_representatives=2).fit([[0], [1], [3], [10], [11], [13]])
    >>> model.labels_.tolist(), model.representative_indices_[1].tolist()
    ([0, 0, 0, 1, 1, 1], [5, 3])

    References
    ----------
    Guha, Rastogi and Shim, "CURE: an efficient clustering algorithm for large databases", 1998.
    """

    _allowed: ClassVar[dict[str, tuple]] = {
        "n_clusters": (Whole(1),),
        "sample_size": (None, Whole(1)),
        "outlier_share": (Number(0, 1),),
        **TREE_PARAMETERS,
    }
    _stages = ("merges",)

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        representatives: str = "classic",
        n_representatives: int = 10,
        theta: float = 0.5,
        shrink: float = 0.1,
        sample_size: int | None = SAMPLE_SIZE,
        n_partitions: int = 1,
        drop_slow: bool = False,
        outlier_share: float = OUTLIER_SHARE,
        graph_steps: GraphSteps = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.representatives = representatives
        self.n_representatives = n_representatives
        self.theta = theta
        self.shrink = shrink
        self.sample_size = sample_size
        self.n_partitions = n_partitions
        self.drop_slow = drop_slow
        self.outlier_share = outlier_share
        self.graph_steps = graph_steps
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of ``X``.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_columns)
        y : ignored

        Returns
        -------
        CURE
            This estimator, fitted.
        """
        with self._fitting():
            points = self._points(X, reset=True, min_rows=2)
            check_count(self.n_clusters, len(points))
            sample = draw_sample(
                len(points), self.sample_size, self.n_partitions, self.random_state
            )
            check_count(self.n_clusters, len(sample), "rows that sample_size allows")
            tree = cure_tree(points[sample], **{p: getattr(self, p) for p in TREE_PARAMETERS})
            tree = self._stage("merges", name_leaves(tree, sample, len(points)))
            min_size = smallest_cluster(len(sample), self.n_clusters, self.outlier_share)
            min_size = max(min_size, SLOW_SIZE + 1) if self.drop_slow else min_size
            rows, self.labels_ = label_rows(points, tree, self.n_clusters, min_size)
            self._clustered = points[rows], self.labels_[rows]
            self.outliers_ = np.zeros(len(points), bool)
            self.outliers_[sample], self.outliers_[rows] = True, False
            self.representative_indices_ = self._represent(points)
            self.representatives_ = [points[rows] for rows in self.representative_indices_]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Label new rows.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of int
            The cluster of each row's nearest clustered row.
        """
        return self._map_rows(self._nearest_labels, X)

    def _nearest_labels(self, queries: np.ndarray) -> np.ndarray:
        points, labels = self._clustered
        return labels[nearest_neighbors(points, 1, queries).indices[:, 0]]

    def _represent(self, points: np.ndarray) -> list[np.ndarray]:
        limit = self.n_representatives if self.representatives == "classic" else len(points)
        rule = scatter_rule(self.representatives, limit, self.theta)
        clusters = [rows[~self.outliers_[rows]] for rows in members(self.labels_)]
        return map_threads(lambda rows: rows[scatter(points[rows], rule)[0]], clusters)


def draw_sample(n_rows: int, size: int | None, n_partitions: int, seed: Seed) -> np.ndarray:
    """At most ``size`` rows, shuffled if they are to be partitioned and otherwise ascending."""
    rows = make_rng(seed).choice(n_rows, min(size or n_rows, n_rows), replace=False)
    return rows if n_partitions > 1 else np.sort(rows)


def smallest_cluster(n_rows: int, n_clusters: int, share: float = OUTLIER_SHARE) -> int:
    """The fewest rows of a cluster that has this share of the average size."""
    return max(math.ceil(share * n_rows / n_clusters), 1)


def label_rows(
    points: np.ndarray, tree: nx.Graph, n_clusters: int, min_size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that a cut of ``tree`` clusters, and a label for every row of ``points``."""
    arrays, labels = to_arrays(tree), cut_merge_tree(tree, n_clusters, min_size)
    rows = arrays.rows[node_steps(arrays) == 0][labels >= 0]
    # Clustered rows are looked up too, since partitions can part equal rows.
    nearest = nearest_neighbors(points[rows], 1, points).indices[:, 0]
    return rows, renumber(labels[labels >= 0][nearest])
