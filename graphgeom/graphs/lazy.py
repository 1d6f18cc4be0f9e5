"""A NetworkX graph that reads from arrays. Only this module uses NetworkX's private names.

A node's attributes, or its row of neighbours, become ordinary dicts when first read, and from then
on those dicts are the truth. Every NetworkX mutator reads before it writes, so none is overridden.
"""

import threading
from collections.abc import Hashable, Iterator, Mapping, MutableMapping, Sequence
from typing import Any, NamedTuple, Protocol

import networkx as nx
import numpy as np

from graphgeom.graphs.columns import Columns, read_row

# Two readers must not load a row twice, nor the two rows of one edge at once.
_loading = threading.Lock()


class Storage(Protocol):
    """The arrays that a graph reads: adjacency in compressed sparse rows, and attribute columns."""

    @property
    def nodes(self) -> Sequence[Hashable]: ...
    @property
    def indptr(self) -> np.ndarray: ...
    @property
    def indices(self) -> np.ndarray: ...
    @property
    def edge_data(self) -> Columns: ...
    @property
    def node_data(self) -> Columns: ...
    @property
    def graph_data(self) -> Mapping[str, Any]: ...


class Edits[Base: Storage](NamedTuple):
    """How a graph may differ from its arrays."""

    base: Base
    removed: set[int]  # numbers of the base's nodes
    changed: dict[int, dict]  # attributes, by number
    added: dict[Hashable, dict]  # attributes, by label
    rows: dict[Hashable, dict]  # neighbours, by label


class _LazyMapping(MutableMapping):
    """A dict from node label to dict, in the order that a plain dict would have."""

    def __init__(self, base: Storage) -> None:
        self.base = base
        self.loaded: dict[int, dict] = {}
        self.removed: set[int] = set()
        self.added: dict[Hashable, dict] = {}
        self._numbers: dict[Hashable, int] | None = None

    def _load(self, number: int) -> dict:
        raise NotImplementedError

    def _number(self, node: Any) -> int | None:
        """The node's number in the base, if it is still there."""
        nodes = self.base.nodes
        number: int | None
        if nodes == range(len(nodes)):
            number = hash(node)  # As in a dict, 3, 3.0 and np.int64(3) are one key.
            if not (0 <= number < len(nodes) and node == number):
                return None
        else:
            if self._numbers is None:
                self._numbers = {label: i for i, label in enumerate(nodes)}
            number = self._numbers.get(node)
        return None if number in self.removed else number

    def __getitem__(self, node: Any) -> dict:
        number = self._number(node)
        if number is None:
            return self.added[node]
        if number not in self.loaded:
            with _loading:
                if number not in self.loaded:
                    self.loaded[number] = self._load(number)
        return self.loaded[number]

    def __setitem__(self, node: Any, value: dict) -> None:
        number = self._number(node)
        if number is None:
            self.added[node] = value
        else:
            self.loaded[number] = value

    def __delitem__(self, node: Any) -> None:
        number = self._number(node)
        if number is None:
            del self.added[node]
        else:
            self.removed.add(number)
            self.loaded.pop(number, None)

    def __contains__(self, node: Any) -> bool:
        return self._number(node) is not None or node in self.added

    def __iter__(self) -> Iterator[Hashable]:
        size = len(self)
        for number, node in enumerate(self.base.nodes):
            if number not in self.removed:
                yield node
                if len(self) != size:
                    raise RuntimeError("dictionary changed size during iteration")
        yield from self.added

    def __len__(self) -> int:
        return len(self.base.nodes) - len(self.removed) + len(self.added)

    def __repr__(self) -> str:
        return repr(dict(self))

    def clear(self) -> None:
        self.removed = set(range(len(self.base.nodes)))
        self.loaded, self.added = {}, {}


class _Nodes(_LazyMapping):
    def _load(self, number: int) -> dict:
        return read_row(self.base.node_data, number)


class _Rows(_LazyMapping):
    def _load(self, number: int) -> dict:
        base, row = self.base, {}
        node = base.nodes[number]
        start, stop = base.indptr[number : number + 2].tolist()
        for entry, other in enumerate(base.indices[start:stop].tolist(), start):
            # An edge's two ends share one dict. Midway through a removal, the other end has none.
            shared = self.loaded.get(other, {}).get(node)
            row[base.nodes[other]] = read_row(base.edge_data, entry) if shared is None else shared
        return row


class ArrayGraph(nx.Graph):
    """A `networkx.Graph` that makes its dicts only when they are read."""

    @classmethod
    def over(cls, arrays: Storage) -> ArrayGraph:
        graph = cls()
        graph._node, graph._adj = _Nodes(arrays), _Rows(arrays)
        graph.graph.update(arrays.graph_data)
        return graph

    def __str__(self) -> str:
        return super().__str__().replace(ArrayGraph.__name__, nx.Graph.__name__, 1)

    def __repr__(self) -> str:
        return f"<{self}>"

    def edits(self) -> Edits | None:
        """What has been read or edited; ``None`` for a view or a graph that has no arrays."""
        nodes, rows = self._node, self._adj
        if not (isinstance(nodes, _Nodes) and isinstance(rows, _Rows)):
            return None
        with _loading:
            loaded = {rows.base.nodes[number]: row for number, row in rows.loaded.items()}
            changed = dict(nodes.loaded)
        return Edits(nodes.base, nodes.removed, changed, nodes.added, loaded | rows.added)

    def copy(self, as_view: bool = False) -> nx.Graph:
        """As `networkx.Graph.copy`, without reading the rows that are still arrays."""
        edits = self.edits()
        if as_view or edits is None:
            return super().copy(as_view)
        twin = self.over(edits.base)
        twin.graph = dict(self.graph)
        twin._node.removed, twin._adj.removed = set(edits.removed), set(edits.removed)
        twin._node.loaded = {number: dict(data) for number, data in edits.changed.items()}
        twin._node.added = {node: dict(data) for node, data in edits.added.items()}
        copies: dict[int, dict] = {}
        for u, row in edits.rows.items():
            twin._adj[u] = {v: copies.setdefault(id(data), dict(data)) for v, data in row.items()}
        return twin

    def size(self, weight: str | None = None) -> float:
        """As `networkx.Graph.size`, which printing calls, without reading any row to count it."""
        edits = self.edits()
        if weight is not None or edits is None:
            return super().size(weight)
        degrees, targets = np.diff(edits.base.indptr), edits.base.indices
        loops = targets[targets == np.repeat(np.arange(len(degrees), dtype=np.int32), degrees)]
        ends = degrees + np.bincount(loops, minlength=len(degrees))
        ends[[*edits.removed, *self._adj.loaded]] = 0
        return (int(ends.sum()) + sum(len(row) + (u in row) for u, row in edits.rows.items())) // 2
