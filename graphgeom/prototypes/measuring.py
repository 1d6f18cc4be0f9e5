"""Keeping to one metric, from the neighbour graph to the vote."""

import networkx as nx
import numpy as np

from graphgeom.graphs.arrays import to_arrays
from graphgeom.graphs.metrics import NORMS, PAIRWISE, paired_distances

ROW_METRICS = (*NORMS, *PAIRWISE)  # Those that can measure a new row.
# Under another metric, an edge and the next longer one of a sample this large are in the wrong
# order about half the time. Under the same metric only edges that a step has edited are.
N_CHECKED_EDGES, MAX_DISORDER = 500, 0.2
ROUNDING = 1e-6  # Relative to the longest edge. Lengths may have been stored in single precision.


def check_lengths(G: nx.Graph, points: np.ndarray, metric: str, stage: str) -> None:
    """Raise unless ``metric`` ranks the edges of a graph of rows as their lengths do."""
    arrays = to_arrays(G)
    entries = np.arange(0, len(arrays.indices), len(arrays.indices) // N_CHECKED_EDGES + 1)
    if len(entries) < 2:
        return
    entries = entries[np.argsort(arrays.lengths[entries], kind="stable")]
    ends = arrays.rows[[arrays.sources[entries], arrays.indices[entries]]]
    distances = paired_distances(points[ends[0]], points[ends[1]], metric)
    steps = np.diff(distances)
    steps = steps[np.abs(steps) > ROUNDING * distances.max()]
    if np.sum(steps < 0) > MAX_DISORDER * len(steps):
        raise ValueError(
            f"The edge weights of stage {stage!r} are not {metric} distances, so the prototypes "
            "would be selected under one metric and vote under another. Set metric to the one "
            "that measured the edges, or use the selector with a classifier of your own."
        )
