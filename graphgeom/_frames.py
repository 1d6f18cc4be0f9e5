"""Tables and rows whose columns have names, from any library that Narwhals knows."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_into_dataframe, is_pandas_like_dataframe

from graphgeom._chunks import is_lazy


def column_names(X: Any) -> list | None:
    """The names of a frame's columns; ``None`` for anything else."""
    if _is_pandas_or_dask(X):
        return list(X.columns)
    return nw.from_native(X).columns if is_into_dataframe(X) else None


def frame_columns(frame: Any) -> list[np.ndarray]:
    """Column by column, since converting a whole frame can turn its dates into numbers."""
    if _is_pandas_or_dask(frame):
        return [np.asarray(column) for _, column in frame.items()]
    return [column.to_numpy() for column in nw.from_native(frame, eager_only=True).iter_columns()]


def select_columns(X: Any, columns: Sequence[str], name: str = "X") -> Any:
    """These columns of a frame, in this order. A table without names is returned as it is."""
    names = column_names(X)
    if names is None or names == list(columns) or not _are_names(names):
        return X
    _check_present(columns, names, name)
    if _is_pandas_or_dask(X):
        return X[list(columns)]
    return nw.from_native(X).select(*columns).to_native()


def select_fields(row: Any, columns: Sequence[str] | None, name: str) -> Any:
    """The values of a dict, pandas Series or named tuple, in the order of ``columns``.

    A row without names is returned as it is.
    """
    fields = row._asdict() if hasattr(row, "_asdict") else row
    if not hasattr(fields, "keys") or not _are_names(names := list(fields.keys())):
        return row
    if columns is not None:
        _check_present(columns, names, name)
        return [_plain(fields[column]) for column in columns]
    if hasattr(row, "__array__") or isinstance(row, tuple):  # These have an order of their own.
        return row
    raise ValueError(
        f"{name} names its coordinates, but the columns of X have no names. "
        "Pass the coordinates as a list, or fit on a DataFrame."
    )


def _is_pandas_or_dask(X: Any) -> bool:
    """Narwhals refuses repeated names, which tables of genes have, and needs a plug-in for Dask."""
    return is_pandas_like_dataframe(X) or (is_lazy(X) and hasattr(X, "columns"))


def _plain(value: Any) -> Any:
    return value.as_py() if hasattr(value, "as_py") else value  # A field of a PyArrow struct.


def _are_names(labels: list) -> bool:
    """Integer labels, which pandas gives by default, are no names."""
    return any(isinstance(label, str) for label in labels)


def _check_present(columns: Sequence[str], names: list, name: str) -> None:
    present = set(names)
    if missing := [column for column in columns if column not in present]:
        raise ValueError(
            f"{name} has no column {missing[0]!r}"
            + (f", nor {len(missing) - 1} more" if missing[1:] else "")
            + ". Pass the columns that fit saw, by the same names, in any order."
        )
