"""Whether a table is a few directions of signal above a floor of even noise.

Many columns of noise make all edges about equally long, and each hop a false valley. The minor
directions of real data are no such floor: they fall off steadily, and help to tell clusters apart.
"""

import numpy as np

from graphgeom.graphs.subspace import MAX_DIRECTIONS, MIN_NOISE_DIRECTIONS, NEGLIGIBLE, Subspace

PROBE_ROWS = 4 * MAX_DIRECTIONS  # Enough to see whether the signal fills more directions than that.
EVEN_MARGIN = 1.25  # Over the top of the Marchenko-Pastur law, for the error of so few rows.


def signal_space(points: np.ndarray) -> Subspace | None:
    """The directions above the floor and one of the floor's own, or None if there is no floor."""
    probe = points[:: max(len(points) // PROBE_ROWS, 1)][:PROBE_ROWS]
    if points.shape[1] <= MIN_NOISE_DIRECTIONS or _fills_many_directions(probe):
        return None
    space = Subspace.of_signal(points)
    n_varying, n_kept = np.count_nonzero(np.ptp(probe, axis=0)), space.axes.shape[1]
    if n_kept >= min(points.shape[1], MAX_DIRECTIONS):
        return None
    residuals = probe - space.restore(space.reduce(probe))
    floor = np.square(residuals).sum(axis=1).mean() / max(n_varying - n_kept, 1)
    is_even = space.variances[-1] <= EVEN_MARGIN * _noise_edge(*points.shape) * floor
    return space if is_even or floor <= NEGLIGIBLE * space.variances[0] else None


def _fills_many_directions(probe: np.ndarray) -> bool:
    """Whether these few rows already show that the costly search for principal axes would fail."""
    if min(probe.shape) < PROBE_ROWS:
        return False
    centred = probe - probe.mean(axis=0)
    variances = np.linalg.eigvalsh(centred @ centred.T)[::-1]
    minor = variances[MAX_DIRECTIONS:]
    return bool(
        minor[0] > max(_noise_edge(*probe.T.shape) * minor.mean(), NEGLIGIBLE * variances[0])
    )


def _noise_edge(n_rows: int, n_columns: int) -> float:
    """The largest variance of even noise over its mean, by the Marchenko-Pastur law."""
    return (1 + (n_columns / n_rows) ** 0.5) ** 2
