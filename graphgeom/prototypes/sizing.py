"""The smallest budget that keeps accuracy, judged on held-out training rows."""

import math
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from graphgeom._runtime import map_threads
from graphgeom.prototypes.measuring import embed, embedded_metric
from graphgeom.prototypes.training import TrainingSet
from graphgeom.prototypes.voting import elect, nearest_voters
from graphgeom.prototypes.weights import protect_parted_classes

N_FOLDS = 5
ENOUGH_HELD_OUT = 3000  # They measure a difference in accuracy to about half a point.
PRECISION = 1.25  # Held-out rows cannot tell apart two budgets within this ratio.


def smallest_share(
    data: TrainingSet, selector: Any, tolerance: float, rng: np.random.Generator
) -> float:
    """Bisect for the least ``retention`` with which a `PrototypeSelector` keeps accuracy."""
    rows, _, labels = data.counted_rows()
    if len(rows) < N_FOLDS:
        return 1.0
    points, weights = embed(data.points[rows], selector.metric), data.weights[rows]
    metric, folds = embedded_metric(selector.metric), _held_out_folds(labels, rng)

    def classify(share: float, held_out: np.ndarray) -> np.ndarray:
        kept = np.delete(np.arange(len(labels)), held_out)
        if share < 1:
            trial = clone(selector).set_params(retention=share)
            kept = kept[trial.fit(points[kept], labels[kept], weights[kept]).sample_indices_]
        voters = nearest_voters(points[kept], selector.n_neighbors, points[held_out], metric)
        return elect(labels[kept], voters) == labels[held_out]

    def correct(share: float) -> np.ndarray:
        label = f"trying {share:.2%} of the rows"
        return np.concatenate(map_threads(partial(classify, share), folds, label))

    tested, with_all_rows = np.concatenate(folds), correct(1.0)
    stakes = weights[tested]
    if selector.class_weight is None:
        stakes = protect_parted_classes(stakes, labels[tested], with_all_rows, np.ones(len(tested)))
    needed = np.average(with_all_rows, weights=stakes) - tolerance
    # The lower bound stays below one row for each class, so that this budget is tried too.
    too_few, enough = float(labels.max() + 1) / len(labels) / PRECISION, 1.0
    while enough > PRECISION * too_few:
        share = math.sqrt(too_few * enough)
        accuracy = np.average(correct(share), weights=stakes)
        too_few, enough = (too_few, share) if accuracy >= needed else (share, enough)
    return enough


def _held_out_folds(labels: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """The rows of stratified folds, as many as it takes to hold out enough rows."""
    fold = np.empty(len(labels), int)
    fold[np.lexsort((rng.random(len(labels)), labels))] = np.arange(len(labels)) % N_FOLDS
    n_folds = min(math.ceil(N_FOLDS * ENOUGH_HELD_OUT / len(labels)), N_FOLDS)
    return [np.flatnonzero(fold == number) for number in range(n_folds)]
