"""The few directions in which a wide table varies by more than noise."""

import numpy as np

from graphgeom._parameters import make_rng
from graphgeom._runtime import map_blocks
from graphgeom.graphs.subspace import (
    MIN_NOISE_DIRECTIONS,
    NEGLIGIBLE,
    NOISE_CEILING,
    WILD,
    Subspace,
)

MAX_DIRECTIONS = 64  # Each node keeps a square matrix of this size.
SKETCH_DIRECTIONS = 80  # The spare directions make the leading ones accurate.
SKETCH_ROUNDS = 2
MAX_SKETCH_ROWS = 10_000
NOISE_MARGIN = 1.2  # Over the top of the Marchenko-Pastur law, which finite tables pass a little.


def leading_space(points: np.ndarray, count: int = MAX_DIRECTIONS) -> Subspace:
    """At least ``count`` principal axes, found in a wide table by randomised subspace iteration."""
    size = count + SKETCH_DIRECTIONS - MAX_DIRECTIONS
    if min(points.shape) <= 2 * size:
        return Subspace.principal(points)
    sample = points[:: -(-len(points) // MAX_SKETCH_ROWS)]
    few = sample[:: -(-len(sample) // size)]
    origin, unit = np.median(few, axis=0), np.median(np.ptp(few, axis=0)) or np.ptp(sample) or 1.0
    centred = np.empty(sample.shape, np.float32)  # Precise enough for the axes, and twice as quick.
    map_blocks(lambda b: np.divide(sample[b] - origin, unit, out=centred[b]), len(sample), size)
    reach = np.sqrt(np.vecdot(centred, centred))
    tame = reach <= (WILD * np.quantile(reach, 0.9) or np.inf)  # Wild rows must not steer the axes.
    centred = centred if tame.all() else centred[tame]
    middle = centred.mean(axis=0)
    centred -= middle
    basis = make_rng(0).standard_normal((points.shape[1], size))
    for _ in range(SKETCH_ROUNDS):
        basis = np.linalg.qr(((centred @ basis.astype(np.float32)).T @ centred).T.astype(float))[0]
    inner = Subspace.principal((centred @ basis.astype(np.float32)).astype(float))
    return Subspace(
        origin + unit * middle.astype(float), basis @ inner.axes, unit**2 * inner.variances
    )


def occupied_space(points: np.ndarray, at_least: int = 1) -> Subspace:
    """The leading principal axes along which ``points`` vary at all."""
    space = leading_space(points, max(MAX_DIRECTIONS, at_least))
    rank = int(np.sum(space.variances > NEGLIGIBLE * space.variances[0]))
    return space.leading(max(min(rank, MAX_DIRECTIONS), at_least))


def coordinates(points: np.ndarray) -> np.ndarray:
    """``points`` along the axes of `occupied_space`."""
    return occupied_space(points).reduce(points)


def signal_space(points: np.ndarray) -> Subspace:
    """The principal axes without the empty ones, and without all but one of pure noise."""
    space, (n_rows, n_columns) = leading_space(points), points.shape
    variances = space.variances[space.variances >= NEGLIGIBLE * space.variances[0]]
    if len(space.variances) == min(n_rows, n_columns):
        n_columns = len(variances) if len(variances) < n_rows - 1 else n_columns
        noise = np.median(variances) * len(variances) / n_columns
    else:
        sample = points[:: -(-n_rows // SKETCH_DIRECTIONS)]
        rest = sample - space.restore(space.reduce(sample))
        noise = np.median(np.square(rest).sum(axis=1)) / (n_columns - len(variances))
    edge = NOISE_MARGIN * noise * (1 + np.sqrt(n_columns / n_rows)) ** 2
    n_noise = np.sum(variances < min(edge, NOISE_CEILING * variances[0]))
    dropped = n_noise - 1 if n_noise >= MIN_NOISE_DIRECTIONS else 0
    return space.leading(min(len(variances) - dropped, MAX_DIRECTIONS))
