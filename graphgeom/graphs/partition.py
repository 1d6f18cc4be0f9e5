"""Labels that part rows or nodes into groups."""

import numpy as np

from graphgeom._runtime import jit


def renumber(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 in order of first appearance."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def members(labels: np.ndarray) -> list[np.ndarray]:
    """The rows of group 0, those of group 1, and so on."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])


def sort_by_label(labels: np.ndarray, n_labels: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows in order of their labels, and where each label's begin and the last one's end."""
    bounds = np.cumulative_sum(np.bincount(labels, minlength=n_labels), include_initial=True)
    order = np.empty(len(labels), np.intp)
    _sort_by_label(labels.astype(np.intp, copy=False), bounds.copy(), order)
    return order, bounds


@jit
def _sort_by_label(labels: np.ndarray, filled: np.ndarray, order: np.ndarray) -> None:
    for row in range(len(labels)):
        order[filled[labels[row]]] = row
        filled[labels[row]] += 1


def connect(n_nodes: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each node, the lowest that the edges from ``a`` to ``b`` connect it with.

    On a list of edges this union-find is several times quicker than building a sparse matrix.
    """
    parent = np.arange(n_nodes)
    _unite(parent, np.require(a, np.int32, ["C", "W"]), np.require(b, np.int32, ["C", "W"]))
    return parent


@jit
def _unite(parent: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    for edge in range(len(a)):
        u, v = parent[a[edge]], parent[b[edge]]
        while u != v:
            u, v = max(u, v), min(u, v)
            above = parent[u]
            parent[u] = min(above, v)
            u = v if above == u else above
    for node in range(len(parent)):
        parent[node] = parent[parent[node]]
