"""One round of moving strands to the middle of their rows, and their ends to the rows' ends."""

import numpy as np

from graphgeom.curves.geometry import angle, dot, norm, ranges, running_total, unit
from graphgeom.curves.schema import Network
from graphgeom.curves.score.bending import normal_equations
from graphgeom.curves.score.model import Fit, Prices, fit_network
from graphgeom.curves.smoothing.splines import Splines

EDGE_WIDTHS = 1.5  # Shorter edges add nothing,
EDGE_TURN = 0.1  # unless the polyline would turn by more radians than this, and look angular.
MIN_EDGES = 6
WAVE_WIDTHS = 8.0  # A wave shorter than 2 pi widths feeds on the noise and grows; stay clear of it.
INERTIA = 0.03  # Of a typical edge's weight: what keeps a strand from bowing where it has no rows.
NOISE = 3.0  # In widths: how far noise carries rows past an end, or into another arm.
END_ROWS = 6  # The fewest rows that decide where an end is.
TURN_WIDTHS = 8.0  # How far from its junction a strand begins to turn towards it.
ANCHOR = 0.05  # A junction's pull to its rough place, which settles it if its arms are parallel,
LEASH = 2.0  # and the most widths that it may move from there.


def smoothed(fit: Fit, prices: Prices, smoothness: float) -> Network:
    """The network with each strand replaced by a spline."""
    fit = fit_network(_even(fit), fit.cells, prices, rounds=0)
    network = fit.network
    nodes = _spline_nodes(fit, smoothness)
    # Node ``first[s]`` starts strand ``s``, which has one more node than edges.
    first = network.offsets + np.arange(len(network.offsets))
    strand, index = ranges(first[:-1], first[1:])
    nodes += _shrinkage(fit, nodes, first, strand)
    span = _spans(fit)
    at = (index - first[strand]).clip(*span[strand].T)
    kept = (at == index - first[strand]) & (np.abs(at[:, None] - span[strand]) > 0.3).all(axis=1)
    kept[first[:-1]] = kept[first[1:] - 1] = True
    before = first[strand] + np.minimum(at.astype(np.intp), np.diff(network.offsets)[strand] - 1)
    nodes = nodes[before] + (first[strand] + at - before)[:, None] * (
        nodes[before + 1] - nodes[before]
    )
    return _joined(fit, nodes[kept], running_total(np.bincount(strand[kept])))


def _even(fit: Fit) -> Network:
    """The network with evenly spaced vertices, and with room for the rows past its free ends."""
    network, found = fit.network, fit.profiles
    bends = angle(network.steps, network.steps[network.around[1::2] >> 1])
    turning = network.per_strand(bends * (network.degrees[network.edges[:, 1]] == 2))
    wanted = np.maximum(
        network.per_strand(network.lengths / found.width) / EDGE_WIDTHS, turning / EDGE_TURN
    )
    cells = network.per_strand(fit.per_edge(fit.membership))
    step = (network.per_strand(network.lengths) + 1e-9) / wanted.clip(
        MIN_EDGES, 2 * cells + MIN_EDGES
    )
    vertices, tips = network.vertices.copy(), np.flatnonzero(network.free)
    last = network.edge_at[tips]
    room = NOISE * np.sqrt(found.variance[last]) + network.lengths[last] / np.maximum(
        found.usual[last], 1
    )
    vertices[tips] += (room * np.where(network.edges[last, 1] == tips, 1, -1))[:, None] * unit(
        network.steps[last]
    )
    network = network.moved(vertices)
    most = network.per_strand(network.lengths) / (8 * cells + 4 * MIN_EDGES)
    return network.resampled(np.maximum(step, most)[network.strand], MIN_EDGES)


