"""Vectors, segments and polylines as arrays."""

import numpy as np


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...j,...j->...", a, b)


def norm(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Directions; a zero vector stays zero."""
    size = norm(vectors)[..., None]
    return vectors / np.where(size > 0, size, 1.0)


def angle(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between vectors, in radians; 0 if either is zero."""
    a, b = unit(a), unit(b)
    return np.arccos(dot(a, b).clip(-1, 1)) * (a.any(axis=-1) & b.any(axis=-1))


def foot(
    points: np.ndarray, starts: np.ndarray, stops: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How far along a segment, from 0 to 1, a point is nearest, and how near. Shapes broadcast."""
    step, offset = stops - starts, points - starts
    square = dot(step, step)
    along = (dot(offset, step) / np.where(square > 0, square, 1.0)).clip(0, 1)
    return along, norm(offset - along[..., None] * step)


def arc_lengths(vertices: np.ndarray) -> np.ndarray:
    """The distance along a polyline to each of its vertices."""
    return running_total(norm(vertices[1:] - vertices[:-1]))


def running_total(values: np.ndarray) -> np.ndarray:
    """The sums of the first 0, 1, 2, ... values."""
    return np.cumulative_sum(values, include_initial=True)


def ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The integers of several ranges in turn: which range each is from, and the integer."""
    counts = stops - starts
    owner = np.arange(len(counts)).repeat(counts)
    return owner, np.arange(len(owner)) + (stops - counts.cumsum())[owner]


def group_means(groups: np.ndarray, values: np.ndarray, weights: np.ndarray, n: int) -> np.ndarray:
    """The weighted mean of the rows of ``values`` in each of ``n`` groups; 0 for an empty one."""
    total = np.bincount(groups, weights, n)
    share = weights / np.where(total > 0, total, 1.0)[groups]
    return np.column_stack([np.bincount(groups, share * column, n) for column in values.T])
