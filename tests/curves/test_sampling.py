"""The defaults on the ways in which users' rows come."""

import numpy as np
import pytest
from sklearn.datasets import make_circles, make_moons

import graphgeom as gg
from tests.curves.measures import along, error, polylines, topology

T = np.linspace(0, 1, 500)
WAVE = np.c_[8 * T, np.sin(7 * T)]
TWIG = WAVE[280] + np.c_[T, 2.5 * T + 0.3 * np.sin(3 * T)] * (1, -1)
RING = np.c_[2 + np.cos(2 * np.pi * T), 3.3 + np.sin(2 * np.pi * T)].round(9)
LINES = [WAVE[:281], WAVE[280:], TWIG, RING]


def places(rng, per_unit, *, even=False):
    rows = []
    for line in LINES:
        n = round(per_unit * np.linalg.norm(np.diff(line, axis=0), axis=1).sum())
        rows.append(along(line, np.linspace(0, 1, n + 1) if even else rng.random(n)))
    return np.unique(np.vstack(rows).round(9), axis=0)


def exact(rng):
    return places(rng, 4, even=True)


def sparse(rng):
    return rng.normal(places(rng, 10, even=True), 0.04)


def thick(rng):
    return rng.normal(places(rng, 150), 0.15)


def heavy_tails(rng):
    X = places(rng, 100)
    return X + 0.04 * rng.standard_t(3, X.shape)


def light_clutter(rng):
    return np.r_[rng.normal(places(rng, 100), 0.04), rng.uniform((-1, -4), (9, 5), (100, 2))]


def heavy_clutter(rng):
    return np.r_[rng.normal(places(rng, 100), 0.04), rng.uniform((-1, -4), (9, 5), (800, 2))]


def rounded(rng):
    X = rng.normal(places(rng, 100), 0.06)
    return np.c_[0.15 * np.round(X[:, 0] / 0.15), X[:, 1]]


def pauses(rng):
    return rng.normal(np.r_[places(rng, 15, even=True), WAVE[[100, 400]].repeat(300, 0)], 0.02)


def widening(rng):
    X = places(rng, 120)
    return rng.normal(X, 0.015 * 1.3 ** X[:, :1])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "draw",
    [exact, sparse, thick, heavy_tails, light_clutter, heavy_clutter, rounded, pauses, widening],
)
def test_a_network_is_found_however_it_is_sampled(draw, seed):
    G = gg.PrincipalCurves().fit(draw(np.random.default_rng(seed))).graph_
    assert topology(G) == (2, 1, 3)
    assert error(G, polylines(LINES)) < 0.04


@pytest.mark.parametrize("seed", range(3))
def test_a_hundred_rows_are_enough(seed):
    circles = make_circles(100, noise=0.02, factor=0.5, random_state=seed)[0]
    moons = make_moons(100, noise=0.05, random_state=seed)[0]
    assert topology(gg.PrincipalCurves().fit(circles).graph_) == (2, 2, 0)
    assert topology(gg.PrincipalCurves().fit(moons).graph_) == (2, 0, 4)


def test_a_small_network_beside_a_large_one_keeps_its_own_scale():
    rng = np.random.default_rng(0)
    large, small = (rng.normal(places(rng, 60), 0.08) for _ in range(2))
    assert topology(gg.PrincipalCurves().fit(np.r_[large, small / 8 + (10, 0)]).graph_) == (4, 2, 6)


def test_a_tube_gives_its_centre_line_and_its_radius():
    rng = np.random.default_rng(0)
    turn, around = rng.uniform(0, (3, 2 * np.pi), (4000, 2)).T
    reach = 3 + 0.4 * np.cos(around)
    X = np.c_[reach * np.cos(turn), reach * np.sin(turn), 0.4 * np.sin(around)]
    model = gg.PrincipalCurves().fit(rng.normal(X, 0.01))
    [(*_, curve)] = model.network_.edges(data=True)
    assert curve["width"] == pytest.approx(0.4, rel=0.03)
    off_axis = np.hypot(np.hypot(*curve["vertices"].T[:2]) - 3, curve["vertices"][:, 2])
    assert np.quantile(off_axis, 0.9) < 0.04
    assert model.score(X) > model.score(X * (1, 1, 0.5))


def test_a_few_heavy_rows_leave_the_others_on_their_curve():
    X = np.random.default_rng(0).normal(along(WAVE, np.linspace(0, 1, 1500)), 0.08)
    model = gg.PrincipalCurves().fit(X, sample_weight=np.where(np.arange(1500) % 200, 1, 1e4))
    assert topology(model.graph_) == (1, 0, 2)
    assert error(model.graph_, polylines([WAVE])) < 0.03


def test_noise_in_thousands_of_columns_adds_no_length():
    rng = np.random.default_rng(0)
    basis = np.linalg.qr(rng.normal(size=(2000, 2)))[0]
    X = rng.normal(along(WAVE, rng.random(150)) @ basis.T, 0.05)
    length = gg.PrincipalCurves().fit(X).graph_.size("weight")
    assert length == pytest.approx(polylines([WAVE]).size("weight"), rel=0.15)


def test_positions_start_at_the_sparse_end():
    for seed in range(4):
        rng = np.random.default_rng(seed)
        share = (3 ** rng.random(600) - 1) / 2
        X = rng.normal(along(RING[:350], share), 0.04)
        assert np.corrcoef(gg.PrincipalCurves().fit(X).project(X).position, share)[0, 1] < -0.99


def test_equal_end_points_give_one_lap():
    X = np.random.default_rng(0).normal(along(RING, T), 0.04)
    model = gg.PrincipalCurves(end_points=RING[[100, 100]]).fit(X)
    assert model.graph_.size("weight") == pytest.approx(2 * np.pi, rel=0.03)
    assert (model.curves_[0][[0, -1]] == RING[100]).all()
