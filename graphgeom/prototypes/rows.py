"""Sets of row numbers."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from graphgeom._validation import Matrix
from graphgeom.graphs.partition import members
from graphgeom.prototypes.training import TrainingSet


def distinct(numbers: np.ndarray) -> np.ndarray:
    """`numpy.unique` by sorting, which on a million row numbers is many times quicker."""
    numbers = np.sort(numbers)
    return numbers[np.diff(numbers, prepend=-1) > 0]


def without(rows: np.ndarray, dropped: Any) -> np.ndarray:
    """Those of ``rows`` that are not among ``dropped``."""
    return rows[~np.isin(rows, dropped)]


def central_row(points: Matrix | None, rows: np.ndarray) -> int:
    """Of ``rows``, the one nearest their mean; without coordinates, the first."""
    if points is None:
        return int(rows[0])
    group = points[rows]
    if issparse(group):
        return int(rows[((group * group).sum(axis=1) - 2 * group @ group.mean(axis=0)).argmin()])
    return int(rows[np.square(group - group.mean(axis=0)).sum(axis=1).argmin()])


def cover_classes(data: TrainingSet, rows: np.ndarray) -> np.ndarray:
    """``rows``, then the most central row of each class that has weight but none among them."""
    missing = without(np.flatnonzero(np.bincount(data.labels, data.weights)), data.labels[rows])
    classes = members(data.labels) if len(missing) else []
    groups = (classes[label][data.weights[classes[label]] > 0] for label in missing)
    return np.r_[rows, [central_row(data.points, group) for group in groups]].astype(np.intp)
