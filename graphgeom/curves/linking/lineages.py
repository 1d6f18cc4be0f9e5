"""Choosing between the network that scores best and the tree that grows from a root.

In a thick cloud the score prefers curves that wind through it, which pass near every row and order
none. And its branches may part only along axes so weak that the cloud's frame takes them for noise.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import networkx as nx
import numpy as np
from scipy.sparse.csgraph import dijkstra

from graphgeom.curves.cloud import Cloud
from graphgeom.curves.geometry import group_means, norm
from graphgeom.curves.linking.merge_tree import N_NEAR, Growth, averaged, rounded
from graphgeom.curves.linking.topology import with_leaves
from graphgeom.curves.nearest import EdgeIndex
from graphgeom.curves.schema import Network, node_values
from graphgeom.curves.score.clutter import box_volume
from graphgeom.curves.score.model import Cells, Fit, fit_network
from graphgeom.curves.segments.levels import Level
from graphgeom.curves.smoothing.curves import DOUBT, PRICES, described
from graphgeom.curves.summary.cells import place_order
from graphgeom.curves.summary.frame import EMPTY, Frame, is_tame
from graphgeom.curves.summary.sample import Table, distinct_rows
from graphgeom.graphs.arrays import to_arrays
from graphgeom.graphs.builders import tnn_graph
from graphgeom.graphs.partition import renumber
from graphgeom.graphs.search import nearest_neighbors
from graphgeom.graphs.subspace import MAX_DIRECTIONS, Subspace

MOST_CELLS = 3000  # Among more, averaging over neighbours would not reach across a thick branch.
FEWEST_CELLS = 50  # Fewer are all each other's neighbours.
BLIND = 2.0  # The network's error grows by so many times the share of variance that it never saw.
OFFSET_ROUNDS = 8  # Enough to cancel noise, and too few to reach round a bend.
STRAYS = 1e-6  # The rows expected to be clutter: next to none, since all are to be ordered.


@dataclass(frozen=True)
class Lineages:
    """A tree from a root, and the cloud in whose frame it lies, which keeps the weak axes."""

    tree: Network
    cloud: Cloud

    @classmethod
    def if_better(
        cls,
        G: nx.Graph,
        cloud: Cloud,
        neighbors: nx.Graph,
        root: np.ndarray,
        *,
        own_edges: bool = False,
        forks: bool = True,
        smoothness: float = 1.0,
    ) -> Self | None:
        """The tree from ``root``, unless the connected network ``G`` has the smaller `_error`.

        ``cloud`` is that of ``neighbors``, whose edges count if they are the user's own.
        """
        if len(cloud.counts) < FEWEST_CELLS:
            return None
        wide = _widened(cloud, neighbors, own_edges=own_edges)
        growth = Growth.of(wide.level, wide.frame.lower(root[None])[0])
        tree = growth.tree(wide.level, forks=forks)
        if not len(tree.edges):
            return None
        places = cloud.frame.lower(wide.frame.lift(wide.level.points))
        same = nearest_neighbors(cloud.cells.points, 1, places).indices[:, 0]
        mass = wide.level.mass * cloud.fit(cloud.read(G), 0).membership[same] + 1e-100
        error = partial(_error, growth, wide.level.points, mass)
        hidden = np.average(cloud.residuals, weights=cloud.cells.mass)
        unseen = hidden / (hidden + cloud.cells.points.var(axis=0).sum())
        if error(rounded(tree, 1.0)) >= (1 + BLIND * unseen) * error(wide.read(G)):
            return None
        return cls(rounded(tree, smoothness), wide)

    def links(self, leaves: np.ndarray | None = None) -> nx.Graph:
        """The tree as a graph, with a leaf for each of ``leaves``."""
        places = () if leaves is None else self.cloud.frame.lower(leaves)
        return self.cloud.describe(self._fit(with_leaves(self._fit(self.tree), places)))

    def curves(self, G: nx.Graph) -> nx.Graph:
        """``G`` with the attributes of finished curves. Fitting splines would make it wind."""
        fit = self._fit(self.cloud.read(G))
        curves = described(fit, self.cloud, self._confidence(fit), G)
        # Noise that is far from round leaves many rows beyond the reach that its width implies.
        squares = fit.feet.distance**2 + fit.cells.scatter + self.cloud.residuals
        farthest = float(self.cloud.frame.unit * np.sqrt(squares.max()))
        reach = {node: max(own, farthest) for node, own in curves.nodes(data="reach")}
        nx.set_node_attributes(curves, reach, "reach")
        return curves

    def _fit(self, network: Network) -> Fit:
        return fit_network(network, self.cloud.cells, PRICES, rounds=0)

    def _confidence(self, fit: Fit) -> np.ndarray:
        """For each strand, by the margin with which it beats its absence while the others stay."""
        network = fit.network
        rests = (network.strand != strand for strand in range(network.n_strands))
        absent = [self._fit(network.keep(rest)).score if rest.any() else 0.0 for rest in rests]
        return -np.expm1(-np.maximum(fit.score - np.array(absent), 0) / DOUBT)


def _error(growth: Growth, points: np.ndarray, mass: np.ndarray, network: Network) -> float:
    """How far a network misses the rows, times its squared step between neighbours.

    Offsets are averaged over neighbours first, which cancels noise and leaves what was missed.
    Steps are long where a network winds, since it puts neighbours on different turns.
    """
    feet = EdgeIndex(network.vertices, network.edges).locate(points)
    start = norm(network.vertices - growth.origin).argmin()
    ends = dijkstra(network.matrix(network.lengths), False, start)[network.edges[feet.edge]]
    position = ends[:, 0] + feet.along * (ends[:, 1] - ends[:, 0])
    a, b = growth.near.nonzero()
    step = np.abs(position[a] - position[b]).sum() / max(len(a), 1)
    missed = averaged(points - network.at(feet.edge, feet.along), mass, growth.near, OFFSET_ROUNDS)
    return float(step**2 * np.sqrt(np.average(norm(missed) ** 2, weights=mass)))


def _widened(cloud: Cloud, neighbors: nx.Graph, *, own_edges: bool) -> Cloud:
    """The cloud again, on all its axes and as at most `MOST_CELLS` cells."""
    arrays = to_arrays(neighbors)
    weights, counts = (node_values(arrays, name, 1) for name in ("mass", "count"))
    first, labels = distinct_rows(arrays.positions)
    table = Table(arrays.positions.copy(), weights, counts, np.arange(arrays.n_nodes))
    table = table.grouped(first, labels)
    tame = np.flatnonzero(table.weights > 0)
    tame = tame[is_tame(cloud.frame.space.inward(table.points[tame]))]
    frame = _whole_frame(cloud.frame, table.points[tame])
    points, cell = frame.lower(table.points), np.full(len(first), -1)
    order = tame[place_order(points[tame])]
    cell[order] = _cell_labels(points[order])
    mass = (table.weights / np.bincount(labels))[labels]
    level = Level.of(points[labels], mass, arrays.indptr, arrays.indices).merged(cell[labels])
    level = level._replace(mass=level.mass * cloud.cells.mass.sum() / level.mass.sum())
    if not own_edges:
        near = to_arrays(tnn_graph(level.points, min(N_NEAR, len(level.mass) - 1)))
        level = Level.of(level.points, level.mass, near.indptr, near.indices)

    def means(values: np.ndarray) -> np.ndarray:
        return group_means(cell[order], values[:, None], table.weights[order], cell.max() + 1)[:, 0]

    scatter = means(norm(points[order] - level.points[cell[order]]) ** 2)
    volume, ones = box_volume(level.points), np.ones(len(scatter))
    clutter, grain = ones * STRAYS / volume, ones * cloud.cells.grain.min()
    return replace(
        cloud,
        frame=frame,
        level=level,
        cells=Cells(
            level.points, level.mass, clutter, scatter, grain, ones, np.zeros(len(ones), np.intp)
        ),
        counts=np.bincount(cell[order], table.counts[order]),
        residuals=means(frame.residuals(table.points[order])),
        volume=volume,
    )


def _whole_frame(frame: Frame, points: np.ndarray) -> Frame:
    if frame.space.on_earth or frame.subspace.axes.shape[1] >= frame.n_columns:
        return frame
    whole = Subspace.principal(frame.space.inward(points))
    count = int(np.sum(whole.variances > EMPTY * whole.variances[0]))
    return replace(frame, subspace=whole.leading(min(max(count, 2), MAX_DIRECTIONS)))


def _cell_labels(points: np.ndarray) -> np.ndarray:
    """Each point's nearest among so many evenly chosen ones."""
    if len(points) <= MOST_CELLS:
        return np.arange(len(points))
    seeds = points[np.arange(MOST_CELLS) * len(points) // MOST_CELLS]
    return renumber(nearest_neighbors(seeds, 1, points).indices[:, 0])
