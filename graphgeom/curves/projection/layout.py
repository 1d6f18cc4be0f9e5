"""Finished curves: from points to positions on them, and back."""

from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from graphgeom._runtime import jit, map_blocks
from graphgeom.curves.geometry import angle, dot, ranges, unit
from graphgeom.curves.nearest import BLOCK_ROWS, EdgeIndex, Feet
from graphgeom.curves.projection.rooting import outwards
from graphgeom.curves.schema import Network, chains, node_values, read_network
from graphgeom.curves.space import Space

CORNER = 0.3  # In radians. The edges at a sharper turn are cut up, so that it disturbs only rows
CORNER_PIECES = 64  # within about one part in so many of its curve.
END_ZONE = 1e-3  # The rows past an end keep their order within this share of the curve's length,
OVERHANG = 2e-2  # and a row this share of its length past the end is in the middle of that zone.


class Projection(NamedTuple):
    """Where rows lie on the curves.

    Attributes
    ----------
    curve : ndarray of int
        The index in ``curves_`` of the nearest curve.
    position : ndarray
        The distance along the curves from the root.
    distance : ndarray
        The distance from the curve.
    point : ndarray
        The nearest point on the curve.

    See Also
    --------
    PrincipalCurves.project : Returns it.

    Examples
    --------
    >>> import graphgeom as gg
    >>> line = gg.PrincipalCurves.from_graph(gg.segment_graph([[(0, 0), (4, 0)]]), root=(0, 0))
    >>> line.project([[1, 2]]).distance.tolist()
    [2.0]
    """

    curve: Any
    position: Any
    distance: Any
    point: Any


class Layout:
    """A graph's curves, in order from its roots. Strand ``s`` of ``network`` is curve ``s``."""

    def __init__(self, G: nx.Graph) -> None:
        given, self.arrays, entries = read_network(G)
        self.space = Space.of(G.graph)
        inward = given.moved(self.space.inward(given.vertices))
        self.network, self.roots, self.component, self.start, self.parent = outwards(
            inward, self.arrays
        )
        network, self.entries = self.network, entries[self.network.source]
        stops = np.insert(network.edges[:, 1], network.offsets[:-1], network.terminals[:, 0])
        self.curves = np.split(
            given.vertices[stops], network.offsets[1:-1] + np.arange(1, network.n_strands)
        )
        self.length, self.closed = (
            network.per_strand(network.lengths),
            np.diff(network.terminals)[:, 0] == 0,
        )
        self._fine, self._whole = _without_long_corners(network)
        self._index = EdgeIndex(self._fine.vertices, self._fine.edges)
        self._normals = _mitres(self._fine, self.closed)
        self._reach = self.on_edges("reach", np.finfo(float).max ** 0.5)[self._whole]

    def on_edges(self, name: str, default: Any) -> np.ndarray:
        """For each edge, the mean of an attribute of its nodes."""
        return node_values(self.arrays, name, default)[self.network.edges].mean(axis=1)

    def edge_values(self, name: str, default: float = np.nan) -> np.ndarray:
        return self.arrays.edge_values(name, default)[self.entries]

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's nearest edge, and its distance."""
        edge, _, distance = self._index.locate(self.space.inward(points))
        return self._whole[edge], distance

    def labels(self, points: np.ndarray) -> np.ndarray:
        """Each row's component, or -1 beyond the reach of the nearest curve."""
        edge, _, distance = self._index.locate(self.space.inward(points), "labels")
        return np.where(distance <= self._reach[edge], self.component[self._fine.strand][edge], -1)

    def table(self, points: np.ndarray, *, with_points: bool) -> np.ndarray:
        """Columns of position and distance; if asked, then the curve and the nearest point."""
        table, fine = np.empty((len(points), 3 + points.shape[1] if with_points else 2)), self._fine
        points = self.space.inward(points)
        shape = fine.vertices, fine.edges, fine.strand, fine.along, fine.lengths, self._normals

        def fill(block: slice) -> None:
            feet = self._index.locate(points[block])
            _positions(
                shape, (self.start, self.length, self.closed), points[block], feet, table[block]
            )
            table[block, 1] = self.space.distance(feet.distance)
            if with_points:
                table[block, 2] = fine.strand[feet.edge]
                table[block, 3:] = self.space.outward(fine.at(feet.edge, feet.along))

        map_blocks(fill, len(points), BLOCK_ROWS, "positions")
        return table

    def points_at(self, curve: np.ndarray, position: np.ndarray) -> np.ndarray:
        """The points at flat arrays of positions on the given curves."""
        along, length = position - self.start[curve], self.length[curve]
        slack = 1e-9 * (self.start[curve] + length)
        outside = ~((along >= -slack) & (along <= length + slack))
        if outside.any():
            i = outside.argmax()
            raise ValueError(
                f"Position {position[i]:g} is not on curve {curve[i]}. Pass positions from "
                f"{self.start[curve[i]]:g} to {self.start[curve[i]] + length[i]:g}."
            )
        edge, share = self.network.place(curve, along)
        return self.space.outward(self.network.at(edge, share.clip(0, 1)))

    def routes(self) -> list[list[int]]:
        """The curves from a root to each curve that leads no further."""
        routes = [[int(leaf)] for leaf in np.setdiff1d(np.arange(len(self.parent)), self.parent)]
        for route in routes:
            while self.parent[route[-1]] >= 0:
                route.append(int(self.parent[route[-1]]))
        return [route[::-1] for route in routes]


