import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

import graphgeom as gg
from graphgeom.clustering import granulation
from graphgeom.clustering.coarsening import coarsen
from graphgeom.clustering.links import weigh
from tests.strategies import clouds, grids, seeds, similarity_map

counts = st.sampled_from(["auto", "inflection", 1, 2, 4])


def labelled(*parts):
    return np.vstack(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def lattice(*shape):
    return np.indices(shape).reshape(len(shape), -1).T.astype(float)


def spirals():
    turn = np.sqrt(np.linspace(0.05, 1, 110)) * 1.3
    arms = [turn * np.exp(2j * np.pi * (turn + arm / 3)) for arm in range(3)]
    return labelled(*(np.c_[arm.real, arm.imag] for arm in arms))


def touching_blobs(n_rows=1600):
    return make_blobs(n_rows, centers=5 * lattice(4, 2), random_state=0)


def dumbbell():
    X, y = labelled(lattice(12, 12), np.add(lattice(12, 12), [16, 0]))
    return np.vstack([X, np.add(lattice(4, 2), [12, 5])]), np.r_[y, [0] * 4, [1] * 4]


SETS = {
    "moons": lambda: make_moons(600, noise=0.08, random_state=0),
    "circles": lambda: make_circles(800, noise=0.06, factor=0.5, random_state=0),
    "spirals": spirals,
    "touching": touching_blobs,
    "touching, coarsened": lambda: touching_blobs(20_000),
    "dumbbell": dumbbell,
    "uneven": lambda: make_blobs(
        [2000, 60, 200], centers=[[0, 0], [6, 0], [0, 15]], cluster_std=[1, 0.3, 2], random_state=0
    ),
    "30 columns": lambda: make_blobs(800, centers=5 * np.eye(30)[:4], random_state=0),
}


@pytest.mark.parametrize("name", SETS)
def test_finds_the_clusters_and_their_number(name):
    X, y = SETS[name]()
    model = gg.SpectralGranulation().fit(X)
    assert model.n_clusters_ == len(set(y))
    assert adjusted_rand_score(y, model.labels_) > 0.9


@pytest.mark.parametrize("shape", [(8, 50), (60, 2), (500, 1), (3000, 2), (800, 5), (400, 40)])
@pytest.mark.parametrize("kind", ["normal", "uniform"])
def test_one_blob_is_one_cluster(shape, kind):
    X = getattr(np.random.default_rng(0), kind)(size=shape)
    assert gg.SpectralGranulation().fit(X).n_clusters_ == 1


@pytest.mark.parametrize(
    "X",
    [
        lattice(10, 10),
        lattice(200),
        lattice(7, 7, 7),
        np.ones((30, 2)),
        np.random.default_rng(0).normal(size=(50, 2))[[*range(50), *[7] * 12]],
        np.random.default_rng(0).normal(size=(100, 2)).repeat(12, axis=0),
        np.random.default_rng(0).normal(scale=5, size=(3000, 2)).round(),
    ],
)
def test_ties_and_repeats_make_no_clusters(X):
    assert gg.SpectralGranulation().fit(X).n_clusters_ == 1


def test_a_small_group_behind_a_bottleneck_survives_coarsening():
    rng = np.random.default_rng(0)
    X, y = labelled(rng.uniform(0, 100, (30_000, 2)), rng.normal([104, 50], 0.3, (30, 2)))
    X = np.vstack([X, [[101, 50], [102, 50]]])
    assert not gg.to_arrays(gg.tnn_graph(X)).components().any()
    assert adjusted_rand_score(y, gg.SpectralGranulation().fit_predict(X)[:-2]) > 0.9


@pytest.mark.parametrize("n_clusters", ["auto", 8])
def test_wild_outliers_take_no_cluster(n_clusters):
    X, y = touching_blobs()
    X = np.vstack([X, [[1e6, 0], [1e6, 1], [-1e4, 1e4], [0, -50], [1, -50]]])
    labels = gg.SpectralGranulation(n_clusters, random_state=0).fit_predict(X)
    assert adjusted_rand_score(y, labels[: len(y)]) > 0.9
    assert labels.max() == 7


def test_a_given_count_cuts_a_bridge_of_noise_and_not_a_strand():
    rng = np.random.default_rng(0)
    strands = [np.c_[rng.uniform(0, 50, 1500), rng.normal(y, 0.25, 1500)] for y in (0, 3)]
    X, y = labelled(strands[0], np.add(strands[1], [25, 0]))
    G = gg.tnn_graph(np.vstack([X, [[48, 1.1], [48, 1.5], [48, 1.9]]]))
    assert nx.is_connected(G)
    assert adjusted_rand_score(y, gg.spectral_granules(G, 2, random_state=0)[:-3]) > 0.98


def test_components_are_joined_across_the_narrowest_gaps_and_else_never():
    X, y = make_blobs(160, centers=[[0], [20], [100], [130]], random_state=0)
    G = gg.tnn_graph(X)
    assert adjusted_rand_score(y // 2, gg.spectral_granules(G, 2)) == 1
    assert adjusted_rand_score(np.maximum(y, 1), gg.spectral_granules(G, 3)) == 1
    assert len(set(zip(y, gg.spectral_granules(G, 7, random_state=0), strict=True))) == 7


@given(st.one_of(clouds(rows=(4, 60)), grids(rows=(4, 60))), counts, st.integers(1, 70))
def test_any_graph_gets_labels_numbered_by_first_appearance(X, n_clusters, n_neighbors):
    labels = gg.spectral_granules(gg.tnn_graph(X, n_neighbors), n_clusters, random_state=0)
    expected = labels.max() + 1 if isinstance(n_clusters, str) else n_clusters
    assert list(dict.fromkeys(labels)) == list(range(expected))


@given(seeds, st.sampled_from(["auto", "inflection"]))
def test_units_and_row_order_change_nothing(seed, n_clusters):
    X = make_blobs(200, n_features=3, centers=4, cluster_std=2, random_state=seed)[0]
    order = np.random.default_rng(seed).permutation(len(X))
    moved = similarity_map(3, seed)[0](X)[order]
    if n_clusters == "inflection":
        assert gg.inflection_count(gg.tnn_graph(X)) == gg.inflection_count(gg.tnn_graph(moved))
    else:
        model = gg.SpectralGranulation()
        assert adjusted_rand_score(model.fit_predict(X)[order], model.fit_predict(moved)) == 1


@pytest.mark.parametrize(
    ("peaks", "count"),
    [([100, 90, 80, 10, 9, 8, 1, 0.9, 0.8], 3), ([16, 8, 4, 2, 1], 1), ([9, 9, 9, 1, 1, 1], 3)],
)
def test_inflection_is_the_first_peak_of_the_ratios(monkeypatch, peaks, count):
    monkeypatch.setattr(granulation, "density_peaks", lambda G: dict(enumerate(peaks)))
    assert gg.inflection_count(nx.Graph()) == count


@pytest.mark.parametrize("n_clusters", ["auto", 2])
def test_plain_graphs_and_distance_matrices_give_the_same(n_clusters):
    X, _ = make_moons(200, noise=0.07, random_state=0)
    expected = gg.SpectralGranulation(n_clusters, random_state=0).fit_predict(X)
    G = nx.relabel_nodes(nx.Graph(gg.tnn_graph(X)), lambda node: f"row {node}")
    assert np.array_equal(gg.spectral_granules(G, n_clusters, random_state=0), expected)
    rows = [*range(200), 5, 5]
    model = gg.SpectralGranulation(n_clusters, metric="precomputed", random_state=0)
    assert np.array_equal(model.fit_predict(cdist(X[rows], X[rows])), expected[rows])


def test_a_step_can_cut_edges_and_remove_rows():
    def halve(G):
        G.remove_edges_from([(u, v) for u, v in G.edges if (u < 50) != (v < 50)])
        G.remove_nodes_from([3, 97])
        return G

    model = gg.SpectralGranulation(graph_steps={"neighbors": halve})
    assert model.fit_predict(lattice(10, 10)).tolist() == [0] * 50 + [1] * 50


@pytest.mark.parametrize(
    ("G", "n_clusters", "message"),
    [
        (nx.path_graph(3), 4, "more than the 3 nodes"),
        (nx.empty_graph(3), 2, "without 'pos'"),
        (nx.path_graph(1002), 1001, "Use CURE"),
        (nx.Graph([(0, 1, {"similarity": -1})]), "auto", "not negative"),
    ],
)
def test_errors_name_the_cause(G, n_clusters, message):
    with pytest.raises(ValueError, match=message):
        gg.spectral_granules(G, n_clusters)


@pytest.mark.parametrize("n_columns", [1, 2, 4])
def test_dispersion_tells_even_rows_from_random_ones(n_columns):
    def dispersion(X):
        return weigh(gg.to_arrays(gg.tnn_graph(X))).spacing.dispersion

    even = lattice(*[round(1296 ** (1 / n_columns))] * n_columns)
    noise = np.random.default_rng(0).random(even.shape)
    assert dispersion(noise) == 1
    assert dispersion(even + noise / 10) < 0.5


def test_coarsening_a_lattice_keeps_sums_and_makes_no_chain():
    links = weigh(gg.to_arrays(gg.tnn_graph(lattice(40, 40), 4))).affinity
    pieces, coarse = coarsen(links, 200)
    gather = np.eye(pieces.max() + 1)[pieces]
    assert np.allclose(coarse.toarray(), gather.T @ (links @ gather))
    assert 100 <= len(gather.T) <= 200
    assert np.bincount(pieces).max() < 100


def test_chance_gaps_in_a_long_line_make_no_clusters_but_a_real_gap_does():
    x = np.random.default_rng(0).random((30_000, 1))
    x[x > 0.5] += 0.002
    assert gg.to_arrays(gg.tnn_graph(x)).components().max() > 1
    assert adjusted_rand_score(x[:, 0] > 0.5, gg.SpectralGranulation().fit_predict(x)) == 1


@pytest.mark.parametrize("metric", ["sqeuclidean", "cosine", "manhattan", "lonlat"])
def test_other_metrics(metric):
    X, y = make_blobs(400, centers=[[175, 60], [188, 50]], cluster_std=0.7, random_state=0)
    assert adjusted_rand_score(y, gg.SpectralGranulation(metric=metric).fit_predict(X)) == 1


def test_columns_of_noise_cut_no_strand():
    X, labels, *_ = gg.datasets.make_curves(
        "circles", 3000, noise=0.03, n_columns=64, random_state=7
    )
    found = gg.SpectralGranulation().fit_predict(np.r_[X, X[:5]])
    assert adjusted_rand_score(np.r_[labels, labels[:5]], found) == 1


def test_the_published_method_uses_eigenvectors_whatever_rule_counts_them():
    G = gg.tnn_graph(touching_blobs()[0])
    counted = gg.spectral_granules(G, method="published", random_state=0)
    assert np.array_equal(counted, gg.spectral_granules(G, 8, method="published", random_state=0))
    assert not np.array_equal(counted, gg.spectral_granules(G))
