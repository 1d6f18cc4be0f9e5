"""Searches among labelled prototypes: by class, and for a row's friends and enemies."""

from typing import NamedTuple

import numpy as np

from graphgeom._validation import Matrix
from graphgeom.graphs.partition import members
from graphgeom.graphs.search import Neighbors, nearest_neighbors


class Prototypes(NamedTuple):
    """Points with numbered classes, and the metric that measures them."""

    points: Matrix
    labels: np.ndarray
    metric: str

    def of_class(self, label: int, rows: Matrix, count: int) -> Neighbors:
        """Each row's nearest prototypes of one class. If there are too few, the last repeats."""
        own = np.flatnonzero(self.labels == label)
        found = nearest_neighbors(self.points[own], min(count, len(own)), rows, metric=self.metric)
        ranks = np.minimum(np.arange(count), len(own) - 1)
        return Neighbors(found.distances[:, ranks], own[found.indices[:, ranks]])

    def friends(self, rows: Matrix, labels: np.ndarray, count: int) -> Neighbors:
        """Each row's nearest prototypes of its own class."""
        found = Neighbors(np.empty((len(labels), count)), np.empty((len(labels), count), np.intp))
        for label, group in enumerate(members(labels)):
            if len(group):
                found.distances[group], found.indices[group] = self.of_class(
                    label, rows[group], count
                )
        return found

    def enemies(self, rows: Matrix, labels: np.ndarray, count: int) -> Neighbors:
        """Each row's nearest prototypes of the other classes."""
        return nearest_neighbors(
            self.points, count, rows, metric=self.metric, groups=self.labels, query_groups=labels
        )
