"""A checked training set, and the base of the estimators that read one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import networkx as nx
import numpy as np
from sklearn.utils import Tags, get_tags

from graphgeom._estimator import GraphEstimator
from graphgeom._validation import check_weights
from graphgeom.graphs.arrays import to_arrays
from graphgeom.graphs.builders import knn_graph
from graphgeom.prototypes.labels import encode_labels, node_labels
from graphgeom.prototypes.measuring import has_direction
from graphgeom.prototypes.weights import ClassWeight, weigh_classes


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Labelled rows, with the user's neighbour graph if there is one."""

    points: Any  # dense, sparse, or None for a graph without positions
    classes: np.ndarray  # in order of first appearance
    labels: np.ndarray  # each row's place in the classes
    weights: np.ndarray
    graph: nx.Graph | None = None  # node i is row i
    counts: np.ndarray | None = None  # how many rows each stands for, if only a sample is used

    @property
    def names(self) -> np.ndarray:
        """Each row's class."""
        return self.classes[self.labels]

    def node_data(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Their ``label`` and, unless all are 1, their ``sample_weight`` and ``count``."""
        numbers = {"sample_weight": self.weights, "count": self.counts}
        columns = {name: v[rows] for name, v in numbers.items() if v is not None}
        uneven = {name: column for name, column in columns.items() if (column != 1).any()}
        return {"label": self.classes[self.labels[rows]], **uneven}

    def weighted(self, class_weight: ClassWeight, metric: str) -> Self:
        """With the classes' weights applied, and none on rows that ``metric`` cannot measure."""
        weights = self.weights
        if self.points is not None:
            weights = weights * has_direction(self.points, metric)
        return replace(
            self, weights=weigh_classes(weights, class_weight, self.classes, self.labels)
        )

    def counted_rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows of positive weight, their classes, and each one's place in those."""
        rows = np.flatnonzero(self.weights)
        if len(rows) < 2:
            raise ValueError("Only 1 sample has a weight above zero. Give more rows a weight.")
        present = np.bincount(self.labels[rows], minlength=len(self.classes)) > 0
        places = np.cumsum(present, dtype=np.int32) - 1
        return rows, self.classes[present], places[self.labels[rows]]

    def neighbors(
        self, n_neighbors: int, rows: np.ndarray | None = None, metric: str = "euclidean"
    ) -> nx.Graph:
        """The user's graph or else a `knn_graph`, of all or some rows."""
        if self.graph is None:
            points = self.points if rows is None else self.points[rows]
            return knn_graph(points, n_neighbors, metric=metric)
        if rows is None:
            return self.graph
        return (
            to_arrays(self.graph)
            .keep_nodes(np.bincount(rows, minlength=len(self.labels)) > 0)
            .to_graph()
        )


class SupervisedEstimator(GraphEstimator):
    """Base of the estimators that learn from labelled rows or nodes."""

    def _training_set(
        self, X: Any, y: Any, distances: Any, sample_weight: Any = None
    ) -> TrainingSet:
        """Check what ``fit`` was given. For a graph, ``y`` may be a dict by node, or left out."""
        if distances is not None and "neighbors" not in self._stages:
            raise ValueError(
                f"{self!r} has no stage 'neighbors', so it cannot use distances. "
                "Leave them out, or use PrototypeSelector."
            )
        points, graph = self._data(X, distances=distances, sparse=get_tags(self).input_tags.sparse)
        n_rows = points.shape[0] if graph is None else len(graph)
        if graph is not None and distances is not None:  # Nothing says what measured them.
            graph.graph["metric"] = "precomputed"
        if isinstance(X, nx.Graph) and y is None:
            classes, labels = node_labels(to_arrays(X))
        else:
            by_node = isinstance(X, nx.Graph) and isinstance(y, Mapping)
            classes, labels = encode_labels([y.get(node) for node in X] if by_node else y, n_rows)
        return TrainingSet(points, classes, labels, check_weights(sample_weight, n_rows), graph)

    def _need_points(self, data: TrainingSet, purpose: str) -> None:
        if data.points is None:
            raise ValueError(
                f"{purpose} needs coordinates, but the nodes have no 'pos'. Give each node its "
                "'pos', or use PrototypeSelector with a fixed retention, which needs only edges."
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
