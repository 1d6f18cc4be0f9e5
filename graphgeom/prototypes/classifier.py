"""A prototype method and a nearest-neighbour vote as one classifier."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from graphgeom._estimator import GraphSteps
from graphgeom._parameters import FLAG, Seed, Whole, make_rng
from graphgeom._validation import check_points
from graphgeom.prototypes.base import Reducer
from graphgeom.prototypes.electorate import Electorate
from graphgeom.prototypes.labels import match_labels
from graphgeom.prototypes.measuring import ROW_METRICS, check_lengths, embed, graph_metric
from graphgeom.prototypes.refining import REFINABLE, refine_prototypes
from graphgeom.prototypes.selector import PrototypeSelector
from graphgeom.prototypes.training import SupervisedEstimator, TrainingSet
from graphgeom.prototypes.weights import CLASS_WEIGHTS, ClassWeight

# Rows squared times columns. Refining reads all rows, so selecting its start from a sample loses
# little, and is given about a second of neighbour search.
START_WORK = 2.5e10
# What a saved classifier keeps of its selector's results: those with a row for each prototype.
SAVED = ("sample_indices_", "kept_indices_", "generated_", "prototype_labels_", "retention_")


class PrototypeClassifier(ClassifierMixin, SupervisedEstimator):
    """Select a few prototypes, optionally refine them, and classify by the nearest ones.

    Of classes that tie, the one with the nearest voter wins, whatever their names. A pickled
    classifier holds its prototypes, and neither the graphs nor the training rows.

    Parameters
    ----------
    selector : estimator with ``fit_resample``, optional
        By default a `PrototypeSelector`, whose parameters `set_params` reaches all the same. It is
        cloned before it is fitted.
    n_neighbors : int, optional
        How many prototypes vote. A `PrototypeSelector` is set to select for this count. By
        default it is that selector's own count, and 1 with any other.
    refine : bool
        Move the prototypes off the rows with `refine_prototypes`. In many columns this gains
        several points of accuracy.
    metric : str, optional
        For selecting, refining and voting alike: one of those of `knn_graph`, but "precomputed".
        By default it is that of the graph given to `fit`, or else the selector's. Refining, and
        selectors without a ``metric``, take "euclidean", "sqeuclidean", "cosine" and "correlation".
    class_weight : "balanced" or dict, optional
        As for `PrototypeSelector`, and by default the selector's. With a selector that takes no
        weights, they act through refining alone.
    graph_steps, random_state : optional
        If given, they replace the selector's.
    n_jobs : int, optional
        The most threads to use; by default all cores.
    verbose : bool
        Show progress bars.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    prototypes_ : ndarray or csr_array of shape (n_prototypes, n_columns)
    prototype_labels_ : ndarray of shape (n_prototypes,)
    n_neighbors_ : int
    metric_ : str
        The size and the metric of the vote.
    selector_ : estimator
        The fitted selector.
    graphs_ : dict of networkx.Graph
        The selector's.

    See Also
    --------
    PrototypeSelector : Only selects, for use with any classifier.
    refine_prototypes : The step that ``refine=True`` adds.

    Examples
    --------
    >>> import graphgeom as gg
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> model = gg.PrototypeClassifier(gg.PrototypeSelector(20), refine=True, random_state=0)
    >>> model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.95
    True
    """

    metric_: str

    _allowed: ClassVar = {
        "n_neighbors": (None, Whole(1)),
        "refine": FLAG,
        "metric": (None, *ROW_METRICS),
        "class_weight": CLASS_WEIGHTS,
    }

    def __init__(
        self,
        selector: Any = None,
        *,
        n_neighbors: int | None = None,
        refine: bool = False,
        metric: str | None = None,
        class_weight: ClassWeight = None,
        graph_steps: GraphSteps = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.selector = selector
        self.n_neighbors = n_neighbors
        self.refine = refine
        self.metric = metric
        self.class_weight = class_weight
        self.graph_steps = graph_steps
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def _stages(self) -> tuple[str, ...]:  # type: ignore[override]
        return getattr(PrototypeSelector if self.selector is None else self.selector, "_stages", ())

    def set_params(self, **params: Any) -> Self:
        """Set parameters, among them the default selector's, such as ``selector__retention``."""
        nested = any(name.startswith("selector__") for name in params)
        if nested and params.get("selector", self.selector) is None:
            params["selector"] = PrototypeSelector()
        return super().set_params(**params)

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, distances: Any = None
    ) -> Self:
        """Find the prototypes, and calibrate their probabilities.

        Parameters
        ----------
        X, y, sample_weight, distances
            As for `PrototypeSelector.fit`. A graph's nodes need a ``pos``, and its edge weights,
            like ``distances``, must be those of the metric.

        Returns
        -------
        self
        """
        with self._fitting():
            data = self._training_set(X, y, distances, sample_weight)
            self._need_points(data, "Classifying new rows")
            self.classes_ = np.sort(data.classes)
            self.selector_ = selector = self._cloned_selector(data)
            self.n_neighbors_, self.metric_ = self._planned_vote(data)
            self.prototypes_, self.prototype_labels_ = self._selected(data)
            self.graphs_ = getattr(selector, "graphs_", {})
            self.metric_ = self._confirmed_metric(data)
            data = data.weighted(getattr(selector, "class_weight", self.class_weight), self.metric_)
            rng = make_rng(getattr(selector, "random_state", self.random_state))
            if self.refine:
                self.prototypes_ = self._refined(data, rng)
            self._calibration = self._electorate().calibration(data, rng)
        return self

    def predict(self, X: Any) -> Any:
        """Classify rows by the vote of their nearest prototypes.

        Parameters
        ----------
        X : array-like, DataFrame, sparse matrix, graph with ``pos``, or Dask collection

        Returns
        -------
        ndarray of shape (n_rows,)
            For Dask, a lazy array. Only the prototypes travel to the workers.
        """
        check_is_fitted(self)
        return self._map_rows(self._electorate().predict, X, sparse=self._takes_sparse)

    def predict_proba(self, X: Any) -> Any:
        """Estimate each class's probability from the distance of its nearest prototypes.

        Parameters
        ----------
        X : array-like, DataFrame, sparse matrix, graph with ``pos``, or Dask collection

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            In the order of ``classes_``; lazy for Dask. The class of `predict` has the largest.
        """
        check_is_fitted(self)
        estimate = partial(self._electorate().predict_proba, self._calibration)
        return self._map_rows(estimate, X, sparse=self._takes_sparse)

    def _electorate(self) -> Electorate:
        labels = match_labels(self.prototype_labels_, self.classes_)
        prototypes = embed(self.prototypes_, self.metric_)
        return Electorate(prototypes, labels, self.classes_, self.n_neighbors_, self.metric_)

    def _cloned_selector(self, data: TrainingSet) -> Any:
        """The selector to fit, with each parameter that is set here in place of its own."""
        selector = PrototypeSelector() if self.selector is None else self.selector
        if not hasattr(selector, "fit_resample") or isinstance(selector, type):
            raise ValueError(
                f"selector={selector!r} is not valid. Set selector to None or to an "
                "estimator with fit_resample, such as PrototypeSelector()."
            )
        shared = {"graph_steps", "metric", "random_state"}.intersection(selector.get_params())
        settings: dict[str, Any] = {}
        if isinstance(selector, PrototypeSelector):
            shared |= {"n_neighbors", "class_weight"}
            settings["metric"] = graph_metric(data.graph, selector.metric)
            if self.refine and selector.sample_size is None:
                row_length = max(data.points.size / len(data.labels), 1)
                settings["sample_size"] = math.isqrt(int(START_WORK / row_length))
        settings |= {name: value for name in shared if (value := getattr(self, name)) is not None}
        return clone(selector).set_params(**settings)

    def _planned_vote(self, data: TrainingSet) -> tuple[int, str]:
        """The size and the metric of the vote, if the selector can select for them."""
        if isinstance(self.selector_, PrototypeSelector):
            if self.refine:
                _check_euclidean(self.selector_.metric, "refine=True")
            return self.selector_.n_neighbors, self.selector_.metric
        name = type(self.selector_).__name__
        own = getattr(self.selector_, "metric", "euclidean")
        metric = self.metric or graph_metric(data.graph, own)
        _check_euclidean(metric, name)
        if not self.refine and (self.class_weight is not None or np.ptp(data.weights)):
            raise ValueError(
                f"{name} takes no class_weight or sample_weight. Use PrototypeSelector, or set "
                "refine=True, which applies them."
            )
        return self.n_neighbors or 1, metric

    def _selected(self, data: TrainingSet) -> tuple[Any, np.ndarray]:
        """Fit the selector. One that knows no metric gets rows on which the Euclidean is right."""
        selector = self.selector_
        if not isinstance(selector, PrototypeSelector):
            data = replace(data, points=embed(data.points, self.metric_))
        if not isinstance(selector, Reducer):
            prototypes, names = selector.fit_resample(data.points, data.names)
            return check_points(prototypes, name="the selector's result"), np.asarray(names)
        with selector._fitting():
            selector._fit(data)
            selector.n_features_in_ = self.n_features_in_
        return selector.prototypes_, selector.prototype_labels_

    def _confirmed_metric(self, data: TrainingSet) -> str:
        """The planned metric, or that of a graph swapped in by a step. Users' edges must fit it."""
        metric, edited = self.metric_, getattr(self.selector_, "graph_steps", None) or {}
        if edited and self.metric is None and isinstance(self.selector_, PrototypeSelector):
            metric = graph_metric(self.graphs_["neighbors"], metric)
        for stage, G in self.graphs_.items():
            given = stage == "neighbors" and data.graph is not None
            if given or (stage in edited and stage != "merges"):  # Its nodes are not all rows.
                check_lengths(G, data.points, metric, stage)
        return metric

    def _refined(self, data: TrainingSet, rng: np.random.Generator) -> Any:
        return refine_prototypes(
            data.points,
            data.names,
            self.prototypes_,
            self.prototype_labels_,
            n_neighbors=self.n_neighbors_,
            metric=self.metric_,
            sample_weight=data.weights,
            random_state=rng,
        )

    @property
    def _takes_sparse(self) -> bool:
        return self.selector is None or isinstance(self.selector, PrototypeSelector)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the graphs, and whatever else the selector learnt of the training rows."""
        state = super().__getstate__()
        if "selector_" in state:
            selector = clone(self.selector_)
            for name, value in vars(self.selector_).items():
                if name in SAVED or value is self.prototypes_:
                    setattr(selector, name, value)
            state |= {"selector_": selector, "graphs_": {}}
        return state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._takes_sparse
        return tags


def _check_euclidean(metric: str, user: str) -> None:
    if metric not in REFINABLE:
        raise ValueError(
            f"{user} cannot work under metric={metric!r}. Set metric to one of "
            f"{', '.join(map(repr, REFINABLE))}, or use PrototypeSelector without refining."
        )
