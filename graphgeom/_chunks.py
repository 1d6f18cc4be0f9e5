"""Dask arrays and DataFrames, handled chunk by chunk. Dask is imported only on use."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from graphgeom._runtime import require, running

Result = TypeVar("Result")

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
    X, function = whole_rows(X), partial(_on_one_thread, function)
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
    delayed = require("dask", "dask").delayed
    chunks = _delayed_chunks(whole_rows(X))
    shares = [None] * len(chunks) if weights is None else _delayed_weights(weights, X)
    compute, merge = (
        delayed(partial(_on_one_thread, f), traverse=False) for f in (function, combine)
    )
    results = [compute(chunk, share) for chunk, share in zip(chunks, shares, strict=True)]
    while len(results) > 1:
        results = [merge(results[i : i + FAN_IN]) for i in range(0, len(results), FAN_IN)]
    return results[0].compute()


def _on_one_thread[T](function: Callable[..., T], *arguments: Any) -> T:
    with running(n_jobs=1):  # Dask runs the chunks in parallel.
        return function(*arguments)


def _delayed_chunks(X: Any) -> list[Any]:
    chunks = X.to_delayed()
    return chunks if isinstance(chunks, list) else list(chunks.ravel())


def _delayed_weights(weights: Any, X: Any) -> list[Any]:
    if hasattr(X, "chunks") and np.shape(weights) == X.shape[:1]:
        weights = require("dask.array", "dask").asarray(weights).rechunk(X.chunks[:1])
    if not is_lazy(weights) or weights.npartitions != whole_rows(X).npartitions:
        raise ValueError("With Dask, pass sample_weight as one column that is partitioned as X is.")
    return _delayed_chunks(weights)
