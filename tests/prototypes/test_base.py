import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from graphgeom.prototypes.base import PointGenerator, RowSelector

X = np.array([[0, 0], [2, 0], [4, 0], [9, 9], [7, 7], [8, 8]])
Y = np.array(list("bbbaaa"))


class ThirdAndFirst(RowSelector):
    def _select(self, data):
        return np.array([2, 0, 2])


class MergeFirstTwo(PointGenerator):
    def _summarize(self, data):
        return np.array([4]), np.array([0, 2, 1]), np.array([7, 3, 7])


def frames():
    index = pd.Index([50, 40, 30, 20, 10, 0], name="id")
    table = pd.DataFrame(X, index, ["u", "v"]).astype({"v": "float32"})
    return table, pd.Series(Y, index, "category", "kind")


def test_rows_come_in_order_and_a_lost_class_gets_its_central_row():
    selector = ThirdAndFirst().fit(X, Y)
    assert selector.sample_indices_.tolist() == [0, 2, 5]
    assert selector.prototype_labels_.tolist() == ["b", "b", "a"]
    assert selector.retention_ == 0.5


def test_pandas_keeps_index_columns_and_types():
    table, labels = frames()
    kept, kept_labels = ThirdAndFirst().fit_resample(table, labels)
    pd.testing.assert_frame_equal(kept, table.loc[[50, 30, 0]])
    pd.testing.assert_series_equal(kept_labels, labels.loc[[50, 30, 0]])


def test_polars_keeps_columns_and_types():
    table = pl.DataFrame(X, schema=["u", "v"], orient="row")
    labels = pl.Series("kind", Y, pl.Categorical)
    kept, kept_labels = ThirdAndFirst().fit_resample(table, labels)
    assert kept.schema == table.schema and kept.rows() == [(0, 0), (4, 0), (8, 8)]
    assert kept_labels.dtype == labels.dtype and kept_labels.to_list() == ["b", "b", "a"]
    made, _ = MergeFirstTwo().fit_resample(table, labels)
    assert made.to_dict(as_series=False) == {"u": [4, 7, 1], "v": [0, 7, 0]}


def test_pyarrow_keeps_columns_and_types():
    table, labels = pa.table({"u": X[:, 0], "v": X[:, 1]}), pa.chunked_array([Y])
    kept, kept_labels = ThirdAndFirst().fit_resample(table, labels)
    assert kept.equals(table.take([0, 2, 5])) and kept_labels.to_pylist() == ["b", "b", "a"]
    made, _ = MergeFirstTwo().fit_resample(table, labels)
    assert made.to_pydict() == {"u": [4, 7, 1], "v": [0, 7, 0]}


def test_generated_points_cannot_pass_for_rows():
    generator = MergeFirstTwo()
    made, labels = generator.fit_resample(*frames())
    assert made.index.tolist() == labels.index.tolist() == [30, 10, "generated 0"]
    assert made.to_numpy().tolist() == [[4, 0], [7, 7], [1, 0]]
    assert labels.tolist() == ["b", "a", "b"] and labels.dtype == "category"
    assert generator.generated_.tolist() == [False, False, True]
    assert generator.kept_indices_.tolist() == [2, 4]
    with pytest.raises(AttributeError, match="generates points"):
        generator.sample_indices_  # noqa: B018


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (None, "requires y"),
        ([0, 1], "one label for each of 6 rows"),
        ([0, 1, np.nan, 0, 1, 1], "Row 2 of y is missing"),
        (["a", "b", "a", np.nan, "a", "b"], "Row 3 of y is missing"),
        (pd.Series(["a", None, "a", "b", "a", "b"], dtype="string"), "Row 1 of y is missing"),
        (pl.Series(["a", None, "a", "b", "a", "b"]), "Row 1 of y is missing"),
        ([0, 1, 0, 1, 0.5, 1], "continuous. Row 4"),
        ([0, 1, 0, "1", 0, 1], "all words or all numbers"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(ValueError, match=message):
        ThirdAndFirst().fit(X, labels)
