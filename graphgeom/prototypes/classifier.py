"""A prototype method and a nearest-neighbour vote as one classifier."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from graphgeom._estimator import GraphEstimator, GraphSteps
from graphgeom._parameters import Seed, Whole
from graphgeom._validation import check_points
from graphgeom.prototypes.labels import encode_labels
from graphgeom.prototypes.measuring import ROW_METRICS, check_lengths
from graphgeom.prototypes.selector import PrototypeSelector
from graphgeom.prototypes.voting import elect, nearest_voters

TIE_BREAK = 1e-9  # Of a vote: enough to make the winner of a tie the likeliest class.


class PrototypeClassifier(ClassifierMixin, GraphEstimator):
    """Classify by the vote of the nearest prototypes.

    Of classes that tie, the one with the nearest voter wins, whatever their names. `predict` and
    `predict_proba` are lazy on a Dask array or DataFrame, and send only the prototypes to workers.

    Parameters
    ----------
    selector : estimator with ``fit_resample``, optional
        By default a `PrototypeSelector`. It is cloned before it is fitted.
    n_neighbors : int, optional
        How many prototypes vote. A `PrototypeSelector` is set to select for this count. By
        default it is that selector's own count, and 1 with any other.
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
    prototypes_, prototype_labels_ : ndarray
    n_neighbors_ : int
    metric_ : str
        The metric of the vote.
    selector_ : estimator
        The fitted selector.
    graphs_ : dict of networkx.Graph
        The selector's.

    Examples
    --------
    >>> import graphgeom as gg
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = gg.PrototypeClassifier(random_state=0).fit(X[::2], y[::2])
    >>> len(model.prototypes_), model.score(X[1::2], y[1::2]) > 0.9
    (7, True)
    """

    _allowed: ClassVar = {"n_neighbors": (None, Whole(1))}

    def __init__(
        self,
        selector: Any = None,
        *,
        n_neighbors: int | None = None,
        graph_steps: GraphSteps = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.selector = selector
        self.n_neighbors = n_neighbors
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

    def fit(self, X: Any, y: Any) -> Self:
        """Find the prototypes of the rows ``X``, whose classes are ``y``."""
        with self._fitting():
            points = self._points(X, reset=True, min_rows=2)
            classes, labels = encode_labels(y, len(points))
            self.selector_, self.n_neighbors_ = self._configured_selector()
            prototypes, names = self.selector_.fit_resample(points, classes[labels])
            self.prototypes_ = check_points(prototypes, name="the selector's result")
            self.prototype_labels_ = np.asarray(names)
            self.classes_ = np.sort(classes)
            self.graphs_ = getattr(self.selector_, "graphs_", {})
            self.metric_ = self._voting_metric(points)
        return self

    def predict(self, X: Any) -> Any:
        """Each row's class."""
        return self._vote(_winners, X)

    def predict_proba(self, X: Any) -> Any:
        """Each row's shares of the vote, with a column for each of ``classes_``."""
        return self._vote(_shares, X)

    def _vote(self, count: Callable[..., np.ndarray], X: Any) -> Any:
        check_is_fitted(self)
        labels = np.searchsorted(self.classes_, self.prototype_labels_)
        find_voters = partial(
            nearest_voters, self.prototypes_, self.n_neighbors_, metric=self.metric_
        )
        return self._map_rows(partial(count, self.classes_, labels, find_voters), X)

    def _voting_metric(self, points: np.ndarray) -> str:
        """The metric of the selector's graphs, which a step may have changed."""
        declared = self.graphs_["neighbors"].graph if "neighbors" in self.graphs_ else {}
        metric = declared["metric"] if declared.get("metric") in ROW_METRICS else "euclidean"
        for stage in set(getattr(self.selector_, "graph_steps", None) or ()) - {"merges"}:
            check_lengths(self.graphs_[stage], points, metric, stage)
        return metric

    def _configured_selector(self) -> tuple[Any, int]:
        if self.selector is None:
            selector = PrototypeSelector()
        elif hasattr(self.selector, "fit_resample") and not isinstance(self.selector, type):
            selector = clone(self.selector)
        else:
            raise ValueError(
                f"selector={self.selector!r} is not valid. Set selector to None or to an "
                "estimator with fit_resample, such as PrototypeSelector()."
            )
        for name in ("graph_steps", "random_state"):
            if getattr(self, name) is not None and name in selector.get_params():
                selector.set_params(**{name: getattr(self, name)})
        if not isinstance(selector, PrototypeSelector):
            return selector, self.n_neighbors or 1
        selector.n_neighbors = self.n_neighbors or selector.n_neighbors
        return selector, selector.n_neighbors


def _winners(
    classes: np.ndarray, labels: np.ndarray, find_voters: Callable, points: np.ndarray
) -> np.ndarray:
    return classes[elect(labels, find_voters(points))]


def _shares(
    classes: np.ndarray, labels: np.ndarray, find_voters: Callable, points: np.ndarray
) -> np.ndarray:
    voters, rows = find_voters(points), np.arange(len(points))
    votes = np.zeros((len(points), len(classes)))
    for column in voters.T:
        votes[rows, labels[column]] += 1
    tied = np.sum(votes == votes.max(axis=1, keepdims=True), axis=1) > 1
    votes[tied, elect(labels, voters[tied])] += TIE_BREAK
    return votes / votes.sum(axis=1, keepdims=True)
