"""Dask arrays and DataFrames, handled chunk by chunk. Dask is imported only on use."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any
from uuid import uuid4

import numpy as np
lazy import dask
lazy import dask.array as da

from graphgeom._runtime import on_one_thread

FAN_IN = 8  # The results that one task combines.


def is_lazy(X: Any) -> bool:
    """Whether ``X`` is a Dask array, DataFrame or Series."""
    return hasattr(type(X), "to_delayed") and hasattr(type(X), "ndim")


def whole_rows(X: Any) -> Any:
    """``X`` with each row in one chunk."""
    if X.ndim != 2:
        raise ValueError(f"X has {X.ndim} dimension(s). Pass a table with one row for each point.")
    return X if hasattr(X, "map_partitions") else X.rechunk({1: -1})


def map_chunks(function: Callable[[Any], np.ndarray], X: Any, like: np.ndarray) -> Any:
    """A Dask array of ``function(chunk)``, whose rows have the type and shape of ``like``'s."""
    X, function = whole_rows(X), partial(on_one_thread, function)
    if hasattr(X, "map_partitions"):
        return X.map_partitions(function, meta=like[:0], enforce_metadata=False)
    if like.ndim == 1:
        return X.map_blocks(function, drop_axis=1, meta=like[:0])
    return X.map_blocks(function, chunks=(X.chunks[0], like.shape[1:]), meta=like[:0])


def reduce_chunks[T](
    function: Callable[[Any, Any], T],
    combine: Callable[[list[T]], T],
    X: Any,
    weights: Any = None,
) -> T:
    """Compute ``function(chunk, its weights)`` on the workers, and combine the results there."""
    results, merge = [_task(function)(*pair) for pair in _weighted(X, weights)], _task(combine)
    while len(results) > 1:
        results = [merge(results[i : i + FAN_IN]) for i in range(0, len(results), FAN_IN)]
    return results[0].compute()


def shuffle_chunks[Piece, T](
    split: Callable[[Any, Any], list[Piece]],
    finish: Callable[[list[Piece]], T],
    n_groups: int,
    X: Any,
    weights: Any = None,
) -> list[T]:
    """Cut each chunk into a piece for each group, and finish each group's pieces on a worker."""
    pieces = [_task(split, nout=n_groups)(*pair) for pair in _weighted(X, weights)]
    return list(dask.compute(*(_task(finish)(list(group)) for group in zip(*pieces, strict=True))))


def map_tasks[Item, T](function: Callable[[Item], T], items: Iterable[Item], label: str) -> list[T]:
    """Call ``function`` on each item, on Dask's workers."""
    held = (
        dask.delayed(partial(on_one_thread, function, item), f"{label}-{uuid4()}", traverse=False)
        for item in items
    )
    return list(dask.compute(*(task() for task in held)))


def _task(function: Callable[..., Any], **options: Any) -> Any:
    return dask.delayed(partial(on_one_thread, function), traverse=False, **options)


def _weighted(X: Any, weights: Any) -> list[tuple[Any, Any]]:
    """Each chunk with its weights."""
    chunks = _delayed_chunks(X := whole_rows(X))
    shares = [None] * len(chunks) if weights is None else _delayed_weights(weights, X, chunks)
    return list(zip(chunks, shares, strict=True))


def _delayed_chunks(X: Any) -> list[Any]:
    if hasattr(X, "map_partitions"):
        # Full optimisation merges Parquet files by the columns read, so X and its weights differ.
        return X.simplify().to_delayed(optimize_graph=False)
    return list(X.to_delayed().ravel())


def _delayed_weights(weights: Any, X: Any, chunks: list[Any]) -> list[Any]:
    """One weight for each row of ``X``, by position, cut as its ``chunks`` are."""
    if not is_lazy(weights):
        weights = np.asarray(weights)
    if weights.ndim != 1:
        raise ValueError("sample_weight is not one column. Pass one weight for each row.")
    if is_lazy(weights) and not (_has_lengths(X) or _has_lengths(weights)):
        shares = _delayed_chunks(weights)
        if len(shares) == len(chunks):  # As for a column of X's own table. Counting would read X.
            return shares
    if not is_lazy(weights):
        weights = da.from_array(weights, chunks=-1)
    elif not _has_lengths(weights):
        shares = _delayed_chunks(weights)
        weights = da.concatenate(
            [
                da.from_delayed(dask.delayed(np.asarray)(share), (length,), float)
                for share, length in zip(shares, _count_rows(shares), strict=True)
            ]
        )
    lengths = X.chunks[0] if _has_lengths(X) else _count_rows(chunks)
    if len(weights) != sum(lengths):
        raise ValueError(
            f"sample_weight has {len(weights)} values. "
            f"Pass one weight for each of {sum(lengths)} rows."
        )
    return _delayed_chunks(weights.rechunk((lengths,)))


def _has_lengths(X: Any) -> bool:
    """Whether the number of rows in each chunk is known without reading it."""
    return isinstance(X, da.Array) and not np.isnan(X.shape[0])


def _count_rows(chunks: list[Any]) -> tuple[int, ...]:
    return dask.compute(*map(dask.delayed(len), chunks))
