"""Fitted prototypes as they meet new rows: the vote, and its probabilities."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from graphgeom._validation import Matrix
from graphgeom.graphs.search import Neighbors, nearest_neighbors
from graphgeom.prototypes.labels import match_labels
from graphgeom.prototypes.measuring import SQUARED, embed, embedded_metric
from graphgeom.prototypes.training import TrainingSet
from graphgeom.prototypes.voting import elect, votes_to_win

N_RUNNERS_UP = 32  # A class with no prototype this near the voters gets only its share of noise.
N_CALIBRATING = 2000  # Rows enough to set two numbers.
# The prototypes were fitted to the calibrating rows, which may therefore all look safe. So the
# sharpness is at most twice that of the margin, and one imagined row is always a surprise.
SHARPNESSES = np.geomspace(0.5, 24, 18)
NOISES = np.geomspace(1e-4, 0.9, 24)
TIE_BREAK = 1e-9  # In log distance: enough to make the winner of the vote the likeliest class.


class Calibration(NamedTuple):
    """A class's probability goes as ``distance ** -sharpness``, but for an even share of noise."""

    sharpness: float
    noise: float


class Electorate(NamedTuple):
    """All that a prediction needs, and so all that Dask sends to its workers."""

    prototypes: Matrix  # as `embed` returns them
    labels: np.ndarray  # their places in the classes
    classes: np.ndarray
    n_neighbors: int
    metric: str

    def predict(self, points: Matrix) -> np.ndarray:
        return self.classes[elect(self.labels, self._nearest(points, 0).indices)]

    def predict_proba(self, calibration: Calibration, points: Matrix) -> np.ndarray:
        nearest = self._nearest(points, N_RUNNERS_UP)
        logs, winners = (
            self._log_distances(nearest),
            elect(self.labels, nearest.indices[:, : self.n_neighbors]),
        )
        # Ties, and votes of several among many classes, can elect one that is not the nearest.
        logs[np.arange(len(winners)), winners] = logs.min(axis=1) - TIE_BREAK
        present = np.bincount(self.labels, minlength=len(self.classes)) > 0
        sharpness, noise = calibration
        return (1 - noise) * softmax(-sharpness * logs, axis=1) + noise * present / present.sum()

    def calibration(self, data: TrainingSet, rng: np.random.Generator) -> Calibration:
        """The calibration of least log loss on a sample of the training rows."""
        rows = rng.permutation(np.flatnonzero(data.weights))[:N_CALIBRATING]
        logs = self._log_distances(_without_self(self._nearest(data.points[rows], N_RUNNERS_UP)))
        labels = match_labels(data.classes, self.classes)[data.labels[rows]]
        weights = data.weights[rows] / data.weights[rows].mean()
        sharpnesses = SHARPNESSES * (2 if self.metric in SQUARED else 1)
        even = NOISES[:, None] / len(np.unique(self.labels))

        def likelihoods(sharpness: float) -> np.ndarray:
            shares = softmax(-sharpness * logs, axis=1)[np.arange(len(rows)), labels]
            return np.log(np.outer(1 - NOISES, shares) + even) @ weights + np.log(NOISES)

        table = np.array([likelihoods(sharpness) for sharpness in sharpnesses])
        row, column = np.unravel_index(table.argmax(), table.shape)
        return Calibration(float(sharpnesses[row]), float(NOISES[column]))

    def _nearest(self, points: Matrix, n_more: int) -> Neighbors:
        """Each row's voters, and that many more prototypes."""
        count, rows = min(self.n_neighbors + n_more, len(self.labels)), embed(points, self.metric)
        return nearest_neighbors(self.prototypes, count, rows, metric=embedded_metric(self.metric))

    def _log_distances(self, nearest: Neighbors) -> np.ndarray:
        """By row and class, the log distance of the prototype that completes its majority.

        A class that falls short among the ``nearest`` takes the distance of the last of those.
        """
        majority = votes_to_win(self.n_neighbors, len(self.labels), len(np.unique(self.labels)))
        rows = np.arange(len(nearest.indices))
        votes = np.zeros((len(rows), len(self.classes)), np.int32)
        deciding = np.repeat(nearest.distances[:, -1:], len(self.classes), axis=1)
        for distances, labels in zip(
            nearest.distances.T, self.labels[nearest.indices].T, strict=True
        ):
            votes[rows, labels] += 1
            complete = votes[rows, labels] == majority
            deciding[complete, labels[complete]] = distances[complete]
        return np.where(votes > 0, np.log(deciding + np.finfo(float).tiny), np.inf)


def _without_self(nearest: Neighbors) -> Neighbors:
    """Move a prototype that is the training row itself to the end of that row's list."""
    distances, indices = nearest
    own = distances[:, 0] == 0
    distances[own, 0] = distances[own, -1]
    distances[own], indices[own] = (np.roll(part[own], -1, axis=1) for part in nearest)
    return nearest
