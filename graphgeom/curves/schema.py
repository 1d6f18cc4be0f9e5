"""The two forms of a network of curves: a graph, which users see, and arrays, which steps work on.

In the graph, nodes have ``pos`` and each edge is straight, with its length as ``weight``. A node
with ``pinned=True`` never moves. The graph's own attributes record its `Space`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import networkx as nx
import numpy as np
from scipy.sparse import csr_array

from graphgeom._runtime import jit
from graphgeom.curves.geometry import norm, ranges, running_total
from graphgeom.curves.space import Space
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.columns import Columns, is_present
from graphgeom.graphs.partition import connect


@dataclass(frozen=True, eq=False)
class Network:
    """Vertices joined by straight edges, which are listed strand by strand.

    A *strand* runs between two ends, junctions or pinned vertices, or once round a loop. Edge ``e``
    has the *halves* ``2 * e`` at its first vertex and ``2 * e + 1`` at its second.
    """

    vertices: np.ndarray
    edges: np.ndarray  # pairs of vertices, head to tail along each strand
    offsets: np.ndarray  # strand ``s`` has the edges from ``offsets[s]`` to ``offsets[s + 1]``
    pinned: np.ndarray  # the vertices that no fit may move
    around: np.ndarray  # for each half, the next half at the same vertex, in a circle
    degrees: np.ndarray
    source: np.ndarray  # for each edge, its place in the list that `of` was given

    @classmethod
    def of(cls, vertices: np.ndarray, edges: np.ndarray, pinned: np.ndarray | None = None) -> Self:
        """Order ``edges`` into strands. The vertices keep their numbers."""
        pinned = np.zeros(len(vertices), bool) if pinned is None else pinned
        tips = np.array(edges, np.intp).ravel()
        degrees = np.bincount(tips, minlength=len(vertices))
        halves, first = np.empty(len(tips) // 2, np.intp), np.ones(len(tips) // 2 + 1, bool)
        passed = (degrees == 2) & ~pinned
        _walk(passed[tips], _circles(tips, len(vertices)), halves, first, np.zeros_like(first))
        edges = np.empty((len(halves), 2), np.intp)
        edges[:, 0], edges[:, 1] = tips[halves], tips[halves ^ 1]
        around = _circles(edges.ravel(), len(vertices))
        return cls(vertices, edges, first.nonzero()[0], pinned, around, degrees, halves >> 1)

    @classmethod
    def line(cls, vertices: np.ndarray, *, closed: bool = False) -> Self:
        """One strand through the vertices."""
        first = np.arange(len(vertices) - (not closed))
        return cls.of(vertices, np.column_stack([first, (first + 1) % len(vertices)]))

    def moved(self, vertices: np.ndarray) -> Self:
        return replace(self, vertices=vertices)

    def keep(self, edges: np.ndarray) -> Self:
        """With only these edges, and only the vertices that they use."""
        return self.of(self.vertices, self.edges[edges], self.pinned).compact()

    def compact(self) -> Self:
        """Without the vertices that have no edge."""
        used = self.degrees > 0
        return replace(
            self,
            vertices=self.vertices[used],
            edges=(used.cumsum() - 1)[self.edges],
            pinned=self.pinned[used],
            degrees=self.degrees[used],
        )

    def resampled(self, step: np.ndarray, least: int = 2) -> Self:
        """With new vertices, ``step[e]`` apart along edge ``e``. Terminals keep their order."""
        reach = running_total(self.lengths / step + 1e-9)
        low, high = reach[self.offsets[:-1]], reach[self.offsets[1:]]
        first, last = self.terminals.T
        count = np.maximum((high - low).round(), least * (1 + (first == last))).astype(np.intp)
        strand, rank = ranges(0 * count, count)
        at = low[strand] + rank * ((high - low) / count)[strand]
        edge = np.minimum(reach.searchsorted(at, "right") - 1, len(self.edges) - 1)
        inner = self.at(edge, (at - reach[edge]) / (reach[edge + 1] - reach[edge]))
        edges = chains(first, last, count, len(self.vertices))
        return self.extended(inner, edges).compact()

    def extended(self, vertices: np.ndarray, edges: np.ndarray) -> Self:
        """With further vertices, and with ``edges`` in place of the present ones."""
        pinned = np.concatenate([self.pinned, np.zeros(len(vertices), bool)])
        return self.of(np.concatenate([self.vertices, vertices]), edges, pinned)

    def at(self, edge: np.ndarray, share: np.ndarray) -> np.ndarray:
        """The points this far along these edges."""
        starts = self.vertices.take(self.edges[edge, 0], 0)
        return starts + share[:, None] * self.steps.take(edge, 0)

    def place(self, strand: np.ndarray, along: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The edge at each distance ``along`` a strand, and how far along that edge."""
        reach = running_total(self.lengths)
        edge = reach.searchsorted(reach[self.offsets[strand]] + along) - 1
        edge = edge.clip(self.offsets[strand], self.offsets[strand + 1] - 1)
        return edge, (along - self.along[edge]) / np.where(self.lengths > 0, self.lengths, 1.0)[
            edge
        ]

    def at_vertices(self, values: np.ndarray) -> np.ndarray:
        """At each vertex, the mean of its edges' values."""
        total = np.bincount(self.edges.ravel(), values.repeat(2), len(self.vertices))
        return total / np.maximum(self.degrees, 1)

    def per_strand(self, values: np.ndarray) -> np.ndarray:
        """The sum of each strand's edges' values."""
        return np.bincount(self.strand, values, self.n_strands)

    def matrix(self, values: np.ndarray) -> csr_array:
        """The edges' values for `scipy.sparse.csgraph`, each edge in one direction."""
        return csr_array((values, self.edges.T), shape=(len(self.vertices),) * 2)

    @property
    def n_strands(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def strand(self) -> np.ndarray:
        """Each edge's strand."""
        return np.arange(self.n_strands).repeat(self.offsets[1:] - self.offsets[:-1])

    @cached_property
    def terminals(self) -> np.ndarray:
        """Each strand's first and last vertex."""
        return np.column_stack(
            [self.edges[self.offsets[:-1], 0], self.edges[self.offsets[1:] - 1, 1]]
        )

    @property
    def closed(self) -> np.ndarray:
        """Which strands are loops with no junction or pinned vertex."""
        first = self.terminals[:, 0]
        return (self.degrees[first] == 2) & ~self.pinned[first]

    @property
    def free(self) -> np.ndarray:
        """Which vertices are ends that may move."""
        return (self.degrees == 1) & ~self.pinned

    @cached_property
    def parts(self) -> np.ndarray:
        """For each vertex, the lowest vertex of its connected component."""
        return connect(len(self.vertices), *self.edges.T)

    @cached_property
    def steps(self) -> np.ndarray:
        """Each edge as a vector."""
        return self.vertices.take(self.edges[:, 1], 0) - self.vertices.take(self.edges[:, 0], 0)

    @cached_property
    def lengths(self) -> np.ndarray:
        return norm(self.steps)

    @cached_property
    def along(self) -> np.ndarray:
        """The distance along its strand at which each edge starts."""
        reach = running_total(self.lengths)
        return reach[:-1] - reach[self.offsets[self.strand]]

    @cached_property
    def edge_at(self) -> np.ndarray:
        """One edge at each vertex, or -1."""
        found = np.full(len(self.vertices), -1)
        found[self.edges.ravel()] = np.arange(self.edges.size) >> 1
        return found


def chains(first: np.ndarray, last: np.ndarray, count: np.ndarray, new: int) -> np.ndarray:
    """Paths of ``count`` edges from ``first`` to ``last``. Edge ``i`` of them all starts at the
    vertex ``new + i``, unless it is its path's first.
    """
    path, rank = ranges(0 * count, count)
    own = new + np.arange(len(path))
    stops = np.where(rank + 1 == count[path], last[path], own + 1)
    return np.column_stack([np.where(rank == 0, first[path], own), stops])


def read_network(G: nx.Graph) -> tuple[Network, GraphArrays, np.ndarray]:
    """A graph as a network in its own coordinates; its arrays; and each edge's entry in those."""
    arrays = to_arrays(G)
    sources, targets = arrays.sources, arrays.indices
    entries = np.flatnonzero(sources < targets)
    if not len(entries):
        raise ValueError("The graph has no edge between two nodes. Curves need at least one.")
    entries = entries[np.lexsort((targets[entries], sources[entries]))]
    edges = np.column_stack([sources[entries], targets[entries]])
    network = Network.of(arrays.positions.copy(), edges, node_values(arrays, "pinned", 0) > 0)
    return network, arrays, entries[network.source]


def node_values(arrays: GraphArrays, name: str, default: Any) -> np.ndarray:
    """A numeric attribute of the nodes, with ``default`` where it is absent."""
    present = is_present(arrays.node_data, name, arrays.n_nodes)
    try:
        return np.where(present, arrays.node_data.get(name, default), default).astype(float)
    except TypeError, ValueError:
        raise ValueError(f"Each node's {name!r} must be one number.") from None


def network_graph(
    network: Network, graph_data: Mapping[str, Any], nodes: Columns, edges: Columns
) -> nx.Graph:
    """A network, given in the user's coordinates, as a graph with these further attributes."""
    space, n_vertices = Space.of(graph_data), len(network.vertices)
    lengths = space.distance(network.moved(space.inward(network.vertices)).lengths)
    ends = np.sort(network.edges, axis=1)
    _, once = np.unique(ends[:, 0] * n_vertices + ends[:, 1], return_index=True)
    once = once[ends[once, 0] != ends[once, 1]]
    pins = {"pinned": network.pinned} if network.pinned.any() else {}
    return GraphArrays.from_edges(
        range(n_vertices),
        ends[once, 0],
        ends[once, 1],
        {name: column[once] for name, column in {**edges, "weight": lengths}.items()},
        {**nodes, **pins, "pos": network.vertices},
        dict(graph_data),
    ).to_graph()


def _circles(tips: np.ndarray, n_vertices: int) -> np.ndarray:
    around = np.empty_like(tips)
    _link_halves(tips, np.full(n_vertices, -1), around)
    return around


@jit
def _link_halves(tips: np.ndarray, first: np.ndarray, around: np.ndarray) -> None:
    for half in range(len(tips)):
        other = first[tips[half]]
        if other < 0:
            first[tips[half]] = around[half] = half
        else:
            around[half], around[other] = around[other], half


@jit
def _walk(
    passed: np.ndarray, around: np.ndarray, halves: np.ndarray, first: np.ndarray, seen: np.ndarray
) -> None:
    """List the half by which each edge is entered: from the terminals, and then round the loops."""
    count = 0
    for loops in range(2):
        for start in range(len(passed)):
            half = start
            while not seen[half >> 1] and (loops or passed[half] == (half != start)):
                halves[count], first[count], seen[half >> 1] = half, half == start, True
                count += 1
                half = around[half ^ 1]
