"""Sums over each node's edges, and what else the graph steps share."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphgeom.graphs.arrays import GraphArrays

SHORTEST = 0.05  # Of the median length: a floor that keeps repeated rows from dividing by zero.


def row_counts(arrays: GraphArrays) -> np.ndarray:
    """The number of rows that each node stands for."""
    counts = arrays.node_data.get("count", np.ones(arrays.n_nodes))
    return counts.astype(float) if counts.dtype.kind in "iuf" else np.ones(arrays.n_nodes)


def with_graph_data(arrays: GraphArrays, **values: Any) -> GraphArrays:
    return replace(arrays, graph_data={**arrays.graph_data, **values})


def floored_lengths(arrays: GraphArrays) -> np.ndarray:
    """Each entry's length, made positive."""
    positive = arrays.lengths[arrays.lengths > 0]
    return np.maximum(arrays.lengths, SHORTEST * np.median(positive) if positive.size else 1.0)


def entries_by_length(arrays: GraphArrays, count: int) -> np.ndarray:
    """Each node's ``count`` shortest entries, from the shortest up; -1 where it has fewer."""
    shares = arrays.lengths / (2 * arrays.lengths.max(initial=0.0) or 1.0)
    order = np.argsort(arrays.sources + shares, kind="stable")  # Quick on rows that are sorted.
    ranks = np.arange(count)
    return np.r_[order, -1][
        np.where(ranks < arrays.degrees[:, None], arrays.indptr[:-1, None] + ranks, -1)
    ]


def spacings(arrays: GraphArrays, rank: int) -> np.ndarray:
    """The length of each node's edge number ``rank``, or of its longest; 0 without edges."""
    return np.r_[floored_lengths(arrays), 0][entries_by_length(arrays, rank)].max(axis=1)


def twins(arrays: GraphArrays) -> np.ndarray:
    """For each entry, the entry of the same edge in the other end's row."""
    sources, targets = arrays.sources.astype(np.int64), arrays.indices.astype(np.int64)
    twin = np.empty(len(targets), np.int64)
    twin[np.argsort(sources * arrays.n_nodes + targets)] = np.argsort(
        targets * arrays.n_nodes + sources
    )
    return twin


def edge_vectors(arrays: GraphArrays, points: np.ndarray) -> np.ndarray:
    return points.take(arrays.indices, axis=0) - np.repeat(points, arrays.degrees, axis=0)


def edge_lengths(arrays: GraphArrays, points: np.ndarray) -> np.ndarray:
    """Each entry's length, were the nodes at ``points``."""
    vectors = edge_vectors(arrays, points)
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def edge_labels(arrays: GraphArrays, marked: np.ndarray) -> tuple[tuple, ...]:
    """The edges of the ``marked`` entries, each once, as pairs of node labels."""
    once = marked & (arrays.sources <= arrays.indices)
    ends = zip(arrays.sources[once].tolist(), arrays.indices[once].tolist(), strict=True)
    return tuple((arrays.nodes[u], arrays.nodes[v]) for u, v in ends)


def entry_sums(
    arrays: GraphArrays, values: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """For each node, the weighted sum of ``values`` over its entries."""
    n_entries, shape = len(values), values.shape[1:]
    weights = np.ones(n_entries) if weights is None else weights
    adding = csr_array((weights, np.arange(n_entries), arrays.indptr), (arrays.n_nodes, n_entries))
    return (adding @ values.reshape(n_entries, math.prod(shape))).reshape(-1, *shape)


def outer_sums(
    arrays: GraphArrays, left: np.ndarray, right: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """`entry_sums` of ``left`` times ``right`` transposed, without a matrix for each entry."""
    return np.stack([entry_sums(arrays, left, weights * column) for column in right.T], axis=2)


def pieces(arrays: GraphArrays) -> list[np.ndarray]:
    """A mask of the nodes of each connected component."""
    labels = arrays.components()
    return [labels == label for label in range(labels.max() + 1)]


def nearest_rotation(matrices: np.ndarray) -> np.ndarray:
    """The closest matrices with orthonormal columns."""
    left, _, right = np.linalg.svd(matrices, full_matrices=False)
    return left @ right
