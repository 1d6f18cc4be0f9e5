"""What each cell's nearest neighbours say, before there is any curve."""

import math
from typing import NamedTuple

import numpy as np

from graphgeom._runtime import jit
from graphgeom.curves.segments.levels import Level
from graphgeom.graphs.tree import offer

N_SHAPE, N_DENSITY = 4, 8  # Neighbours: few enough to lie on one sparse strand; enough to count.
ALIGNED = 0.25  # Of a round neighbourhood's variance across its line. Chance seldom leaves less.
# In thicknesses of a neighbourhood: the scale below which chance holes tear a sheet into a net. In
# the plane such a net scores badly anyway. In space it would win, and must not be offered.
FRAYED, FRAYED_IN_SPACE = 3.0, np.array([[5.0], [3.4]])


class Neighborhoods(NamedTuple):
    """For each cell."""

    grain: np.ndarray  # the standard deviation of its neighbours about their line
    finest: np.ndarray  # the least scale at which it is part of anything
    density: np.ndarray  # allowing for neighbours that lie along a line
    aligned: np.ndarray  # whether they do


def survey(level: Level, rounding: float) -> Neighborhoods:
    """Rows on a lattice, or rounded, form lines that are no curves. Their grain rules those out."""
    (n, d), across = level.points.shape, level.points.shape[1] - 1
    gaps, near = np.full((n, N_DENSITY), np.inf), np.full((n, N_DENSITY), n, np.int32)
    spread = np.zeros((2, 2, n))
    _shapes(level, gaps, near, np.zeros((N_DENSITY + 1, d)), spread)
    (total, major), known = spread.transpose(1, 0, 2), near < n
    minor = np.maximum(1.2 * (total - major), 0)  # Their root sum of squares overrates the first.
    usual = np.median(gaps[:, 0][known[:, 0]]) if known.any() else 1.0
    gaps[~known] = 0
    gaps = np.column_stack(
        [gaps[:, :2].max(axis=1), gaps.max(axis=1)]
    )  # To the second, and the last.
    gaps = np.where(gaps > 0, gaps, max(usual, 1e-9))
    near = np.where(known, near, np.arange(n, dtype=np.int32)[:, None])
    frayed = (
        FRAYED * np.sqrt(minor[0]) if d == 2 else (FRAYED_IN_SPACE * np.sqrt(minor)).min(axis=0)
    )
    finest = np.log(np.maximum(1.1 * gaps[:, 0], frayed))
    finest, mass = (sum(v[column] for column in near.T) / N_DENSITY for v in (finest, level.mass))
    grain = np.maximum(np.sqrt(minor[0] / across), np.maximum(0.01 * gaps[:, 0], rounding / 2))
    flatness = np.minimum((minor[1] + rounding**2) / across / (total[1] / d + 1e-100), 1)
    ball = math.pi ** (d / 2) / math.gamma(d / 2 + 1) * np.maximum(gaps[:, -1], rounding) ** d
    volume = ball * np.maximum(flatness ** (across / 2), 1e-6) + 1e-300
    density = (N_DENSITY - 1) * mass / volume
    return Neighborhoods(
        grain, np.maximum(np.exp(finest), 1.2 * rounding), density, flatness < ALIGNED
    )


@jit(fastmath={"reassoc"})
def _shapes(
    level: Level, gaps: np.ndarray, near: np.ndarray, offsets: np.ndarray, spread: np.ndarray
) -> None:
    """List the nearest neighbours. With few and with all, ``spread`` gets the sum of the principal
    variances and their root sum of squares, which is the largest if the others are small.
    """
    for node in range(len(near)):
        for entry in range(level.indptr[node], level.indptr[node + 1]):
            offer(gaps, near, node, np.float64(level.gaps[entry]), level.indices[entry])
        for size in range(2):
            count = 1 + min(
                N_DENSITY if size else N_SHAPE, level.indptr[node + 1] - level.indptr[node]
            )
            for j in range(offsets.shape[1]):
                mean = offsets[0, j] = 0.0
                for i in range(1, count):
                    offsets[i, j] = level.points[near[node, i - 1], j] - level.points[node, j]
                    mean += offsets[i, j] / count
                for i in range(count):
                    offsets[i, j] -= mean
            total = square = 0.0
            for a in range(count):
                for b in range(a + 1):
                    inner = 0.0
                    for j in range(offsets.shape[1]):
                        inner += offsets[a, j] * offsets[b, j]
                    total += inner * (a == b)
                    square += inner * inner * (2 - (a == b))
            spread[size, 0, node], spread[size, 1, node] = total / count, np.sqrt(square) / count
