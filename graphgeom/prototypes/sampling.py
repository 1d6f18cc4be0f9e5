"""Which rows go into the selector's graph, and how many neighbours each of them gets."""

import math

import numpy as np
from scipy.sparse import issparse

from graphgeom._validation import Matrix
from graphgeom.graphs.search import LEAF_SIZE, MAX_CACHED_ROWS
from graphgeom.graphs.tree import build_tree
from graphgeom.prototypes.labels import stratified_order
from graphgeom.prototypes.voting import votes_to_win

# How many prototypes a row should see for each rank that matters to its vote. The higher number
# is worth about a tenth of a point of accuracy, so only a graph that stays cheap gets it.
LEAST_SEEN, MOST_SEEN, CHEAP_GRAPH = 2.5, 4, 5e5
MIN_NEIGHBORS = 30  # Prototypes gather at the borders, so even a generous budget leaves gaps.
# The graph grows as the budget shrinks, so it is built on a sample of the rows where it would
# exceed this many neighbours for each row of the data. A small graph is always allowed.
MAX_NEIGHBORS_PER_ROW, SMALL_GRAPH = 64, 8e6
# More rows than this for each prototype hardly move it. A small set is always used whole.
MAX_ROWS_PER_PROTOTYPE, SMALL_SET = 64, 1000
MIN_ROWS_PER_PROTOTYPE = 4  # A sample must leave a choice.
EVEN_PART = 0.5  # Of a sample: shared evenly among the classes, so that rare ones show their shape.


def graph_size(
    sizes: np.ndarray, budgets: np.ndarray, n_neighbors: int, sample_size: int | None
) -> tuple[int, int]:
    """How many rows to put in the graph, and how many neighbours to give each."""
    n_rows, budget = int(sizes.sum()), round(budgets.sum())
    seen = LEAST_SEEN * (votes_to_win(n_neighbors, budget, len(sizes)) + 1)
    # The share of the rows within which an average row sees that many prototypes.
    reach = seen * np.average(sizes / budgets, weights=sizes) / n_rows
    affordable = math.sqrt(max(MAX_NEIGHBORS_PER_ROW * n_rows, SMALL_GRAPH) / reach)
    useful = max(MAX_ROWS_PER_PROTOTYPE * budget, SMALL_SET)
    needed = np.minimum(np.ceil(MIN_ROWS_PER_PROTOTYPE * budgets), sizes).sum()
    n_sampled = int(min(n_rows, max(min(affordable, useful, sample_size or n_rows), needed)))
    least = reach * n_sampled
    n_listed = np.clip(CHEAP_GRAPH / n_sampled, least, least * MOST_SEEN / LEAST_SEEN)
    return n_sampled, max(int(n_listed), MIN_NEIGHBORS)


def wanted_neighbors(n_nodes: int, n_entries: int, budget: int, majority: int) -> int | None:
    """How many neighbours each node of a given graph should have, if it has too few."""
    least = min(LEAST_SEEN * (majority + 1) * n_nodes / budget, n_nodes - 1)
    affordable = max(MAX_NEIGHBORS_PER_ROW, SMALL_GRAPH / n_nodes)
    wanted = min(least * MOST_SEEN / LEAST_SEEN, affordable, n_nodes - 1)
    return int(wanted) if n_entries / n_nodes < min(least, affordable) - 1 else None


def draw_rows(
    labels: np.ndarray, budgets: np.ndarray, n_rows: int, rng: np.random.Generator
) -> np.ndarray:
    """A stratified sample that leaves each class a choice of rows for its budget."""
    if n_rows == len(labels):
        return np.arange(n_rows)
    quotas = np.maximum(MIN_ROWS_PER_PROTOTYPE * budgets, EVEN_PART * n_rows / len(budgets))
    return stratified_order(labels, quotas, rng)[:n_rows]


def arrange_rows(points: Matrix, rows: np.ndarray) -> np.ndarray:
    """``rows`` in ascending order or, if they outgrow the cache, with near ones side by side."""
    rows = np.sort(rows)
    if len(rows) <= MAX_CACHED_ROWS or issparse(points):
        return rows
    return rows[build_tree(points[rows], LEAF_SIZE).order]
