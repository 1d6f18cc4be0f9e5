"""Prototypes in the kind of table or graph that the user passed in."""

from typing import Any

import narwhals.stable.v2 as nw
import networkx as nx
import numpy as np
from scipy.sparse import issparse

from graphgeom.graphs.arrays import to_arrays


def take(table: Any, rows: np.ndarray) -> Any:
    """The given rows, in ascending order for a graph, of an array, frame, series or graph."""
    if isinstance(table, nx.Graph):
        return to_arrays(table).keep_nodes(np.bincount(rows, minlength=len(table)) > 0).to_graph()
    if issparse(table):
        return table.tocsr()[rows]
    if hasattr(table, "iloc"):  # Narwhals refuses repeated column names.
        return table.iloc[rows]
    wrapped = nw.from_native(table, allow_series=True, eager_only=True, pass_through=True)
    return np.asarray(table)[rows] if wrapped is table else wrapped[rows].to_native()


def with_values(table: Any, points: np.ndarray) -> Any:
    """A table with the kind, names and index of ``table`` that holds ``points``."""
    if hasattr(table, "iloc"):
        return type(table)(points, index=table.index, columns=table.columns)
    frame = nw.from_native(table, eager_only=True, pass_through=True)
    if frame is table:
        return points.copy()
    return nw.from_numpy(points, frame.columns, backend=frame.implementation).to_native()


def mark_generated(table: Any, generated: np.ndarray) -> Any:
    """Give generated rows index labels of their own, so that none passes for a row of the data."""
    if not (hasattr(table, "iloc") and generated.any()):
        return table
    index = table.index.to_numpy(dtype=object, copy=True)
    index[generated] = [f"generated {number}" for number in range(generated.sum())]
    return table.set_axis(index).rename_axis(table.index.name)
