"""Where strands stop: free ends with their rows, and junctions where their arms meet."""

from dataclasses import replace

import numpy as np

from graphgeom.curves.geometry import dot, norm, unit
from graphgeom.curves.schema import Network
from graphgeom.curves.score.model import Fit

NOISE = 3.0  # In deviations: how far noise carries rows past an end, or into another arm.
NORMAL = 1.25  # The variance of normal noise, over the squared scale of the t that fits it.
END_ROWS = 6  # The fewest rows that decide where an end is.
MOST_TRIMMED = 0.4  # Of a strand, at each end in one round, so that its ends never pass,
MOST_GROWN = 1.0  # and its heading says nothing of places farther than it is long.
ANCHOR = 0.05  # A junction's pull to its rough place, which settles it if its arms are parallel,
LEASH = 2.0  # and the most widths that it may move from there.


def end_edges(network: Network) -> np.ndarray:
    """Each strand's first and last edge."""
    return np.column_stack([network.offsets[:-1], network.offsets[1:] - 1])


def levelled(fit: Fit) -> tuple[Fit, np.ndarray]:
    """The fit with the cells past each free end drawn level with it, and how far past they were.

    They then tell where the end lies across its strand, and do not drag it along.
    """
    network, (edge, along, distance) = fit.network, fit.feet
    tip = network.edges[edge, (along > 0.5) * 1]
    rows = np.flatnonzero(network.free[tip] & ((along == 0) | (along == 1)))
    heading = unit(network.steps[edge[rows]]) * (2 * along[rows, None] - 1)
    points, past, across = fit.cells.points.copy(), np.zeros(len(edge)), distance.copy()
    past[rows] = dot(points[rows] - network.vertices[tip[rows]], heading)
    points[rows] -= past[rows, None] * heading
    across[rows] = norm(points[rows] - network.vertices[tip[rows]])
    # The round cap of a tube lies past the end of its axis.
    past[rows] -= np.sqrt(np.maximum(fit.profiles.radius[edge[rows]] ** 2 - across[rows] ** 2, 0))
    cells, feet = fit.cells._replace(points=points), fit.feet._replace(distance=across)
    return replace(fit, cells=cells, feet=feet), past


def growth(fit: Fit, past: np.ndarray) -> np.ndarray:
    """By how many edges each strand must grow, at its start and its stop, to end with its rows."""
    network, found, (edge, along, _) = fit.network, fit.profiles, fit.feet
    tips = end_edges(network).ravel()
    count, step = np.diff(network.offsets).repeat(2), network.lengths[tips] + 1e-12
    blur = np.sqrt(NORMAL * found.variance[tips]) / step
    rate = np.maximum(found.usual[tips], network.per_strand(found.count).repeat(2) / count / 10)
    window = np.minimum(NOISE * blur + END_ROWS / (rate + 1e-9), count / 2)

    strand = network.strand[edge]
    place = edge - network.offsets[strand] + along
    end = 2 * strand + (2 * place > count[2 * strand])
    depth = window[end] - np.minimum(place, count[end] - place) + past / step[end]
    extent = _extent(fit, end, depth, blur)
    moves = network.free[network.terminals.ravel()] & (extent > 0)
    return ((extent - window).clip(-MOST_TRIMMED * count, MOST_GROWN * count) * moves).reshape(
        -1, 2
    )


def _extent(fit: Fit, end: np.ndarray, depth: np.ndarray, blur: np.ndarray) -> np.ndarray:
    """How far the rows reach into each end's window, from each cell's ``depth`` in it."""
    rows = np.flatnonzero(depth > 0)
    end, depth, membership = end[rows], depth[rows], fit.membership[rows]
    mass, farthest = membership * fit.cells.mass[rows], np.zeros(len(blur))
    mean = np.bincount(end, mass * depth, len(blur)) / (np.bincount(end, mass, len(blur)) + 1e-100)
    np.maximum.at(farthest, end, depth * (membership > 0.5))
    # Rows spread evenly over a length l, and then blurred, have the mean (l^2 + blur^2) / (2 l).
    length = mean + np.sqrt(np.maximum(mean**2 - blur**2, 0))
    return length.clip(farthest - (NOISE + 1) * blur, farthest)


def meetings(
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
