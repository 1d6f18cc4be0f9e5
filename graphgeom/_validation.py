"""The one path by which users' data become float arrays."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np
from narwhals.dependencies import is_polars_lazyframe
from scipy.sparse import csr_array, issparse
from sklearn.utils import check_array

from graphgeom._chunks import is_lazy
from graphgeom._frames import column_names, frame_columns, select_columns, select_fields

type Matrix = np.ndarray | csr_array

# Squared distances between larger coordinates overflow.
MAX_COORDINATE = 1e150


def check_points(X: Any, *, min_rows: int = 1, name: str = "X", sparse: bool = False) -> np.ndarray:
    """Return ``X`` as a finite, C-ordered float64 matrix. It may be ``X`` itself: do not edit it.

    With ``sparse``, a sparse ``X`` becomes a `csr_array` that keeps its stored zeros. Errors name
    the row, counted from 0, and the column, by its name if it has one.
    """
    if is_lazy(X) or is_polars_lazyframe(X):
        method = "compute" if is_lazy(X) else "collect"
        raise TypeError(f"This call needs {name} in memory. Pass {name}.{method}(), or a sample.")
    names = column_names(X)
    if sparse and issparse(X):
        points = _sparse_numbers(X, name)
    else:
        points = _numbers(frame_columns(X) if names else _array_columns(X, name), names, name)
    if points.shape[0] < min_rows:
        raise ValueError(
            f"{name} has {points.shape[0]} sample(s), but at least {min_rows} rows are needed. "
            "Pass more rows."
        )
    _check_finite(points, names, name)
    return points


def check_places(places: Any, columns: Sequence[str] | None, name: str) -> np.ndarray:
    """Return one point or several as rows, with named coordinates in the order of ``columns``."""
    if column_names(places) is not None:
        table = places if columns is None else select_columns(places, columns, name)
        return check_points(table, name=name)
    values = select_fields(places, columns, name)
    if not isinstance(values, list | tuple):
        return check_points(np.atleast_2d(values), name=name)
    if all(np.ndim(value) == 0 and not hasattr(value, "keys") for value in values):
        return check_points([values], name=name)
    if values is not places:  # A dict of columns.
        return check_points(values, name=name).T.copy()
    rows = [check_places(value, columns, name).tolist() for value in values]
    return check_points([row for part in rows for row in part], name=name)


def check_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """Return one non-negative weight for each row; ``None`` means all ones."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}. Pass one weight for each of {n_rows} rows."
        )
    weights = check_points(weights[:, None], name="sample_weight")[:, 0]
    if weights.min() < 0:
        raise ValueError(
            f"sample_weight is negative in row {weights.argmin()}. Use weights of 0 or more."
        )
    return weights


def _sparse_numbers(X: Any, name: str) -> csr_array:
    X = check_array(
        X, accept_sparse="csr", ensure_all_finite=False, ensure_min_samples=0, input_name=name
    )
    points = csr_array(X, dtype=float, copy=True)
    points.sum_duplicates()
    return points


def _check_finite(points: Matrix, names: list | None, name: str) -> None:
    values = points if isinstance(points, np.ndarray) else points.data
    if values.size and not -MAX_COORDINATE < values.min() <= values.max() < MAX_COORDINATE:
        first = np.argmin(np.abs(values) < MAX_COORDINATE)
        if isinstance(points, np.ndarray):
            row, column = divmod(int(first), points.shape[1])
        else:
            row, column = (int(axis[first]) for axis in points.tocoo().coords)
        raise ValueError(_unusable_number(values.flat[first], _cell(name, names, row, column)))


def _array_columns(X: Any, name: str) -> np.ndarray:
    if np.ma.is_masked(X):
        X = np.ma.filled(X.astype(float), np.nan)
    if isinstance(X, list | tuple):
        _check_row_lengths(X, name)
        if np.asarray(X).dtype.kind in "US":  # One word would turn every number into text.
            X = np.array(X, dtype=object)
    return check_array(
        X, dtype=None, ensure_all_finite=False, ensure_min_samples=0, input_name=name
    ).T


def _check_row_lengths(rows: list | tuple, name: str) -> None:
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
    for row, length in enumerate(lengths):
        if length != lengths[0]:
            raise ValueError(
                f"Row {row} of {name} has {length} values, but row 0 has {lengths[0]}. "
                "Give every row the same columns."
            )


def _numbers(columns: np.ndarray | list[np.ndarray], names: list | None, name: str) -> np.ndarray:
    if isinstance(columns, np.ndarray) and columns.dtype.kind in "biuf":
        # A read-only array would make Numba compile every kernel a second time.
        return np.require(columns.T, np.float64, ["C", "W", "E"])
    points = np.empty((len(columns[0]), len(columns)))
    for j, column in enumerate(columns):
        points[:, j] = column if column.dtype.kind in "biuf" else _cells(column, names, name, j)
    return points


def _cells(column: np.ndarray, names: list | None, name: str, j: int) -> list[float]:
    """The numbers in a column of objects."""
    text = [row for row, value in enumerate(column) if isinstance(value, str | bytes)]
    if text:
        row = next((row for row in text if not _reads_as_number(column[row])), text[0])
        raise ValueError(
            f"{_cell(name, names, row, j)} holds text ({str(column[row])!r}). Leave the column "
            "out, or convert it to numbers."
        )
    numbers = []
    for row, value in enumerate(column):
        if isinstance(value, datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64):
            raise ValueError(
                f"{_cell(name, names, row, j)} holds a date or time ({value}). Leave the column "
                "out, or convert it to a number such as seconds since the start."
            )
        if isinstance(value, complex | np.complexfloating):
            raise ValueError(
                f"Complex data not supported: {_cell(name, names, row, j)} holds {value}. "
                "Pass the real and imaginary parts as two columns."
            )
        try:
            numbers.append(np.nan if str(value) in ("None", "<NA>") else float(value))
        except TypeError as error:
            raise TypeError(
                f"{_cell(name, names, row, j)} holds {value!r}: {error}. Leave the column out."
            ) from None
    return numbers


def _reads_as_number(text: str | bytes) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _cell(name: str, names: list | None, row: int, column: int) -> str:
    return f"Row {row}, column {names[column] if names else int(column)!r} of {name}"


def _unusable_number(value: float, cell: str) -> str:
    if np.isnan(value):
        return f"{cell} is missing (NaN). Drop such rows, or fill in the values."
    if np.isinf(value):
        return f"{cell} is infinite. Drop such rows, or replace the values."
    return f"{cell} is {value:g}, too large to square. Drop such rows, or use larger units."
