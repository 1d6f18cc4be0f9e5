"""Approximate neighbours for many rows in many dimensions, from Faiss's inverted-file index."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

import numpy as np

from graphgeom._runtime import map_blocks, require
from graphgeom.graphs.metrics import NORMS
from graphgeom.graphs.search import MAX_TREE_COLUMNS, Neighbors, nearest_neighbors

ROWS_PER_CELL = 256
CELLS_VISITED = 16
TRAINING_ROWS_PER_CELL = 40  # The fewest that Faiss accepts without a warning.


def approximate_neighbors(points: np.ndarray, n_neighbors: int, metric: str) -> Neighbors:
    """Each row's nearest among the rows of the nearest k-means cells, with exact distances."""
    faiss = require("faiss", "approximate")
    norm = NORMS.get(metric)
    if norm is None or norm.order != 2:
        usable = ", ".join(repr(name) for name, norm in NORMS.items() if norm.order == 2)
        raise ValueError(f"approximate=True cannot use metric={metric!r}. Use one of {usable}.")
    n_cells = len(points) // max(ROWS_PER_CELL, n_neighbors)
    if n_cells <= CELLS_VISITED or points.shape[1] <= MAX_TREE_COLUMNS:  # Exact is quicker.
        return nearest_neighbors(points, n_neighbors, metric=metric)
    embedded = norm.embed(points)
    single = embedded - embedded.mean(axis=0)
    single = (single / (np.abs(single).max() or 1.0)).astype(np.float32)
    index = faiss.index_factory(single.shape[1], f"IVF{n_cells},Flat")
    index.cp.max_points_per_centroid, index.nprobe = TRAINING_ROWS_PER_CELL, CELLS_VISITED
    with _serial(faiss):
        index.train(single)
        index.add(single)

    def search(block: slice) -> tuple[np.ndarray, np.ndarray]:
        with _serial(faiss):
            found = index.search(single[block], n_neighbors + 1)[1]
        distances = np.linalg.norm(embedded[found] - embedded[block, None], axis=2)
        distances[(found < 0) | (found == np.arange(block.start, block.stop)[:, None])] = np.inf
        best = np.lexsort((found, distances))[:, :-1]
        return np.take_along_axis(distances, best, 1), np.take_along_axis(found, best, 1)

    blocks = map_blocks(search, len(points), 2048, "neighbours")
    distances, indices = (np.concatenate(part) for part in zip(*blocks, strict=True))
    short = np.flatnonzero(np.isinf(distances[:, -1]))  # Their cells held too few rows.
    distances[short], indices[short] = nearest_neighbors(
        embedded, n_neighbors, embedded[short], query_groups=short
    )
    return Neighbors(norm.distance(distances), indices.astype(np.int32))


@contextmanager
def _serial(faiss: ModuleType) -> Iterator[None]:
    """Hold Faiss to the calling thread. It may have been loaded after the pools were listed."""
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)
