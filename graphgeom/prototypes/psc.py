"""Prototype selection by clustering."""

import warnings
from typing import ClassVar

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from graphgeom._estimator import GraphSteps
from graphgeom._parameters import Seed, Whole, make_rng
from graphgeom._runtime import progress
from graphgeom.graphs.arrays import to_arrays
from graphgeom.graphs.partition import members
from graphgeom.prototypes.base import RowSelector
from graphgeom.prototypes.borders import border_nodes, nearest_among, pair_graph
from graphgeom.prototypes.rows import central_row, distinct
from graphgeom.prototypes.training import TrainingSet

CLUSTERS_PER_CLASS = 6  # Enough for most classes to fill a cluster of their own.
MAX_ITERATIONS = 50  # Later rounds of k-means move only a few rows.


class PSC(RowSelector):
    """Prototype selection by clustering: the centres of pure clusters, the borders of mixed ones.

    After k-means, a cluster of one class keeps the row nearest its mean. In any other, each row
    outside the largest class finds its nearest row in that class; this row is kept, with its own
    nearest row in the first row's class. Our readings: six clusters for each class, and of equally
    large classes the one that appears first in the data counts as the largest.

    Parameters
    ----------
    n_clusters : int, optional
        By default six for each class. There are never more than distinct rows.
    graph_steps, random_state, n_jobs, verbose
        As for `PrototypeSelector`, whose attributes it has too. The stage is ``"borders"``, whose
        edges join the kept pairs.

    See Also
    --------
    border_nodes : The rows that are kept from mixed clusters.
    PrototypeSelector : Keeps a chosen number of rows, and withstands wrong labels.

    References
    ----------
    Olvera-López, Carrasco-Ochoa and Martínez-Trinidad, "A new fast prototype selection method based
    on clustering", Pattern Analysis and Applications, 2010, doi:10.1007/s10044-008-0142-x; known
    through its abstract and KEEL's version.

    Examples
    --------
    >>> import graphgeom as gg
    >>> X = [[0], [1], [2], [20], [21], [22], [23]]
    >>> gg.PSC(2, random_state=0).fit(X, list("aaaaabb")).sample_indices_.tolist()
    [1, 4, 5]
    """

    _allowed: ClassVar = {"n_clusters": (None, Whole(1))}
    _stages = ("borders",)

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        graph_steps: GraphSteps = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.graph_steps = graph_steps
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _select(self, data: TrainingSet) -> np.ndarray:
        points, labels = data.points, data.labels
        n_clusters = self.n_clusters or CLUSTERS_PER_CLASS * len(data.classes)
        centres, pairs = [], []
        for rows in progress(_clusters(points, n_clusters, self.random_state), "clusters"):
            classes = [rows[group] for group in members(labels[rows]) if len(group)]
            if len(classes) == 1:
                centres.append(central_row(points, rows))
            pairs += _border_pairs(points, classes)
        G = self._labelled_stage("borders", pair_graph(points, pairs), data)
        return np.r_[np.compress(np.isin(centres, to_arrays(G).rows), centres), border_nodes(G)]


def _clusters(points: np.ndarray, n_clusters: int, random_state: Seed) -> list[np.ndarray]:
    seed = make_rng(random_state).integers(2**31)
    model = KMeans(min(n_clusters, len(points)), max_iter=MAX_ITERATIONS, random_state=seed)
    # Repeated rows can leave clusters empty, which does no harm here.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return [rows for rows in members(model.fit_predict(points)) if len(rows)]


def _border_pairs(points: np.ndarray, classes: list[np.ndarray]) -> list[np.ndarray]:
    largest, *others = sorted(classes, key=len, reverse=True)
    reached = [distinct(nearest_among(points, largest, rows)) for rows in others]
    return [
        np.c_[border, nearest_among(points, rows, border)]
        for border, rows in zip(reached, others, strict=True)
    ]
