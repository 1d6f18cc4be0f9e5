"""Smooth curves, and what their graph says about the rows around them."""

from typing import Any

import networkx as nx
import numpy as np

from graphgeom._parameters import Number, check_parameter
from graphgeom._runtime import progress, running
from graphgeom.curves.cloud import Cloud
from graphgeom.curves.linking.moves import Proposer
from graphgeom.curves.linking.trials import try_moves
from graphgeom.curves.schema import Network
from graphgeom.curves.score.model import Fit, Prices, fit_network
from graphgeom.curves.score.profiles import Section
from graphgeom.curves.score.spacing import respaced
from graphgeom.curves.smoothing.strands import evenly_spaced, smoothed

SMOOTHNESS = Number(1e-6, 1e6)
ROUNDS = 2  # The second sees the rows from a smooth curve. More do not lower the error.
PRICES = Prices(memory=50.0)  # With the shape settled, steady widths beat local ones.
DOUBT = 20.0  # In nats: the best margin that chance gives a false strand, among the many tried.
NOISE = 3.0  # In deviations. However much clutter there is, a nearer row is not taken for it.


def smooth_curves(G: nx.Graph, X: Any, *, smoothness: float = 1.0) -> nx.Graph:
    """Replace each strand of a network by a spline through the middle of its rows.

    The topology stays as it is, and so do nodes with ``pinned=True``.

    Parameters
    ----------
    G, X
        As for `refine_network`.
    smoothness : float
        Above 1 for stiffer curves than the rows call for, below 1 for looser; try 10 and 0.1.

    Returns
    -------
    networkx.Graph
        Nodes have the noise's standard deviation as ``width``, the share of all rows for each unit
        of length as ``density``, and the distance beyond which a row is clutter as ``reach``; in a
        tube also its radius, ``hollow``. Edges have their rows' ``count`` and root mean square
        distance, ``radius``, and their strand's ``confidence``.

    See Also
    --------
    refine_network : Finds the topology.
    PrincipalCurves.from_graph : Makes a model of the result.

    Examples
    --------
    >>> import graphgeom as gg, numpy as np
    >>> X = np.c_[np.cos(np.r_[0:3:60j]), np.sin(np.r_[0:3:60j])]
    >>> rough = gg.link_segments(gg.segment_graph([[(1, 0), (0, 1)], [(0, 1), (-1, 0)]]))
    >>> round(gg.smooth_curves(rough, X).size("weight"), 1)
    3.0
    """
    check_parameter("smoothness", smoothness, SMOOTHNESS)
    with running():
        cloud = Cloud.of(X, G)
        rough = respaced(cloud.fit(cloud.read(G), 0), cloud.prices)
        fit = _settled(evenly_spaced(rough), cloud, smoothness)
        return described(fit, cloud, _confidence(rough, cloud.prices), G)


def _settled(network: Network, cloud: Cloud, smoothness: float) -> Fit:
    """Fit splines to the rows, and the rows to the splines, in turn."""
    # The grain guards the topology from lattices. Here it would only blunt exact corners.
    cells = cloud.untempered._replace(grain=cloud.cells.grain / 4)
    fit = fit_network(network, cells, PRICES, rounds=0)
    for _ in progress(range(ROUNDS), "smoothing"):
        fit = fit_network(smoothed(fit, smoothness), cells, PRICES, rounds=0, start=fit.feet.edge)
    return fit


def _confidence(fit: Fit, prices: Prices) -> np.ndarray:
    """For each strand, from 0 to 1, by the margin with which it beats its own absence."""
    network, proposer = fit.network, Proposer(fit)
    margin = network.per_strand(fit.per_edge(fit.gain) - fit.price)
    if network.n_strands > 1:
        moves = proposer.all_of([Proposer.drops])
        margin[network.strand[moves.start]] = -try_moves(proposer, moves, prices).gain
    return -np.expm1(-np.maximum(margin, 0) / DOUBT)


def described(fit: Fit, cloud: Cloud, confidence: np.ndarray, G: nx.Graph) -> nx.Graph:
    network, mass = fit.network, fit.membership * fit.cells.mass
    stretch, held = cloud.frame.stretch(network.vertices), fit.per_edge(mass) + 1e-100
    hidden = float(np.average(cloud.residuals, weights=mass + 1e-100))
    # Noise across the frame's axes may differ from strand to strand, as cell types do.
    beside = network.per_strand(fit.per_edge(mass * cloud.residuals)) / network.per_strand(held)
    n_hidden = max(cloud.frame.n_columns - network.vertices.shape[1], 0)
    beside = np.maximum(beside[network.strand], hidden)
    reach = _reach(fit, beside, n_hidden)
    square = fit.per_edge(mass * (fit.feet.distance**2 + fit.cells.scatter + cloud.residuals))
    count = fit.per_edge(cloud.counts * (fit.feet.distance <= reach[fit.feet.edge]))
    edges = {
        "count": count.round().astype(np.intp),
        "radius": np.sqrt(square / held) * stretch[network.edges[:, 0]],
        "confidence": confidence[network.strand],
    }
    sizes = _sizes(fit, reach, beside, n_hidden)
    nodes = {name: network.at_vertices(values) * stretch for name, values in sizes.items()}
    curves = cloud.write(network, nodes | {"density": _density(fit, stretch)}, edges, G)
    curves.graph["log_clutter"] = _log_clutter(fit, cloud, hidden, n_hidden)
    return curves


def _reach(fit: Fit, beside: np.ndarray, n_hidden: int) -> np.ndarray:
    """For each edge, the distance beyond which a row is clutter."""
    found, section = fit.profiles, Section.of(fit.network.vertices.shape[1])
    contrast = np.maximum(found.height / fit.cells.clutter[0], 1) ** (1 / section.power) - 1
    square = np.maximum(section.freedom * contrast, (NOISE - 1 + np.sqrt(section.across)) ** 2)
    within = found.radius + np.sqrt(found.variance * square)
    return np.sqrt(within**2 + beside * (1 + 2 * NOISE / np.sqrt(max(n_hidden, 1))) ** 2)


def _sizes(fit: Fit, reach: np.ndarray, beside: np.ndarray, n_hidden: int) -> dict[str, np.ndarray]:
    """For each edge, the lengths that describe its cross-section."""
    found, across = fit.profiles, Section.of(fit.network.vertices.shape[1]).across
    return {
        "width": np.sqrt((across * found.width**2 + beside) / (across + n_hidden)),
        "reach": np.maximum(reach, fit.network.lengths / np.maximum(found.usual, 0.5)),
    } | ({"hollow": found.radius} if found.radius.any() else {})


def _density(fit: Fit, stretch: np.ndarray) -> np.ndarray:
    """At each vertex, the share of all rows for each unit of length."""
    network, expected = fit.network, fit.profiles.expected
    share = np.average(fit.membership, weights=fit.cells.mass) * expected / expected.sum()
    return network.at_vertices(share) / (network.at_vertices(network.lengths) * stretch + 1e-100)


def _log_clutter(fit: Fit, cloud: Cloud, hidden: float, n_hidden: int) -> float:
    """The logarithm of the clutter's density, in the user's columns and units."""
    total, frame = fit.cells.mass.sum(), cloud.frame
    strays = max(total - fit.membership @ fit.cells.mass, 0.5) / total / cloud.volume
    thickness = np.log(2 * np.pi * np.e * hidden / max(n_hidden, 1) + 1e-100) / 2
    return float(np.log(strays) - n_hidden * thickness - frame.n_columns * np.log(frame.unit))
