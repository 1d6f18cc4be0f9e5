"""Fitted prototypes as they meet new rows: the vote, and its probabilities."""

from typing import NamedTuple, Self

import numpy as np

from graphgeom._validation import Matrix
from graphgeom.prototypes.deciders import Prototypes
from graphgeom.prototypes.labels import match_labels
from graphgeom.prototypes.measuring import SQUARED, embed, embedded_metric
from graphgeom.prototypes.probabilities import (
    N_CALIBRATING,
    Calibration,
    calibrate,
    class_log_distances,
)
from graphgeom.prototypes.training import TrainingSet
from graphgeom.prototypes.voting import elect, nearest_voters, votes_to_win


class Electorate(NamedTuple):
    """All that a prediction needs, and so all that Dask sends to its workers."""

    prototypes: Prototypes  # embedded, and labelled by their places in the classes
    classes: np.ndarray
    n_neighbors: int
    metric: str

    @classmethod
    def of(
        cls, points: Matrix, labels: np.ndarray, classes: np.ndarray, n_neighbors: int, metric: str
    ) -> Self:
        prototypes = Prototypes(embed(points, metric), labels, embedded_metric(metric))
        return cls(prototypes, classes, n_neighbors, metric)

    def predict(self, points: Matrix) -> np.ndarray:
        return self.classes[self._winners(embed(points, self.metric))]

    def predict_proba(self, calibration: Calibration, points: Matrix) -> np.ndarray:
        rows = embed(points, self.metric)
        return calibration.probabilities(self._log_distances(rows, False), self._winners(rows))

    def calibration(self, data: TrainingSet, rng: np.random.Generator) -> Calibration:
        """The calibration that suits a sample of the training rows."""
        rows = rng.permutation(np.flatnonzero(data.weights))[:N_CALIBRATING]
        log_distances = self._log_distances(embed(data.points[rows], self.metric), True)
        labels = match_labels(data.classes, self.classes)[data.labels[rows]]
        power = 2 if self.metric in SQUARED else 1
        return calibrate(log_distances, labels, data.weights[rows], power)

    def _winners(self, rows: Matrix) -> np.ndarray:
        points, labels, metric = self.prototypes
        return elect(labels, nearest_voters(points, self.n_neighbors, rows, metric))

    def _log_distances(self, rows: Matrix, training: bool) -> np.ndarray:
        labels = self.prototypes.labels
        majority = votes_to_win(self.n_neighbors, len(labels), len(np.unique(labels)))
        return class_log_distances(
            self.prototypes, len(self.classes), majority, rows, training=training
        )