def _without_long_corners(network: Network) -> tuple[Network, np.ndarray]:
    """The network with the edges at corners cut up, and for each of its edges the whole one."""
    turns = angle(network.steps.repeat(2, axis=0), network.steps[network.around >> 1])
    sharp = (
        ((turns > CORNER) & (network.degrees[network.edges.ravel()] == 2))
        .reshape(-1, 2)
        .any(axis=1)
    )
    share = network.lengths / (network.per_strand(network.lengths)[network.strand] + 1e-300)
    count = np.maximum((sharp * CORNER_PIECES * share).round(), 1).astype(np.intp)
    whole, rank = ranges(0 * count, count)
    if len(whole) == len(count):
        return network, whole
    edges = chains(network.edges[:, 0], network.edges[:, 1], count, len(network.vertices))
    return network.extended(network.at(whole, rank / count[whole]), edges), whole


def _mitres(network: Network, closed: np.ndarray) -> np.ndarray:
    """For each edge's start and stop, the normal of the plane that halves the angle there."""
    directions, first, last = unit(network.steps), network.offsets[:-1], network.offsets[1:] - 1
    beside = np.arange(len(directions))[:, None] + (-1, 1)
    beside[first, 0], beside[last, 1] = np.where(closed, last, first), np.where(closed, first, last)
    tangents = unit(directions[:, None] + directions[beside])
    return tangents / np.maximum(dot(tangents, directions[:, None]), 0.1)[..., None]


@jit
def _positions(
    shape: tuple, curves: tuple, points: np.ndarray, feet: Feet, table: np.ndarray
) -> None:
    """Unlike the nearest point, the position keeps moving around corners and past ends."""
    vertices, edges, strand, reach, lengths, normals = shape
    start, length, closed = curves
    for row in range(len(points)):
        e, share, after, before = feet.edge[row], feet.along[row], 0.0, 0.0
        for j in range(points.shape[1]):
            after += (points[row, j] - vertices[edges[e, 0], j]) * normals[e, 0, j]
            before += (vertices[edges[e, 1], j] - points[row, j]) * normals[e, 1, j]
        curve = strand[e]
        along = reach[e] + share * lengths[e]
        if not closed[curve] and share == 0 and (e == 0 or strand[e - 1] != curve):
            along += after
        elif not closed[curve] and share == 1 and (e == len(edges) - 1 or strand[e + 1] != curve):
            along -= before
        elif after + before > 0.01 * lengths[e]:
            along = reach[e] + after / (after + before) * lengths[e]
        along = along / length[curve] if length[curve] > 0 else 0.0
        past = END_ZONE - min(along, 1 - along)
        if closed[curve]:
            along %= 1
        elif past > 0:
            squeezed = END_ZONE * OVERHANG / (OVERHANG + past)
            along = squeezed if along < 0.5 else 1 - squeezed
        table[row, 0] = start[curve] + length[curve] * along
