"""From any neighbour graph to its cells, in an order that depends only on where they are."""

from typing import NamedTuple

import numpy as np

from graphgeom.curves.geometry import group_means
from graphgeom.curves.schema import node_values
from graphgeom.curves.segments.levels import Level
from graphgeom.curves.space import Space
from graphgeom.curves.summary.cells import FEW_CELLS, cell_moments, merge_rows, place_order
from graphgeom.curves.summary.frame import Frame, is_tame
from graphgeom.curves.summary.sample import Table, distinct_rows
from graphgeom.graphs.arrays import GraphArrays
from graphgeom.graphs.partition import connect, renumber

SPIKE = 3.0  # One row is one place, however heavy: it weighs at most so many times its neighbours.


class Summed(NamedTuple):
    """What cells keep of their rows."""

    counts: np.ndarray
    scatter: np.ndarray  # the mean squared distance from the cell
    residuals: np.ndarray  # and that from the frame's axes
    rounding: float


def read_cells(arrays: GraphArrays, space: Space) -> tuple[Frame, Level, Summed]:
    """Merge equal nodes, drop wild and weightless ones, and if many are left, merge those."""
    mass, count = (node_values(arrays, name, 1) for name in ("mass", "count"))
    first, labels = distinct_rows(arrays.positions)
    table = Table(arrays.positions, mass, count, np.arange(arrays.n_nodes)).grouped(first, labels)
    tame = np.flatnonzero(table.weights > 0)
    tame = tame[is_tame(space.inward(table.points[tame]))]
    frame = Frame.of(space, table.points[tame])
    points = frame.lower(table.points)
    order, rank = tame[place_order(points[tame])], np.full(len(first), -1)
    table, rank[order] = table.take(order), np.arange(len(order))
    level = Level.of(points[labels], 1 + 0 * mass, arrays.indptr, arrays.indices).merged(
        rank[labels]
    )
    residuals, scatter = (
        frame.residuals(table.points),
        node_values(arrays, "scatter", 0)[table.rows],
    )
    if "rounding" in arrays.graph_data:  # Its nodes are cells already.
        rounding = arrays.graph_data["rounding"] / frame.unit
        summed = Summed(table.counts, scatter / frame.unit**2, residuals, rounding)
        return frame, level._replace(mass=table.weights), summed
    level = _without_spikes(level._replace(mass=table.evidence(table.typical_weight)))
    summed = Summed(table.counts, 0 * scatter, residuals, frame.rounding(table.points))
    return frame, *(_merged(level, summed) if len(order) >= 2 * FEW_CELLS else (level, summed))


def _without_spikes(level: Level) -> Level:
    logs, degrees = np.log(level.mass), np.maximum(np.diff(level.indptr), 1)
    around = np.bincount(level.sources, logs[level.indices], len(logs)) / degrees
    return level._replace(mass=np.minimum(level.mass, SPIKE * np.exp(np.maximum(around, 0))))


def _merged(level: Level, summed: Summed) -> tuple[Level, Summed]:
    """The cells of `merge_rows`, parted wherever the graph does not join a cell's rows."""
    cell, a, b = merge_rows(level.points, level.mass, summed.rounding), level.sources, level.indices
    inner = cell[a] == cell[b]
    cell = renumber(connect(len(cell), a[inner], b[inner]))
    scatter = cell_moments(cell, level.points, level.mass)[1]
    residuals = group_means(cell, summed.residuals[:, None], level.mass, len(scatter))[:, 0]
    return level.merged(cell), Summed(
        np.bincount(cell, summed.counts), scatter, residuals, summed.rounding
    )
