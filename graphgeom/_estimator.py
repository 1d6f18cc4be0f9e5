"""What all estimators share: checked parameters and input, graph stages, threads and chunks."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar

import networkx as nx
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from graphgeom._chunks import is_lazy, map_chunks
from graphgeom._frames import column_names, select_columns
from graphgeom._parameters import FLAG, JOBS, SEEDS, Whole, check_parameter
from graphgeom._runtime import require, running
from graphgeom._validation import check_places, check_points
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.given import numbered_rows, rows_with_distances

GraphSteps = Mapping[str, Callable[[nx.Graph], nx.Graph]] | None

_COMMON_PARAMETERS: dict[str, tuple] = {
    "graph_steps": (None, Mapping),
    "n_jobs": JOBS,
    "random_state": SEEDS,
    "verbose": (*FLAG, Whole(0)),
}


class GraphEstimator(BaseEstimator):
    """Base of the estimators.

    A subclass lists its parameters' values in ``_allowed`` and its stages in ``_stages``. Its
    ``fit`` runs under `_fitting`, reads data with `_data` and passes each graph through `_stage`.
    """

    _allowed: ClassVar[dict[str, tuple]] = {}
    _stages: tuple[str, ...] = ()

    graph_steps: GraphSteps = None
    n_jobs: int | None = None
    verbose: bool = False

    @property
    def stages(self) -> tuple[str, ...]:
        """The names of the graphs that a fit makes, in order.

        They are the keys of ``graph_steps`` and, after a fit, of ``graphs_``.
        """
        return self._stages

    def __getstate__(self) -> dict[str, Any]:
        """Leave out lazy results: they hold the tasks that read the user's data, or the data."""
        return {name: value for name, value in super().__getstate__().items() if not is_lazy(value)}

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Check the parameters and start afresh. A failed fit leaves the estimator as it was."""
        allowed = _COMMON_PARAMETERS | self._allowed
        for name, value in self.get_params(deep=False).items():
            if name in allowed:
                check_parameter(name, value, *allowed[name])
        self._check_steps()
        before = self.__dict__
        self.__dict__ = {name: value for name, value in before.items() if not name.endswith("_")}
        self.graphs_: dict[str, nx.Graph] = {}
        try:
            with running(self.n_jobs, self.verbose):
                yield
        except BaseException:
            self.__dict__ = before
            raise

    def _check_steps(self) -> None:
        for stage, step in (self.graph_steps or {}).items():
            if stage not in self._stages:
                raise ValueError(
                    f"graph_steps names the unknown stage {stage!r}. "
                    f"The stages are: {', '.join(map(repr, self._stages)) or 'none'}."
                )
            if not callable(step):
                raise ValueError(
                    f"graph_steps[{stage!r}] is {step!r}. Pass a function from graph to graph."
                )

    def _data(
        self, X: Any, *, distances: Any = None, min_rows: int = 2, sparse: bool = False
    ) -> tuple[Any, nx.Graph | None]:
        """Check what ``fit`` was given, record its columns, and return its points and its graph.

        The points are ``None`` for a graph without ``pos``. The graph is ``None`` for a table
        without ``distances``; otherwise its node ``i`` is row ``i``, and it has no self-loops.
        """
        if isinstance(X, nx.Graph):
            if distances is not None:
                raise ValueError("X is a graph, which has its own distances. Leave distances out.")
            arrays = numbered_rows(X, min_rows)
            return self._positions(arrays, min_rows), arrays.to_graph()
        points = self._points(X, reset=True, min_rows=min_rows, sparse=sparse)
        if distances is None:
            return points, None
        return points, rows_with_distances(points, distances, getattr(self, "metric", None))

    def _positions(self, arrays: GraphArrays, min_rows: int) -> np.ndarray | None:
        if "pos" not in arrays.node_data:
            return None
        points = self._points(arrays.positions, reset=True, min_rows=min_rows)
        if len(columns := arrays.graph_data.get("columns", ())) == points.shape[1]:
            self.feature_names_in_ = np.array(columns, object)
        return points

    def _points(
        self, X: Any, *, reset: bool, min_rows: int = 1, sparse: bool = False
    ) -> np.ndarray:
        """Check ``X``; record its columns if ``reset``, or else match them with the fit's."""
        unnamed = not reset and isinstance(X, nx.Graph)  # A graph's ``pos`` has no names to check.
        if not reset:
            X = self._fitted_columns(X)
        points = check_points(X, min_rows=min_rows, sparse=sparse)
        if unnamed and points.shape[1] == self.n_features_in_:
            return points
        self._check_columns(points if column_names(X) is None else X, reset=reset)
        return points

    def _places(self, value: Any, name: str) -> np.ndarray | None:
        """One point or several, given as the parameter ``name``, as rows in the fit's columns."""
        if value is None:
            return None
        points = check_places(value, getattr(self, "feature_names_in_", None), name)
        if points.shape[1] != self.n_features_in_:
            raise ValueError(
                f"{name} has {points.shape[1]} coordinates. "
                f"Give it {self.n_features_in_}, one for each column of X."
            )
        return points

    def _fitted_columns(self, X: Any) -> Any:
        """The columns of ``X`` that the fit saw, in that order; of a graph, its nodes' ``pos``."""
        if isinstance(X, nx.Graph):
            return to_arrays(X).positions
        names = getattr(self, "feature_names_in_", None)
        return X if names is None else select_columns(X, names)

    def _check_columns(self, X: Any, *, reset: bool) -> None:
        if is_lazy(X) and hasattr(X, "columns"):  # scikit-learn does not see Dask's names.
            X = require("pandas", "dask").DataFrame(columns=X.columns)
        try:
            validate_data(self, X, reset=reset, skip_check_array=True)
        except ValueError as error:
            remedy = "Rename them." if reset else "Pass the columns that fit saw."
            raise ValueError(f"{error} {remedy}") from None

    def _map_rows(
        self, function: Callable[[np.ndarray], np.ndarray], X: Any, *, sparse: bool = False
    ) -> Any:
        """Apply a fitted model's ``function`` to new rows: at once, or lazily to Dask chunks.

        With ``sparse``, sparse rows reach ``function`` as a `csr_array`.
        """
        check_is_fitted(self)
        if not is_lazy(X):
            with running(self.n_jobs, self.verbose):
                return function(self._points(X, reset=False, sparse=sparse))
        X = self._fitted_columns(X)
        self._check_columns(X, reset=False)
        like = function(np.ones((1, self.n_features_in_)))  # Zeros would have no cosine.
        return map_chunks(partial(_map_chunk, function, like, sparse), X, like)

    def _stage(self, stage: str, graph: nx.Graph, *, new_nodes: bool = False) -> nx.Graph:
        """Run the user's step for ``stage``, if any; keep and return the graph to go on from.

        A step may edit edges and remove nodes. It may add nodes only where ``new_nodes`` says
        that they do not stand for rows.
        """
        if self.graph_steps and stage in self.graph_steps:
            before = to_arrays(graph)
            graph = self.graph_steps[stage](graph)
            try:
                _check_step_result(graph, before, new_nodes)
            except (TypeError, ValueError) as error:
                raise ValueError(
                    f"The step for stage {stage!r} returned something unusable. {error}"
                ) from error
        self.graphs_[stage] = graph
        return graph


def _map_chunk(
    function: Callable[[np.ndarray], np.ndarray], like: np.ndarray, sparse: bool, chunk: Any
) -> np.ndarray:
    if not chunk.shape[0]:
        return like[:0]
    return function(check_points(chunk, name="a chunk of X", sparse=sparse))


def _check_step_result(graph: Any, before: Any, new_nodes: bool) -> None:
    after = to_arrays(graph)
    if not after.n_nodes:
        raise ValueError("The graph has no nodes. Keep at least one.")
    if not new_nodes and (added := set(after.nodes).difference(before.nodes)):
        raise ValueError(
            f"Node {added.pop()!r} is new, but this stage's nodes stand for rows. "
            "Keep the node labels; change edges or remove nodes."
        )
    if "pos" in before.node_data and after.positions.shape[1] != before.positions.shape[1]:
        raise ValueError(f"Each 'pos' must keep its {before.positions.shape[1]} coordinates.")
    after.lengths  # noqa: B018 (reading checks them)
