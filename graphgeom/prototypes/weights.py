"""How much each row counts in the margin."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphgeom._parameters import Number, check_parameter

type ClassWeight = Mapping[Any, float] | str | None

CLASS_WEIGHTS = (None, "balanced", Mapping)
# A class is well parted if this share of its rows is classified correctly by all the other rows.
# Favouring such a class takes little from the others, since few of their rows lie among its own.
WELL_PARTED = 0.9


def weigh_classes(
    weights: np.ndarray, class_weight: ClassWeight, classes: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """The rows' ``weights`` times those of their classes, as scikit-learn defines them."""
    check_parameter("class_weight", class_weight, *CLASS_WEIGHTS)
    if isinstance(class_weight, Mapping):
        weights = weights * _listed_weights(class_weight, classes.tolist())[labels]
    elif class_weight == "balanced":
        weights = weights * _balancing_factors(labels, weights)[labels]
    if not weights.any():
        raise ValueError("Every row's weight is zero. Give some rows a positive weight.")
    return weights


def protect_parted_classes(
    weights: np.ndarray, labels: np.ndarray, correct: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Raise each small, well-parted class towards the total weight of an average class.

    ``correct`` marks the rows that their neighbours classify correctly, and ``counts`` says how
    many rows each stands for. A class that is light only by the user's weights stays so.
    """
    parted = np.bincount(labels, correct) >= WELL_PARTED * np.bincount(labels)
    factors = np.minimum(_balancing_factors(labels, counts), _balancing_factors(labels, weights))
    return weights * np.where(parted, np.maximum(factors, 1), 1)[labels]


def softness(weights: np.ndarray) -> float:
    """The factor on the margin's exponent: 1 for equal weights, less if a few rows carry most.

    Uneven weights shrink the effective sample size, and a sharp margin would then fit the few heavy
    rows one by one. So the margin widens as the standard error of a weighted mean does.
    """
    weights = weights[weights > 0] / weights.max()
    return float(weights.mean() / np.sqrt(np.mean(weights**2)))


def _balancing_factors(labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each class, the factor that brings its total weight to the average."""
    totals = np.bincount(labels, weights)
    average = totals.sum() / max(int(np.count_nonzero(totals)), 1)
    return average / np.where(totals > 0, totals, np.inf)


def _listed_weights(class_weight: Mapping[Any, float], names: list) -> np.ndarray:
    for name, weight in class_weight.items():
        check_parameter(f"class_weight[{name!r}]", weight, Number(0))
    unknown = [name for name in class_weight if name not in names]
    unlisted = [name for name in names if name not in class_weight]
    if unknown and unlisted:  # Either alone is harmless; together they suggest a misspelling.
        raise ValueError(
            f"class_weight names {unknown[0]!r}, which is not a class of y, and leaves out "
            f"{unlisted[0]!r}, which is. Use the labels of y as keys."
        )
    return np.array([class_weight.get(name, 1) for name in names], float)
