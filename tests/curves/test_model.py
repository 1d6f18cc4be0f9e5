import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

import graphgeom as gg
from graphgeom.curves.geometry import foot
from graphgeom.curves.nearest import EdgeIndex
from graphgeom.datasets import make_curves
from tests.curves.measures import arc
from tests.strategies import clouds

TREE = make_curves("tree", noise=0.03, random_state=0)


@pytest.fixture(scope="module")
def tree():
    return gg.PrincipalCurves(root=(-1.4, 0)).fit(TREE.X)


@given(clouds(rows=(4, 80)))
def test_the_nearest_edge_agrees_with_brute_force(vertices):
    lines, points = np.array_split(vertices, 2), vertices[::-1] * 1.5 + 0.1
    nearest = [foot(points[:, None], line[:-1], line[1:])[1].min(axis=1) for line in lines]
    first = np.delete(np.arange(len(vertices) - 1), len(lines[0]) - 1)
    found = EdgeIndex(vertices.copy(), np.c_[first, first + 1]).locate(points)
    assert_allclose(found.distance, np.minimum(*nearest), rtol=1e-6, atol=1e-12)


def test_position_is_the_distance_from_the_root(tree):
    projection = tree.project(TREE.X)
    assert np.abs(projection.position - TREE.position).mean() < 0.05
    assert_allclose(np.linalg.norm(projection.point - TREE.X, axis=1), projection.distance)
    assert_allclose(
        tree.points_at(projection.position, projection.curve), projection.point, atol=0.01
    )


@pytest.mark.parametrize("model", [gg.PrincipalCurves(), gg.SoftKSegments(3)])
def test_positions_do_not_pile_up_at_corners_or_ends(model):
    model.fit(arc(500))
    angle = np.linspace(-0.6, np.pi + 0.6, 3000)
    position = model.project(1.3 * np.c_[np.cos(angle), np.sin(angle)]).position
    assert len(np.unique(position.round(8))) == len(position)
    assert 0 < position.min() < position.max() < model.graph_.size("weight")


def test_a_row_is_placed_alike_alone_and_in_any_batch(tree):
    whole = tree.transform(TREE.X)
    assert_array_equal(tree.transform(TREE.X[-666:]), whole[-666:])
    assert_array_equal(tree.transform(TREE.X[-1:]), whole[-1:])
    assert_array_equal(tree.predict(TREE.X), tree.labels_)


def test_paths_share_the_trunk_and_cover_the_rows(tree):
    paths, position = tree.paths(TREE.X), tree.project(TREE.X).position
    assert sorted(len(path.curves) for path in paths) == [2, 3, 3]
    assert set().union(*(path.rows for path in paths)) == set(np.flatnonzero(tree.labels_ >= 0))
    for path in paths:
        assert_allclose(path.vertices[0], (-1.4, 0), atol=0.05)
        assert (np.diff(position[path.rows]) >= 0).all()


def test_a_loop_is_measured_one_way_round_from_its_root():
    X = arc(800, turns=(0, 1))
    model = gg.PrincipalCurves(root=(0, 2)).fit(X)
    assert_allclose(model.curves_[0][[0, -1]], [(0, 1), (0, 1)], atol=0.03)
    assert np.histogram(model.project(X).position, 4, (0, 2 * np.pi))[0].min() > 160


def test_each_component_has_at_most_one_root():
    X = np.r_[arc(400), arc(400, (4, 0), seed=1), arc(400, (8, 0), seed=2)]
    model = gg.PrincipalCurves(root=[(4, 1), (9, 0)]).fit(X)
    position = model.project(X).position.reshape(3, -1)
    assert_allclose(position.max(axis=1), [np.pi, np.pi / 2, np.pi], atol=0.15)
    with pytest.raises(ValueError, match=r"Roots 0 and 2 .* same connected curve"):
        gg.PrincipalCurves(root=[(5, 0), (1, 0), (3, 0)]).fit(X)


def test_a_root_with_names_goes_by_them():
    X = pd.DataFrame(arc(300), columns=["x", "y"])
    for root in pd.Series({"y": 0, "x": -1}), pd.DataFrame({"y": [0], "x": [-1]}):
        assert_allclose(gg.PrincipalCurves(root=root).fit(X).curves_[0][0], (-1, 0), atol=0.1)


def test_positions_off_a_curve_are_refused(tree):
    with pytest.raises(ValueError, match="Position 99 is not on curve 0"):
        tree.points_at([0.1, 99])
    with pytest.raises(ValueError, match="from 0 to 4"):
        tree.points_at(0.1, curve=5)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"root": (0.2, -0.6)},
        {"standardize": True},
        {"metric": "lonlat"},
        {"method": "published"},
    ],
)
@pytest.mark.parametrize("shape", ["tree", "circles"])
def test_saved_curves_project_as_before(tmp_path, options, shape):
    X = pd.DataFrame(make_curves(shape, 1500, clutter=0.05, random_state=0).X, columns=["a", "b"])
    model = gg.PrincipalCurves(**options).fit(X)
    gg.write_graphml(model.graph_, tmp_path / "curves.graphml")
    again = gg.PrincipalCurves.from_graph(gg.read_graphml(tmp_path / "curves.graphml"))
    for before, after in zip(model.project(X), again.project(X), strict=True):
        assert_array_equal(before, after)
    assert_array_equal(again.predict(X), model.labels_)


def test_an_edited_graph_becomes_a_model(tree):
    G = nx.relabel_nodes(tree.graph_, str)
    leaf = max(G, key=lambda node: G.nodes[node]["pos"][0])
    G.add_node("far", pos=(3.0, 0.15))
    G.add_edge(leaf, "far")
    model = gg.PrincipalCurves.from_graph(G, root=(3, 0.15))
    assert_allclose(model.transform([(2.5, 0.25)]), [(0.5, 0.1)], atol=0.01)
    assert "weight" not in G[leaf]["far"]


def test_exports_hold_every_vertex(tree):
    table = tree.to_table()
    assert list(table) == ["curve", "component", "position", "x0", "x1"]
    assert_allclose(tree.points_at(table.position, table.curve), table[["x0", "x1"]], atol=1e-9)
    features = json.loads(json.dumps(tree.to_geojson()))["features"]
    assert [f["geometry"]["coordinates"] for f in features] == [c.tolist() for c in tree.curves_]
    named = gg.PrincipalCurves().fit(pd.DataFrame(arc(200), columns=["position", "speed"]))
    assert list(named.to_table()) == ["curve", "component", "position_", "position", "speed"]
