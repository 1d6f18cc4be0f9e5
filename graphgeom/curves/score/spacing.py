"""Vertices at the spacing for which the score's prices are meant."""

import numpy as np

from graphgeom.curves.score.model import Fit, Prices, fit_network

STEP_WIDTHS = 3.0  # The shortest edge, in deviations. A curve can show no detail that is finer.
STEP_ROWS = 1.6  # The fewest rows to an edge.
MOST_REGULAR = 4.0  # However even the rows, a hole counts at most so many times.
WILD_PAIR = 9.0  # A chi-square above this is a change of density, not a chance.


def row_spacing(fit: Fit) -> np.ndarray:
    """The distance between rows along each edge. In a hole it is the hole's own length or more."""
    return fit.network.lengths / (np.minimum(fit.profiles.usual, fit.profiles.count + 0.5) + 1e-9)


def spacing(fit: Fit) -> np.ndarray:
    """The length that each edge should have."""
    return np.maximum(STEP_WIDTHS * fit.profiles.width, STEP_ROWS * row_spacing(fit))


def respaced(fit: Fit, prices: Prices, rounds: int = 2) -> Fit:
    """The fit with vertices as far apart as they should be, moved ``rounds`` times."""
    return fit_network(fit.network.resampled(spacing(fit)), fit.cells, prices, rounds)


def regularity(fit: Fit) -> float:
    """How much less the counts of neighbouring edges vary than those of randomly placed rows."""
    network, count = fit.network, fit.profiles.count
    inner = (network.degrees[network.edges] == 2).all(axis=1)
    a = np.flatnonzero(inner & inner[network.around[1::2] >> 1])
    b = network.around[2 * a + 1] >> 1
    both, share = (
        count[a] + count[b],
        network.lengths[a] / (network.lengths[a] + network.lengths[b] + 1e-100),
    )
    chi = np.minimum(
        (count[a] - both * share) ** 2 / (both * share * (1 - share) + 1e-9), WILD_PAIR
    )
    return min((len(chi) + 2) / (chi.sum() + 2), MOST_REGULAR)
