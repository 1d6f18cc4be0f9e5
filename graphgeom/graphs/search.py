"""The neighbour search that serves the whole library."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.spatial.distance import cdist

from graphgeom._runtime import jit, map_threads, running
from graphgeom._validation import Matrix
from graphgeom.graphs.metrics import NORMS
from graphgeom.graphs.products import BLOCK_SIZE, ProductSearch
from graphgeom.graphs.sparse import SparseSearch, embed_sparse, search_stored
from graphgeom.graphs.tree import Tree, build_tree, offer, search_tree

LEAF_SIZE = 32
MAX_TREE_COLUMNS = 8  # In more, a tree visits most leaves and products are quicker.
MIN_PRODUCT_WORK = 2e6  # Rows times queries times columns; below it, preparing blocks cannot pay.
MAX_CACHED_ROWS = 50_000  # A larger tree leaves the cache, so queries are sorted to stay local.
TREE_QUERIES = 2048  # Queries in one task.
PAIRS_AT_ONCE = 2**21
NO_GROUP = -2  # The group of a query that may have any row as its neighbour.


class Neighbors(NamedTuple):
    """For each query, its neighbours from the nearest outwards."""

    distances: np.ndarray
    indices: np.ndarray


def nearest_neighbors(
    points: Matrix,
    n_neighbors: int,
    queries: Matrix | None = None,
    *,
    metric: str = "euclidean",
    groups: np.ndarray | None = None,
    query_groups: np.ndarray | None = None,
) -> Neighbors:
    """Find the exact nearest ``points`` of each query. Of equally near rows, the lower comes first.

    Parameters
    ----------
    points : ndarray or csr_array
        Checked rows, or for ``metric="precomputed"`` their symmetric matrix of distances, in which
        an entry that is not stored is no neighbour.
    n_neighbors : int
        How many to find. Where too few rows qualify, the rest have index -1 and infinite distance.
    queries : ndarray or csr_array, optional
        By default the points themselves, none being its own neighbour.
    metric : str
        One of `graphgeom.graphs.metrics.METRICS`.
    groups, query_groups : ndarray of non-negative int, optional
        A query skips the points of its own group. Without ``queries``, pass ``groups`` alone.
    """
    own = queries is None
    groups = np.asarray(np.arange(points.shape[0]) if groups is None else groups, np.int32)
    if queries is None:
        queries, query_groups = points, groups
    elif query_groups is None:
        query_groups = np.full(queries.shape[0], NO_GROUP)
    query_groups = np.asarray(query_groups, np.int32)
    shape = (queries.shape[0], n_neighbors)
    if not (points.shape[0] and all(shape)):
        return _nothing_found(*shape)
    found = Neighbors(np.empty(shape), np.empty(shape, np.int32))
    norm = NORMS.get(metric)
    with running():
        planner = _plan_sparse if issparse(points) or issparse(queries) else _plan_dense
        search, asked, tasks = planner(points, groups, None if own else queries, metric)

        def run(task: np.ndarray) -> None:
            distances, indices = _nothing_found(len(task), n_neighbors)
            rows = asked[task] if issparse(asked) else asked.take(task, axis=0)
            search(rows, query_groups[task], distances, indices)
            if norm:
                distances = np.sqrt(distances) if norm.order == 2 else distances
                distances = np.where(indices < 0, np.inf, norm.distance(distances))
            _scatter(distances, indices, task, *found)

        map_threads(run, tasks, "neighbours")
    return found


class _Plan(NamedTuple):
    """A way to search, the queries in the form that it takes, and their rows cut into tasks."""

    search: Callable[..., None]
    queries: Matrix
    tasks: list[np.ndarray]


def _plan_sparse(points: Matrix, groups: np.ndarray, queries: Matrix | None, metric: str) -> _Plan:
    search: Callable[..., None]
    if metric == "precomputed":
        queries = points if queries is None else queries
        if not issparse(queries):
            return _plan_dense(points, groups, queries, metric)
        search, asked = partial(search_stored, groups), csr_array(queries, dtype=float)
    else:
        embedded = embed_sparse(points, metric)
        search = SparseSearch(embedded, groups)
        asked = embedded if queries is None else embed_sparse(queries, metric)
    return _Plan(search, asked, _in_turn(np.arange(asked.shape[0]), BLOCK_SIZE))


def _plan_dense(
    points: np.ndarray, groups: np.ndarray, queries: np.ndarray | None, metric: str
) -> _Plan:
    if norm := NORMS.get(metric):
        points = np.require(norm.embed(points), float, ["C", "W"])
        queries = points if queries is None else norm.embed(np.asarray(queries, float))
        return _plan_norm(points, groups, queries, norm.order)
    queries = points if queries is None else queries
    tasks = _in_turn(np.arange(len(queries)), PAIRS_AT_ONCE // len(groups) + 1)
    return _Plan(partial(_search_pairs, points, groups, metric), queries, tasks)


def _nothing_found(n_queries: int, n_neighbors: int) -> Neighbors:
    shape = (n_queries, n_neighbors)
    return Neighbors(np.full(shape, np.inf), np.full(shape, -1, np.int32))


def _plan_norm(points: np.ndarray, groups: np.ndarray, queries: np.ndarray, order: float) -> _Plan:
    """A k-d tree or matrix products. The queries of one task lie close together."""
    n_columns = points.shape[1]
    if (
        order == 2
        and n_columns > MAX_TREE_COLUMNS
        and points.size * len(queries) > MIN_PRODUCT_WORK
    ):
        products = ProductSearch(points, groups, queries)
        tree = products.tree
        if queries is not points:
            tree = build_tree(products.leading(queries), BLOCK_SIZE)
        return _Plan(products, queries, _in_turn(tree.order, BLOCK_SIZE))
    tree = build_tree(points, LEAF_SIZE, groups)
    if queries is points:
        sequence = tree.order
    elif len(points) > MAX_CACHED_ROWS:
        sequence = build_tree(queries, BLOCK_SIZE).order
    else:
        sequence = np.arange(len(queries))
    return _Plan(partial(_search_tree, tree, order), queries, _in_turn(sequence, TREE_QUERIES))


def _in_turn(rows: np.ndarray, size: int) -> list[np.ndarray]:
    rows = rows.astype(np.int32, copy=False)
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _search_tree(
    tree: Tree, order: float, queries: np.ndarray, groups: np.ndarray, *found: np.ndarray
) -> None:
    depth = len(tree.nodes) + 1
    scratch = np.empty(depth, np.int32), np.empty(depth), np.empty(LEAF_SIZE)
    search_tree(tree, queries, groups, order, *found, *scratch)


def _search_pairs(
    points: np.ndarray,
    point_groups: np.ndarray,
    metric: str,
    queries: np.ndarray,
    groups: np.ndarray,
    *found: np.ndarray,
) -> None:
    pairs = queries if metric == "precomputed" else cdist(queries, points, metric)
    pairs = np.nan_to_num(pairs)  # Bray-Curtis between two rows of zeros is 0 / 0.
    _offer_all(np.where(groups[:, None] == point_groups, np.inf, pairs), *found)


@jit
def _offer_all(pairs: np.ndarray, distances: np.ndarray, rows: np.ndarray) -> None:
    for query in range(len(pairs)):
        for row in range(pairs.shape[1]):
            offer(distances, rows, query, pairs[query, row], row)


@jit
def _scatter(
    distances: np.ndarray,
    indices: np.ndarray,
    rows: np.ndarray,
    all_distances: np.ndarray,
    all_indices: np.ndarray,
) -> None:
    for i in range(len(rows)):
        for j in range(distances.shape[1]):
            all_distances[rows[i], j], all_indices[rows[i], j] = distances[i, j], indices[i, j]
