"""Dask chunks and their weights, whatever is computed from them."""

import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import graphgeom as gg
from graphgeom._chunks import is_lazy, reduce_chunks
from graphgeom._estimator import GraphEstimator
from graphgeom._validation import check_points, check_weights

X = np.random.default_rng(0).normal(size=(60, 2))
WEIGHTS = np.arange(60.0)
FRAME = pd.DataFrame(X, columns=["a", "b"])
CHUNKED = {
    "array": da.from_array(X, (25, 1)),
    "array of unknown lengths": dd.from_pandas(FRAME, npartitions=4).values,
    "frame": dd.from_pandas(FRAME, npartitions=4),
}


def weighted_sum(X, weights):
    def of_chunk(chunk, share):
        return check_weights(share, len(chunk)) @ check_points(chunk) if len(chunk) else 0

    return reduce_chunks(of_chunk, sum, X, weights)


@pytest.mark.parametrize("kind", CHUNKED)
@pytest.mark.parametrize(
    "weights",
    [
        WEIGHTS.tolist(),
        pd.Series(WEIGHTS, index=WEIGHTS[::-1]),
        pd.Series(WEIGHTS, dtype="Int64"),
        pd.Series(WEIGHTS, dtype="double[pyarrow]"),
        pl.Series(WEIGHTS),
        pa.chunked_array([WEIGHTS[:7], WEIGHTS[7:]]),
        xr.DataArray(WEIGHTS),
        da.from_array(WEIGHTS, 7),
        da.from_array(WEIGHTS, 19),
        dd.from_pandas(pd.Series(WEIGHTS), npartitions=3),
        dd.from_pandas(pd.Series(WEIGHTS), npartitions=4),
    ],
    ids=lambda weights: type(weights).__name__,
)
def test_weights_of_any_kind_go_with_their_rows(kind, weights):
    assert_allclose(weighted_sum(CHUNKED[kind], weights), WEIGHTS @ X)


@pytest.mark.parametrize("kind", CHUNKED)
def test_the_wrong_number_of_weights_is_refused(kind):
    with pytest.raises(ValueError, match=r"sample_weight has 59 values.*60 rows"):
        weighted_sum(CHUNKED[kind], WEIGHTS[1:])
    with pytest.raises(ValueError, match="sample_weight is not one column"):
        weighted_sum(CHUNKED[kind], X)


def test_a_parquet_table_holds_its_own_weights(tmp_path):
    dd.from_pandas(FRAME.assign(w=WEIGHTS, note="text"), npartitions=12).to_parquet(tmp_path)
    table = dd.read_parquet(tmp_path)
    assert_allclose(weighted_sum(table[["a", "b"]], table["w"]), WEIGHTS @ X)
    assert_allclose(weighted_sum(table[["a", "b"]], WEIGHTS), WEIGHTS @ X)
    late = table[table["w"] > 22]
    assert_allclose(weighted_sum(late[["a", "b"]], late["w"]), WEIGHTS[23:] @ X[23:])


class Copier(GraphEstimator):
    def fit(self, X):
        with self._fitting():
            self._check_columns(X, reset=True)
            self.rows_ = self._map_rows(np.copy, X)
        return self


def test_a_model_pickles_without_its_lazy_results():
    model = Copier().fit(da.from_array(X, 25).map_blocks(lambda block: block + 0))
    loaded = pickle.loads(pickle.dumps(model))
    assert (loaded.n_features_in_, hasattr(loaded, "rows_")) == (2, False)
    assert_array_equal(model.rows_.compute(), X)


def test_a_lazy_frame_is_read_by_its_names():
    shuffled = CHUNKED["frame"].assign(note="text")[["b", "note", "a"]]
    assert_array_equal(Copier().fit(FRAME)._map_rows(np.copy, shuffled).compute(), X)


def test_an_xarray_array_is_read_in_memory():
    for array in xr.DataArray(X), xr.DataArray(X).chunk(25):
        assert not is_lazy(array)
        assert_array_equal(gg.to_arrays(gg.knn_graph(array)).positions, X)
