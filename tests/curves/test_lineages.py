"""Ordering rows from a root, and sharing them out among lineages."""

import networkx as nx
import numpy as np
import pytest
from scipy.stats import ortho_group, spearmanr
from sklearn.neighbors import kneighbors_graph

import graphgeom as gg
from graphgeom.curves.cloud import Cloud
from graphgeom.curves.linking.lineages import Lineages
from graphgeom.curves.projection.rooting import place_roots

ORIGIN = np.zeros(10)


def order(model, X, age):
    return spearmanr(model.transform(X)[:, 0], age)[0]


def shape(name, n_rows=1000, **options):
    sample = gg.datasets.make_curves(name, n_rows, random_state=0, **options)
    return sample, np.array(sample.graph.nodes[0]["pos"])


def thick_fork(n_rows=1200, seed=0):
    """Two fates that part along an axis with no more variance than those that hold only noise."""
    rng = np.random.default_rng(seed)
    age, fate = rng.random(n_rows), rng.integers(2, size=n_rows)
    X = rng.normal(0, np.r_[np.linspace(0.4, 0.25, 9), 0.1], (n_rows, 10))
    X[:, 0] += 6 * age
    X[:, 1] += 2 * np.sin(np.pi * age)
    X[:, 9] += (2 * fate - 1) * 0.65 * np.clip(4 * age - 2, 0, 1)
    return X, age, fate


def rival(X, root, neighbors=None, **options):
    """The model of the tree from the root, or None if the network that scores best is kept."""
    own, neighbors = neighbors is not None, neighbors or gg.summary_graph(X)
    cloud = Cloud.of(neighbors)
    G = gg.refine_network(gg.link_segments(gg.fit_segments(cloud)), cloud)
    G = gg.force_topology(gg.resolve_junctions(G, cross=False), cloud, "connected")
    found = Lineages.if_better(G, cloud, neighbors, root, own_edges=own, **options)
    if found is None:
        return None
    curves = place_roots(found.curves(found.links()), root[None], trim=True)
    return gg.PrincipalCurves.from_graph(curves)


@pytest.fixture(scope="module")
def tree():
    sample = shape("tree", 1500, noise=0.08, n_columns=20)[0]
    distances = kneighbors_graph(sample.X, 15, mode="distance")
    model = gg.PrincipalCurves().fit(sample.X, distances=distances, start=sample.position < 0.2)
    return sample, model


def test_a_given_graph_and_first_rows_find_every_leaf(tree):
    sample, model = tree
    assert len(model.paths(sample.X)) == 3
    assert order(model, sample.X, sample.position) > 0.98


def test_weights_are_shared_before_a_fork_and_decisive_after_it(tree):
    sample, model = tree
    weights = model.lineage_weights(sample.X)
    assert np.allclose(weights.sum(axis=1), 1)
    assert np.allclose(weights[sample.position < 0.5], 1 / 3, atol=0.02)
    assert np.quantile(weights[sample.position > 2.6].max(axis=1), 0.05) > 0.95
    assert np.allclose(model.lineage_weights(sample.X[7:9]), weights[7:9])


def test_a_root_is_all_that_thick_fates_need():
    X, age, _ = thick_fork()
    model = gg.PrincipalCurves(root=ORIGIN).fit(X)
    assert len(model.paths(X)) == 2 and order(model, X, age) > 0.95


def test_confidence_is_low_only_for_a_false_branch():
    sample, root = shape("tree")
    model = gg.PrincipalCurves(root=root).fit(sample.X)
    assert min(value for *_, value in model.network_.edges(data="confidence")) > 0.9
    G = model.graph_.copy()
    base = min(G, key=lambda node: np.linalg.norm(np.subtract(G.nodes[node]["pos"], (-0.9, 0))))
    G.add_node("false", pos=(-0.9, 0.3))
    G.add_edge(base, "false")
    edges = gg.PrincipalCurves.from_graph(gg.smooth_curves(G, sample.X)).network_.edges
    lowest, *others = sorted(value for *_, value in edges(data="confidence"))
    assert lowest < 0.2 and min(others) > 0.8


def test_one_root_orders_rows_across_a_gap():
    sample, root = shape("wave", n_columns=10)
    kept = np.abs(sample.position - 2.2) > 0.3
    model = gg.PrincipalCurves(root=root).fit(sample.X[kept])
    assert order(model, sample.X[kept], sample.position[kept]) > 0.99


@pytest.mark.parametrize("n_columns", [2, 20])
def test_one_root_keeps_loops_and_positions_run_on(n_columns):
    sample, root = shape("circles", 1500, n_columns=n_columns)
    model = gg.PrincipalCurves(root=root).fit(sample.X)
    assert nx.is_connected(model.graph_) and len(nx.cycle_basis(model.graph_)) == 3
    [start] = (node for node, marked in model.graph_.nodes(data="root") if marked)
    depth = nx.single_source_dijkstra_path_length(model.graph_, start)
    places = np.array([model.graph_.nodes[node]["pos"] for node in depth])
    misses = np.abs(model.transform(places)[:, 0] - list(depth.values()))
    assert misses.max() < 2 * max(length for *_, length in model.graph_.edges(data="weight"))


def test_several_roots_keep_components_apart():
    sample, roots = shape("moons")[0], [(0.45, -0.2), (1.35, 0.2)]
    model = gg.PrincipalCurves(root=roots).fit(sample.X)
    assert nx.number_connected_components(model.graph_) == 2
    assert model.transform(roots)[:, 0].max() < 0.1


