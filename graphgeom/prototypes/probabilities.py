"""Class probabilities from the distances to the prototypes."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from graphgeom._validation import Matrix
from graphgeom.prototypes.deciders import Prototypes

N_CALIBRATING = 2000  # Rows enough to set two numbers.
# The prototypes were fitted to the calibrating rows, which may therefore all look safe. So the
# sharpness may not exceed that of the margin by much, and one imagined row is always a surprise.
SHARPNESSES = np.geomspace(0.5, 24, 18)
NOISES = np.geomspace(1e-4, 0.9, 24)
TIE_BREAK = 1e-9  # In log distance: enough to make the winner of the vote the likeliest class.


class Calibration(NamedTuple):
    """A class's probability goes as ``distance ** -sharpness``, but for an even share of noise."""

    sharpness: float
    noise: float

    def probabilities(self, log_distances: np.ndarray, winners: np.ndarray) -> np.ndarray:
        """By row and class. A vote of several may elect a class that is not the nearest."""
        log_distances = log_distances.copy()
        log_distances[np.arange(len(winners)), winners] = log_distances.min(axis=1) - TIE_BREAK
        present = np.isfinite(log_distances)
        shares = softmax(-self.sharpness * log_distances, axis=1)
        return (1 - self.noise) * shares + self.noise * present / present.sum(axis=1, keepdims=True)


def class_log_distances(
    prototypes: Prototypes, n_classes: int, majority: int, rows: Matrix, *, training: bool = False
) -> np.ndarray:
    """By row and class, the log distance of the prototype that would complete a ``majority``.

    A ``training`` row that is itself a prototype does not see itself.
    """
    distances = np.full((rows.shape[0], n_classes), np.inf)
    for label in np.unique(prototypes.labels):
        found = prototypes.of_class(label, rows, majority + training).distances
        distances[:, label] = np.where(found[:, 0] == 0, found[:, -1], found[:, majority - 1])
    return np.log(distances + np.finfo(float).tiny)


def calibrate(
    log_distances: np.ndarray, labels: np.ndarray, weights: np.ndarray, power: int
) -> Calibration:
    """The calibration of least log loss. The metric is the ``power`` of these distances."""
    n_classes, rows = np.isfinite(log_distances[0]).sum(), np.arange(len(labels))
    sharpnesses, weights = power * SHARPNESSES, weights / weights.mean()

    def likelihoods(sharpness: float) -> np.ndarray:
        shares = softmax(-sharpness * log_distances, axis=1)[rows, labels]
        chances = np.outer(1 - NOISES, shares) + NOISES[:, None] / n_classes
        return np.log(chances) @ weights + np.log(NOISES)

    table = np.array([likelihoods(sharpness) for sharpness in sharpnesses])
    row, column = np.unravel_index(table.argmax(), table.shape)
    return Calibration(float(sharpnesses[row]), float(NOISES[column]))
