import numpy as np
import pytest

import graphgeom as gg
from tests.curves.measures import topology


def network(*segments):
    return gg.link_segments(gg.segment_graph(segments, width=0.2, mass=100))


def rows(*segments, each=100):
    return np.concatenate([np.linspace(start, stop, each) for start, stop in segments])


@pytest.mark.parametrize(("gap", "expected"), [(0.5, (1, 0, 3)), (2, (2, 0, 4))])
def test_an_end_that_touches_a_side_makes_a_junction(gap, expected):
    assert topology(network([(0, 0), (10, 0)], [(5, gap), (5, 10)])) == expected


def test_a_corner_loses_its_overshoot():
    G = network([(0, 0), (10.5, 0)], [(10, -0.5), (10, 10)])
    assert G.size("weight") == pytest.approx(20)


def test_strands_pass_through_a_crossing_but_not_a_fork():
    crossing = network([(-9, -3), (9, 3)], [(-9, 3), (9, -3)])
    assert topology(gg.resolve_junctions(crossing)) == (2, 0, 4)
    assert topology(gg.resolve_junctions(crossing, cross=False)) == (1, 0, 4)
    fork = network([(-9, 0), (0, 0)], *([(0, 0), (5, y)] for y in (-8, 0, 8)))
    assert topology(gg.resolve_junctions(fork)) == (1, 0, 4)


def test_neighbouring_crossings_stay_apart():
    grid = network(*([(0, k), (30, k)] for k in (10, 20)), *([(k, 0), (k, 30)] for k in (10, 20)))
    resolved = gg.resolve_junctions(grid)
    assert topology(resolved) == (4, 0, 8)
    assert resolved.size("weight") == pytest.approx(120)


def test_a_gap_is_linked_only_if_rows_cross_it():
    sides = [(0, 0), (10, 0)], [(20, 0), (30, 0)]
    noise = np.random.default_rng(0).normal(0, 0.2, (209, 2))
    trail = np.r_[rows(*sides), rows([(10, 0), (20, 0)], each=9)] + noise
    assert topology(gg.link_free_ends(network(*sides), trail[:200]))[0] == 2
    assert topology(gg.link_free_ends(network(*sides), trail))[0] == 1
    assert topology(gg.link_free_ends(network(*sides), trail, clutter=0.9))[0] == 2


def test_a_branch_needs_rows_of_its_own():
    trunk, branch = [(0, 0), (10, 0)], [(5, 0), (5, 4)]
    assert topology(gg.prune_branches(network(trunk, branch), rows(trunk, branch)))[2] == 3
    assert topology(gg.prune_branches(network(trunk, branch), rows(trunk)))[2] == 2
