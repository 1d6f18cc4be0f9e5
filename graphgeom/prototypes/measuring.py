"""Keeping to one metric, from the neighbour graph to the vote."""

import networkx as nx
import numpy as np
from scipy.sparse import issparse
from scipy.sparse.linalg import norm as sparse_norm
from sklearn.preprocessing import normalize

from graphgeom._validation import Matrix
from graphgeom.graphs.arrays import to_arrays
from graphgeom.graphs.metrics import NORMS, PAIRWISE, paired_distances

ROW_METRICS = (*NORMS, *PAIRWISE)  # Those that can measure a new row.
ANGULAR = ("cosine", "correlation")
SQUARED = ("sqeuclidean", *ANGULAR)  # Each is a multiple of a squared Euclidean distance.
# Under another metric, an edge and the next longer one of a sample this large are in the wrong
# order about half the time. Under the same metric only edges that a step has edited are.
N_CHECKED_EDGES, MAX_DISORDER = 500, 0.2
ROUNDING = 1e-6  # Relative to the longest edge. Lengths may have been stored in single precision.


def embed(points: Matrix, metric: str) -> Matrix:
    """Rows that `embedded_metric` ranks as ``metric`` ranks ``points``.

    Angular metrics give unit rows. A row without a direction, such as a text with no known word,
    becomes zero, and so is equally far from all of them.
    """
    if metric == "correlation":
        if issparse(points):
            raise ValueError("metric='correlation' cannot measure sparse rows. Use 'cosine'.")
        points = points - points[:, :1]  # A constant row becomes exactly zero.
        points -= points.mean(axis=1, keepdims=True)
    return normalize(points) if metric in ANGULAR else points


def embedded_metric(metric: str) -> str:
    """The metric for the rows that `embed` returns."""
    return "euclidean" if metric in SQUARED else metric


def has_direction(points: Matrix, metric: str) -> np.ndarray:
    """Which rows ``metric`` can tell anything about."""
    if metric not in ANGULAR:
        return np.ones(points.shape[0], bool)
    if metric == "correlation" and not issparse(points):
        directed = np.ptp(points, axis=1) > 0
    else:
        directed = (points != 0).sum(axis=1) > 0
    if directed.sum() < 2:
        raise ValueError(
            f"Fewer than two rows have a direction, so {metric} distances are undefined. "
            "Use another metric."
        )
    return directed


def graph_metric(G: nx.Graph | None, default: str) -> str:
    """The metric that a graph declares, if new rows can be measured by it."""
    metric = default if G is None else G.graph.get("metric")
    return metric if metric in ROW_METRICS else default


def check_lengths(G: nx.Graph, points: Matrix, metric: str, stage: str) -> None:
    """Raise unless ``metric`` ranks the edges of a graph of rows as their lengths do."""
    arrays = to_arrays(G)
    entries = np.arange(0, len(arrays.indices), len(arrays.indices) // N_CHECKED_EDGES + 1)
    if len(entries) < 2:
        return
    entries = entries[np.argsort(arrays.lengths[entries], kind="stable")]
    rows = arrays.rows[[arrays.sources[entries], arrays.indices[entries]]]
    starts, ends = (embed(points[part], metric) for part in rows)
    if issparse(points):
        distances = sparse_norm(starts - ends, axis=1)
    else:
        distances = paired_distances(starts, ends, embedded_metric(metric))
    steps = np.diff(distances)
    steps = steps[np.abs(steps) > ROUNDING * distances.max()]
    if np.sum(steps < 0) > MAX_DISORDER * len(steps):
        raise ValueError(
            f"The edge weights of stage {stage!r} are not {metric} distances, so the prototypes "
            "would be selected under one metric and vote under another. Set metric to the one "
            "that measured the edges, or use the selector with a classifier of your own."
        )
