"""Clusters that depth alone does not show: in many columns, in bare graphs and in tiny groups."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.datasets import load_digits, make_blobs, make_classification, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsTransformer

import graphgeom as gg
from graphgeom.clustering.coarsening import contract
from graphgeom.clustering.communities import louvain
from graphgeom.clustering.links import weigh
from tests.strategies import seeds


def planted(n_groups, size, inside, across, seed=0):
    G = nx.planted_partition_graph(n_groups, size, inside, across, seed=seed)
    return G, np.array(list(G)) // size


def topics(n_rows=600, n_topics=5, n_words=3000):
    """Sparse counts of words, a third of which come from the row's own topic."""
    rng = np.random.default_rng(0)
    y = rng.integers(n_topics, size=n_rows)
    words = np.c_[
        60 * y[:, None] + rng.integers(60, size=(n_rows, 12)),
        rng.integers(n_words, size=(n_rows, 24)),
    ]
    return csr_array((np.ones(words.size), (np.arange(n_rows).repeat(36), words.ravel()))), y


def test_digits_are_found_and_their_count_does_no_harm():
    X, y = load_digits(return_X_y=True)
    G = gg.granulation_graph(X)
    found = adjusted_rand_score(y, gg.spectral_granules(G))
    assert found > 0.85
    assert adjusted_rand_score(y, gg.spectral_granules(G, 10)) >= found


def test_a_community_that_straddles_a_border_is_shared_out():
    G, y = planted(2, 500, 0.03, 0.005)
    assert adjusted_rand_score(y, gg.spectral_granules(G)) > 0.97


def test_clusters_that_touch_in_many_columns():
    X, y = make_classification(
        1500, 15, n_informative=15, n_redundant=0, n_classes=8, n_clusters_per_class=1,
        class_sep=2, flip_y=0, random_state=0,
    )  # fmt: skip
    assert adjusted_rand_score(y, gg.SpectralGranulation().fit_predict(X)) > 0.85


def test_an_edge_that_only_one_end_lists_counts_half():
    G = gg.knn_graph([[0], [1], [3]], 1)
    nx.set_edge_attributes(G, 1.0, "similarity")
    assert weigh(gg.to_arrays(G)).affinity.toarray()[1].tolist() == [1, 0, 0.5]


def test_a_thick_tube_is_not_cut_at_its_thin_places():
    rng = np.random.default_rng(0)
    X, turn = rng.normal(0, 0.05, (2000, 5)), rng.uniform(0, 2 * np.pi, 2000)
    X[:, :2] += np.c_[np.cos(turn), np.sin(turn)]
    assert not gg.spectral_granules(gg.tnn_graph(X)).any()


@pytest.mark.parametrize(
    "shape", [(4, 50, 0.4, 0.01), (4, 50, 0.3, 0.03), (40, 25, 0.4, 0.003), (5, 8, 0.9, 0.03)]
)
def test_a_graph_without_positions_gets_its_communities(shape):
    G, y = planted(*shape)
    assert adjusted_rand_score(y, gg.spectral_granules(G)) > 0.95
    assert adjusted_rand_score(y, gg.spectral_granules(G, shape[0], random_state=0)) > 0.95


