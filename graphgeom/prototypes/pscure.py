"""PSCURE: prototypes as the max-min representatives of CURE clusters, after denoising."""

from typing import ClassVar

import networkx as nx
import numpy as np

from graphgeom._estimator import GraphSteps
from graphgeom._parameters import Number, Seed, Whole
from graphgeom._runtime import map_threads
from graphgeom.clustering.cure import SAMPLE_SIZE, draw_sample, label_rows
from graphgeom.clustering.denoising import drop_sparse_nodes
from graphgeom.clustering.merge_tree import cure_tree, name_leaves
from graphgeom.clustering.representatives import THETAS, Scatter, scatter
from graphgeom.graphs.arrays import to_arrays
from graphgeom.graphs.builders import snn_graph
from graphgeom.graphs.partition import members
from graphgeom.prototypes.base import RowSelector
from graphgeom.prototypes.budget import AMOUNTS, total_budget
from graphgeom.prototypes.training import TrainingSet


class PSCURE(RowSelector):
    """Select the rows that best cover the data's clusters, as published by Sun, Zhang and Zhang.

    Rows of low shared-neighbour density are dropped, CURE makes as many clusters of the rest as
    there are classes, and each cluster's `max_min_representatives` are kept. The labels are used
    only to keep every class, so `PrototypeSelector` classifies far better with as many rows.

    Parameters
    ----------
    theta : float
        Where a cluster's representatives stop; lower keeps more.
    retention : int or float, optional
        A count or a share of rows to keep. The final choice then uses the ``theta`` that fills it.
    n_neighbors : int
        Of the `snn_graph`.
    shrink, sample_size, n_partitions
        As in `CURE`.
    graph_steps : dict, optional
        Functions from graph to graph for the stages ``"neighbors"``, ``"denoised"``, ``"merges"``.
    random_state : int, RandomState or Generator, optional
        Draws CURE's sample and partitions.
    n_jobs : int, optional
        The most threads to use; by default all cores.
    verbose : bool
        Show progress bars.

    Attributes
    ----------
    sample_indices_ : ndarray of int
        The kept rows, in ascending order.
    cluster_labels_ : ndarray of int
        Each row's cluster; -1 for the rows dropped as noise.
    graphs_ : dict of networkx.Graph
        The `snn_graph`, what `drop_sparse_nodes` left of it, and the `cure_tree`.

    See Also
    --------
    CURE : The clustering on its own.
    PrototypeSelector : Keeps a chosen number of rows, and withstands wrong labels.

    Examples
    --------
    >>> import graphgeom as gg
    >>> from sklearn.datasets import load_iris
    >>> X, y = gg.PSCURE(retention=15).fit_resample(*load_iris(return_X_y=True))
    >>> X.shape, sorted(set(y.tolist()))
    ((15, 4), [0, 1, 2])

    References
    ----------
    Sun Yuanyuan, Zhang Desheng and Zhang Xiao, "An improved prototype selection algorithm based on
    CURE clustering" (in Chinese).
    """

    _allowed: ClassVar[dict[str, tuple]] = {
        "theta": (THETAS,),
        "retention": (None, *AMOUNTS),
        "n_neighbors": (Whole(1),),
        "shrink": (Number(0, 1),),
        "sample_size": (None, Whole(1)),
        "n_partitions": (Whole(1),),
    }
    _stages = ("neighbors", "denoised", "merges")

    def __init__(
        self,
        theta: float = 0.5,
        *,
        retention: float | None = None,
        n_neighbors: int = 15,
        shrink: float = 0.3,
        sample_size: int | None = SAMPLE_SIZE,
        n_partitions: int = 1,
        graph_steps: GraphSteps = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.theta = theta
        self.retention = retention
        self.n_neighbors = n_neighbors
        self.shrink = shrink
        self.sample_size = sample_size
        self.n_partitions = n_partitions
        self.graph_steps = graph_steps
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _select(self, data: TrainingSet) -> np.ndarray:
        points, labels = data.points, data.labels
        n_classes = int(labels.max()) + 1
        rule = Scatter(from_centre=True, limit=len(points), theta=self.theta)
        if self.retention is not None:
            rule = Scatter(True, total_budget(self.retention, len(points), n_classes), 0.0)
        graph = self._stage("neighbors", _shared_neighbors(data, self.n_neighbors))
        graph = self._stage("denoised", drop_sparse_nodes(graph, labels[to_arrays(graph).rows]))
        self.cluster_labels_ = self._cluster(points, graph, n_classes)
        rows = _ranked_representatives(points, self.cluster_labels_, rule)
        return rows if self.retention is None else _within(rule.limit, rows, labels)

    def _cluster(self, points: np.ndarray, graph: nx.Graph, n_classes: int) -> np.ndarray:
        clean = np.sort(to_arrays(graph).rows)
        sample = draw_sample(len(clean), self.sample_size, self.n_partitions, self.random_state)
        tree = cure_tree(
            points[clean[sample]],
            representatives="max-min",
            theta=self.theta,
            shrink=self.shrink,
            n_partitions=self.n_partitions,
        )
        tree = self._stage("merges", name_leaves(tree, clean[sample], len(points)))
        clusters = np.full(len(points), -1)
        clusters[clean] = label_rows(points, tree, min(n_classes, len(sample)), 1)[1][clean]
        return clusters


def _shared_neighbors(data: TrainingSet, n_neighbors: int) -> nx.Graph:
    """The user's graph if it has similarities; else an `snn_graph` of its lengths or the rows."""
    if data.graph is None:
        return snn_graph(data.points, n_neighbors)
    given = to_arrays(data.graph)
    if "similarity" in given.edge_data:
        return data.graph
    shared = to_arrays(snn_graph(given.matrix(), n_neighbors, metric="precomputed"))
    return shared.with_node_data(**given.node_data).to_graph()


def _ranked_representatives(points: np.ndarray, clusters: np.ndarray, rule: Scatter) -> np.ndarray:
    """All clusters' representatives, in the order in which a falling ``theta`` admits them."""

    def represent(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chosen, shares = scatter(points[rows], rule)
        return rows[chosen], shares

    groups = [rows for rows in members(clusters + 1)[1:] if len(rows)]
    rows, shares = map(np.concatenate, zip(*map_threads(represent, groups), strict=True))
    return rows[np.argsort(-shares, kind="stable")]


def _within(budget: int, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The longest start of ``rows`` that leaves room for one row of each class it lacks."""
    is_first = np.zeros(len(rows), bool)
    is_first[np.unique(labels[rows], return_index=True)[1]] = True
    return rows[np.cumsum(~is_first) <= budget - (labels.max() + 1)]
