"""Changes that a network's geometry suggests. None is judged here."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from graphgeom.curves.geometry import dot, norm, ranges, unit
from graphgeom.curves.schema import Network, chains
from graphgeom.curves.score.contacts import CONTACT, beside, contact_prices, first_foreign
from graphgeom.curves.score.model import Fit
from graphgeom.curves.score.spacing import spacing
from graphgeom.graphs.search import nearest_neighbors

NO_LINK, GLUE = -1, 0
LONG = 64  # In edges. A longer strand is no artefact, and its weak stretches are cut anyway.
CLEAR, SAFE = 3, 60.0  # Nor is one with so many vertices clear of others, and nats over clutter.
REACH = 20  # In edges: the longest link that is worth a trial.
THIN = 0.4  # An edge with less than this share of the usual rows may span a hole.
SHORT = 0.8  # At a junction it may with more, since it gets rows of the other arms.
WEAK = 1.5  # In nats for each row over clutter, of which one pays for the row itself.


class Moves(NamedTuple):
    """Each move removes a run of edges, and may then join two vertices."""

    start: np.ndarray
    stop: np.ndarray
    u: np.ndarray
    v: np.ndarray  # -1 for a new vertex, at ``place``
    pieces: np.ndarray  # the edges of the link; or NO_LINK; or GLUE, to make the two one
    place: np.ndarray

    def take(self, index: np.ndarray) -> Self:
        return type(self)(*(column[index] for column in self))

    def removed(self, n_edges: int) -> np.ndarray:
        mask = np.zeros(n_edges, bool)
        mask[ranges(self.start, self.stop)[1]] = True
        return mask

    def apply(self, network: Network, edges: np.ndarray) -> tuple[Network, np.ndarray]:
        """``network``'s vertices with ``edges`` and the links; and the move of each link's edge."""
        n, glued = len(network.vertices), self.pieces == GLUE
        v = np.where(self.v < 0, n + np.arange(len(self.v)), self.v)
        vertices, name = np.concatenate([network.vertices, self.place]), np.arange(n)
        towards = np.where(network.free[self.u[glued]], 0.0, 0.5)[:, None]
        vertices[self.u[glued]] += towards * (vertices[v[glued]] - vertices[self.u[glued]])
        name[v[glued]] = self.u[glued]
        pieces = np.maximum(self.pieces, 0)
        move, rank = ranges(0 * pieces, pieces)
        starts, stops = vertices[self.u[move]], vertices[v[move]]
        inner = starts + (rank / pieces[move])[:, None] * (stops - starts)
        edges = np.concatenate([name[edges], chains(self.u, v, pieces, len(vertices))])
        return network.moved(vertices[:n]).extended(
            np.concatenate([vertices[n:], inner]), edges
        ), move


@dataclass(frozen=True)
class Proposer:
    """The moves of each kind for one fitted network."""

    fit: Fit

    def all_of(self, kinds: Iterable[Kind]) -> Moves:
        parts = [self._moves(np.zeros(0, np.intp)), *(m for kind in kinds for m in kind(self))]
        return Moves(*map(np.concatenate, zip(*parts, strict=True)))

    def drops(self) -> Iterator[Moves]:
        """Remove a strand: a spur, a rung, one side of a small loop, or one of twins."""
        network = self.network
        clear = network.per_strand(self.contacts[network.edges[:, 0]] == 0) >= CLEAR
        safe = (clear & (self.fit.margins > SAFE)) | (np.diff(network.offsets) > LONG)
        yield self._moves(network.offsets[:-1][~safe], network.offsets[1:][~safe])

    def spurs(self) -> Iterator[Moves]:
        """Remove a strand that has a free end."""
        loose = np.flatnonzero(self.network.free[self.network.terminals].any(axis=1))
        yield self._moves(self.network.offsets[loose], self.network.offsets[loose + 1])

    def cuts(self) -> Iterator[Moves]:
        """Remove a run of edges with few rows, or with rows that clutter explains about as well."""
        network, found = self.network, self.fit.profiles
        thin = (found.count < THIN * found.usual) | (
            self.fit.per_edge(self.fit.gain) < WEAK * found.count
        )
        changes = np.ones(len(thin) + 1, bool)
        changes[1:-1], changes[network.offsets] = thin[1:] != thin[:-1], True
        bounds = changes.nonzero()[0]
        start, stop = bounds[:-1][thin[bounds[:-1]]], bounds[1:][thin[bounds[:-1]]]
        first, last = (
            network.offsets[network.strand[start]],
            network.offsets[network.strand[start] + 1],
        )
        yield self._moves(
            np.where(start - first <= 1, first, start), np.where(last - stop <= 1, last, stop)
        )

    def partings(self) -> Iterator[Moves]:
        """Take an arm off its junction, if its last edge is short of rows."""
        network, found = self.network, self.fit.profiles
        arms = (network.degrees[network.edges] > 2).any(axis=1) & (
            found.count < SHORT * found.usual
        )
        yield self._moves(arms.nonzero()[0], arms.nonzero()[0] + 1)

    def merges(self) -> Iterator[Moves]:
        """Make one junction of two that are close."""
        network, (u, v) = self.network, self.network.terminals.T
        close = (
            (np.diff(network.offsets) <= 3)
            & (u != v)
            & (network.degrees[network.terminals] > 2).all(axis=1)
        )
        yield self._moves(
            network.offsets[:-1][close], network.offsets[1:][close], u[close], v[close], GLUE
        )

    def slides(self) -> Iterator[Moves]:
        """Let an arm leave its junction, and meet the other strands elsewhere."""
        network = self.network
        for side in (0, 1):
            for count in (1, 3):
                arms = (network.degrees[network.terminals[:, side]] > 2) & (
                    np.diff(network.offsets) > count
                )
                start = network.offsets[1:][arms] - count if side else network.offsets[:-1][arms]
                u = network.edges[start, 0] if side else network.edges[start + count - 1, 1]
                new = (self.beside[u] != network.terminals[arms, side]) & (
                    self.contacts[u] > CONTACT / 4
                )
                yield self._moves(
                    start[new], start[new] + count, u[new], self.beside[u[new]], (count + 1) // 2
                )

    def folds(self) -> Iterator[Moves]:
        """Replace one leg of a hairpin by a link across it, which makes the other a branch."""
        network, after = self.network, self.network.around[1::2] >> 1
        apex = np.flatnonzero(
            (dot(network.steps, network.steps[after]) < 0)
            & (network.degrees[network.edges[:, 1]] == 2)
        )
        first, last = (
            network.offsets[network.strand[apex]],
            network.offsets[network.strand[apex] + 1],
        )
        for count in (1, 2, 3, 5) if len(apex) else ():
            e = apex[(apex - count + 1 >= first) & (apex + count < last)]
            u, v = network.edges[e - count + 1, 0], network.edges[e + count, 1]
            e, u, v = e[u != v], u[u != v], v[u != v]
            yield self._moves(e - count + 1, e + 1, u, v, 1)

    def links(self, reach: float = REACH) -> Iterator[Moves]:
        """Join a free end to the ends nearby, or to what lies beside or ahead of it."""
        network, (tips, last, heading) = self.network, self._tips
        if not len(tips):
            return
        place, own = network.vertices[tips], self._strand_at
        ahead = place + 2 * self._step[tips, None] * heading
        ends = nearest_neighbors(place, min(3, len(tips) - 1)).indices
        targets = np.column_stack(
            [self.beside[tips], first_foreign(network, tips, ahead), tips[ends]]
        )
        tip, v = np.nonzero(targets >= 0)[0], targets[targets >= 0]
        _, once = np.unique(
            np.minimum(tips[tip], v) * len(own) + np.maximum(tips[tip], v), return_index=True
        )
        u, v, last = tips[tip[once]], v[once], last[tip[once]]
        gap = norm(network.vertices[v] - network.vertices[u]) / np.maximum(
            self._step[u], self._step[v] * network.free[v]
        )
        apart = (own[u] != own[v]) | (np.abs(network.edge_at[v] - last) > 2)
        fair = apart & (gap < reach)
        yield self._moves(
            0 * u[fair], None, u[fair], v[fair], gap[fair].round().clip(1, 4).astype(np.intp)
        )
        # Where the other strand's vertices are far apart, one of them comes to the end instead.
        fair = (
            apart
            & (self.contacts[u] > 0)
            & (gap > 1.5)
            & ~network.pinned[v]
            & (v == self.beside[u])
        )
        yield self._moves(0 * u[fair], None, u[fair], v[fair], GLUE)
        # An end that has all but arrived may have overshot, so its last edge is also redrawn.
        before = network.edges[last].sum(axis=1) - u
        fair = apart & (gap < 1.5) & (network.degrees[before] == 2)
        yield self._moves(last[fair], last[fair] + 1, before[fair], v[fair], 1)

    def growth(self) -> Iterator[Moves]:
        """Extend a free end to the first and to the third row ahead that it does not explain."""
        network, feet, (tips, last, heading) = self.network, self.fit.feet, self._tips
        tip_of = np.full(len(network.edges), -1)
        tip_of[last] = np.arange(len(tips))
        rows = np.flatnonzero(tip_of[feet.edge] >= 0)
        noise = self.fit.profiles.width[feet.edge[rows]] * np.sqrt(network.vertices.shape[1] - 1)
        rows = rows[feet.distance[rows] > 3 * noise]
        tip = tip_of[feet.edge[rows]]
        ahead = dot(
            unit(self.fit.cells.points[rows] - network.vertices[tips[tip]]), heading[tip]
        ) > np.sqrt(0.5)
        order = np.lexsort((feet.distance[rows[ahead]], tip[ahead]))
        rows, tip = rows[ahead][order], tip[ahead][order]
        rank = np.arange(len(tip)) - tip.searchsorted(tip)
        rows, tip, rank = (column[(rank == 0) | (rank == 2)] for column in (rows, tip, rank))
        moves = self._moves(0 * tip, None, tips[tip], 0 * tip - 1, 1 + rank // 2)
        yield moves._replace(place=self.fit.cells.points[rows])

    @property
    def network(self) -> Network:
        return self.fit.network

    @cached_property
    def beside(self) -> np.ndarray:
        return beside(self.network)

    @cached_property
    def contacts(self) -> np.ndarray:
        return contact_prices(self.fit, self.beside)

    @cached_property
    def twin(self) -> np.ndarray:
        """`beside`, where that is near enough to take over a vertex's rows."""
        gap = norm(self.network.vertices[self.beside] - self.network.vertices)
        return np.where(gap < 4 * np.maximum(self._step, self._step[self.beside]), self.beside, -1)

    @cached_property
    def _step(self) -> np.ndarray:
        return spacing(self.fit)[self.network.edge_at]

    @cached_property
    def _strand_at(self) -> np.ndarray:
        return self.network.strand[self.network.edge_at]

    @cached_property
    def _tips(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The free ends, their edges, and the directions in which they point."""
        tips = np.flatnonzero(self.network.free)
        last = self.network.edge_at[tips]
        outwards = np.where(self.network.edges[last, 1] == tips, 1, -1)
        return tips, last, unit(self.network.steps[last]) * outwards[:, None]

    def _moves(
        self,
        start: np.ndarray,
        stop: np.ndarray | None = None,
        u: np.ndarray | None = None,
        v: np.ndarray | None = None,
        pieces: np.ndarray | int = NO_LINK,
    ) -> Moves:
        none, place = 0 * start, np.zeros((len(start), self.network.vertices.shape[1]))
        stop, u, v = (none if column is None else column for column in (stop, u, v))
        return Moves(start, stop, u, v, none + pieces, place)


type Kind = Callable[[Proposer], Iterator[Moves]]

EVERY_KIND: tuple[Kind, ...] = (
    Proposer.drops,
    Proposer.cuts,
    Proposer.partings,
    Proposer.merges,
    Proposer.slides,
    Proposer.folds,
    Proposer.links,
    Proposer.growth,
)
