import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import spearmanr

import graphgeom as gg
from graphgeom.datasets import CURVES, make_curves
from tests.curves.measures import arc, error, topology
from tests.strategies import clouds, seeds, similarity_map


def fit(X, **options):
    return gg.PrincipalCurves(**options).fit(X)


@pytest.mark.parametrize("shape", CURVES)
@pytest.mark.parametrize("extra", [{}, {"clutter": 0.1}, {"n_columns": 20}])
def test_finds_each_shape_untuned(shape, extra):
    sample = make_curves(shape, 2500, noise=0.03, random_state=1, **extra)
    model = fit(sample.X)
    assert topology(model.graph_) == topology(sample.graph)
    assert error(model.graph_, sample.graph) < 0.17 * 0.03 * np.sqrt(sample.X.shape[1] - 1)
    assert (model.labels_[sample.labels >= 0] >= 0).mean() > 0.98
    assert (model.labels_ < 0).sum() >= 0.35 * (sample.labels < 0).sum()


def test_close_strands_get_no_rungs():
    X = np.vstack(
        [arc(1300, radius=1 + 0.35 * k, turns=(0, 1), noise=0.05, seed=k) for k in range(3)]
    )
    assert topology(fit(X).graph_) == (3, 3, 0)


@given(
    clouds(rows=(2, 6), columns=(1, 12)), seeds, st.sampled_from(["auto", "path", "loop", "tree"])
)
def test_curves_stay_among_clumps_of_any_weight(centres, seed, kind):
    rng = np.random.default_rng(seed)
    X = rng.choice(centres, 70) + 1e-10 * rng.normal(size=(70, centres.shape[1]))
    model = gg.PrincipalCurves(topology=kind).fit(X, sample_weight=rng.exponential(size=70) ** 3)
    reach = np.linalg.norm(np.concatenate(model.curves_) - X.mean(axis=0), axis=1).max()
    assert reach < 1.5 * np.linalg.norm(np.ptp(X, axis=0))


def test_a_row_that_is_an_end_point_lies_on_the_curve():
    X = np.random.default_rng(3).normal(size=(160, 300))
    assert_allclose(fit(X, end_points=X[:2]).project(X[:2]).distance, 0, atol=1e-6)


def test_clutter_links_no_strands():
    parts = ("spirals", (0, 0)), ("tree", (3.2, -1.2))
    X = np.vstack([make_curves(name, noise=0.03, random_state=0).X + at for name, at in parts])
    X = np.vstack([X, np.random.default_rng(0).uniform(X.min(axis=0), X.max(axis=0), (400, 2))])
    assert topology(fit(X).graph_) == (4, 0, 10)


def test_more_rows_give_a_better_answer():
    samples = [make_curves("eight", n, random_state=0) for n in (2000, 100_000)]
    few, many = (error(fit(s.X).graph_, s.graph) / 0.04 for s in samples)
    assert many < min(0.05, few / 2)


@settings(max_examples=8)
@given(st.sampled_from(CURVES), seeds)
def test_rotation_shift_and_scale_carry_over(shape, seed):
    X = make_curves(shape, 1200, random_state=seed).X
    move, scale = similarity_map(X.shape[1], seed)
    model, moved = fit(X), fit(move(X))
    assert_array_equal(moved.labels_, model.labels_)
    assert_allclose(moved.transform(move(X)) / scale, model.transform(X), atol=1e-4)


@pytest.mark.parametrize("shape", CURVES)
@settings(max_examples=2)
@given(seeds)
def test_row_order_changes_nothing(shape, seed):
    X = make_curves(shape, 1000, random_state=seed).X
    shuffled = np.random.default_rng(seed).permutation(X)
    assert_array_equal(fit(shuffled).transform(X), fit(X).transform(X))


def test_crossings_can_be_junctions():
    X = make_curves("cross", random_state=0).X
    G = fit(X, crossings="junction").graph_
    assert topology(G) == (1, 0, 4)
    assert max(degree for _, degree in G.degree) == 4


@pytest.mark.parametrize("shape", [*CURVES, "blob"])
def test_a_given_topology_is_met_exactly(shape):
    blob = np.random.default_rng(0).normal(size=(300, 3))
    X = blob if shape == "blob" else make_curves(shape, 1000, random_state=0).X
    assert topology(fit(X, topology="path").graph_) == (1, 0, 2)
    assert topology(fit(X, topology="loop").graph_) == (1, 1, 0)
    assert nx.is_tree(fit(X, topology="tree").graph_)