def _spline_nodes(fit: Fit, smoothness: float) -> np.ndarray:
    """Each strand's nodes. A loop is smoothed as the middle one of three laps."""
    network, found = fit.network, fit.profiles
    terms = _terms(fit)
    counts, laps = np.diff(network.offsets), np.where(network.closed, 3, 1)
    chain, rank = ranges(0 * counts, laps * counts + 1)
    last = rank == (laps * counts)[chain]
    edge = network.offsets[chain] + (rank - last) % counts[chain]
    ahead, behind = (
        terms[edge, 0] * ~last[:, None],
        np.roll(terms[edge, 1] * ~last[:, None], 1, axis=0),
    )
    nodes, weight = network.vertices[network.edges[edge, last * 1]], ahead[:, 0] + behind[:, 0]
    pull = ahead[:, 2:] + behind[:, 2:] - weight[:, None] * nodes
    pull -= ahead[:, 1:2] * np.roll(nodes, -1, axis=0) + behind[:, 1:2] * np.roll(nodes, 1, axis=0)
    typical = (np.bincount(chain, np.sqrt(weight)) / np.bincount(chain)) ** 2
    weight = np.maximum(weight, INERTIA * np.maximum(typical[chain], 0.1 / found.variance[edge]))
    shortest = WAVE_WIDTHS / (2 * np.pi) * found.width[edge] / (network.lengths[edge] + 1e-9)
    nodes = Splines(nodes, chain, weight, ahead[:, 1], pull, np.minimum(shortest, 1e3)).smoothed(
        smoothness
    )
    lap = (laps // 2 * counts)[chain]
    return nodes[(rank >= lap) & (rank <= lap + counts[chain])]


def _terms(fit: Fit) -> np.ndarray:
    """The rows' pull. Near a junction they may have come from any arm, and count for less."""
    network = fit.network
    along, length = (
        network.along + network.lengths / 2,
        network.per_strand(network.lengths)[network.strand],
    )
    forks = (network.degrees[network.terminals] > 2)[network.strand]
    away = np.where(forks, np.column_stack([along, length - along]), np.inf).min(axis=1)
    share = (away / (NOISE * fit.profiles.width)).clip(0.4, 1) ** 4
    return share[:, None, None] * normal_equations(
        network, fit.cells.points, fit.feet, _trust(fit), fit.profiles
    )


def _trust(fit: Fit) -> np.ndarray:
    """Each cell's weight: full within the noise, which is the most precise, and none far beyond."""
    found, (edge, _, distance) = fit.profiles, fit.feet
    across = fit.network.vertices.shape[1] - 1
    far = (
        (distance - found.radius[edge]) ** 2
        / found.variance[edge]
        / (NOISE - 0.5 + np.sqrt(across)) ** 2
    )
    return fit.cells.mass * fit.membership / (1 + np.minimum(far, 1e9) ** 4)


def _shrinkage(fit: Fit, nodes: np.ndarray, first: np.ndarray, strand: np.ndarray) -> np.ndarray:
    """Noise leaves more rows outside a bend than inside, by half its variance times curvature."""
    inner = np.arange(len(nodes)).clip(first[strand] + 1, first[strand + 1] - 2)
    before, after = nodes[inner] - nodes[inner - 1], nodes[inner + 1] - nodes[inner]
    curvature = (unit(after) - unit(before)) / (norm(before + after)[:, None] / 2 + 1e-12)
    variance = fit.profiles.variance[inner - strand]
    return (variance / 2 / np.maximum(np.sqrt(variance) * norm(curvature), 1))[:, None] * curvature


def _spans(fit: Fit) -> np.ndarray:
    """From where to where each strand has rows, counted in edges from its start."""
    network, found, (edge, along, _) = fit.network, fit.profiles, fit.feet
    counts, strand = np.diff(network.offsets), network.strand[edge]
    reach, membership = np.column_stack([counts, counts]).astype(float), fit.membership
    for side in (0, 1):
        tip = network.offsets[side : len(network.offsets) - 1 + side] - side
        blur = np.sqrt(found.variance[tip]) / (network.lengths[tip] + 1e-12)
        rate = np.maximum(found.usual[tip], network.per_strand(found.count) / counts / 10) + 1e-9
        start = np.maximum(counts - 2 * NOISE * blur - END_ROWS / rate, counts / 2)
        place = np.abs((1 - side) * counts[strand] - (edge - network.offsets[strand] + along))
        rows = np.flatnonzero(
            (place > start[strand]) & network.free[network.terminals[:, side]][strand]
        )
        own, past, mass = (
            strand[rows],
            place[rows] - start[strand[rows]],
            (membership * fit.cells.mass)[rows],
        )
        mean = np.bincount(own, mass * past, len(counts)) / (
            np.bincount(own, mass, len(counts)) + 1e-100
        )
        farthest = np.zeros(len(counts))
        np.maximum.at(farthest, own, past * (membership[rows] > 0.5))
        # Rows spread evenly over a length l, and then blurred, have the mean (l^2 + blur^2) / (2 l).
        length = (mean + np.sqrt(np.maximum(mean**2 - blur**2, 0))).clip(
            farthest - (NOISE + 1) * blur, farthest
        )
        moved = network.free[network.terminals[:, side]] & (farthest > 0)
        reach[moved, side] = np.maximum(start + length, counts / 2 + 0.4)[moved]
    return np.column_stack([counts - reach[:, 0], reach[:, 1]])


def _joined(fit: Fit, nodes: np.ndarray, first: np.ndarray) -> Network:
    """The strands as one network. Each turns to its junctions and pinned ends only near them."""
    network, terminals = fit.network, fit.network.terminals
    tips = np.column_stack([first[:-1], first[1:] - 1])
    width = fit.profiles.width[np.column_stack([network.offsets[:-1], network.offsets[1:] - 1])]
    vertices = _meetings(network, nodes[tips], unit(nodes[tips] - nodes[tips + (1, -1)]), width)
    strand, index = ranges(first[:-1], first[1:])
    reach = running_total(norm(np.diff(nodes, axis=0)))
    misses = vertices[terminals] - nodes[tips]
    for side in (0, 1):
        turn = np.minimum(
            TURN_WIDTHS * width[:, side] + 3 * norm(misses[:, side]), np.diff(reach[tips])[:, 0]
        )
        near = 1 - np.abs(reach - reach[tips[strand, side]]) / (turn[strand] + 1e-100)
        nodes = nodes + (np.maximum(near, 0) ** 2)[:, None] * misses[strand, side]
    name = len(vertices) + index
    name[tips] = terminals
    same = strand[1:] == strand[:-1]
    return (
        network.moved(vertices)
        .extended(nodes, np.column_stack([name[:-1], name[1:]])[same])
        .compact()
    )


def _meetings(
    network: Network, tips: np.ndarray, headings: np.ndarray, width: np.ndarray
) -> np.ndarray:
    """The vertices, with each junction where the lines of its arms come nearest to meeting."""
    vertices, terminals = network.vertices.copy(), network.terminals
    loose = (network.degrees[terminals] <= 2) & ~network.pinned[terminals]
    vertices[terminals[loose]] = tips[loose]
    arms = (network.degrees[terminals] > 2) & ~network.pinned[terminals]
    junctions, junction = np.unique(terminals[arms], return_inverse=True)
    d = vertices.shape[1]
    across = (1 + ANCHOR) * np.eye(d) - headings[arms][:, :, None] * headings[arms][:, None]
    offsets = tips[arms] - vertices[terminals[arms]]
    matrix, pull = np.zeros((len(junctions), d, d)), np.zeros((len(junctions), d))
    np.add.at(matrix, junction, across)
    np.add.at(pull, junction, offsets - dot(offsets, headings[arms])[:, None] * headings[arms])
    move = np.linalg.solve(matrix, pull[..., None])[..., 0]
    leash = LEASH * np.bincount(junction, width[arms], len(junctions)) / network.degrees[junctions]
    vertices[junctions] += move * (leash / np.maximum(norm(move), leash))[:, None]
    return vertices
