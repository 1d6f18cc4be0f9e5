"""The rows that a fit reads, whether they are in memory or in Dask chunks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from graphgeom._chunks import is_lazy, reduce_chunks, shuffle_chunks
from graphgeom._runtime import map_blocks, map_threads
from graphgeom._validation import check_points, check_weights
from graphgeom.curves.summary.sample import SAMPLE_ROWS, Table
from graphgeom.graphs.partition import sort_by_label
from graphgeom.graphs.search import nearest_neighbors

TILE_ROWS = 2**18  # About as many rows are summarised by one task.


@dataclass(frozen=True)
class Rows:
    """Checked points or a Dask collection, and the user's ``sample_weight``.

    Rows from ``n_given`` on are not the user's, but filled in along tracks.
    """

    X: Any
    sample_weight: Any = None
    n_given: float = np.inf

    @cached_property
    def sample(self) -> Table:
        """The distinct rows, or if there are more than `SAMPLE_ROWS`, a sample of them."""
        sample = self._surveyed[0]
        if not len(sample.rows):
            raise ValueError(
                "X has no rows, or sample_weight is zero in every row. Give rows a weight."
            )
        return sample._replace(rows=np.arange(len(sample.rows))) if is_lazy(self.X) else sample

    @property
    def is_sampled(self) -> bool:
        return len(self.sample.rows) > SAMPLE_ROWS

    def map_tiles[T](self, function: Callable[[Table], T], lower: Callable) -> list[T]:
        """Call ``function`` on the rows of each tile, a region that ``lower`` makes compact."""
        centres = lower(self.sample.points[: -(-self._surveyed[1] // TILE_ROWS)])
        split, finish = partial(_split, centres, lower), partial(_finish, function)
        if is_lazy(self.X):
            split = partial(_on_chunk, split)
            found = shuffle_chunks(split, finish, len(centres), self.X, self.sample_weight)
        else:
            pieces = zip(*self._map_blocks(split, "tiles"), strict=True)
            found = map_threads(finish, pieces, "cells")
        return [result for result in found if result is not None]

    @cached_property
    def _surveyed(self) -> tuple[Table, int]:
        """The sample, and the number of rows."""
        if is_lazy(self.X):
            return reduce_chunks(partial(_on_chunk, _survey), _merge, self.X, self.sample_weight)
        return _merge(self._map_blocks(_survey, "sample"))

    def _map_blocks[T](self, function: Callable[[Table], T], label: str) -> list[T]:
        weights = check_weights(self.sample_weight, len(self.X))

        def of_block(block: slice) -> T:
            rows = np.arange(block.start, block.stop)
            counts = (rows < self.n_given).astype(float)
            return function(_weighted(Table(self.X[block], weights[block], counts, rows)))

        return map_blocks(of_block, len(self.X), TILE_ROWS, label)


def _weighted(table: Table) -> Table:
    return table if table.weights.all() else table.take(table.weights > 0)


def _on_chunk[T](function: Callable[[Table], T], chunk: Any, weights: Any) -> T:
    n = len(chunk)
    points = check_points(chunk, name="a chunk of X") if n else np.zeros(chunk.shape)
    weights = check_weights(weights if n else None, n)
    return function(_weighted(Table(points, weights, np.ones(n), np.zeros(n, np.intp))))


def _survey(table: Table) -> tuple[Table, int]:
    return table.sample(), len(table.rows)


def _merge(parts: list[tuple[Table, int]]) -> tuple[Table, int]:
    samples, counts = zip(*parts, strict=True)
    return samples[0] if len(parts) == 1 else Table.joined(samples).sample(), sum(counts)


def _split(centres: np.ndarray, lower: Callable, table: Table) -> list[Table]:
    if len(centres) == 1 or not len(table.rows):
        return [table] * len(centres)
    tile = nearest_neighbors(centres, 1, lower(table.points)).indices[:, 0]
    order, bounds = sort_by_label(tile, len(centres))
    return [table.take(rows) for rows in np.split(order, bounds[1:-1])]


def _finish[T](function: Callable[[Table], T], pieces: list[Table]) -> T | None:
    table = Table.joined(pieces)
    return function(table.distinct()) if len(table.rows) else None