def test_the_root_stays_shortly_before_a_fork():
    model = gg.PrincipalCurves(root=(-0.7, 0.04), topology="tree").fit(shape("tree")[0].X)
    found = model.transform([(-0.7, 0.04), (-0.5, 0.02), (-1.2, 0.03)])[:, 0]
    assert np.allclose(found, [0, 0.2, 0.5], atol=0.06)


def test_a_small_cell_type_is_a_branch():
    sample, root = shape("wave", 2000, noise=0.06)
    rng = np.random.default_rng(0)
    X = np.vstack([sample.X, rng.normal((-0.5, 1.0), 0.08, (25, 2))])
    X = np.hstack([X, rng.normal(0, 0.06, (len(X), 8))])
    paths = gg.PrincipalCurves(root=np.r_[root, np.zeros(8)]).fit(X).paths(X)
    assert sorted(np.mean(np.isin(range(2000, 2025), path.rows)).round() for path in paths) == [
        0,
        1,
    ]


def test_a_loop_goes_round_a_cell_cycle():
    rng = np.random.default_rng(0)
    phase, X = rng.uniform(0, 2 * np.pi, 300), rng.normal(0, 0.25, (300, 50))
    X[:, :2] += np.c_[np.cos(phase), np.sin(phase)]
    model = gg.PrincipalCurves(topology="loop").fit(X)
    turn = 2 * np.pi * model.transform(X)[:, 0] / model.graph_.size("weight")
    assert max(abs(np.exp(1j * (turn + way * phase)).mean()) for way in (1, -1)) > 0.9


def test_each_of_the_ends_gets_a_leaf():
    sample = shape("wave")[0]
    X = np.vstack([sample.X, [(-0.5, 1.0), (-0.52, 1.02)]])
    age = np.r_[sample.position, 1, 1]
    ends = [age > age.max() - 0.1, [1000, 1001]]
    model = gg.PrincipalCurves().fit(X, start=np.flatnonzero(age < 0.1), ends=ends)
    leaves = np.array([path.vertices[-1] for path in model.paths(X)])
    for rows in ends:
        assert np.linalg.norm(leaves - X[rows].mean(axis=0), axis=1).min() < 0.2


@pytest.mark.parametrize(
    ("options", "rows", "message"),
    [
        ({}, {"start": np.zeros(100, bool)}, "selects no row"),
        ({}, {"start": [100]}, "numbers from 0 to 99"),
        ({}, {"start": [True, False]}, "mask of 100"),
        ({}, {"ends": []}, "ends is empty"),
        ({"root": (0, 0)}, {"start": [0]}, "only one of them"),
        ({"topology": "path"}, {"ends": [[0]]}, "leaves of a branching network"),
    ],
)
def test_wrong_first_and_last_rows_are_named(options, rows, message):
    with pytest.raises(ValueError, match=message):
        gg.PrincipalCurves(**options).fit(shape("wave", 100)[0].X, **rows)


@pytest.mark.parametrize("n_rows", [1200, 6000])
def test_the_tree_parts_fates_along_a_weak_axis(n_rows):
    X, age, fate = thick_fork(n_rows)
    model = rival(X, ORIGIN)
    weights, late = model.lineage_weights(X), age > 0.85
    assert weights.shape[1] == 2 and order(model, X, age) > 0.95
    assert abs(np.corrcoef(weights[late, 0], fate[late])[0, 1]) > 0.95
    assert (model.predict(X) == 0).mean() > 0.99
    assert min(value for *_, value in model.network_.edges(data="confidence")) > 0.9


def test_the_tree_can_be_a_path():
    X, age, _ = thick_fork()
    model = rival(X, ORIGIN, forks=False)
    assert len(model.curves_) == 1 and order(model, X, age) > 0.95


def test_the_tree_follows_the_given_graph():
    X = thick_fork()[0]
    blind = gg.knn_graph(X[:, :9], 10)
    nx.set_node_attributes(blind, dict(enumerate(map(tuple, X))), "pos")
    seeing = rival(X, ORIGIN, gg.knn_graph(X, 10))
    assert len(seeing.paths(X)) == 2
    model = rival(X, ORIGIN, blind)
    assert model is None or len(model.paths(X)) == 1


def test_the_tree_ignores_row_order_rotation_and_units():
    X = thick_fork()[0]
    rotation, rows = ortho_group.rvs(10, random_state=0), np.random.default_rng(0).permutation(1200)
    moved = 1000 * X @ rotation + 5
    expected = rival(X, ORIGIN).transform(X)
    assert np.allclose(rival(moved[rows], ORIGIN + 5).transform(moved) / 1000, expected, atol=1e-3)


@pytest.mark.parametrize("name", ["wave", "eight", "tree", "helix"])
@pytest.mark.parametrize("n_columns", [3, 20])
def test_thin_curves_keep_their_network(name, n_columns):
    sample, root = shape(name, n_columns=n_columns)
    assert rival(sample.X, root) is None


@pytest.mark.parametrize(
    "X",
    [
        np.linspace(0, 1, 60)[:, None],
        np.outer(np.linspace(0, 1, 60), np.ones(5)),
        np.random.default_rng(0).normal(size=(55, 80)),
        np.random.default_rng(0).integers(3, size=(400, 5)).astype(float),
        np.eye(3),
    ],
    ids=["one column", "a line", "wide noise", "a lattice", "three rows"],
)
def test_degenerate_rows_get_finite_positions(X):
    model = rival(X, X[0]) or gg.PrincipalCurves(root=X[0]).fit(X)
    assert np.isfinite(model.transform(X)).all() and nx.is_connected(model.graph_)
