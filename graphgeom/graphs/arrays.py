"""The array form of a graph, on which every algorithm works, and the gate that leads to it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import networkx as nx
import numpy as np
from scipy.sparse import csr_array

from graphgeom.graphs.columns import Columns, is_present, pack, pack_rows, stack_rows, take_rows
from graphgeom.graphs.lazy import ArrayGraph, Edits
from graphgeom.graphs.metrics import paired_distances
from graphgeom.graphs.partition import connect, renumber


@dataclass(frozen=True, eq=False)
class GraphArrays:
    """An undirected graph as read-only arrays.

    Nodes are numbered by their place in ``list(G)``. Each edge is stored as two *entries*, one in
    the row of either end (a self-loop as one), so an edge of length zero is an edge like any other.

    Parameters
    ----------
    nodes : sequence
        The node labels.
    indptr, indices : ndarray
        Node ``i`` has the neighbours ``indices[indptr[i]:indptr[i + 1]]``, in no fixed order.
    edge_data, node_data : dict of ndarray
        Attributes, with a row for each entry and for each node.
    graph_data : dict
        The graph's own attributes.

    See Also
    --------
    to_arrays : Makes one from a NetworkX graph.

    Examples
    --------
    >>> import graphgeom as gg
    >>> arrays = gg.to_arrays(gg.knn_graph([[0], [1], [5]], 1))
    >>> list(arrays.keep_edges(arrays.lengths < 2).to_graph().edges)
    [(0, 1)]
    """

    nodes: Sequence[Hashable]
    indptr: np.ndarray
    indices: np.ndarray
    edge_data: Columns = field(default_factory=dict)
    node_data: Columns = field(default_factory=dict)
    graph_data: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        set_field = super().__setattr__
        set_field("indptr", _frozen(np.asarray(self.indptr, np.int64)))
        set_field("indices", _frozen(np.asarray(self.indices, np.int32)))
        set_field("edge_data", {name: _frozen(v) for name, v in self.edge_data.items()})
        set_field("node_data", {name: _frozen(v) for name, v in self.node_data.items()})

    @classmethod
    def from_edges(
        cls,
        nodes: Sequence[Hashable],
        sources: np.ndarray,
        targets: np.ndarray,
        edge_data: Columns | None = None,
        node_data: Columns | None = None,
        graph_data: Mapping[str, Any] | None = None,
    ) -> Self:
        """Build from distinct edges, each listed once by the numbers of its two nodes."""
        empty = cls(
            nodes, np.zeros(len(nodes) + 1), np.zeros(0), {}, node_data or {}, graph_data or {}
        )
        return empty.add_edges(sources, targets, edge_data or {})

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return len(self.nodes)

    @property
    def degrees(self) -> np.ndarray:
        """The number of entries in each node's row."""
        return np.diff(self.indptr)

    @property
    def sources(self) -> np.ndarray:
        """The node in whose row each entry stands."""
        return np.repeat(np.arange(self.n_nodes, dtype=np.int32), self.degrees)

    @property
    def rows(self) -> np.ndarray:
        """The node labels as integers, for a graph whose nodes are rows of the data."""
        if isinstance(self.nodes, range):
            return np.arange(self.nodes.start, self.nodes.stop, self.nodes.step)
        return np.array(self.nodes, np.intp)

    @property
    def metric(self) -> str:
        """The metric in which the lengths are measured."""
        return self.graph_data.get("metric", "euclidean")

    @cached_property
    def positions(self) -> np.ndarray:
        """Each node's ``pos``, as the rows of a matrix."""
        column = self.node_data.get("pos")
        present = is_present(self.node_data, "pos", self.n_nodes)
        if column is None or not present.all():
            node = (
                f"Node {self.nodes[int(present.argmin())]!r}" if self.n_nodes else "The empty graph"
            )
            raise ValueError(f"{node} has no 'pos'. Give each node its coordinates as 'pos'.")
        if column.dtype == object:
            column = pack(list(column))
        if column.dtype.kind not in "biuf":
            raise ValueError("Each node's 'pos' must be a tuple of numbers, all of one length.")
        positions = column.reshape(self.n_nodes, -1).astype(float, copy=False)
        if not np.isfinite(positions).all():
            node = repr(self.nodes[int(np.isfinite(positions).all(axis=1).argmin())])
            raise ValueError(f"The 'pos' of node {node} is not finite. Mend or remove the node.")
        return _frozen(positions)

    @cached_property
    def lengths(self) -> np.ndarray:
        """Each entry's ``weight``; failing that the distance between its nodes; failing that 1."""
        lengths = self.edge_values("weight", default=np.nan)
        absent = ~self._has("weight")
        if absent.any():
            lengths = lengths.copy()
            lengths[absent] = self._spans(absent) if "pos" in self.node_data else 1.0
        if lengths.size and not 0 <= lengths.min() <= lengths.max() < np.inf:
            entry = int(np.argmin((lengths >= 0) & (lengths < np.inf)))
            raise ValueError(
                f"Edge {self._edge(entry)} has weight {lengths[entry]}. "
                "A weight is the edge's length: make it finite and not negative."
            )
        return _frozen(lengths)

    def edge_values(self, name: str, default: float | None = None) -> np.ndarray:
        """A numeric attribute of each entry. Without a ``default``, every edge must have it."""
        column = self.edge_data.get(name)
        if column is not None and column.dtype.kind in "biuf" and column.ndim == 1:
            return column.astype(float, copy=False)
        present = self._has(name)
        if default is None and not present.all():
            edge = self._edge(int(present.argmin()))
            raise ValueError(f"Edge {edge} has no {name!r}. Set it on every edge.")
        values = np.full(len(self.indices), default, float)
        if column is not None:
            try:
                values[present] = column[present]
            except TypeError, ValueError:
                raise ValueError(f"Each edge's {name!r} must be one number.") from None
        return values

    def matrix(self, values: np.ndarray | None = None) -> csr_array:
        """A new sparse matrix of ``values``, by default the lengths. Zeros stay as entries."""
        values = self.lengths if values is None else values
        indptr = self.indptr.astype(np.int32 if len(self.indices) < 2**31 else np.int64)
        shape = (self.n_nodes, self.n_nodes)
        return csr_array((values.copy(), self.indices.copy(), indptr), shape=shape)

    def components(self) -> np.ndarray:
        """Each node's connected component, numbered in order of first appearance."""
        return renumber(connect(self.n_nodes, self.sources, self.indices))

    def keep_edges(self, keep: np.ndarray) -> Self:
        """Only the entries marked in ``keep``, which must treat an edge's two entries alike."""
        return replace(
            self,
            indptr=np.r_[0, np.cumsum(keep)][self.indptr],
            indices=self.indices[keep],
            edge_data=take_rows(self.edge_data, keep),
        )

    def keep_nodes(self, keep: np.ndarray) -> Self:
        """Only the nodes marked in ``keep``, with their labels, and the edges between them."""
        if keep.all():
            return self
        inner = self.keep_edges(np.repeat(keep, self.degrees) & keep[self.indices])
        return replace(
            inner,
            nodes=[self.nodes[i] for i in np.flatnonzero(keep).tolist()],
            indptr=inner.indptr[np.r_[keep, True]],
            indices=(np.cumsum(keep) - 1)[inner.indices],
            node_data=take_rows(self.node_data, keep),
        )

    def add_edges(self, sources: np.ndarray, targets: np.ndarray, edge_data: Columns) -> Self:
        """With further distinct edges, each listed once by the numbers of its two nodes."""
        back = np.flatnonzero(sources != targets)
        starts = np.concatenate([sources, targets[back]]).astype(np.int32)
        order, n_old = starts.argsort(kind="stable"), len(self.indices)
        # Each new entry goes to the end of its row. The many old ones are not sorted.
        places, edges = (
            self.indptr[starts[order] + 1],
            np.append(np.arange(len(sources)), back)[order],
        )
        columns = stack_rows((self.edge_data, n_old), (take_rows(edge_data, edges), len(edges)))
        added = np.cumulative_sum(np.bincount(starts, minlength=self.n_nodes), include_initial=True)
        return replace(
            self,
            indptr=self.indptr + added,
            indices=np.insert(self.indices, places, np.append(targets, sources[back])[order]),
            edge_data={
                k: np.insert(v[:n_old], places, v[n_old:], axis=0) for k, v in columns.items()
            },
        )

    def with_edge_data(self, **columns: np.ndarray) -> Self:
        """With further attributes for the entries."""
        return replace(self, edge_data={**self.edge_data, **columns})

    def with_node_data(self, **columns: np.ndarray) -> Self:
        """With further attributes for the nodes."""
        return replace(self, node_data={**self.node_data, **columns})

    def by_node(self, values: np.ndarray) -> dict[Hashable, Any]:
        """One value for each node, keyed by label."""
        return dict(zip(self.nodes, values.tolist(), strict=True))

    def to_graph(self) -> nx.Graph:
        """A NetworkX graph that reads from these arrays."""
        return ArrayGraph.over(self)

    def _has(self, name: str) -> np.ndarray:
        return is_present(self.edge_data, name, len(self.indices))

    def _edge(self, entry: int) -> tuple[Hashable, Hashable]:
        return self.nodes[self.sources[entry]], self.nodes[self.indices[entry]]

    def _spans(self, entries: np.ndarray) -> np.ndarray:
        starts, ends = self.positions[self.sources[entries]], self.positions[self.indices[entries]]
        return paired_distances(starts, ends, self.metric)


