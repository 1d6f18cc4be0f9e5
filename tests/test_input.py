"""How an estimator reads graphs, distances, sparse rows and named points."""

from collections import namedtuple

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.neighbors import KNeighborsTransformer

import graphgeom as gg
from graphgeom._estimator import GraphEstimator

X = np.random.default_rng(0).normal(size=(30, 2))
FRAME = pd.DataFrame(X, columns=["a", "b"])
D = KNeighborsTransformer(n_neighbors=3).fit_transform(X)


class Reader(GraphEstimator):
    def fit(self, X, **options):
        with self._fitting():
            self.points_, self.graph_ = self._data(X, **options)
        return self


def test_a_table_has_no_graph():
    model = Reader().fit(FRAME)
    assert_array_equal(model.points_, X)
    assert (model.graph_, list(model.feature_names_in_)) == (None, ["a", "b"])


def test_a_graph_is_numbered_in_the_order_of_its_nodes():
    G = nx.Graph(name="mine")
    G.add_nodes_from([("z", {"pos": [0, 0], "tag": "t"}), (7, {"pos": np.array([3, 4])})])
    G.add_edges_from([("z", 7, {"similarity": 0.25}), (7, 7)])
    model = Reader().fit(G)
    assert (model.points_.tolist(), model.n_features_in_) == ([[0, 0], [3, 4]], 2)
    assert list(model.graph_.edges(data=True)) == [(0, 1, {"similarity": 0.25})]
    assert (model.graph_.nodes[0]["tag"], model.graph_.name) == ("t", "mine")
    assert gg.to_arrays(model.graph_).lengths.tolist() == [5, 5]
    assert G.has_edge(7, 7)
    assert_array_equal(model._map_rows(np.copy, G), model.points_)


def test_a_graph_needs_no_positions_and_a_similarity_is_no_length():
    model = Reader().fit(nx.Graph([("a", "b", {"similarity": 9.0})]))
    assert model.points_ is None
    assert gg.to_arrays(model.graph_).lengths.tolist() == [1, 1]


def test_distances_join_the_rows():
    G = Reader().fit(FRAME, distances=D).graph_
    assert set(G.edges) == set(gg.knn_graph(X, 3).edges)
    assert_array_equal(gg.to_arrays(G).positions, X)


def test_sparse_rows_stay_sparse_where_they_are_welcome():
    rows = sparse.csc_matrix(X)
    model = Reader().fit(rows, sparse=True)
    assert isinstance(model.points_, sparse.csr_array)
    assert model._map_rows(type, rows, sparse=True) is sparse.csr_array
    with pytest.raises(TypeError, match="toarray"):
        Reader().fit(rows)


def test_unusable_graphs_are_refused():
    half_placed = nx.path_graph("ab")
    half_placed.nodes["a"]["pos"] = (0, 0)
    for data, options, message in [
        (X[:20], {"distances": D}, "distances has 30 rows, but X has 20"),
        (nx.path_graph(30), {"distances": D}, "Leave distances out"),
        (nx.empty_graph(1), {}, "1 node"),
        (half_placed, {}, "Node 'b' has no 'pos'"),
        (nx.Graph([("a", "b", {"weight": -1})]), {}, r"Edge \('a', 'b'\) has weight -1"),
    ]:
        with pytest.raises(ValueError, match=message):
            Reader().fit(data, **options)


ROWS = [{"b": 2, "note": "x", "a": 1}, {"b": 4, "note": "y", "a": 3}]


@pytest.mark.parametrize(
    "point",
    [
        (1, 2),
        np.array([1, 2]),
        pd.Series([1, 2]),
        pl.Series([1, 2]),
        pa.array([1, 2]),
        ROWS[0],
        pd.Series(ROWS[0]),
        namedtuple("Row", ROWS[0])(**ROWS[0]),
        pa.array(ROWS)[0],
        pd.DataFrame(ROWS[:1]),
        pl.DataFrame(ROWS[:1]),
        pa.Table.from_pylist(ROWS[:1]),
    ],
    ids=lambda point: type(point).__name__,
)
def test_a_point_is_read_by_its_names_alone_or_in_a_list(point):
    model = Reader().fit(FRAME)
    assert model._places(point, "root").tolist() == [[1, 2]]
    assert model._places([point, (5, 6)], "root").tolist() == [[1, 2], [5, 6]]


@pytest.mark.parametrize("table", [FRAME, pl.from_pandas(FRAME), pa.table(FRAME)], ids=type)
def test_several_points_are_read_by_their_names(table):
    model, frame = Reader().fit(table), pd.DataFrame(ROWS)
    for points in ROWS, frame, frame.to_dict("list"), pl.DataFrame(ROWS), pa.table(frame):
        assert model._places(points, "root").tolist() == [[1, 2], [3, 4]]


def test_unusable_points_are_refused():
    for table, point, message in [
        (FRAME, {"a": 1, "c": 2}, "root has no column 'b'"),
        (FRAME, pl.DataFrame({"x": [1], "y": [2]}), "root has no column 'a', nor 1 more"),
        (FRAME, (1, 2, 3), "root has 3 coordinates"),
        (FRAME, [(1, 2), (3,)], "Row 1 of root has 1 values"),
        (FRAME, {"a": 1, "b": None}, "column 1 of root is missing"),
        (X, {"a": 1, "b": 2}, "the columns of X have no names"),
    ]:
        with pytest.raises(ValueError, match=message):
            Reader().fit(table)._places(point, "root")


def test_builders_take_repeated_column_names_but_no_lazy_frame():
    assert nx.utils.graphs_equal(gg.knn_graph(FRAME.set_axis(["a", "a"], axis=1)), gg.knn_graph(X))
    with pytest.raises(TypeError, match=r"X\.collect\(\)"):
        gg.knn_graph(pl.from_pandas(FRAME).lazy())
