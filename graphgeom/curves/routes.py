"""The ways that tracks take over a network."""

from itertools import pairwise, product
from typing import NamedTuple

import networkx as nx
import numpy as np

from graphgeom._runtime import jit
from graphgeom.curves.geometry import norm
from graphgeom.curves.nearest import EdgeIndex
from graphgeom.curves.schema import Network
from graphgeom.curves.summary.tracks import Tracks

NOISE = 4.0  # In deviations: a fix farther from a strand is not on it; a shorter step is none.
DETOUR = 2.5  # A way this many times as long as its step is not the way that was taken.


class Traffic(NamedTuple):
    """Entry ``2 * s`` leads into strand ``s`` at its start, and ``2 * s + 1`` at its end."""

    passes: np.ndarray  # how often a track that runs as from each entry passes the strand's middle
    routes: list[list[int]]  # of each step that leaves its strand, the entries in turn


def follow_tracks(
    network: Network, width: np.ndarray, tracks: Tracks, unclear: np.ndarray | None = None
) -> Traffic:
    """Join each track's fixes by the shortest ways, passing over those on ``unclear`` strands."""
    points, lengths = tracks.space.inward(tracks.points), network.per_strand(network.lengths)
    edge, share, distance = EdgeIndex(network.vertices, network.edges).locate(points)
    strand, noise = network.strand[edge], NOISE * width[network.edges[edge, 0]]
    along = network.along[edge] + share * network.lengths[edge]
    exits = np.column_stack([along, lengths[strand] - along])
    at_junction = ((exits < noise[:, None]) & (network.degrees[network.terminals[strand]] > 2)).any(
        axis=1
    )
    usable = (distance <= noise * np.sqrt(points.shape[1] - 1)) & ~at_junction
    a, b = _steps(tracks, points, noise, usable if unclear is None else usable & ~unclear[strand])
    passes, same = np.zeros(2 * len(lengths), np.intp), strand[a] == strand[b]
    late, looped = (
        along >= lengths[strand] / 2,
        np.abs(along[b] - along[a]) > lengths[strand[a]] / 2,
    )
    direct = same & ~(looped & (np.diff(network.terminals)[strand[a], 0] == 0))
    crossed = a[direct & (late[a] != late[b])]
    np.add.at(passes, 2 * strand[crossed] + late[crossed], 1)
    a, b, routes = a[~same], b[~same], []
    limits = DETOUR * norm(points[b] - points[a]) + 2 * noise[a]
    ways = _Ways(network, lengths)
    for i, j, limit in zip(a.tolist(), b.tolist(), limits.tolist(), strict=True):
        if route := ways.between(strand[i], exits[i], strand[j], exits[j], limit):
            routes.append(route)
            passes[
                route[int(late[i] != route[0] & 1) : len(route) - int(late[j] == route[-1] & 1)]
            ] += 1
    return Traffic(passes, routes)


class _Ways:
    """Short ways between strands. Each terminal is searched only as far as it is asked."""

    def __init__(self, network: Network, lengths: np.ndarray) -> None:
        self.terminals, self.graph = network.terminals.tolist(), nx.DiGraph()
        self.searched: dict[int, tuple[float, dict, dict]] = {}
        for strand in (-lengths).argsort().tolist():
            for side in (0, 1):
                ends = self.terminals[strand][side], self.terminals[strand][1 - side]
                self.graph.add_edge(*ends, weight=lengths[strand], entry=2 * strand + side)

    def between(self, a: int, out: np.ndarray, b: int, into: np.ndarray, limit: float) -> list[int]:
        """The entries from strand ``a`` to ``b``, given each place's distances to its ends."""
        route: list[int] = []
        for leave, enter in product((0, 1), repeat=2):
            spare, source, target = (
                limit - out[leave] - into[enter],
                self.terminals[a][leave],
                self.terminals[b][enter],
            )
            if spare < 0:
                continue
            if self.searched.get(source, (-1,))[0] < spare:
                found = nx.single_source_dijkstra(self.graph, source, cutoff=2 * spare)
                self.searched[source] = (2 * spare, *found)
            _, distances, paths = self.searched[source]
            if distances.get(target, np.inf) < spare:
                limit = out[leave] + distances[target] + into[enter]
                inner = (self.graph[u][v]["entry"] for u, v in pairwise(paths[target]))
                route = [2 * a + 1 - leave, *inner, 2 * b + enter]
        return route


def _steps(
    tracks: Tracks, points: np.ndarray, noise: np.ndarray, usable: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Steps between usable fixes, each longer than the noise, so that a pause is no traffic."""
    following, successor = np.full((2, len(points)), -1)
    following[tracks.starts] = tracks.stops
    _skip(np.setdiff1d(tracks.starts, tracks.stops), following, points, noise, usable, successor)
    return np.flatnonzero(successor >= 0), successor[successor >= 0]


@jit
def _skip(
    firsts: np.ndarray,
    following: np.ndarray,
    points: np.ndarray,
    noise: np.ndarray,
    usable: np.ndarray,
    successor: np.ndarray,
) -> None:
    for fix in firsts:
        last = -1
        while fix >= 0:
            square = 0.0
            for j in range(points.shape[1]):
                square += (points[fix, j] - points[last, j]) ** 2
            if usable[fix] and (last < 0 or square > noise[fix] ** 2):
                if last >= 0:
                    successor[last] = fix
                last = fix
            after, following[fix] = following[fix], -1  # A hand-made track may run in a circle.
            fix = after