def to_arrays(G: nx.Graph) -> GraphArrays:
    """Return any undirected NetworkX graph as `GraphArrays`, with all edits made so far.

    This takes no time for a graph from one of the builders that has not been looked into.

    Parameters
    ----------
    G : networkx.Graph
        A simple undirected graph, with any labels and attributes.

    Returns
    -------
    GraphArrays
        Read-only arrays, which later edits of ``G`` do not change.

    See Also
    --------
    GraphArrays.to_graph : The way back.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx
    >>> gg.to_arrays(nx.path_graph("abc")).degrees.tolist()
    [1, 2, 1]
    """
    check_graph(G)
    edits = G.edits() if isinstance(G, ArrayGraph) else None
    if edits is None:
        nothing = GraphArrays((), np.zeros(1), np.zeros(0))
        nodes = dict(G.nodes(data=True))
        edits = Edits(nothing, set(), {}, nodes, dict(G.adjacency()))
    return _with_rows(_with_nodes(edits), edits.rows, dict(G.graph))


def check_graph(G: Any) -> None:
    """Raise unless ``G`` is a simple undirected NetworkX graph."""
    if not isinstance(G, nx.Graph):
        raise TypeError(f"Expected a networkx.Graph, not {type(G).__name__}.")
    if G.is_directed() or G.is_multigraph():
        raise TypeError(
            f"Expected a simple undirected graph. Convert the {type(G).__name__} with nx.Graph(G)."
        )


