"""Fitting the user's own neighbour graph."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsTransformer

import graphgeom as gg
from tests.unrolling.sheets import bumps, roll, unexplained

X, FLAT = roll(900)


def without_positions(G):
    bare = nx.Graph()
    bare.add_nodes_from(G)
    bare.add_edges_from(G.edges(data=True))
    return bare


@pytest.mark.parametrize(("method", "tolerance"), [("auto", 0.003), ("published", 0.05)])
def test_a_graph_and_its_distances_give_one_result_in_node_order(method, tolerance):
    G = nx.relabel_nodes(gg.knn_graph(X, 7), lambda row: f"row {900 - row}")
    D = KNeighborsTransformer(n_neighbors=7).fit_transform(X)
    model = gg.Unroller(method=method)
    Y = model.fit_transform(G)
    assert model.unrolled_ and unexplained(Y, FLAT) < tolerance
    assert_allclose(model.transform(G), Y, atol=1e-9)
    assert_allclose(gg.Unroller(method=method).fit_transform(X, distances=D), Y, atol=1e-4)


def test_given_distances_part_layers_that_the_rows_do_not_and_the_units_stay():
    sparse, flat = roll(200)
    D = KNeighborsTransformer(n_neighbors=10).fit_transform(flat / 1000)
    Y = gg.Unroller().fit_transform(sparse, distances=D)
    assert unexplained(Y, flat) < 0.005
    assert Y.var(axis=0).sum() == pytest.approx(flat.var(axis=0).sum(), rel=0.2)


@pytest.mark.parametrize("size", [(9,), (4, 1), (2, 1, 1)])
def test_a_graph_without_positions_gets_flat_coordinates(size):
    flat = np.random.default_rng(0).random((800, len(size))) * size
    model = gg.Unroller()
    Y = model.fit_transform(without_positions(gg.knn_graph(flat, 14)))
    assert Y.shape == flat.shape and unexplained(Y, flat) < 0.002
    assert len(model.get_feature_names_out()) == len(size) and np.isnan(model.curvature_.before)
    with pytest.raises(ValueError, match=r"no 'pos'.*fit_transform"):
        model.transform(flat)


def test_a_graph_of_noisy_wide_rows_keeps_its_honest_edges():
    wide, flat = bumps(800, 300, 0.5)
    assert unexplained(gg.Unroller(2).fit_transform(gg.knn_graph(wide, 10)), flat) < 0.03


def test_a_lattice_without_lengths_comes_out_as_a_grid():
    G = nx.grid_2d_graph(30, 12)
    assert unexplained(gg.Unroller().fit_transform(G), np.array(list(G))) < 0.01


def test_components_are_not_joined():
    G = gg.knn_graph(X, 8)
    left = FLAT[:, 0] < np.median(FLAT[:, 0])
    G.remove_edges_from([(u, v) for u, v in G.edges if left[u] != left[v]])
    for graph in G, without_positions(G):
        model = gg.Unroller(n_components=2)
        Y = model.fit_transform(graph)
        assert all(left[u] == left[v] for u, v in model.graphs_["flat"].edges)
        assert unexplained(Y[left], FLAT[left]) < 0.01 and cdist(Y[left], Y[~left]).min() > 1


def test_what_a_graph_cannot_serve_is_refused():
    G = gg.knn_graph(X[:50])
    with pytest.raises(ValueError, match="step for 'cells' cannot run"):
        gg.Unroller(graph_steps={"cells": nx.Graph}).fit(G)
    with pytest.raises(ValueError, match=r"no 'pos'.*method='auto'"):
        gg.Unroller(method="published").fit(without_positions(G))
