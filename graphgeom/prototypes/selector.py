"""The estimator around the margin search."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import networkx as nx
import numpy as np
from sklearn.utils import Tags

from graphgeom._estimator import GraphSteps
from graphgeom._parameters import Number, Seed, Whole, make_rng
from graphgeom.graphs.arrays import to_arrays
from graphgeom.prototypes.base import RowSelector
from graphgeom.prototypes.budget import AMOUNTS, class_budgets, total_budget
from graphgeom.prototypes.margin import margin_search
from graphgeom.prototypes.measuring import ROW_METRICS, graph_metric
from graphgeom.prototypes.rows import distinct
from graphgeom.prototypes.sampling import arrange_rows, draw_rows, graph_size
from graphgeom.prototypes.sizing import smallest_share
from graphgeom.prototypes.training import TrainingSet
from graphgeom.prototypes.weights import CLASS_WEIGHTS, ClassWeight


class PrototypeSelector(RowSelector):
    """Keep the rows that best stand in for a training set in a nearest-neighbour vote.

    `margin_search` picks them on a `knn_graph`, or on the graph given to `fit`. It withstands wrong
    labels and loses no class. Scale columns of different units first.

    Parameters
    ----------
    retention : float, int, dict or "auto"
        The budget: a share of the rows (raised to one row for each class), a count, or a dict from
        class to either. "auto" takes the smallest share that classifies held-out training rows
        within ``tolerance`` of the accuracy of all rows.
    n_neighbors : int
        How many prototypes will vote. Rows chosen for one count serve another poorly.
    metric : str
        One of those of `knn_graph`, but "precomputed". Under "cosine" and "correlation", a row
        without a direction, such as an empty text, is left out.
    class_weight : "balanced" or dict, optional
        How much each class's rows count. "balanced" selects for balanced accuracy. By default all
        rows count alike, but a small class that is well parted from the others counts as much as
        an average class, so that it is never given up.
    tolerance : float
        The accuracy that ``retention="auto"`` may give up; 0.01 is one point.
    sample_size : int, optional
        The most rows to choose from, though never fewer than four for each prototype. By default
        all are used, unless the budget is tiny beside the data.
    graph_steps : dict, optional
        The stage is ``"neighbors"``, whose nodes are all or a sample of the rows, with the
        attributes that `margin_search` reads. A removed node is neither kept nor counted. The trial
        fits of "auto" run no steps.
    random_state : int, Generator or RandomState, optional
    n_jobs : int, optional
        The most threads to use; by default all cores.
    verbose : bool
        Show progress bars.

    Attributes
    ----------
    sample_indices_ : ndarray of int
        The kept rows, counted from 0, in ascending order.
    prototypes_, prototype_labels_ : ndarray
        Those rows and their classes. The rows are sparse if ``X`` is, and ``None`` for a graph
        without ``pos``.
    retention_ : float
        The share of rows kept.
    graphs_ : dict of networkx.Graph

    See Also
    --------
    PrototypeClassifier : Selects, optionally refines, and votes.
    margin_search : The selection itself, on any labelled graph.

    Examples
    --------
    >>> import graphgeom as gg
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> X_kept, y_kept = gg.PrototypeSelector(retention=6, random_state=0).fit_resample(X, y)
    >>> X_kept.shape, set(y_kept.tolist())
    ((6, 4), {0, 1, 2})
    """

    _allowed: ClassVar = {
        "retention": (*AMOUNTS, Mapping, "auto"),
        "n_neighbors": (Whole(1),),
        "metric": ROW_METRICS,
        "class_weight": CLASS_WEIGHTS,
        "tolerance": (Number(0, 1),),
        "sample_size": (None, Whole(1)),
    }
    _stages = ("neighbors",)
    _needs_points: ClassVar = False

    def __init__(
        self,
        retention: float | Mapping[Any, float] | str = 0.1,
        *,
        n_neighbors: int = 1,
        metric: str = "euclidean",
        class_weight: ClassWeight = None,
        tolerance: float = 0.005,
        sample_size: int | None = None,
        graph_steps: GraphSteps = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.retention = retention
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.class_weight = class_weight
        self.tolerance = tolerance
        self.sample_size = sample_size
        self.graph_steps = graph_steps
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, distances: Any = None
    ) -> Self:
        """Select the prototypes.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix of shape (n_rows, n_columns), or networkx.Graph
            A graph is the stage ``"neighbors"``. Its nodes are the rows, in its order.
        y : array-like of shape (n_rows,)
            The classes. For a graph also a dict by node, and by default each node's ``label``.
        sample_weight : array-like of shape (n_rows,), optional
            How much each row's margin counts. A row of weight 0 is left out altogether.
        distances : sparse matrix of shape (n_rows, n_rows), optional
            The distances between neighbours, to use as the stage ``"neighbors"``.

        Returns
        -------
        self
        """
        with self._fitting():
            self._fit(self._training_set(X, y, distances, sample_weight))
        return self

    def _reduce(self, data: TrainingSet) -> tuple[np.ndarray, Any, np.ndarray]:
        return super()._reduce(data.weighted(self.class_weight, self.metric))

    def _select(self, data: TrainingSet) -> np.ndarray:
        rng = make_rng(self.random_state)
        rows, classes, labels = data.counted_rows()
        retention = self._fixed_retention(data, rng)
        if isinstance(retention, Mapping):
            budgets = class_budgets(retention, classes, labels)
            retention = dict(zip(classes.tolist(), budgets.tolist(), strict=True))
        else:
            retention = total_budget(retention, len(rows), len(classes))
            budgets = retention * np.bincount(labels) / len(rows)
        G = self._neighbor_graph(data, rows, labels, budgets, rng)
        if not isinstance(retention, Mapping):  # A class that a step removed still gets its row.
            retention -= len(classes) - len(distinct(data.labels[to_arrays(G).rows]))
        return np.array(
            margin_search(
                G,
                retention,
                n_neighbors=self.n_neighbors,
                class_weight=None if self.class_weight is None else {},  # The nodes carry them.
                random_state=rng,
            )
        )

    def _fixed_retention(
        self, data: TrainingSet, rng: np.random.Generator
    ) -> float | Mapping[Any, float]:
        if not isinstance(self.retention, str):
            return self.retention
        self._need_points(data, "retention='auto'")
        trial = PrototypeSelector(
            n_neighbors=self.n_neighbors,
            metric=graph_metric(data.graph, self.metric),
            class_weight=None if self.class_weight is None else {},
            sample_size=self.sample_size,
            random_state=int(rng.integers(2**31)),
        )
        return smallest_share(data, trial, self.tolerance, rng)

    def _neighbor_graph(
        self,
        data: TrainingSet,
        rows: np.ndarray,
        labels: np.ndarray,
        budgets: np.ndarray,
        rng: np.random.Generator,
    ) -> nx.Graph:
        sizes = np.bincount(labels)
        n_rows, n_listed = graph_size(sizes, budgets, self.n_neighbors, self.sample_size)
        if data.graph is None:
            drawn = draw_rows(labels, budgets, n_rows, rng)
            counts = np.zeros(len(data.labels))
            counts[rows] = (sizes / np.bincount(labels[drawn]))[labels]
            data = replace(data, counts=counts)
            rows = arrange_rows(data.points, rows[drawn])
        G = data.neighbors(n_listed, rows, self.metric)
        return self._labelled_stage("neighbors", G, data, rows)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
