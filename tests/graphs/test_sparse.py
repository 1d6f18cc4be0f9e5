"""Sparse rows, and sparse matrices of distances."""

import tracemalloc

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.neighbors import KNeighborsTransformer, kneighbors_graph, radius_neighbors_graph

import graphgeom as gg
from graphgeom.graphs.search import nearest_neighbors
from tests.strategies import clouds, grids

BUILDERS = [gg.knn_graph, gg.tnn_graph, gg.snn_graph, gg.natural_neighbor_graph]
X = np.random.default_rng(0).normal(size=(80, 6))


def assert_same_edges(G, H):
    assert set(map(frozenset, G.edges)) == set(map(frozenset, H.edges))
    for u, v, data in G.edges(data=True):
        assert data == pytest.approx(H[u][v])


@given(grids(), st.integers(1, 70), st.sampled_from(["euclidean", "sqeuclidean"]))
def test_sparse_rows_have_the_neighbours_of_dense_ones_ties_included(points, k, metric):
    groups, rows = np.arange(len(points)) % 3, sparse.csr_array(points)
    for queries, options in [
        (None, {}),
        (None, {"groups": groups}),
        (points[:5] + 1, {}),
        (points[::-1], {"groups": groups, "query_groups": groups}),
    ]:
        expected = nearest_neighbors(points, k, queries, metric=metric, **options)
        thin = None if queries is None else sparse.csr_array(queries)
        for held, asked in (rows, thin), (rows, queries), (points, thin):
            found = nearest_neighbors(held, k, asked, metric=metric, **options)
            assert_array_equal(found.indices, expected.indices)
            assert_allclose(found.distances, expected.distances)


def test_large_values_lose_no_precision():
    found = nearest_neighbors(sparse.csr_array(X + 1e9), 5)
    assert_array_equal(found.indices, nearest_neighbors(X + 1e9, 5).indices)


@pytest.mark.parametrize("build", BUILDERS)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array, sparse.csc_array])
def test_builders_take_sparse_rows(build, metric, kind):
    points = X * (np.abs(X) >= np.median(np.abs(X), axis=1, keepdims=True))
    assert_same_edges(build(kind(points), metric=metric), build(points, metric=metric))


def test_sparse_rows_are_never_made_dense():
    rows = sparse.random_array((4000, 50_000), density=4e-4, format="csr", rng=0)
    gg.knn_graph(rows[:50], metric="cosine")  # Compiling is not counted.
    tracemalloc.start()
    G = gg.knn_graph(rows, metric="cosine")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000**2
    assert G.degree[0] >= 10


def test_bad_sparse_rows_are_named():
    rows = sparse.csr_array([[1, 0, 0], [0, 0, 0], [0, 2, 3.0]])
    with pytest.raises(ValueError, match="Row 1 has no direction"):
        gg.knn_graph(rows, metric="cosine")
    with pytest.raises(ValueError, match=r"'chebyshev' cannot measure sparse rows.*toarray"):
        gg.knn_graph(rows, metric="chebyshev")
    rows[2, 2] = np.nan
    with pytest.raises(ValueError, match="Row 2, column 2 of X is missing"):
        gg.knn_graph(rows)


@given(clouds(rows=(6, 60)))
def test_a_distance_matrix_is_the_graph_of_its_neighbours(points):
    with_diagonal = KNeighborsTransformer(n_neighbors=4).fit_transform(points)
    without = kneighbors_graph(points, 4, mode="distance")
    upper = sparse.triu(without.maximum(without.T))
    for D in with_diagonal, without, upper:
        before = D.copy()
        assert_same_edges(gg.distance_graph(D), gg.knn_graph(points, 4))
        assert_array_equal(D.data, before.data)


def test_stored_zeros_are_edges_and_the_shorter_direction_counts():
    D = sparse.coo_array(([0.0, 0, 3, 2], ([0, 0, 1, 2], [0, 1, 2, 1])), shape=(4, 4))
    for G in gg.distance_graph(D), gg.knn_graph(D, metric="precomputed"):
        assert (len(G), list(G.edges(data="weight"))) == (4, [(0, 1, 0), (1, 2, 2)])


@pytest.mark.parametrize("build", BUILDERS)
def test_builders_take_a_sparse_distance_matrix(build):
    D = KNeighborsTransformer(n_neighbors=20).fit_transform(X)
    assert_same_edges(build(D, metric="precomputed"), build(X))


@pytest.mark.parametrize("build", BUILDERS)
@pytest.mark.filterwarnings("error")
def test_rows_may_list_few_neighbours_or_none(build):
    D = radius_neighbors_graph(X, 1.6, mode="distance")
    G = build(D, metric="precomputed")
    assert 0 < nx.number_of_isolates(G) < len(X)
    for u, v, data in G.edges(data=True):
        assert data["weight"] == pytest.approx(D[u, v])
        assert 0 <= data.get("similarity", 0) < np.inf


def test_unusable_distances_are_refused():
    for D, error, message in [
        (np.eye(3), TypeError, "sparse matrix.*KNeighborsTransformer"),
        (sparse.eye_array(3, 4), ValueError, r"shape \(3, 4\)"),
        (-sparse.eye_array(3, k=1), ValueError, "row 0, column 1 of distances is -1"),
    ]:
        with pytest.raises(error, match=message):
            gg.distance_graph(D)
