"""One round of moving strands to the middle of their rows."""

from typing import NamedTuple, Self

import numpy as np

from graphgeom.curves.geometry import angle, norm, ranges, running_total, unit
from graphgeom.curves.schema import Network
from graphgeom.curves.score.bending import normal_equations
from graphgeom.curves.score.model import Fit
from graphgeom.curves.smoothing.banded import Misfit
from graphgeom.curves.smoothing.ends import NOISE, NORMAL, end_edges, growth, levelled, meetings
from graphgeom.curves.smoothing.splines import Splines

EDGE_WIDTHS = 2.0  # Shorter edges add nothing,
EDGE_TURN = 0.1  # unless the polyline would turn by more radians than this, and look angular.
MIN_EDGES = 6
WAVE_WIDTHS = 10.0  # A wave shorter than 2 pi widths feeds on the noise and grows; keep well clear.
INERTIA = 0.2  # Of a typical node's weight: what keeps a strand from bowing where it has no rows.
OVERLAP = 60  # In edges: how far a loop is continued each way, so that its spline has no seam.
MIXED = 0.4  # To the fourth power, the weight of a row at a junction.
TURN_WIDTHS = 8.0  # How far from its junction a strand begins to turn towards it.


class Chains(NamedTuple):
    """The nodes of all strands in turn. Each has its own two ends, so a node more than edges."""

    strand: np.ndarray  # of each node
    start: np.ndarray  # the first node of that strand
    stop: np.ndarray  # and its last
    tips: np.ndarray  # those two for each strand

    @classmethod
    def of(cls, network: Network) -> Self:
        tips = end_edges(network) + np.arange(network.n_strands)[:, None] + (0, 1)
        strand = np.arange(network.n_strands).repeat(np.diff(network.offsets) + 1)
        return cls(strand, tips[strand, 0], tips[strand, 1], tips)

    @property
    def inner(self) -> np.ndarray:
        """For each node, the nearest that is not a tip."""
        return np.arange(len(self.strand)).clip(self.start + 1, self.stop - 1)


def evenly_spaced(fit: Fit) -> Network:
    """The network with as many vertices as its splines need, evenly spaced along each strand."""
    network = fit.network
    bends = angle(network.steps, network.steps[network.around[1::2] >> 1])
    turning = network.per_strand(bends * (network.degrees[network.edges[:, 1]] == 2))
    widths = network.per_strand(network.lengths / fit.profiles.width)
    most = 2 * network.per_strand(fit.per_edge(fit.membership)) + MIN_EDGES
    count = np.maximum(widths / EDGE_WIDTHS, turning / EDGE_TURN).clip(MIN_EDGES, most)
    step = (network.per_strand(network.lengths) + 1e-9) / count
    return network.resampled(step[network.strand], MIN_EDGES)


def smoothed(fit: Fit, smoothness: float) -> Network:
    """The evenly spaced network with the vertices of each strand moved onto a spline."""
    chains, (level, past) = Chains.of(fit.network), levelled(fit)
    nodes = _spline_nodes(level, smoothness)
    nodes += _shrinkage(fit, nodes, chains)
    return _joined(fit, _stretched(nodes, chains, growth(fit, past)), chains)


def _spline_nodes(fit: Fit, smoothness: float) -> np.ndarray:
    """Each strand's nodes, as if the noise had ``smoothness`` times its variance."""
    network, counts = fit.network, np.diff(fit.network.offsets)
    overlap = np.minimum(counts, OVERLAP) * network.closed
    chain, rank = ranges(-overlap, counts + overlap + 1)
    last = rank == (counts + overlap)[chain]
    edge = network.offsets[chain] + (rank - last) % counts[chain]
    nodes = network.vertices[network.edges[edge, last * 1]]
    terms = _terms(fit)[edge] * ~last[:, None, None]
    misfit = _misfit(nodes, chain, terms, fit.profiles.variance[edge])
    misfit = Misfit(*(part / smoothness for part in misfit))
    wave = WAVE_WIDTHS * np.sqrt(smoothness) * fit.profiles.width / (network.lengths + 1e-9)
    splines = Splines(nodes, chain, misfit, np.minimum(wave[edge] / (2 * np.pi), 1e3))
    return splines.smoothed()[(rank >= 0) & (rank <= counts[chain])]


