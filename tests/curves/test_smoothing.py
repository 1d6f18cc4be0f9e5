"""Smoothing, from rough networks that are drawn by hand."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

import graphgeom as gg
from graphgeom.curves.smoothing.banded import TAPS, Misfit, solve
from graphgeom.curves.smoothing.splines import DIFFERENCES

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = st.integers(0, 10_000)
QUICK = settings(max_examples=8, deadline=None, derandomize=True)


def drawn(*lines, pinned=()):
    """Polylines as a network, joined where they share a point."""
    G = nx.Graph()
    for line in lines:
        nx.add_path(G, [tuple(np.round(point, 12) + 0.0) for point in line])
    for node in G:
        G.nodes[node].update(pos=np.array(node), pinned=node in pinned)
    return nx.convert_node_labels_to_integers(G)


def arc(turn, n):
    angle = np.linspace(0, 2 * np.pi * turn, n)
    return np.c_[np.cos(angle), np.sin(angle)]


def along(line, n):
    line = np.asarray(line, float)
    reach = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    return np.column_stack([np.interp(np.linspace(0, reach[-1], n), reach, x) for x in line.T])


def noisy(rows, noise, seed=0):
    return np.random.default_rng(seed).normal(rows, noise)


def places(G, degree=None):
    return np.array([pos for v, pos in G.nodes(data="pos") if degree in (None, G.degree[v])])


def misses(points, truth):
    return KDTree(truth).query(points)[0]


def turning(G):
    """The sum of the squared turns of a path, for each unit of length."""
    path = nx.shortest_path(G, *(v for v in G if G.degree[v] == 1))
    steps = np.diff([G.nodes[v]["pos"] for v in path], axis=0) @ (1, 1j)
    return np.sum(np.angle(steps[1:] / steps[:-1]) ** 2 / np.abs(steps[1:]))


@QUICK
@given(SEEDS, st.sampled_from(list(DIFFERENCES)))
def test_the_banded_solver_agrees_with_a_dense_one(seed, order):
    rng, n = np.random.default_rng(seed), 12
    nodes, stiffness = rng.normal(size=(n, 2)), rng.uniform(0.1, 50, (1, n))
    shared = np.r_[rng.uniform(0, 0.4, n - 1), 0]
    misfit = Misfit(rng.uniform(1, 2, n), shared, rng.normal(size=(n, 2)))
    taps = np.zeros((n, TAPS))
    taps[:-order] = DIFFERENCES[order]
    D = np.diff(np.eye(n), order, axis=0)
    penalty = D.T * stiffness[0, :-order] @ D
    matrix = np.diag(misfit.weight) + np.diag(shared[:-1], 1) + np.diag(shared[:-1], -1) + penalty
    force = misfit.pull - penalty @ nodes
    moves = np.linalg.solve(matrix, force)

    got = solve(nodes, misfit, taps, stiffness)
    assert np.allclose(got.moves[0], moves)
    assert np.allclose(got.costs[0].sum(0), (nodes * (penalty @ nodes) - force * moves).sum(0))
    assert np.isclose(np.log(got.pivots).sum(), np.linalg.slogdet(matrix)[1])


def test_a_thick_ring_keeps_its_radius():
    """Its rows lie on average 0.02 outside it."""
    G = gg.smooth_curves(drawn(arc(1, 9)), noisy(arc(1, 8000), 0.2))
    radius = np.linalg.norm(places(G), axis=1)
    assert abs(radius.mean() - 1) < 0.01
    assert radius.std() < 0.01


@pytest.mark.parametrize("turn", [0.57, 0.6, 0.64])
def test_free_ends_move_to_where_the_rows_end(turn):
    G = gg.smooth_curves(drawn(arc(turn, 10)), noisy(arc(0.6, 2000), 0.08))
    assert misses(arc(0.6, 2), places(G, 1)).max() < 0.04
    assert misses(places(G), arc(0.6, 2000)).mean() < 0.01


def test_ends_do_not_run_on_into_clutter():
    line, clutter = [(0, 0), (4, 0)], np.random.default_rng(1).uniform((-2, -2), (6, 2), (400, 2))
    G = gg.smooth_curves(drawn(line), np.r_[noisy(along(line, 1000), 0.05), clutter])
    assert misses(line, places(G, 1)).max() < 0.08


def test_a_capped_tube_ends_with_its_axis():
    rng, axis = np.random.default_rng(0), np.array([(0, 0, 0), (4, 0, 0)])
    rows = rng.normal(along(axis, 6000), 0.3)
    feet = rows.clip(*axis)
    wall = feet + 0.3 * (rows - feet) / np.linalg.norm(rows - feet, axis=1, keepdims=True)
    G = gg.smooth_curves(drawn(along(axis, 6)), noisy(wall, 0.005))
    assert misses(places(G), along(axis, 2000)).max() < 0.1


def test_a_corner_stays_sharp_between_straight_roads():
    road = [(0, 0), (1000, 0), (1000, 1000)]
    G = gg.smooth_curves(drawn(road), noisy(along(road, 4000), 4))
    off = misses(places(G), along(road, 40_000))
    assert off.max() < 4
    assert np.median(off) < 0.3


def test_a_strand_does_not_bow_across_a_gap():
    road = [(0, -2), (0, 0), (6, 0), (6, -2)]
    rows = along(road, 2000)
    G = gg.smooth_curves(drawn(road), noisy(rows[np.abs(rows[:, 0] - 3) > 2.7], 0.03))
    assert misses(places(G), rows).max() < 0.05


def test_a_junction_moves_to_where_its_arms_meet():
    ends = [(-2, 0), (2, 0.5), (0, 2)]
    X = noisy(np.vstack([along([(0, 0), end], 800) for end in ends]), 0.05)
    G = gg.smooth_curves(drawn(*([(0.06, 0.08), end] for end in ends)), X)
    assert np.linalg.norm(places(G, 3)) < 0.025


def test_pinned_ends_stay_exactly():
    ends = [(1.1, 0.1), (-0.9, 0.2)]
    rough = drawn([ends[0], *arc(0.5, 7)[1:-1], ends[1]], pinned=ends)
    G = gg.smooth_curves(rough, noisy(arc(0.5, 500), 0.05))
    assert sorted(map(tuple, places(G, 1))) == sorted(ends)


def test_more_smoothness_gives_less_turning():
    x = np.linspace(0, 4, 600)
    line = np.c_[x, 0.4 * np.sin(3 * x)]
    X, rough = noisy(line, 0.06), drawn(along(line, 20))
    turns = [
        turning(gg.smooth_curves(rough, X, smoothness=s)) for s in (0.01, 0.1, 1, 10, 100, 1e6)
    ]
    assert (np.diff(turns) < 0).all()
    assert turns[-1] < 0.01 * turns[2]


@QUICK
@given(SEEDS, st.floats(0, 6), st.floats(-6, 6))
def test_rotation_shift_and_units_carry_over(seed, angle, power):
    stretch, scale = (1.5, 1), 10**power
    X, rough = noisy(arc(0.6, 300) * stretch, 0.05, seed), arc(0.6, 9) * stretch
    turn = scale * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    plain = places(gg.smooth_curves(drawn(rough), X))
    G = drawn(rough)
    for _, data in G.nodes(data=True):
        data["pos"] = (data["pos"] + 7) @ turn
    moved = places(gg.smooth_curves(G, (X + 7) @ turn)) @ np.linalg.inv(turn) - 7
    assert misses(moved, plain).max() < 1e-6


LINE = [(0, 0), (1, 1)]
DEGENERATE = {
    "two rows": (drawn(LINE), LINE),
    "three rows": (drawn(LINE), [(0, 0), (0.2, 0.9), (1, 1)]),
    "exact line": (drawn(LINE), along(LINE, 500)),
    "exact ring": (drawn(arc(1, 7)), arc(1, 100)),
    "one column": (drawn([(0,), (1,)]), along([(0,), (1,)], 50)),
    "clumps": (drawn(LINE), noisy(along(LINE, 3).repeat(40, axis=0), 1e-11)),
    "pinned": (drawn(LINE, pinned=LINE), along(LINE, 5)),
    "strand without rows": (drawn(LINE, [(3, 0), (3, 1)]), noisy(along(LINE, 100), 0.01)),
    "strand without length": (drawn(LINE, [(1, 0), (1, 1e-12)]), noisy(along(LINE, 100), 0.3)),
    "spur without length": (
        drawn([(0, 0), (0.5, 0.5), (1, 1)], [(0.5, 0.5), (0.5, 0.5 + 1e-12)]),
        along(LINE, 100),
    ),
}


@pytest.mark.parametrize("smoothness", [1e-6, 1, 1e6])
@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_input_keeps_its_topology_and_stays_near(name, smoothness):
    rough, X = DEGENERATE[name]
    G = gg.smooth_curves(rough, np.array(X, float), smoothness=smoothness)
    assert sorted(d for _, d in G.degree if d != 2) == sorted(d for _, d in rough.degree if d != 2)
    assert np.abs(places(G)).max() < 4
    assert np.isfinite([width for _, width in G.nodes(data="width")]).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_strand_as_wide_as_it_is_long_does_not_curl(seed):
    X = np.random.default_rng(seed).uniform(size=(100, 2))
    G = gg.smooth_curves(drawn([(0.2, 0.95), (0.6, 0.53), (0.9, 0.08)]), X)
    assert G.size("weight") < 1.1 * np.linalg.norm(np.diff(places(G, 1), axis=0))


@pytest.mark.parametrize("seed", range(3))
def test_a_strand_inside_a_clump_is_not_flung_away(seed):
    clumps = np.random.default_rng(seed).random((20, 3))
    rough = drawn(*([place, place + 3e-12] for place in clumps[:12]))
    G = gg.smooth_curves(rough, noisy(clumps.repeat(10, axis=0), 1e-12))
    assert misses(places(G), clumps).max() < 0.5