def test_small_cliques_are_found_below_the_resolution_of_modularity():
    labels = gg.spectral_granules(nx.ring_of_cliques(30, 5))
    assert np.array_equal(labels, np.arange(150) // 5)


@pytest.mark.parametrize(
    "G", [nx.gnp_random_graph(400, 0.04, seed=0), nx.complete_graph(20), nx.star_graph(30)]
)
def test_a_graph_without_communities_is_one_cluster(G):
    assert not gg.spectral_granules(G).any()


def test_weights_that_cannot_be_distances_hide_no_community():
    G, y = planted(4, 50, 0.5, 0.01)
    weights = np.random.default_rng(0).integers(1, 8, G.number_of_edges()).tolist()
    nx.set_edge_attributes(G, dict(zip(G.edges, weights, strict=True)), "weight")
    assert adjusted_rand_score(y, gg.spectral_granules(G)) > 0.95


def test_similarities_are_affinities_and_results_follow_the_order_of_the_nodes():
    G = nx.Graph()
    names = np.random.default_rng(0).permutation(45)
    G.add_nodes_from(f"n{name}" for name in names)
    for u, v in nx.complete_graph(45).edges:
        G.add_edge(f"n{u}", f"n{v}", similarity=80 if u // 15 == v // 15 else 9)
    assert adjusted_rand_score(names // 15, gg.SpectralGranulation().fit_predict(G)) == 1


@given(seeds, st.lists(st.integers(3, 12), min_size=2, max_size=6), st.sampled_from([1, 2, 5, 40]))
def test_no_cluster_mixes_tiny_well_parted_groups(seed, sizes, n_columns):
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.uniform(-1, 1, (len(y), n_columns)) + 100 * y[:, None]
    labels = gg.SpectralGranulation().fit_predict(X)
    assert len(set(zip(y, labels, strict=True))) == labels.max() + 1


@pytest.mark.parametrize("n_columns", [2, 20])
def test_a_tiny_group_beside_a_large_cluster_keeps_its_stray(n_columns):
    rng = np.random.default_rng(0)
    far = rng.normal(15, 0.1, (4, n_columns))
    X = np.vstack([rng.normal(size=(1000, n_columns)), far, far[0] - 2])
    assert gg.SpectralGranulation().fit_predict(X).tolist() == [0] * 1000 + [1] * 5


def test_near_copies_inside_a_cloud_are_no_cluster():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 2))
    X = np.vstack([X, rng.normal(X[:20].repeat(3, axis=0), 1e-5)])
    assert gg.SpectralGranulation().fit(X).n_clusters_ == 1


@pytest.mark.parametrize("n_clusters", ["auto", 2, 3])
def test_every_form_of_one_neighbour_graph_gives_one_result(n_clusters):
    X, _ = make_moons(400, noise=0.1, random_state=1)
    D = KNeighborsTransformer(n_neighbors=10).fit_transform(X)
    model = gg.SpectralGranulation(n_clusters, random_state=0)
    expected = gg.spectral_granules(gg.granulation_graph(X), n_clusters, random_state=0)
    assert np.array_equal(model.fit_predict(X), expected)
    assert np.array_equal(model.fit_predict(gg.knn_graph(X)), expected)
    assert np.array_equal(model.fit_predict(X, distances=D), expected)
    assert np.array_equal(model.fit_predict(csr_array(X)), expected)
    assert np.array_equal(model.set_params(metric="precomputed").fit_predict(D), expected)


def test_given_distances_replace_the_search():
    X, y = make_blobs(200, centers=[[0, 0], [20, 0]], random_state=0)
    D = KNeighborsTransformer(n_neighbors=10).fit_transform(X)
    noise = np.random.default_rng(0).normal(size=X.shape)
    assert adjusted_rand_score(y, gg.SpectralGranulation().fit_predict(noise, distances=D)) == 1


def test_sparse_rows_with_repeats():
    X, y = topics()
    rows = [*range(len(y)), 3, 3]
    labels = gg.SpectralGranulation(metric="cosine").fit_predict(X[rows])
    assert adjusted_rand_score(y[rows], labels) > 0.95
    assert labels[-1] == labels[3]


def test_nodes_removed_from_a_given_graph_take_the_nearest_label_in_their_component():
    G = nx.disjoint_union(nx.barbell_graph(6, 0), nx.path_graph(2))
    steps = {"neighbors": lambda G: G.subgraph(range(1, 11)).copy()}
    labels = gg.SpectralGranulation(graph_steps=steps).fit_predict(G)
    assert labels.tolist() == [0] * 6 + [1] * 6 + [2] * 2


@pytest.mark.parametrize("n_clusters", [2, 3, 7])
def test_a_count_merges_or_splits_the_clusters_found_without_one(n_clusters):
    G, _ = planted(4, 50, 0.4, 0.01)
    found, counted = gg.spectral_granules(G), gg.spectral_granules(G, n_clusters, random_state=0)
    assert counted.max() + 1 == n_clusters
    assert len(set(zip(found, counted, strict=True))) == max(n_clusters, 4)


@given(seeds)
def test_louvain_reaches_the_modularity_that_networkx_does(seed):
    G = nx.gnp_random_graph(14, 0.3, seed=seed)
    G.add_edge(0, 1)
    affinity = csr_array(nx.to_numpy_array(G))
    labels = louvain(affinity, 1.0)
    gather = np.eye(labels.max() + 1)[labels]
    assert np.allclose(contract(affinity, labels).toarray(), gather.T @ (affinity @ gather))
    communities = [np.flatnonzero(column) for column in gather.T]
    best = nx.community.modularity(G, nx.community.louvain_communities(G, seed=0))
    assert nx.community.modularity(G, communities) > best - 0.08


def test_a_large_blob_in_many_columns_is_one_cluster():
    X = np.random.default_rng(0).normal(size=(20_000, 7))
    assert gg.SpectralGranulation().fit(X).n_clusters_ == 1


def test_a_small_community_holds_out_beside_a_far_larger_one():
    G = nx.random_partition_graph([2500, 40], 0.008, 0.0008, seed=0)
    G.add_edges_from((2500 + u, 2500 + v) for u, v in nx.gnp_random_graph(40, 0.4, seed=0).edges)
    assert adjusted_rand_score(np.arange(2540) >= 2500, gg.spectral_granules(G)) > 0.95


@pytest.mark.parametrize("n_columns", [1, 2, 10])
def test_tiny_groups_are_found_whole(n_columns):
    y = np.repeat(np.arange(12), [3, 4, 5, 6] * 3)
    X = np.random.default_rng(0).normal(60 * y[:, None], size=(len(y), n_columns))
    assert np.array_equal(gg.SpectralGranulation().fit_predict(X), y)


def test_only_an_even_floor_of_noise_is_projected_away():
    def rank(X):
        return np.linalg.matrix_rank(np.cov(gg.to_arrays(gg.granulation_graph(X)).positions.T))

    X = np.random.default_rng(0).normal(size=(500, 40))
    assert rank(X * np.r_[20, 10, np.ones(38)]) == 3
    assert rank(X * 0.85 ** np.arange(40)) == 40


@pytest.mark.parametrize("seed", range(2))
def test_one_of_two_overlapping_blobs_does_not_swallow_the_other(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=5000)
    X = rng.normal(size=(5000, 20)) + 2.83 * np.eye(20)[y]
    assert adjusted_rand_score(y, gg.spectral_granules(gg.tnn_graph(X))) > 0.8
