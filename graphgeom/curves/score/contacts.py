"""The price of an end that stops just short of another strand, which chance seldom brings about."""

import numpy as np

from graphgeom.curves.geometry import norm
from graphgeom.curves.schema import Network
from graphgeom.curves.score.model import Fit
from graphgeom.curves.score.spacing import spacing
from graphgeom.graphs.search import nearest_neighbors

CONTACT = 8.0  # In nats, for an end within NEAR of another strand; nothing from FAR on.
NEAR, FAR = 0.8, 1.5  # In edges of the usual length.


def beside(network: Network) -> np.ndarray:
    """For each vertex, the nearest of another strand or else its own strand's other end; or -1."""
    groups = np.where(network.degrees > 2, network.n_strands, network.strand[network.edge_at])
    found = nearest_neighbors(network.vertices, 1, groups=groups)
    nearest, ends = found.indices[:, 0].astype(np.intp), network.terminals
    for u, v in (ends[np.diff(network.offsets) > 3].T[::way] for way in (1, -1)):
        closer = network.free[u] & (
            norm(network.vertices[u] - network.vertices[v]) < found.distances[u, 0]
        )
        nearest[u[closer]] = v[closer]
    return nearest


def contact_prices(fit: Fit, nearest: np.ndarray) -> np.ndarray:
    """What each vertex would pay as a free end, given the vertex `beside` it."""
    network, step = fit.network, spacing(fit)[fit.network.edge_at]
    gap = norm(network.vertices[nearest] - network.vertices) / np.maximum(step, step[nearest])
    return CONTACT * ((FAR - gap) / (FAR - NEAR)).clip(0, 1) * (nearest >= 0)


def total_score(fit: Fit) -> float:
    """The fit's score, less the price of its contacts."""
    return fit.score - float(contact_prices(fit, beside(fit.network)) @ fit.network.free)
