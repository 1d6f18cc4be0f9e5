"""The metrics, and how most of them reduce to a norm that a tree can search."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from graphgeom.graphs.sphere import chord_to_degrees, to_sphere


class Norm(NamedTuple):
    """A metric as an increasing function of the 1-, 2- or max-norm between embedded rows."""

    order: float
    embed: Callable[[np.ndarray], np.ndarray] = np.asarray
    distance: Callable[[np.ndarray], np.ndarray] = np.asarray


def check_directions(sizes: np.ndarray) -> np.ndarray:
    """Return the rows' norms, or raise if one is zero."""
    if not sizes.all():
        raise ValueError(
            f"Row {sizes.argmin()} has no direction, so its cosine or correlation distance is "
            "undefined. Drop the row, or use another metric."
        )
    return sizes


def _directions(points: np.ndarray) -> np.ndarray:
    return points / check_directions(np.linalg.norm(points, axis=1, keepdims=True))


def _centred_directions(points: np.ndarray) -> np.ndarray:
    points = points - points[:, :1]  # A constant row becomes exactly zero.
    return _directions(points - points.mean(axis=1, keepdims=True))


def _one_minus_cosine(chord: np.ndarray) -> np.ndarray:
    return chord**2 / 2


NORMS = {
    "euclidean": Norm(2.0),
    "sqeuclidean": Norm(2.0, distance=np.square),
    "manhattan": Norm(1.0),
    "cityblock": Norm(1.0),
    "chebyshev": Norm(np.inf),
    "cosine": Norm(2.0, _directions, _one_minus_cosine),
    "correlation": Norm(2.0, _centred_directions, _one_minus_cosine),
    "lonlat": Norm(2.0, to_sphere, chord_to_degrees),
}
# No tree prunes these, so every pair is measured.
PAIRWISE = ("braycurtis", "canberra", "hamming", "jaccard")
METRICS = (*NORMS, *PAIRWISE, "precomputed")


def paired_distances(a: np.ndarray, b: np.ndarray, metric: str = "euclidean") -> np.ndarray:
    """The distance from each row of ``a`` to the same row of ``b``."""
    if metric not in NORMS:
        return np.array([cdist([p], [q], metric).item() for p, q in zip(a, b, strict=True)])
    norm = NORMS[metric]
    return norm.distance(np.linalg.norm(norm.embed(a) - norm.embed(b), norm.order, axis=1))
