"""Attributes as columns: one array for each name, with a row for each node or edge."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

type Columns = Mapping[str, np.ndarray]

# Stands in a column of objects where a node or edge lacks the attribute.
ABSENT = sentinel("ABSENT")


def read_row(columns: Columns, row: int) -> dict[str, Any]:
    """One row as an attribute dict of plain Python values."""
    values = {name: _plain(column, row) for name, column in columns.items()}
    return {name: value for name, value in values.items() if value is not ABSENT}


def pack_rows(rows: Sequence[Mapping[str, Any]]) -> dict[str, np.ndarray]:
    """Attribute dicts as columns."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: pack([row.get(name, ABSENT) for row in rows]) for name in names}


def pack(values: Sequence[Any]) -> np.ndarray:
    """A numeric array for numbers or for vectors of one length; otherwise an array of objects."""
    try:
        column = np.array(values)
        if column.dtype.kind in "biuf" and column.ndim <= 2:
            return column
    except ValueError:  # Vectors of unequal length.
        pass
    return np.fromiter(values, object, len(values))


def take_rows(columns: Columns, rows: np.ndarray) -> dict[str, np.ndarray]:
    """The given rows of every column."""
    return {name: column[rows] for name, column in columns.items()}


def stack_rows(*parts: tuple[Columns, int]) -> dict[str, np.ndarray]:
    """Join (columns, number of rows) pairs end to end; they need not have the same names."""
    stacked = {}
    parts = tuple(part for part in parts if part[1]) or parts[:1]
    for name in dict.fromkeys(name for columns, _ in parts for name in columns):
        pieces = [columns[name] if name in columns else np.full(n, ABSENT) for columns, n in parts]
        if len({(piece.dtype.kind in "biuf", piece.shape[1:]) for piece in pieces}) > 1:
            pieces = [_objects(piece) for piece in pieces]
        stacked[name] = np.concatenate(pieces)
    return stacked


def is_present(columns: Columns, name: str, n_rows: int) -> np.ndarray:
    """Which rows have a value for ``name``."""
    if name not in columns or columns[name].dtype != object:
        return np.full(n_rows, name in columns)
    return np.fromiter((value is not ABSENT for value in columns[name]), bool, n_rows)


def _plain(column: np.ndarray, row: int) -> Any:
    return tuple(column[row].tolist()) if column.ndim == 2 else column.item(row)


def _objects(column: np.ndarray) -> np.ndarray:
    if column.ndim == 2:
        return np.fromiter(map(tuple, column.tolist()), object, len(column))
    return column.astype(object)
