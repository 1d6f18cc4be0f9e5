"""The rows as the automatic steps see them, with all that can be learnt without a network."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import networkx as nx
import numpy as np

from graphgeom._parameters import POSITIVE, check_parameter
from graphgeom._runtime import map_threads
from graphgeom.curves.geometry import group_means
from graphgeom.curves.nearest import EdgeIndex
from graphgeom.curves.schema import Network, network_graph, node_values, read_network
from graphgeom.curves.score.clutter import (
    box_volume,
    least_clutter,
    likeliest_clutter,
    with_clutter,
)
from graphgeom.curves.score.contacts import total_score
from graphgeom.curves.score.model import Cells, Fit, Prices, fit_network
from graphgeom.curves.score.spacing import regularity, respaced
from graphgeom.curves.segments.ladder import Choice, choose_scales, chosen_network
from graphgeom.curves.segments.levels import Level
from graphgeom.curves.segments.neighborhoods import Neighborhoods, survey
from graphgeom.curves.space import Space
from graphgeom.curves.summary.cells import FEW_CELLS, cell_moments, merge_rows, place_order
from graphgeom.curves.summary.frame import Frame, is_tame
from graphgeom.curves.summary.graph import summary_graph
from graphgeom.curves.summary.sample import Table, distinct_rows
from graphgeom.curves.summary.tracks import has_tracks
from graphgeom.graphs.arrays import to_arrays
from graphgeom.graphs.columns import Columns
from graphgeom.graphs.partition import connect, renumber
from graphgeom.graphs.tree import build_tree

MORE_CLUTTER = 3.0  # With so many times the clutter presumed, other scales may be better.
LOST = 3.0  # In widths. A row that is so much farther from the curves has lost its own.
SPIKE = 3.0
REGION_CELLS = 60_000  # The most cells for which one task chooses scales.


@dataclass(frozen=True, eq=False)
class Cloud:
    """The cells of a neighbour graph, in their frame. It depends on no order of rows or nodes."""

    frame: Frame
    graph_data: Mapping[str, Any]  # the space and the columns' names
    level: Level
    cells: Cells
    counts: np.ndarray  # of the user's rows
    residuals: np.ndarray  # the mean squared distance from the frame's axes
    local: Neighborhoods
    volume: float  # over which clutter is spread
    map_regions: Callable = map_threads

    @classmethod
    def of(cls, X: Any, like: nx.Graph | None = None, resolution: float | str = "auto") -> Self:
        """Of a neighbour graph; of rows, in the space of the graph ``like``; or a cloud itself."""
        check_parameter("resolution", resolution, "auto", POSITIVE)
        if isinstance(X, cls):
            return X
        if not isinstance(X, nx.Graph) or has_tracks(to_arrays(X)):
            X = summary_graph(X, like=like)
        arrays = to_arrays(X)
        graph_data = {**(like.graph if like else {}), **arrays.graph_data}
        space = Space.of(graph_data)
        numbers = (node_values(arrays, name, 1) for name in ("mass", "count"))
        nodes = Table(arrays.positions.copy(), *numbers, np.arange(arrays.n_nodes))
        first, labels = distinct_rows(nodes.points)
        table = nodes.grouped(first, labels)
        tame = np.flatnonzero(table.weights > 0)
        tame = tame[is_tame(space.inward(table.points[tame]))]
        frame = Frame.of(space, table.points[tame])
        points = frame.lower(table.points)
        order = tame[place_order(points[tame])]
        rank = np.full(len(first), -1)
        rank[order] = np.arange(len(order))
        table, mass = table.take(order), np.ones(arrays.n_nodes)
        level = Level.of(points[labels], mass, arrays.indptr, arrays.indices).merged(rank[labels])
        scatter = node_values(arrays, "scatter", 0)[table.rows] / frame.unit**2
        counts, residuals = table.counts, frame.residuals(table.points)
        if "rounding" in graph_data:  # Its nodes are cells already.
            level, rounding = (
                level._replace(mass=table.weights),
                graph_data["rounding"] / frame.unit,
            )
        else:
            level = _without_spikes(level._replace(mass=table.evidence(table.typical_weight)))
            rounding = frame.rounding(table.points)
            if len(order) >= 2 * FEW_CELLS:
                cell = _connected_cells(level, rounding)
                scatter = cell_moments(cell, level.points, level.mass)[1]
                residuals = group_means(cell, residuals[:, None], level.mass, len(scatter))[:, 0]
                level, counts = level.merged(cell), np.bincount(cell, counts)
        local, volume = survey(level, rounding), box_volume(level.points)
        side = connect(len(scatter), level.sources, level.indices)
        across, zeros = scatter * (1 - 1 / points.shape[1]), np.zeros(len(scatter))
        cells = Cells(level.points, level.mass, zeros, across, local.grain, zeros, side)
        cells = with_clutter(
            cells, local.density, least_clutter(local.density, local.aligned, volume)
        )
        least = 0.0 if isinstance(resolution, str) else resolution / frame.unit
        named = {"columns": graph_data["columns"]} if "columns" in graph_data else {}
        finest = np.maximum(local.finest, least)
        return cls(
            frame,
            space.graph_data | named,
            level,
            cells,
            counts,
            residuals,
            local._replace(finest=finest),
            volume,
        )

    @cached_property
    def rough(self) -> Fit:
        """The best level sets, fitted to cells whose evidence is tempered where they are dense."""
        fit = self._best_level_sets(self.cells)
        clutter = likeliest_clutter(fit, self.cells, self.local.aligned, self.volume)
        if clutter > MORE_CLUTTER * self.cells.clutter[0]:
            fit = self._best_level_sets(with_clutter(self.cells, self.local.density, clutter))
        return respaced(fit, Prices())

    @property
    def untempered(self) -> Cells:
        """The cells with their whole mass, and the clutter that was found."""
        return self.rough.cells.tempered(self.rough.cells.mass / self.cells.mass)

    @cached_property
    def prices(self) -> Prices:
        return Prices(regularity=regularity(self.rough))

    def principal_line(self) -> Network:
        along = np.linspace(*np.quantile(self.level.points[:, 0], [0.05, 0.95]), 3)
        return Network.line(np.outer(along, np.eye(self.level.points.shape[1])[0]))

    def fit(self, network: Network, rounds: int = 2) -> Fit:
        return fit_network(network, self.rough.cells, self.prices, rounds)

    def scored(self, network: Network) -> Fit:
        """The fit by which a network is judged: with its own vertices, or with better spaced ones."""
        fit = self.fit(network, 0)
        return max(fit, respaced(fit, self.prices, 0), key=total_score)

    def read(self, G: nx.Graph) -> Network:
        """A graph of curves in this frame."""
        network = read_network(G)[0].compact()
        if (got := network.vertices.shape[1]) != (wanted := self.frame.n_columns):
            raise ValueError(f"X has {wanted} columns. Pass the {got} that 'pos' has.")
        return network.moved(self.frame.lower(network.vertices))

    def write(
        self, network: Network, nodes: Columns, edges: Columns, G: nx.Graph | None = None
    ) -> nx.Graph:
        """A network as a graph. Pinned vertices go back exactly to where ``G`` has them."""
        vertices = self.frame.lift(network.vertices)
        if G is not None and network.pinned.any():
            given = read_network(G)[0].compact()
            if given.pinned.sum() == network.pinned.sum():
                vertices[network.pinned] = given.vertices[given.pinned]
        return network_graph(network.moved(vertices), self.graph_data, nodes, edges)

    def describe(self, fit: Fit, G: nx.Graph | None = None) -> nx.Graph:
        """A rough network as a graph. An edge with few rows for its place is a link."""
        network, profiles = fit.network, fit.profiles
        width = network.at_vertices(profiles.width) * self.frame.stretch(network.vertices)
        kind = np.where(profiles.count < profiles.usual / 2, "link", "segment").astype(object)
        mass = fit.per_edge(fit.membership * self.counts)
        return self.write(network, {"width": width}, {"kind": kind, "mass": mass}, G)

    def still_served(
        self, before: nx.Graph, after: nx.Graph, neighbors: nx.Graph
    ) -> nx.Graph | None:
        """The neighbour graph without the rows whose strands an edit removed; None if none was."""
        arrays, fit, edited = to_arrays(neighbors), self.fit(self.read(before), 0), self.read(after)
        points = self.frame.lower(arrays.positions)
        was, now = (EdgeIndex(n.vertices, n.edges).locate(points) for n in (fit.network, edited))
        kept = now.distance <= was.distance + LOST * fit.profiles.width[was.edge]
        return arrays.keep_nodes(kept).to_graph() if 1 < kept.sum() < len(kept) else None

    def _best_level_sets(self, cells: Cells) -> Fit:
        choice = self._choice(cells)
        network = chosen_network(self.level, choice)
        cells, candidates = cells.tempered(choice.unit), [self.principal_line(), network]
        fits = (fit_network(n, cells, Prices(), rounds=1) for n in candidates if len(n.edges))
        return max(fits, key=lambda fit: fit.score)

    def _choice(self, cells: Cells) -> Choice:
        """Regions choose their scales on their own. The graph of all joins them up again."""
        if len(self.counts) <= REGION_CELLS:
            return choose_scales(self.level, cells, self.local.finest)
        tree = build_tree(self.level.points, REGION_CELLS)
        regions = [np.sort(tree.order[a:b]) for a, b in tree.nodes[tree.leaves, :2]]
        tasks = ((self.level.within(r), cells.take(r), self.local.finest[r]) for r in regions)
        parts = self.map_regions(_choose, tasks, "regions")
        offsets = np.cumsum([0] + [part.cell.max() + 1 for part in parts])
        parts = [part._replace(cell=part.cell + k) for part, k in zip(parts, offsets, strict=False)]
        back = np.concatenate(regions).argsort()
        return Choice(*(np.concatenate(column)[back] for column in zip(*parts, strict=True)))


def _choose(region: tuple[Level, Cells, np.ndarray]) -> Choice:
    return choose_scales(*region)


def _without_spikes(level: Level) -> Level:
    """One row is one place, however heavy: it weighs at most `SPIKE` times its neighbours."""
    logs = np.log(level.mass)
    around = np.bincount(level.sources, logs[level.indices], len(logs)) / np.maximum(
        np.diff(level.indptr), 1
    )
    return level._replace(mass=np.minimum(level.mass, SPIKE * np.exp(np.maximum(around, 0))))


def _connected_cells(level: Level, rounding: float) -> np.ndarray:
    """The labels of `merge_rows`, parted wherever the graph does not join a cell's rows."""
    cell, a, b = merge_rows(level.points, level.mass, rounding), level.sources, level.indices
    inner = cell[a] == cell[b]
    return renumber(connect(len(cell), a[inner], b[inner]))
