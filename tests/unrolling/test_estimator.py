import dask.array as da
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from sklearn import datasets
from sklearn.manifold import Isomap
from sklearn.preprocessing import scale

import graphgeom as gg
from tests.strategies import grids, seeds, similarity_map
from tests.unrolling import sheets
from tests.unrolling.sheets import roll, unexplained

METHODS = ["auto", "published"]

SHEETS = {
    "sparse": lambda: roll(600),
    "noisy": lambda: roll(3000, 0.7),
    "noise hides the neighbours": lambda: roll(40_000, 0.7),
    "three turns": lambda: roll(3000, turns=3),
    "strays": lambda: sheets.with_strays(roll(2000), 100),
    "background": lambda: sheets.with_strays(roll(20_000, 0.3), 2000),
    "uneven": lambda: roll(8000, keep=lambda u, v, rng: rng.random(len(u)) < 0.05**v),
    "fork": lambda: roll(3000, box=(30,), keep=lambda u, v, _: (u < 0.25) | (abs(v - 0.5) > 0.2)),
    "frame": lambda: roll(
        4000, box=(30,), keep=lambda u, v, _: (abs(u - 0.5) > 0.35) | (abs(v - 0.5) > 0.25)
    ),
    "gap": lambda: roll(2500, keep=lambda u, v, _: abs(u - 0.5) > 0.03),
    "solid": lambda: roll(2500, box=(15, 10)),
    "spiral": lambda: roll(800, 0.3, box=(), turns=2.5),
    "64 columns": lambda: sheets.embedded(roll(2000, 0), 64, 0.2),
    "faint columns": lambda: sheets.embedded(roll(2000, 0.5), 10, 0.03),
    "hundred rows": lambda: sheets.profile(lambda s: s, 4, 2, 100),
    "zigzag": lambda: sheets.profile(lambda s: s // 3 % 2 * 2, 9, 3, 2000),
    "hairpin": lambda: sheets.profile(lambda s: np.clip((s - 3) / 0.35, 0, np.pi), 7, 2, 1500),
    "cone": sheets.cone,
    "helix": sheets.helix,
    "scan lines": sheets.scan_lines,
    "lines along the axis": lambda: sheets.in_lines(40, 8000, lengthwise=False),
    "arcs across the axis": lambda: sheets.in_lines(10, 8000, lengthwise=True),
    "replicates": lambda: sheets.replicated(800, 12),
    "clump": lambda: sheets.with_clump(roll(1500), 9000),
    "wide clump": lambda: sheets.with_clump(roll(1500), 20_000, 0.3),
    "long strip": lambda: sheets.profile(lambda s: 1.3 * np.sin(s / 4), 80, 1, 3000),
}


@pytest.fixture(scope="module")
def fitted():
    X, flat = roll(2000, 0.2)
    model = gg.Unroller()
    return X, flat, model, model.fit_transform(X)


@pytest.mark.parametrize("name", SHEETS)
def test_sheets_are_flattened_in_their_own_units(name):
    X, flat = SHEETS[name]()
    model = gg.Unroller()
    Y = model.fit_transform(X)
    assert model.unrolled_ and model.dimension_ == flat.shape[1]
    assert unexplained(Y, flat) < 0.005
    assert Y[: len(flat)].var(axis=0).sum() == pytest.approx(flat.var(axis=0).sum(), rel=0.15)


@pytest.mark.parametrize(("n_columns", "noise"), [(60, 0.3), (900, 1.0)])
def test_noisy_sheets_in_many_columns_beat_isomap(n_columns, noise):
    X, flat = sheets.bumps(700, n_columns, noise)
    model = gg.Unroller()
    Y = model.fit_transform(X)
    reduced = gg.Unroller(n_components=2).fit_transform(X)
    isomap = min(unexplained(Isomap(n_neighbors=k).fit_transform(X), flat) for k in (6, 15))
    assert model.dimension_ == 2 and model.curvature_.before > 0.2
    assert unexplained(reduced, flat) < isomap
    assert unexplained(Y, flat) < unexplained(X, flat) / 3


@pytest.mark.parametrize("prepare", [np.asarray, scale])
@pytest.mark.parametrize("name", ["breast_cancer", "diabetes", "digits", "iris", "wine"])
def test_tables_without_a_sheet_come_back_unchanged(name, prepare):
    X, model = prepare(getattr(datasets, f"load_{name}")().data), gg.Unroller()
    assert_array_equal(model.fit_transform(X), X)
    assert not model.unrolled_


@pytest.mark.parametrize(("n_columns", "centers"), [(20, 4), (10, 6), (3, 10), (50, 10)])
def test_separate_blobs_are_not_taken_for_curves(n_columns, centers):
    X = datasets.make_blobs(1500, n_columns, centers=centers, random_state=0)[0]
    assert not gg.Unroller().fit(X).unrolled_


def test_a_narrow_roll_is_not_mistaken_for_its_own_cross_section():
    X, flat = roll(2000, 0.02, box=(3,))
    assert unexplained(gg.Unroller().fit_transform(X), flat) < 0.001


@pytest.mark.parametrize("name", ["sparse", "frame"])
def test_voids_and_holes_neither_bend_nor_cut_the_layout(name):
    (X, flat), model = SHEETS[name](), gg.Unroller()
    assert unexplained(model.fit_transform(X), flat) < 0.0005
    assert not model.graphs_["flat"].graph["cuts"]


def test_a_thick_noisy_arc_is_straightened():
    rng = np.random.default_rng(0)
    angle = rng.uniform(0, 4.5, 2000)
    X = rng.normal(np.c_[np.cos(angle), np.sin(angle)], 0.12)
    assert unexplained(gg.Unroller(1).fit_transform(X), angle[:, None]) < 0.05


def test_more_rows_give_a_better_map():
    clean, flat = roll(400, 0, seed=9)
    few, many = (gg.Unroller().fit(roll(n, 0.7)[0]).transform(clean) for n in (2000, 100_000))
    assert unexplained(many, flat) < unexplained(few, flat) / 2


def test_axis_and_centre_stay(fitted):
    X, _, _, Y = fitted
    assert np.std(Y[:, 2] - X[:, 2]) < 0.15
    assert_allclose(Y.mean(axis=0), X.mean(axis=0), atol=0.2)


def test_offsets_from_the_sheet_are_kept():
    angle, height = np.random.default_rng(0).uniform((0, 0), (5, 8), (1500, 2)).T
    offsets = np.random.default_rng(1).normal(0, 0.1, 1500)
    X = np.c_[(4 + offsets) * np.cos(angle), (4 + offsets) * np.sin(angle), height]
    third = gg.Unroller(n_components=3).fit_transform(X)[:, 2]
    assert abs(np.corrcoef(third, offsets)[0, 1]) > 0.95
    assert third.std() == pytest.approx(0.1, rel=0.1)


def flat_data():
    rng = np.random.default_rng(0)
    square, tilt = rng.random((2500, 2)), np.linalg.qr(rng.normal(size=(3, 3)))[0][:2]
    ring = square[abs(np.hypot(*(square - 0.5).T) - 0.35) < 0.12]
    yield square @ tilt + rng.normal(0, 0.01, (2500, 3))
    yield ring @ tilt + rng.normal(0, 0.002, (len(ring), 3))
    yield square[(square < 0.2).any(axis=1)]
    yield rng.normal(size=(600, 5)) * (9, 3, 1, 1, 1)
    yield np.c_[square, np.arange(2500) % 2]


@pytest.mark.parametrize("X", list(flat_data()))
def test_flat_data_come_back_unchanged(X):
    model = gg.Unroller()
    assert_array_equal(model.fit_transform(X), X)
    assert not model.unrolled_ and model.curvature_.before < 0.01


@pytest.mark.parametrize("method", METHODS)
def test_new_rows_do_not_depend_on_their_batch(method):
    (X, _), (new, flat) = roll(), roll(400, seed=1)
    model = gg.Unroller(method=method)
    assert_allclose(model.fit_transform(X)[1000:], model.transform(X[1000:]), atol=1e-9)
    assert_allclose(model.transform(new[-1:]), model.transform(new)[-1:], atol=1e-9)
    assert unexplained(model.transform(new), flat) < 0.05


def test_inverse_rolls_new_rows_back(fitted):
    model, new = fitted[2], roll(500, 0.2, seed=1)[0]
    errors = np.linalg.norm(model.inverse_transform(model.transform(new)) - new, axis=1)
    assert np.median(errors) < 1e-6 and errors.max() < 0.05


def test_flat_coordinates_roll_back_onto_the_sheet(fitted):
    X, flat, *_ = fitted
    model = gg.Unroller(n_components=2)
    Y = model.fit_transform(X)
    assert Y.shape == flat.shape and unexplained(Y, flat) < 0.001
    assert np.linalg.norm(model.inverse_transform(Y) - X, axis=1).mean() < 0.25
    with pytest.raises(ValueError, match="3 columns, but transform returns 2"):
        model.inverse_transform(X)


def test_curvature_says_what_was_removed(fitted):
    X, flat, model, _ = fitted
    assert model.curvature_.before == pytest.approx(unexplained(X, flat), abs=0.1)
    assert model.curvature_.after < 0.001
    assert 0.003 < gg.Unroller(method="published").fit(X).curvature_.after < 0.06


def test_strays_are_named_and_drag_nothing(fitted):
    X, _, _, Y = fitted
    odd = np.array([[0, 0, 10], [11.3, 0, 10], [1e7, 0, 0], [-1e7, 1e7, 5]])
    model = gg.Unroller()
    Z = model.fit_transform(np.r_[X, odd])
    assert model.strays_.tolist() == [2000, 2001, 2002, 2003]
    assert np.isfinite(Z).all() and unexplained(Z, Y) < 1e-4


@pytest.mark.parametrize("move", [lambda X: X + np.array([40, 0, 0]), lambda X: X * (-1, -1, 1)])
def test_separate_rolls_lie_side_by_side(move):
    (first, first_flat), (second, second_flat) = roll(4000), roll(4000, seed=1)
    Y = gg.Unroller(n_components=2).fit_transform(np.r_[first, move(second)])
    assert max(unexplained(Y[:4000], first_flat), unexplained(Y[4000:], second_flat)) < 0.001
    assert KDTree(Y[:4000]).query(Y[4000:])[0].min() > 1


def test_parallel_arcs_and_a_blob_are_not_bridged():
    rng = np.random.default_rng(0)
    arc = np.exp(1j * rng.uniform(0, 4, 600)) * np.repeat([1, 1.4], 300)
    X = np.r_[np.c_[arc.real, arc.imag], np.full((100, 2), 9)] + rng.normal(0, 0.02, (700, 2))
    model = gg.Unroller().fit(X)
    assert all(u // 300 == v // 300 for u, v in model.graphs_["sheet"].edges)
    Y = model.transform(X)
    assert pdist(Y[:300]).max() == pytest.approx(4, rel=0.05)
    assert_allclose(pdist(Y[600:]), pdist(X[600:]), atol=0.01)


@pytest.mark.parametrize("n_columns", [2, 3])
def test_a_ring_or_tube_is_cut_open(n_columns):
    X = sheets.profile(lambda s: s, 2 * np.pi, 2, 1500)[0][:, :n_columns]
    model = gg.Unroller(n_components=1)
    assert np.ptp(model.fit_transform(X)) == pytest.approx(2 * np.pi, rel=0.08)
    assert model.graphs_["flat"].graph["cuts"]


def test_a_sphere_is_left_alone_and_a_dome_is_flattened_whole():
    X = np.random.default_rng(0).normal(size=(1200, 3))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    sphere, dome = gg.Unroller().fit(X), gg.Unroller().fit(X[X[:, 2] > 0.2])
    assert_array_equal(sphere.transform(X), X)
    assert not sphere.unrolled_ and sphere.curvature_.after == sphere.curvature_.before > 0.02
    with pytest.warns(UserWarning, match="principal components. Set dimension=2"):
        gg.Unroller(n_components=2).fit(X)
    assert gg.Unroller(n_components=2, dimension=2).fit(X).unrolled_
    assert np.linalg.eigvalsh(np.cov(dome.transform(X[X[:, 2] > 0.2]).T))[0] < 0.01**2
    assert not dome.graphs_["flat"].graph["cuts"]


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=3)
@given(seed=seeds)
def test_row_order_threads_and_units_do_not_matter(method, seed):
    X, rng = roll(700, seed=1)[0], np.random.default_rng(seed)
    order, scale = rng.permutation(len(X)), 10 ** rng.uniform(-6, 6)
    Y = gg.Unroller(method=method).fit_transform(X)
    Z = gg.Unroller(method=method, n_jobs=1).fit_transform(scale * (X[order] + 1000))
    assert_allclose(Z / scale - 1000, Y[order], atol=1e-4)


@settings(max_examples=4)
@given(seeds)
def test_rotation_changes_little(fitted, seed):
    X, _, _, Y = fitted
    move, scale = similarity_map(3, seed)
    Z = gg.Unroller().fit_transform(move(X))
    assert_allclose(pdist(Z[:200]) / scale, pdist(Y[:200]), rtol=0.02, atol=0.5)


def test_idle_columns_and_repeated_rows_change_nothing(fitted):
    X, _, _, Y = fitted
    Z = gg.Unroller().fit_transform(np.c_[X, np.full(len(X), 7.0)])
    assert_allclose(Z[:, 3], 7)
    assert unexplained(Z, Y) < 1e-4
    assert_allclose(gg.Unroller().fit(np.repeat(X, 12, axis=0)).transform(X), Y, atol=1e-9)


@pytest.mark.parametrize("method", METHODS)
@given(X=grids())
def test_ties_and_few_rows_give_finite_rows(method, X):
    model = gg.Unroller(method=method, n_neighbors=100)
    Y = model.fit_transform(X)
    assert Y.shape == X.shape and np.isfinite(Y).all()
    assert np.isfinite(model.inverse_transform(Y)).all()


def test_frames_keep_their_names(fitted):
    frame = pd.DataFrame(fitted[0], columns=["east", "north", "up"], index=np.arange(2000) + 5)
    model = gg.Unroller().set_output(transform="pandas")
    out = model.fit_transform(frame)
    assert out.columns.equals(frame.columns) and out.index.equals(frame.index)
    assert_allclose(model.inverse_transform(out), frame, atol=0.05)
    reduced = model.set_params(n_components=2).fit_transform(frame)
    assert list(reduced) == ["unroller0", "unroller1"]


def test_dask_chunks_stay_lazy(fitted):
    X, _, model, Y = fitted
    lazy = model.transform(da.from_array(X, chunks=(700, 2)))
    assert isinstance(lazy, da.Array)
    assert_allclose(lazy.compute(), Y, atol=1e-9)


def test_a_step_chooses_where_a_tube_is_cut():
    X, flat = sheets.profile(lambda s: s, 2 * np.pi, 2, 1500, noise=0.005)

    def slit(G):
        plain = nx.Graph()
        plain.add_nodes_from(G.nodes(data=True))
        plain.add_edges_from((u, v) for u, v in G.edges if abs(flat[u, 0] - flat[v, 0]) < np.pi)
        return plain

    Y = gg.Unroller(graph_steps={"sheet": slit}).fit_transform(X)
    inner = abs(flat[:, 0] - np.pi) < 2.9
    assert unexplained(Y[inner], flat[inner]) < 0.001


@pytest.mark.parametrize("stage", ["cells", "inliers", "neighbors", "sheet", "skeleton"])
def test_the_fit_goes_on_from_each_step(fitted, stage):
    X, flat, _, Y = fitted
    model = gg.Unroller(graph_steps={stage: lambda G: G.subgraph(u for u in G if X[u, 2] > 3)})
    Z = model.fit_transform(X)
    assert min(X[list(model.graphs_[stage]), 2]) > 3
    assert not np.array_equal(Z, Y) and unexplained(Z, flat) < 0.002


@pytest.mark.parametrize("name", ["n_components", "dimension"])
def test_too_many_directions_are_refused(name):
    with pytest.raises(ValueError, match=f"Set {name} to at most 3"):
        gg.Unroller(**{name: 4}).fit(roll(50)[0])