def test_a_path_across_gaps_keeps_the_order():
    X, _, position, _ = make_curves("wave", random_state=0)
    kept = position % 1.2 < 0.8
    model = fit(X[kept], topology="path", root=X[position.argmin()])
    assert spearmanr(model.project(X[kept]).position, position[kept]).statistic > 0.999


@pytest.mark.parametrize("ends", [[(1, 0), (-1, 0)], [(-1, -0.3), (0.7, 0.7)]])
def test_end_points_are_met_exactly(ends):
    [curve] = fit(arc(600), end_points=ends).curves_
    assert_allclose(curve[[0, -1]], ends, atol=1e-12)
    assert np.linalg.norm(curve[len(curve) // 2]) == pytest.approx(1, abs=0.03)


def test_smoothness_trades_fit_for_length():
    X = make_curves("wave", 400, noise=0.08, random_state=0).X
    loose, usual, stiff = (fit(X, smoothness=s).transform(X)[:, 1].mean() for s in (0.01, 1, 100))
    assert loose < usual < stiff


def test_weights_act_as_repeats_and_have_no_unit():
    X, weights = arc(500), np.random.default_rng(0).integers(4, size=500)
    repeated = fit(np.repeat(X, weights, axis=0)).transform(X)
    for scale in 1, 1e-6:
        weighted = gg.PrincipalCurves().fit(X, sample_weight=scale * weights)
        assert_allclose(weighted.transform(X), repeated, atol=1e-6)


@pytest.mark.parametrize("draw", ["normal", "uniform", "laplace", "exponential"])
@pytest.mark.parametrize("shape", [(100, 2), (3000, 2), (500, 6)])
def test_a_shapeless_cloud_gets_one_simple_curve(draw, shape, request):
    if (draw, shape) == ("uniform", (3000, 2)):
        reason = "No cross-section has a flat top, so a horseshoe fits a full square better."
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    X = getattr(np.random.default_rng(0), draw)(size=shape)
    [curve] = fit(X).curves_
    assert np.linalg.norm(np.diff(curve, axis=0), axis=1).sum() < 2 * np.linalg.norm(
        curve[0] - curve[-1]
    )


@pytest.mark.parametrize("method", ["auto", "published"])
def test_nothing_bridges_two_arcs_and_a_blob(method):
    blob = np.random.default_rng(0).normal((8, 8), 0.1, (200, 2))
    labels = fit(np.r_[arc(500), arc(500, radius=1.4, seed=1), blob], method=method).labels_
    found = [set(part[part >= 0]) for part in np.split(labels, [500, 1000])]
    assert found == [{1}, {0}, {2}]


@pytest.mark.parametrize("method", ["auto", "published"])
def test_wild_rows_drag_nothing(method):
    X, wild = arc(500), [(1e3, 0), (-1e6, 1e6), (40, 50)]
    assert_allclose(
        fit(np.r_[X, wild], method=method).transform(X), fit(X, method=method).transform(X)
    )


def test_much_repeated_rows_neither_make_nor_hide_a_curve():
    X = arc(1000)
    parked = np.repeat(np.r_[X[:30], [(0, 0.3)]], 500, axis=0)
    assert error(fit(np.r_[X, parked]).graph_, fit(X).graph_) < 0.01


def test_weights_pick_the_curves_out_of_an_image():
    X = np.mgrid[-60:61, -60:61].reshape(2, -1).T
    rings = np.abs(np.linalg.norm(X, axis=1)[:, None] - (20, 45)).min(axis=1)
    brightness = np.exp(-((rings / 2) ** 2) / 2) * (X[:, 0] < 10) + 0.002
    assert topology(gg.PrincipalCurves().fit(X, sample_weight=brightness).graph_) == (2, 0, 4)


def test_rows_without_noise_are_followed_to_their_ends():
    angle = np.linspace(0, 4, 200)
    X = np.c_[np.cos(angle), np.sin(angle)]
    model = fit(X)
    assert model.project(X).distance.max() < 0.01
    assert (model.labels_ == 0).all()


def test_pixels_of_ink_are_one_stroke():
    x, y = np.mgrid[-30:31, -30:31].reshape(2, -1)
    [curve] = fit(np.c_[x, y][np.abs(np.hypot(x, y) - 20) < 2.5]).curves_
    assert_allclose(np.linalg.norm(curve, axis=1), 20, atol=0.3)


def test_standardize_reports_in_the_users_units():
    X, units = make_curves("moons", random_state=0).X, np.array([1e4, 1e-2])
    model, scaled = fit(X, standardize=True), fit(X * units, standardize=True)
    assert_allclose(scaled.transform(X * units), model.transform(X), atol=1e-6)
    assert_allclose(scaled.curves_[0] / units, model.curves_[0], atol=1e-6)


@pytest.mark.parametrize("method", ["auto", "published"])
@pytest.mark.parametrize("size", [1e-3, 10])
def test_lonlat_crosses_the_antimeridian(method, size):
    X = arc(800) * size + (180, -40)
    X[:, 0] = (X[:, 0] + 180) % 360 - 180
    model = fit(X, metric="lonlat", method=method)
    [curve], projection = model.curves_, model.project(X)
    assert (np.abs(curve[:, 0]) > 180 - 1.2 * size).all()
    assert projection.distance.mean() < 0.04 * size
    assert np.ptp(projection.position) == pytest.approx(2.85 * size, rel=0.08)
    assert model.to_geojson()["features"][0]["geometry"]["type"] == "MultiLineString"


def test_lonlat_circles_the_pole():
    rng = np.random.default_rng(0)
    model = fit(np.c_[rng.uniform(-180, 180, 800), rng.normal(80, 0.3, 800)], metric="lonlat")
    assert topology(model.graph_) == (1, 1, 0)
    assert model.graph_.size("weight") == pytest.approx(360 * np.cos(np.radians(80)), rel=0.01)


@pytest.mark.parametrize("method", ["auto", "published"])
def test_the_fit_goes_on_from_each_step(method):
    X = arc(800)

    def cut(G):
        G.remove_edges_from([(u, v) for u, v in G.edges if X[u, 0] * X[v, 0] < 0])
        return G

    def right_half(G):
        return G.subgraph(node for node, pos in G.nodes(data="pos") if pos[0] > -0.1)

    def unlinked(G):
        x = {node: pos[0] for node, pos in G.nodes(data="pos")}
        return G.edge_subgraph((u, v) for u, v in G.edges if x[u] * x[v] > 0)

    assert len(fit(X, method=method, graph_steps={"neighbors": cut}).curves_) == 2
    assert len(fit(X, method=method, graph_steps={"links": unlinked}).curves_) > 1
    halved = fit(X, method=method, graph_steps={"neighbors": right_half})
    assert halved.curves_[0][:, 0].min() > -0.2
    one = fit(X, method=method, graph_steps={"segments": lambda G: G.subgraph([0, 1])})
    assert len(one.graphs_["segments"]) == 2
    assert error(one.graph_, fit(X, method=method).graph_) > 1e-3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"root": (1, 2, 3)}, "root has 3 coordinates"),
        ({"root": (np.nan, 0)}, "root is missing"),
        ({"end_points": [(0, 0)]}, "Pass two"),
        ({"method": "published", "topology": "loop"}, "use method='auto'"),
        ({"metric": "lonlat", "standardize": True}, "only one of them"),
        ({"graph_steps": {"links": nx.create_empty_copy}}, "'links' left no segment"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        fit(arc(100), **options)


def test_a_chance_clump_does_not_stand_for_the_whole_cloud():
    for seed in range(10):
        X = make_curves("spirals", 300, noise=0.03, random_state=seed).X
        assert fit(X).graph_.size("weight") > 1


def test_a_pinned_end_off_the_strand_does_not_tilt_it():
    rng = np.random.default_rng(0)
    X = np.c_[rng.uniform(0, 10, 300), rng.normal(0, 0.02, 300)]
    [curve] = fit(X, end_points=[(0, 0.1), (10, 0.1)]).curves_
    assert np.abs(curve[(curve[:, 0] > 2) & (curve[:, 0] < 8), 1]).max() < 0.01


@pytest.mark.parametrize("shape", ["tree", "spirals"])
def test_a_million_rows_add_no_strands(shape):
    data = gg.datasets.make_curves(shape, 1_000_000, noise=0.03, random_state=0)
    found, true = fit(data.X).graph_, data.graph
    assert nx.is_forest(found)
    assert sum(d == 1 for _, d in found.degree) == sum(d == 1 for _, d in true.degree)


def test_a_tube_that_regions_cut_lengthwise_has_one_axis(monkeypatch):
    monkeypatch.setattr("graphgeom.curves.cloud.REGION_CELLS", 15_000)
    rng = np.random.default_rng(0)
    angle, height = rng.uniform(0, [2 * np.pi, 3], (12_000, 2)).T
    trunk = np.c_[0.2 * np.cos(angle), 0.2 * np.sin(angle), height]
    wires = np.c_[-20:20:5000j, np.zeros(5000), np.full(5000, 6)]
    curves = fit(np.r_[trunk, wires] + rng.normal(0, 0.004, (17_000, 3))).curves_
    [axis] = [curve for curve in curves if curve[:, 2].min() < 4]
    assert np.median(np.hypot(*axis[:, :2].T)) < 0.02
