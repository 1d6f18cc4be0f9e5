"""Forests of small trees that cover a neighbour graph."""

from collections.abc import Callable

import networkx as nx
import numpy as np

from graphgeom._parameters import Seed, Whole, check_parameter, make_rng
from graphgeom._runtime import jit, progress
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.tree import precedes
from graphgeom.prototypes.labels import node_labels

ROOTS_AT_ONCE = 8192  # The work between two chances to hear Ctrl-C.
NONE = -1


def binary_forest(G: nx.Graph, max_size: int = 15, *, random_state: Seed = None) -> nx.Graph:
    """Cover ``G`` with binary trees of nearest neighbours.

    A tree grows breadth first from a random free node. Each of its nodes takes its two nearest free
    neighbours as children, until there are none or the tree has ``max_size`` nodes.

    Parameters
    ----------
    G : networkx.Graph
        A neighbour graph.
    max_size : int
        The most nodes in a tree.
    random_state : int, Generator or RandomState, optional
        Draws the roots.

    Returns
    -------
    networkx.Graph
        All nodes of ``G``, and the edges of the trees.

    See Also
    --------
    BNNT : Makes prototypes from these trees.
    prim_forest : Spanning trees that stop at class borders.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx
    >>> forest = gg.binary_forest(nx.complete_graph(10), 7, random_state=0)
    >>> sorted(map(len, nx.connected_components(forest)))
    [3, 7]
    """
    return _forest(to_arrays(G), _grow_binary, max_size, random_state)


def prim_forest(G: nx.Graph, max_size: int = 15, *, random_state: Seed = None) -> nx.Graph:
    """Cover ``G`` with spanning trees that stop at the border of their ``label``.

    A tree grows from a random free node by its shortest edge to a free node or to another class.
    It stops at ``max_size`` nodes, or with its first edge to another class, which is kept too.

    Parameters
    ----------
    G : networkx.Graph
        A neighbour graph whose nodes have a ``label``.
    max_size : int
        The most nodes in a tree.
    random_state : int, Generator or RandomState, optional
        Draws the roots.

    Returns
    -------
    networkx.Graph
        All nodes of ``G``, and the edges of the trees.

    See Also
    --------
    TwoNMST : Makes prototypes from these trees.
    binary_forest : Trees that ignore the classes.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx
    >>> G = gg.knn_graph([[0], [1], [5], [7]], 3)
    >>> nx.set_node_attributes(G, dict(enumerate("aabb")), "label")
    >>> sorted(gg.prim_forest(G, random_state=0).edges)
    [(0, 1), (1, 2), (2, 3)]
    """
    arrays = to_arrays(G)
    return _forest(arrays, _grow_prim, max_size, random_state, node_labels(arrays)[1])


def _forest(
    arrays: GraphArrays,
    grow: Callable[..., None],
    max_size: int,
    random_state: Seed,
    labels: np.ndarray | None = None,
) -> nx.Graph:
    check_parameter("max_size", max_size, Whole(1))
    labels = np.zeros(arrays.n_nodes, np.int32) if labels is None else labels
    graph = arrays.indptr, arrays.indices, arrays.lengths, labels
    free, used = np.ones(arrays.n_nodes, bool), np.zeros(len(arrays.indices), bool)
    tree = np.empty(min(max_size, arrays.n_nodes), np.int64)
    roots = make_rng(random_state).permutation(arrays.n_nodes)
    for start in progress(range(0, len(roots), ROOTS_AT_ONCE), "trees"):
        grow(graph, roots[start : start + ROOTS_AT_ONCE], free, used, tree)
    return arrays.keep_edges(used).to_graph()


@jit
def _grow_binary(
    graph: tuple, roots: np.ndarray, free: np.ndarray, used: np.ndarray, tree: np.ndarray
) -> None:
    for root in roots:
        if not free[root]:
            continue
        tree[0], free[root], size, turn = root, False, 1, 0
        while turn < 2 * size and size < len(tree):  # Each node has two turns to take a child.
            parent = turn // 2
            child = _extend(graph, tree[parent : parent + 1], free, used)
            if child != NONE:
                tree[size], free[child] = child, False
                size += 1
            turn += 1


@jit
def _grow_prim(
    graph: tuple, roots: np.ndarray, free: np.ndarray, used: np.ndarray, tree: np.ndarray
) -> None:
    labels = graph[3]
    for root in roots:
        node, size = root if free[root] else NONE, 0
        while node != NONE and labels[node] == labels[root]:
            tree[size], free[node] = node, False
            size += 1
            node = _extend(graph, tree[:size], free, used) if size < len(tree) else NONE


@jit
def _extend(graph: tuple, nodes: np.ndarray, free: np.ndarray, used: np.ndarray) -> int:
    """Use the shortest edge from ``nodes`` to a free node or another class; return its far end."""
    indptr, indices, lengths, labels = graph
    shortest, source, target = np.inf, NONE, NONE
    for node in nodes:
        for entry in range(indptr[node], indptr[node + 1]):
            other = indices[entry]
            is_open = free[other] or labels[other] != labels[node]
            if is_open and precedes(lengths[entry], other, shortest, target):
                shortest, source, target = lengths[entry], node, other
    if target != NONE:
        for start, end in ((source, target), (target, source)):
            for entry in range(indptr[start], indptr[start + 1]):
                used[entry] |= indices[entry] == end
    return target
