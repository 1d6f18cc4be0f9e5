"""The score, the moves that it judges, and the steps that are made of them."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import kneighbors_graph

import graphgeom as gg
from graphgeom.curves.linking import search
from graphgeom.curves.linking.moves import Proposer
from graphgeom.curves.schema import Network
from graphgeom.datasets import CURVES, make_curves
from graphgeom.graphs.partition import connect
from tests.curves.measures import along, arc, polylines, topology
from tests.strategies import seeds

TREE = make_curves("tree", 1200, noise=0.03, random_state=0)
edge_lists = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=14)


@given(edge_lists)
def test_strands_hold_each_edge_once_and_stop_only_at_ends_and_junctions(pairs):
    edges = np.array(pairs)
    network = Network.of(np.zeros((10, 2)), edges)
    assert_array_equal(np.sort(network.edges), np.sort(edges[network.source]))
    assert sorted(network.source) == list(range(len(edges)))
    for strand in np.split(network.edges, network.offsets[1:-1]):
        assert_array_equal(strand[1:, 0], strand[:-1, 1])
        assert (network.degrees[strand[1:, 0]] == 2).all()
        first, last = strand[0, 0], strand[-1, 1]
        assert first == last or 2 not in network.degrees[[first, last]]


@given(edge_lists)
def test_union_find_agrees_with_scipy(pairs):
    a, b = np.array(pairs).T
    labels = connected_components(coo_array((np.ones(len(a)), (a, b)), (10, 10)))[1]
    assert_array_equal(connect(10, a, b), np.unique(labels, return_index=True)[1][labels])


@pytest.mark.parametrize("X", [TREE.X, make_curves("cross", 40_000, random_state=0).X])
def test_the_steps_by_hand_give_the_estimators_answer(X):
    neighbors = gg.summary_graph(X)
    G = gg.link_segments(gg.fit_segments(neighbors))
    G = gg.resolve_junctions(gg.refine_network(G, neighbors))
    by_hand = gg.PrincipalCurves.from_graph(gg.smooth_curves(G, neighbors))
    assert_array_equal(by_hand.transform(X), gg.PrincipalCurves().fit(X).transform(X))


@pytest.mark.parametrize("stage", gg.PrincipalCurves().stages)
def test_each_stages_edges_drive_the_result(stage):
    def scrambled(G):
        nodes = list(G)
        other = dict(zip(nodes, np.random.default_rng(0).permutation(nodes).tolist(), strict=True))
        result = nx.create_empty_copy(G)
        result.add_edges_from((other[u], other[v]) for u, v in G.edges)
        return result

    X = make_curves("spirals", 1200, noise=0.03, random_state=0).X
    usual, changed = (gg.PrincipalCurves(graph_steps=s).fit(X) for s in ({}, {stage: scrambled}))
    assert topology(usual.graph_) == (3, 0, 6)
    assert np.abs(changed.transform(X) - usual.transform(X)).max() > 0.1


@settings(max_examples=10)
@given(st.sampled_from(CURVES), seeds)
def test_refining_never_lowers_the_score(shape, seed):
    X, rng = make_curves(shape, 400, random_state=seed).X, np.random.default_rng(seed)
    G = gg.link_segments(gg.segment_graph(rng.choice(X, (4, 2)), width=0.05))
    scores = [gg.score_curves(G, X)]
    for step in gg.prune_branches, gg.link_free_ends, gg.refine_network, gg.refine_network:
        scores.append(gg.score_curves(G := step(G, X), X))
    assert (np.diff(scores) >= -0.01 * np.abs(scores[:-1])).all()
    assert scores[-1] > scores[0]


@settings(max_examples=5)
@given(st.sampled_from(CURVES), seeds, st.integers(2, 5))
def test_repeating_every_row_changes_nothing(shape, seed, times):
    X = make_curves(shape, 500, random_state=seed).X
    once, often = (gg.PrincipalCurves().fit(np.tile(X, (k, 1))) for k in (1, times))
    assert_array_equal(often.transform(X), once.transform(X))


@settings(max_examples=15)
@given(st.integers(20, 80), st.floats(-0.25, 0.25), st.booleans(), seeds)
def test_exact_points_come_back_in_order(n, lobes, closed, seed):
    angle = np.linspace(0, 2 * np.pi if closed else 4.5, 2000)
    line = (1 + lobes * np.cos(2 * angle))[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    order = np.random.default_rng(seed).permutation(n)
    X = along(line, np.linspace(0, 1, n, endpoint=not closed))[order]
    model = gg.PrincipalCurves().fit(X)
    assert topology(model.graph_) == ((1, 1, 0) if closed else (1, 0, 2))
    assert set(np.abs(np.diff(order[model.project(X).position.argsort()]))) <= {1, n - 1}


TRUNK, BRANCH = [(0, 0), (10, 0)], [(5, 0), (5, 4)]


@pytest.mark.parametrize(
    ("kind", "truth", "start"),
    [
        (Proposer.links, [TRUNK], [[(0, 0), (4, 0)], [(5, 0), (10, 0)]]),
        (Proposer.drops, [TRUNK], [[(0, 0), (4, 0), (6, 0), (10, 0)], [(4, 0), (5, 0.1), (6, 0)]]),
        (Proposer.cuts, [[(0, 0), (4, 0)], [(6, 0), (10, 0)]], [TRUNK]),
        (Proposer.folds, [TRUNK, BRANCH], [[(0, 0), (4.9, 0), (5, 4), (5.1, 0), (10, 0)]]),
    ],
)
def test_a_move_mends_its_kind_of_fault(kind, truth, start):
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(along(np.array(line), rng.random(300)), 0.08) for line in truth])
    wanted = topology(gg.link_segments(gg.segment_graph(truth, width=0.01)))
    assert topology(polylines(start)) != wanted
    assert topology(search._improved(polylines(start), X, [kind])) == wanted
    assert topology(gg.refine_network(polylines(start), X)) == wanted


def test_an_end_grows_along_sparse_rows():
    X = np.c_[np.r_[0:5:200j, 5.3:8:10j], np.random.default_rng(0).normal(0, 0.005, 210)]
    start = polylines([np.c_[0:5:100j, np.zeros(100)]])
    assert search._improved(start, X, [Proposer.growth]).size("weight") == pytest.approx(8, abs=0.2)


def test_two_junctions_that_are_one_come_together():
    rng = np.random.default_rng(0)
    lines = np.array([TRUNK, [(5, -5), (5, 5)]])
    X = np.vstack([rng.normal(along(line, rng.random(600)), 0.1) for line in lines])
    trunk = [(0, 0), (4.7, 0), (5.3, 0), (10, 0)]
    start = polylines([trunk, [(4.7, 0), (5, 0.6), (5, 5)], [(5.3, 0), (5, -0.6), (5, -5)]])
    assert max(degree for _, degree in search._improved(start, X, [Proposer.merges]).degree) == 4


def test_an_arm_slides_to_where_its_rows_meet_the_trunk():
    rng = np.random.default_rng(0)
    X = np.vstack(
        [rng.normal(along(np.array(line), rng.random(500)), 0.1) for line in (TRUNK, BRANCH)]
    )
    start = polylines([[(0, 0), (3, 0), (10, 0)], [(3, 0), (5, 0.15), (5, 4)]])
    G = search._improved(start, X, [Proposer.slides])
    [junction] = (G.nodes[node]["pos"] for node, degree in G.degree if degree == 3)
    assert junction[0] > 4


def test_the_score_prefers_the_truth_however_it_is_drawn():
    X, truth = TREE.X, TREE.graph
    best = gg.score_curves(truth, X)
    assert gg.score_curves(gg.PrincipalCurves().fit(X).graph_, X) == pytest.approx(best, rel=0.02)
    leaf = max(truth, key=lambda node: truth.nodes[node]["pos"][0])
    shorn = truth.subgraph(set(truth) - set(nx.ego_graph(truth, leaf, 0.5, distance="weight")))
    spurred = truth.copy()
    spurred.add_node("far", pos=(0, 2))
    spurred.add_edge("far", leaf)
    assert max(gg.score_curves(G, X) for G in (shorn, spurred)) < best


def test_score_samples_is_a_density():
    X = make_curves("circles", 1500, clutter=0.1, random_state=0).X
    model = gg.PrincipalCurves().fit(X)
    box = np.random.default_rng(0).uniform(X.min(axis=0), X.max(axis=0), (100_000, 2))
    mass = np.exp(model.score_samples(box)).mean() * np.ptp(X, axis=0).prod()
    assert mass == pytest.approx(1, abs=0.05)
    assert model.score(X) == pytest.approx(model.score_samples(X).mean())


def test_grid_search_picks_the_true_topology():
    X = arc(600, turns=(0, 1))
    grid = GridSearchCV(gg.PrincipalCurves(), {"resolution": [3.0, "auto"]}, cv=2).fit(X)
    assert grid.best_params_ == {"resolution": "auto"}


def test_resolution_joins_only_the_strands_within_it():
    X = np.vstack([arc(1000, radius=r, noise=0.015, seed=k) for k, r in enumerate((3, 3.15, 4.5))])
    counts = [len(gg.PrincipalCurves(resolution=r).fit(X).curves_) for r in ("auto", 0.3)]
    assert counts == [3, 2]


def test_the_users_graph_is_the_neighbour_graph():
    X = arc(600)
    G = gg.knn_graph(X, 12)
    whole = gg.PrincipalCurves().fit(nx.relabel_nodes(G, str))
    from_matrix = gg.PrincipalCurves().fit(X, distances=kneighbors_graph(X, 12, mode="distance"))
    assert_allclose(from_matrix.transform(X), whole.transform(X))
    assert len(whole.curves_) == 1
    G.remove_edges_from([(u, v) for u, v in G.edges if X[u, 0] * X[v, 0] < 0])
    halves = gg.PrincipalCurves().fit(G)
    assert sorted(np.median(curve[:, 0]) > 0 for curve in halves.curves_) == [False, True]
    assert max(curve[:, 0].max() * -curve[:, 0].min() for curve in halves.curves_) < 0.05
    assert topology(gg.PrincipalCurves(topology="path").fit(G).graph_) == (1, 0, 2)


def test_a_strand_that_a_step_deletes_takes_its_rows_along():
    ring, rng = arc(1200, turns=(0, 1)), np.random.default_rng(1)
    X = np.r_[ring, rng.normal(np.c_[-0.6:0.6:300j, np.zeros(300)], 0.03)]

    def ring_only(G):
        return G.subgraph(node for node, pos in G.nodes(data="pos") if np.hypot(*pos) > 0.8)

    model = gg.PrincipalCurves(graph_steps={"links": ring_only}).fit(X)
    assert_allclose(np.linalg.norm(model.curves_[0], axis=1), 1, atol=0.02)
    assert (model.labels_[1200:] < 0).all()


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("auto", {"n_granules": 3}),
        ("auto", {"n_neighbors": 20}),
        ("auto", {"noise": 2.0}),
        ("auto", {"link_threshold": 1.0}),
        ("published", {"resolution": 0.5}),
        ("published", {"crossings": "junction"}),
    ],
)
def test_a_parameter_of_the_other_method_is_refused_by_name(method, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} has no effect"):
        gg.PrincipalCurves(method=method, **options).fit(TREE.X)
