"""The interface of all prototype methods."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import networkx as nx
import numpy as np

from graphgeom.graphs.arrays import to_arrays
from graphgeom.prototypes.rows import cover_classes, distinct, without
from graphgeom.prototypes.tables import mark_generated, take, with_values
from graphgeom.prototypes.training import SupervisedEstimator, TrainingSet


class Reducer(SupervisedEstimator):
    """Base of the methods that replace a labelled set by a few prototypes. None loses a class.

    Attributes
    ----------
    prototypes_ : ndarray of shape (n_prototypes, n_columns)
        Sparse if the rows are, and ``None`` for a graph without ``pos``.
    prototype_labels_ : ndarray of shape (n_prototypes,)
    generated_ : ndarray of bool
        Which prototypes are not rows of the data.
    retention_ : float
        The number of prototypes over the number of rows.
    graphs_ : dict of networkx.Graph
    """

    generates_points: ClassVar[bool]
    _needs_points: ClassVar = True

    def fit(self, X: Any, y: Any = None, *, distances: Any = None) -> Self:
        """Find the prototypes.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_columns), or networkx.Graph
            A graph's nodes are the rows, in its order. It is the stage ``"neighbors"``; a method
            without that stage reads only the nodes' ``pos``.
        y : array-like of shape (n_rows,)
            The classes. For a graph also a dict by node, and by default each node's ``label``.
        distances : sparse matrix of shape (n_rows, n_rows), optional
            The distances between neighbours, to use as the stage ``"neighbors"``.

        Returns
        -------
        self
        """
        with self._fitting():
            self._fit(self._training_set(X, y, distances))
        return self

    def fit_resample(self, X: Any, y: Any = None, **fit_params: Any) -> tuple[Any, Any]:
        """Fit, and return the prototypes and their labels in the kind of table they came in.

        Real rows keep their order and index labels. Generated points follow them, labelled
        ``"generated 0"``, ``"generated 1"`` and so on in a pandas index.

        Parameters
        ----------
        X, y, **fit_params
            As for `fit`.

        Returns
        -------
        X_kept : table or networkx.Graph
            For a graph, the subgraph of the kept nodes, or an array if the method generates points.
        y_kept : array or Series
        """
        self.fit(X, y, **fit_params)
        if y is None or isinstance(y, Mapping):
            y = self.prototype_labels_.copy()
        else:
            y = mark_generated(take(y, self._rows), self.generated_)
        X = mark_generated(take(X, self._rows), self.generated_)
        return (with_values(X, self.prototypes_) if self.generates_points else X), y

    def _fit(self, data: TrainingSet) -> None:
        if self._needs_points:
            self._need_points(data, type(self).__name__)
        self._rows, self.prototypes_, self.generated_ = self._reduce(data)
        self.prototype_labels_ = data.classes[data.labels[self._rows]]
        self.retention_ = len(self._rows) / len(data.labels)

    def _reduce(self, data: TrainingSet) -> tuple[np.ndarray, Any, np.ndarray]:
        """For each prototype: a row with its label, its coordinates, and whether it is new."""
        raise NotImplementedError

    def _labelled_stage(
        self, stage: str, G: nx.Graph, data: TrainingSet, rows: np.ndarray | None = None
    ) -> nx.Graph:
        """`_stage`, with each node's class as its ``label``, for a graph of all or some rows."""
        arrays = to_arrays(G)
        if rows is not None and not np.array_equal(rows, arrays.rows):
            arrays = replace(arrays, nodes=rows.tolist())
        G = self._stage(stage, arrays.with_node_data(**data.node_data(arrays.rows)).to_graph())
        if stage in (self.graph_steps or {}):  # A step may have built a new graph.
            arrays = to_arrays(G)
            columns = data.node_data(arrays.rows)
            columns |= {name: v for name, v in arrays.node_data.items() if name != "label"}
            self.graphs_[stage] = G = arrays.with_node_data(**columns).to_graph()
        return G


class RowSelector(Reducer):
    """Base of the methods whose prototypes are real rows. A subclass implements `_select`.

    Attributes
    ----------
    sample_indices_ : ndarray of int
        The kept rows, counted from 0, in ascending order.
    """

    generates_points = False

    def _select(self, data: TrainingSet) -> np.ndarray:
        """The rows to keep."""
        raise NotImplementedError

    def _reduce(self, data: TrainingSet) -> tuple[np.ndarray, Any, np.ndarray]:
        rows = np.asarray(self._select(data), np.intp)
        self.sample_indices_ = rows = distinct(cover_classes(data, rows))
        return rows, None if data.points is None else data.points[rows], np.zeros(len(rows), bool)


class PointGenerator(Reducer):
    """Base of the methods that also replace groups of rows by their means.

    They have no ``sample_indices_``, since indexing the data with it would lose those points.

    Attributes
    ----------
    kept_indices_ : ndarray of int
        The rows of those prototypes that are real rows, in ascending order.
    """

    generates_points = True

    @property
    def sample_indices_(self) -> np.ndarray:
        raise AttributeError(
            f"{type(self).__name__} generates points that are not rows of X, so it has no "
            "sample_indices_. Use fit_resample or prototypes_; kept_indices_ lists the real rows."
        )

    def _summarize(self, data: TrainingSet) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows to keep, the rows to merge, and the group (of one class) of each of those."""
        raise NotImplementedError

    def _reduce(self, data: TrainingSet) -> tuple[np.ndarray, Any, np.ndarray]:
        kept, merged, groups = self._summarize(data)
        merged = merged[np.argsort(groups, kind="stable")]
        _, starts, sizes = np.unique(np.sort(groups), return_index=True, return_counts=True)
        means = np.add.reduceat(data.points[merged], starts) / sizes[:, None]
        sources, several = merged[starts], sizes > 1
        rows = cover_classes(data, np.r_[kept, sources])
        self.kept_indices_ = kept = distinct(without(rows, sources[several]))
        rows = np.r_[kept, sources[several]]
        return rows, np.r_[data.points[kept], means[several]], np.arange(len(rows)) >= len(kept)
