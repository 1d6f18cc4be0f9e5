"""The prices of near misses: an end that stops just short of a strand, and a loop with no hole."""

import numpy as np

from graphgeom.curves.geometry import norm
from graphgeom.curves.schema import Network
from graphgeom.curves.score.model import Fit
from graphgeom.curves.score.spacing import row_spacing
from graphgeom.graphs.search import nearest_neighbors

CONTACT = 14.0  # In nats.
TAIL = 5  # In edges. So near to an end, its strand cannot have come round to it.
REACH_WIDTHS, REACH_ROWS = 4.2, 3.0  # Nothing is paid beyond either, in deviations or in spacings,
NEAR = 0.3  # and all within this share of that.


def beside(network: Network) -> np.ndarray:
    """For each vertex, the nearest of another strand, or -1. A free end may also meet its own."""
    groups = np.where(network.degrees > 2, network.n_strands, network.strand[network.edge_at])
    found = nearest_neighbors(network.vertices, 1, groups=groups)
    nearest, tips = found.indices[:, 0].astype(np.intp), np.flatnonzero(network.free)
    own = first_foreign(network, tips, network.vertices[tips])
    closer = (own >= 0) & (
        norm(network.vertices[own] - network.vertices[tips]) < found.distances[tips, 0]
    )
    nearest[tips[closer]] = own[closer]
    return nearest


def first_foreign(network: Network, tips: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The vertex nearest to each place that is not on the way to its free end, or -1."""
    gaps, near = nearest_neighbors(network.vertices, min(2 * TAIL, len(network.vertices)), places)
    edge, last = network.edge_at[near], network.edge_at[tips, None]
    way = np.abs(network.along[edge] - network.along[last])
    foreign = (network.strand[edge] != network.strand[last]) | (
        (np.abs(edge - last) > TAIL) & (way > 3 * gaps)
    )
    return np.where(foreign.any(axis=1), near[np.arange(len(tips)), foreign.argmax(axis=1)], -1)


def contact_prices(fit: Fit, nearest: np.ndarray) -> np.ndarray:
    """What each vertex would pay as a free end, given the vertex `beside` it."""
    network = fit.network
    reach = np.maximum(REACH_WIDTHS * fit.profiles.width, REACH_ROWS * row_spacing(fit))[
        network.edge_at
    ]
    # A busier strand hides a quiet one's rows for longer: a width for each factor of e.
    mass, width = fit.cells.mass * fit.membership, fit.profiles.width[network.edge_at]
    busy = (
        fit.per_edge(mass * np.log(fit.cells.clutter.max() / fit.cells.clutter))
        / (fit.per_edge(mass) + 1e-9)
    )[network.edge_at]
    reach = np.maximum(reach, reach[nearest]) + width[nearest] * np.maximum(busy[nearest] - busy, 0)
    gap = norm(network.vertices[nearest] - network.vertices) / reach
    return CONTACT * ((1 - gap) / (1 - NEAR)).clip(0, 1) * (nearest >= 0)


def twin_prices(network: Network) -> np.ndarray:
    """What each strand pays for closing a loop too small to have a hole: with another, or alone."""
    u, v = np.sort(network.terminals).T
    small = (np.diff(network.offsets) <= 2 * TAIL) & (network.degrees[u] > 2)
    _, pair, counts = np.unique(
        (u * len(network.vertices) + v + 1) * small, return_inverse=True, return_counts=True
    )
    return CONTACT * (small & ((counts[pair] > 1) | (u == v)))


def total_score(fit: Fit) -> float:
    """The fit's score, less the prices of its contacts and of its smallest loops."""
    ends = contact_prices(fit, beside(fit.network)) @ fit.network.free
    return fit.score - float(ends + twin_prices(fit.network).sum() / 2)