def _with_nodes(edits: Edits[GraphArrays]) -> GraphArrays:
    """The base, with nodes removed, changed and added. Added nodes have no edges yet."""
    arrays, n_base = edits.base, edits.base.n_nodes
    if edits.changed:
        order = np.arange(n_base)
        order[list(edits.changed)] = n_base + np.arange(len(edits.changed))
        changed = pack_rows(list(edits.changed.values())), len(edits.changed)
        columns = take_rows(stack_rows((arrays.node_data, n_base), changed), order)
        arrays = replace(arrays, node_data=columns)
    if edits.removed:
        arrays = arrays.keep_nodes(~np.isin(np.arange(n_base), list(edits.removed)))
    if edits.added:
        added = pack_rows(list(edits.added.values())), len(edits.added)
        arrays = replace(
            arrays,
            nodes=[*arrays.nodes, *edits.added],
            indptr=np.pad(arrays.indptr, (0, len(edits.added)), mode="edge"),
            node_data=stack_rows((arrays.node_data, arrays.n_nodes), added),
        )
    return arrays


def _with_rows(arrays: GraphArrays, rows: Mapping, graph_data: dict) -> GraphArrays:
    """Replace every edge at the nodes of ``rows`` by the edges listed there."""
    if rows:
        number = {node: i for i, node in enumerate(arrays.nodes)}
        loaded = np.zeros(arrays.n_nodes, bool)
        loaded[[number[node] for node in rows]] = True
        edges = [
            (number[u], number[v], data)
            for u, row in rows.items()
            for v, data in row.items()
            if v not in rows or number[u] <= number[v]
        ]
        sources, targets = (np.array([edge[end] for edge in edges], np.int32) for end in (0, 1))
        arrays = arrays.keep_edges(~(loaded[arrays.sources] | loaded[arrays.indices]))
        arrays = arrays.add_edges(sources, targets, pack_rows([edge[2] for edge in edges]))
    return replace(arrays, graph_data=graph_data)


def _frozen(array: np.ndarray) -> np.ndarray:
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
