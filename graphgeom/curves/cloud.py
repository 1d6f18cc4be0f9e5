"""The rows as the automatic steps see them, with all that can be learnt without a network."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import networkx as nx
import numpy as np

from graphgeom._parameters import POSITIVE, check_parameter
from graphgeom._runtime import map_threads
from graphgeom.curves.nearest import EdgeIndex
from graphgeom.curves.schema import Network, network_graph, read_network
from graphgeom.curves.score.clutter import (
    STRAYS,
    box_volume,
    likeliest_clutter,
    with_clutter,
)
from graphgeom.curves.score.contacts import total_score
from graphgeom.curves.score.model import END, Cells, Fit, Prices, end_price, fit_network
from graphgeom.curves.score.spacing import regularity, respaced
from graphgeom.curves.segments.ladder import Choice, choose_scales, chosen_network, evened_units
from graphgeom.curves.segments.levels import Level
from graphgeom.curves.segments.neighborhoods import Neighborhoods, survey
from graphgeom.curves.segments.reading import read_cells
from graphgeom.curves.space import Space
from graphgeom.curves.summary.frame import Frame
from graphgeom.curves.summary.graph import summary_graph
from graphgeom.curves.summary.tracks import has_tracks
from graphgeom.graphs.arrays import to_arrays
from graphgeom.graphs.columns import Columns
from graphgeom.graphs.partition import connect
from graphgeom.graphs.tree import build_tree

MUCH_CLUTTER = 0.02  # With this share of it, other scales may be better than with none.
LOST = 3.0  # In widths. A row that is so much farther from the curves has lost its own.
REGION_CELLS = 60_000  # The most cells for which one task chooses scales,
MARGIN = 0.06  # and how far beyond them it looks, as a share of their extent.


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
        graph_data = {**(like.graph if like else {}), **X.graph}
        frame, level, summed = read_cells(to_arrays(X), Space.of(graph_data))
        local, volume = survey(level, summed.rounding), box_volume(level.points)
        if not isinstance(resolution, str):
            local = local._replace(finest=np.maximum(local.finest, resolution / frame.unit))
        across, unknown = summed.scatter * (1 - 1 / level.points.shape[1]), 0 * level.mass
        side = connect(len(level.mass), level.sources, level.indices)
        cells = Cells(level.points, level.mass, unknown, across, local.grain, unknown, side)
        cells = with_clutter(cells, local.density, STRAYS / volume)
        named = {"columns": graph_data["columns"]} if "columns" in graph_data else {}
        graph_data = frame.space.graph_data | named
        return cls(frame, graph_data, level, cells, summed.counts, summed.residuals, local, volume)

    @cached_property
    def rough(self) -> Fit:
        """The best level sets, fitted to cells whose evidence is tempered where they are dense."""
        cells = self.cells
        for _ in range(2):
            fit = self._best_level_sets(cells)
            clutter = likeliest_clutter(
                fit, cells, self.local.density, self.local.aligned, self.volume
            )
            cells = with_clutter(cells, self.local.density, max(clutter, self.cells.clutter[0]))
            if clutter * self.volume < MUCH_CLUTTER * fit.cells.mass.sum():
                break
        fit = replace(fit, cells=cells.tempered(cells.mass / fit.cells.mass))
        network, part = fit.network, fit.network.parts[fit.network.terminals[:, 0]]
        idle = np.bincount(part, fit.margins)[part] < -2 * END  # Their rows pay for nothing at all.
        if idle.any() and not idle.all():
            fit = fit_network(network.keep(~idle[network.strand]), fit.cells, Prices(), rounds=0)
        return respaced(fit, Prices())

    @property
    def untempered(self) -> Cells:
        """The cells with their whole mass, and the clutter that was found."""
        return self.rough.cells.tempered(self.rough.cells.mass / self.cells.mass)

    @cached_property
    def prices(self) -> Prices:
        return Prices(end=end_price(self.rough.cells), regularity=regularity(self.rough))

    def principal_line(self) -> Network:
        along = np.quantile(self.level.points[:, 0], [0.02, 0.5, 0.98])
        return Network.line(np.outer(along, np.eye(self.level.points.shape[1])[0]))

    def fit(self, network: Network, rounds: int = 2) -> Fit:
        return fit_network(network, self.rough.cells, self.prices, rounds)

    def scored(self, network: Network) -> Fit:
        """The fit by which a network is judged: with its own vertices, or better spaced ones."""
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
        unit = evened_units(self.level, self.local.density, choice)
        cells = cells.tempered(unit)
        line = fit_network(self.principal_line(), cells, Prices(), rounds=1)
        if not len(network.edges):
            return line
        return max(line, fit_network(network, cells, Prices(), rounds=1), key=total_score)

    def _choice(self, cells: Cells) -> Choice:
        """Regions choose their scales on their own. The graph of all joins them up again."""
        if len(self.counts) <= REGION_CELLS:
            return choose_scales(self.level, cells, self.local.finest)
        tree = build_tree(self.level.points, REGION_CELLS)
        regions = [np.sort(tree.order[a:b]) for a, b in tree.nodes[tree.leaves, :2]]
        tasks = (self._task(cells, region) for region in regions)
        parts = self.map_regions(_choose, tasks, "regions")
        offsets = np.cumsum([0] + [part.cell.max() + 1 for part in parts])
        parts = [part._replace(cell=part.cell + k) for part, k in zip(parts, offsets, strict=False)]
        back = np.concatenate(regions).argsort()
        return Choice(*(np.concatenate(column)[back] for column in zip(*parts, strict=True)))

    def _task(self, cells: Cells, region: np.ndarray) -> tuple:
        """A region with a margin, since a slice of a thick strand would pass for thin ones."""
        points = self.level.points
        low, high = points[region].min(axis=0), points[region].max(axis=0)
        margin = MARGIN * (high - low).max()
        seen = np.flatnonzero(((points >= low - margin) & (points <= high + margin)).all(axis=1))
        own = np.searchsorted(seen, region)
        return self.level.within(seen), cells.take(seen), self.local.finest[seen], own


def _choose(task: tuple[Level, Cells, np.ndarray, np.ndarray]) -> Choice:
    level, cells, finest, own = task
    return Choice(*(column[own] for column in choose_scales(level, cells, finest)))