def _misfit(nodes: np.ndarray, chain: np.ndarray, terms: np.ndarray, noise: np.ndarray) -> Misfit:
    """From the terms of the edge after each node. A node with few rows tends to stay in place."""
    ahead, behind = terms[:, 0], np.roll(terms[:, 1], 1, axis=0)
    weight = ahead[:, 0] + behind[:, 0]
    pull = ahead[:, 2:] + behind[:, 2:] - weight[:, None] * nodes
    pull -= ahead[:, 1:2] * np.roll(nodes, -1, axis=0) + behind[:, 1:2] * np.roll(nodes, 1, axis=0)
    typical = (np.bincount(chain, np.sqrt(weight)) / np.bincount(chain)) ** 2
    least = INERTIA * np.maximum(typical[chain], 0.1 / noise)
    # One row binds an edge's two nodes in one way only; a trace of weight settles the other.
    return Misfit(np.maximum(weight * (1 + 1e-3), least), ahead[:, 1], pull)


def _terms(fit: Fit) -> np.ndarray:
    """The rows' pull. Near a junction they may have come from any arm, and count for less."""
    network = fit.network
    along = network.along + network.lengths / 2
    left = network.per_strand(network.lengths)[network.strand] - along
    forks = (network.degrees[network.terminals] > 2)[network.strand]
    away = np.minimum(np.where(forks[:, 0], along, np.inf), np.where(forks[:, 1], left, np.inf))
    share = (away / (NOISE * fit.profiles.width)).clip(MIXED, 1) ** 4
    terms = normal_equations(network, fit.cells.points, fit.feet, _trust(fit), fit.profiles)
    return share[:, None, None] * terms


def _trust(fit: Fit) -> np.ndarray:
    """Each cell's weight: full within the noise, which is the most precise, and none far beyond."""
    found, (edge, _, distance) = fit.profiles, fit.feet
    limit = NOISE - 0.5 + np.sqrt(fit.network.vertices.shape[1] - 1)
    far = np.minimum((distance - found.radius[edge]) ** 2 / found.variance[edge] / limit**2, 1e9)
    return fit.cells.mass * fit.membership / (1 + np.square(far * far))


def _shrinkage(fit: Fit, nodes: np.ndarray, chains: Chains) -> np.ndarray:
    """Noise leaves more rows outside a bend than inside, by half its variance times curvature."""
    inner = chains.inner
    before, after = nodes[inner] - nodes[inner - 1], nodes[inner + 1] - nodes[inner]
    curvature = (unit(after) - unit(before)) / (norm(before + after)[:, None] / 2 + 1e-12)
    variance = NORMAL * fit.profiles.variance[inner - chains.strand]
    return (variance / 2 / np.maximum(np.sqrt(variance) * norm(curvature), 1))[:, None] * curvature


def _stretched(nodes: np.ndarray, chains: Chains, grown: np.ndarray) -> np.ndarray:
    """The nodes slid along their splines, which go straight on past their ends."""
    index, (back, on), inner = np.arange(len(nodes)), grown[chains.strand].T, chains.inner
    at = index - back + (back + on) * (index - chains.start) / (chains.stop - chains.start)
    before = at.astype(np.intp).clip(chains.start, chains.stop - 1)
    share = (at - before)[:, None]
    bends = nodes[inner - 1] - 2 * nodes[inner] + nodes[inner + 1]
    bulge = np.maximum(share * (1 - share), 0) * (bends[before] + bends[before + 1]) / 4
    return (1 - share) * nodes[before] + share * nodes[before + 1] - bulge


def _joined(fit: Fit, nodes: np.ndarray, chains: Chains) -> Network:
    """The strands as one network. Each turns to its junctions and pinned ends only near them."""
    network, tips, strand = fit.network, chains.tips, chains.strand
    width = fit.profiles.width[end_edges(network)]
    vertices = meetings(network, nodes[tips], unit(nodes[tips] - nodes[chains.inner[tips]]), width)
    reach = running_total(norm(np.diff(nodes, axis=0)))
    misses = vertices[network.terminals] - nodes[tips]
    turn = np.minimum(TURN_WIDTHS * width + 3 * norm(misses), np.diff(reach[tips])) + 1e-100
    near = np.maximum(1 - np.abs(reach[:, None] - reach[tips][strand]) / turn[strand], 0)
    nodes = nodes + np.einsum("ik,ikj->ij", near**2, misses[strand])
    inner = np.flatnonzero(chains.inner == np.arange(len(nodes)))
    vertices[network.edges[inner - strand[inner], 0]] = nodes[inner]
    return network.moved(vertices)
