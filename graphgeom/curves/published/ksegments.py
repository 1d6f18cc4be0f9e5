"""Verbeek, Vlassis and Kröse's soft K-segments."""

from collections.abc import Iterator
from typing import NamedTuple

import networkx as nx
import numpy as np

from graphgeom.curves.geometry import dot, unit
from graphgeom.curves.published.hamiltonian import hamiltonian_path
from graphgeom.curves.segments.graph import segment_graph

HALF_LENGTH = 1.5  # Standard deviations to either side of a segment's centre.
MIN_WON = 3  # The other rows that a new segment must win.
MAX_ROWS = 3000  # Enough to place the segments; each insertion compares rows in pairs.
N_CANDIDATES = 100
MAX_REFITS = 40
STABLE = 5e-4  # The relative change in squared distance at which refitting stops.
MAX_SEGMENTS = 30  # The default limit, for rows enough. A spiral of three turns needs about 25.


class _Lines(NamedTuple):
    centres: np.ndarray
    axes: np.ndarray
    half_lengths: np.ndarray


class _Step(NamedTuple):
    """The segments after one insertion."""

    lines: _Lines
    mass: np.ndarray
    mean_square: float


def soft_segments(
    points: np.ndarray,
    weights: np.ndarray,
    *,
    n_segments: int | None = None,
    max_segments: int | None = None,
    noise: float | None = None,
    angle_penalty: float | None = None,
) -> nx.Graph:
    """The segment graph of weighted rows, with ``n_segments`` or else the best number.

    The best number minimises ``log(length) + mean(distance**2) / (2 * noise**2)`` for the linked
    path. By default ``noise`` comes from the residuals of the likeliest path, and no path with more
    segments is considered: those only wind about inside the noise.
    """
    centre, n_rows = points.mean(axis=0), len(points)
    # Every so many rows, from the centre outwards, are a sample that a rotation does not change.
    sample = np.argsort(np.linalg.norm(points - centre, axis=1), kind="stable")
    sample = sample[:: -(-n_rows // MAX_ROWS)]
    points, weights = points[sample] - centre, weights[sample] / weights[sample].sum()
    size = np.abs(points).max() or 1.0
    limit = n_segments or max_segments or min(round(np.sqrt(n_rows)), MAX_SEGMENTS)
    steps = list(_insertions(points / size, weights, limit, noise and (noise / size) ** 2))

    def graph(step: _Step, variance: float) -> nx.Graph:
        centres, axes, half_lengths = step.lines
        ends = centres[:, None] + [[-1], [1]] * (half_lengths[:, None] * axes)[:, None]
        return segment_graph(
            centre + size * ends, width=size * np.sqrt(variance), mass=n_rows * step.mass
        )

    steps = steps[-1:] if n_segments else steps
    paths = (hamiltonian_path(graph(step, 0.0), angle_penalty=angle_penalty) for step in steps)
    log_lengths = np.log([max(path.size("weight") / size, 1e-12) for path in paths])
    mean_squares = np.array([step.mean_square for step in steps])
    variances = np.array([_variance(mean_square, points) for mean_square in mean_squares])
    # The likelihood of each path under its own residuals, with BIC's cost for its segments.
    cost = (points.shape[1] + 1) * np.log(len(points)) / len(points) * np.arange(len(steps))
    likeliest = np.argmin(log_lengths + max(points.shape[1] - 1, 1) / 2 * np.log(variances) + cost)
    variance = (noise / size) ** 2 if noise else variances[likeliest]
    last = len(steps) if noise else likeliest + 1
    return graph(steps[np.argmin((log_lengths + mean_squares / (2 * variance))[:last])], variance)


def _variance(mean_square: float, points: np.ndarray) -> float:
    """Of the noise in each direction across a segment."""
    return max(mean_square / max(points.shape[1] - 1, 1), 1e-12)


def _insertions(
    points: np.ndarray, weights: np.ndarray, limit: int, variance: float | None
) -> Iterator[_Step]:
    norms, lines = dot(points, points), _through(points, weights)
    candidates = points[:: -(-len(points) // N_CANDIDATES)]
    to_candidates = (dot(candidates, candidates)[:, None] + norms - 2 * candidates @ points.T).clip(
        0
    )
    for _ in range(limit):
        lines, mass, squares = _refit(points, norms, weights, lines, variance)
        yield _Step(lines, mass, weights @ squares)
        savings = (squares - to_candidates).clip(0)
        gains = savings @ weights * ((savings > 1e-12).sum(axis=1) > MIN_WON)
        if not gains.any():
            return
        won = savings[gains.argmax()] > 0
        lines = _Lines(
            *map(np.concatenate, zip(lines, _through(points[won], weights[won]), strict=True))
        )


def _through(points: np.ndarray, weights: np.ndarray) -> _Lines:
    """One segment, on the first principal component."""
    weights = weights / weights.sum()
    centre = weights @ points
    _, deviations, axes = np.linalg.svd(
        np.sqrt(weights)[:, None] * (points - centre), full_matrices=False
    )
    return _Lines(centre[None], axes[:1], HALF_LENGTH * deviations[:1])


def _refit(
    points: np.ndarray,
    norms: np.ndarray,
    weights: np.ndarray,
    lines: _Lines,
    variance: float | None,
) -> tuple[_Lines, np.ndarray, np.ndarray]:
    """Stable segments, their shares of the rows, and each row's squared distance to the nearest."""
    before = np.inf
    for refits_left in range(MAX_REFITS, -1, -1):
        centres, axes, half_lengths = lines
        along = axes @ points.T - dot(axes, centres)[:, None]
        within = along.clip(-half_lengths[:, None], half_lengths[:, None])
        squares = (
            norms
            + dot(centres, centres)[:, None]
            - 2 * centres @ points.T
            - within * (2 * along - within)
        )
        nearest = squares.min(axis=0)
        now = weights @ nearest.clip(0)
        # Measured from the nearest segment, a wild row's memberships cannot all underflow.
        shares = np.exp(
            ((nearest - squares) / (2 * (variance or _variance(now, points)))).clip(-50)
        )
        shares *= weights / shares.sum(axis=0)
        mass = shares.sum(axis=1)
        if not refits_left or abs(before - now) <= STABLE * now:
            break
        before, lines = now, _principal_lines(points, shares / mass[:, None], axes)
    return lines, mass, nearest.clip(0)


def _principal_lines(points: np.ndarray, shares: np.ndarray, axes: np.ndarray) -> _Lines:
    """Each segment's weighted first principal component, by power iteration from its last axis."""
    centres = shares @ points
    for _ in range(2):
        pull = (shares * (axes @ points.T - dot(axes, centres)[:, None])) @ points
        variances, axes = dot(pull, axes), unit(pull)
    return _Lines(centres, axes, HALF_LENGTH * np.sqrt(variances.clip(0)))
