"""Road maps: large networks, tracks, the network of junctions, and places on the Earth."""

import json

import geopandas as gpd
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import graphgeom as gg
from graphgeom.curves import cloud
from graphgeom.curves.summary import rows
from tests.curves.measures import along, arc, error, polylines, topology

WEST, EAST, SOUTH, NORTH, MIDDLE = (-300, 0), (300, 0), (0, -300), (0, 300), (0, 0)


def town(blocks, per_street, seed=0):
    corners = 100.0 * np.mgrid[: blocks + 1, : blocks + 1].T
    streets = [
        c[i : i + 2, j]
        for c in (corners, corners.swapaxes(0, 1))
        for i, j in np.ndindex(blocks, blocks + 1)
    ]
    rng = np.random.default_rng(seed)
    return rng.normal(np.vstack([along(s, rng.random(per_street)) for s in streets]), 3), streets


def trips(routes, step=20, noise=2, seed=0):
    rng, fixes = np.random.default_rng(seed), []
    for route in map(np.array, routes):
        length = np.linalg.norm(np.diff(route, axis=0), axis=1).sum()
        fixes.append(along(route, np.arange(rng.uniform(0, step), length, step) / length))
    return rng.normal(np.vstack(fixes), noise), np.repeat(
        range(len(fixes)), [len(f) for f in fixes]
    )


def roads(X, **options):
    return gg.PrincipalCurves(crossings="junction", **options).fit(X)


def test_regions_and_tiles_join_up_into_one_town(monkeypatch):
    monkeypatch.setattr(cloud, "REGION_CELLS", 4000)
    monkeypatch.setattr(rows, "TILE_ROWS", 10_000)
    X, streets = town(6, 420)
    model = roads(X)
    assert topology(model.graph_) == (1, 36, 0)
    assert error(model.graph_, polylines(streets)) < 1
    assert_array_equal(roads(X, n_jobs=1).transform(X[:500]), model.transform(X[:500]))


def test_a_busy_road_erases_no_quiet_one():
    rng = np.random.default_rng(0)
    lines = [np.array([WEST, EAST]), np.array([(0, 0), (30, 300)])]
    X = np.vstack(
        [along(line, np.linspace(0, 1, n)) for line, n in zip(lines, (60_000, 50), strict=True)]
    )
    model = roads(rng.normal(X, 4))
    assert topology(model.graph_) == (1, 0, 3)
    assert len(model.graphs_["neighbors"]) < 6000


def test_the_network_has_an_edge_for_each_curve_and_survives_a_file(tmp_path):
    X, tracks = trips([[WEST, EAST]] * 9 + [[EAST, WEST]] * 4 + [[NORTH, MIDDLE, EAST]] * 6)
    model = roads(gg.track_graph(X, tracks), root=WEST)
    gg.write_graphml(model.graph_, tmp_path / "map.graphml")
    again = gg.PrincipalCurves.from_graph(gg.read_graphml(tmp_path / "map.graphml"))
    for network in model.network_, again.network_:
        assert sorted(degree for _, degree in network.degree) == [1, 1, 1, 3]
        edges = sorted((data for *_, data in network.edges(data=True)), key=lambda d: d["curve"])
        traffic = {tuple(e["vertices"][-1].round(-2)): (e["forward"], e["backward"]) for e in edges}
        assert traffic == {MIDDLE: (9, 4), EAST: (15, 4), NORTH: (0, 6)}
        for edge, vertices in zip(edges, model.curves_, strict=True):
            assert_array_equal(edge["vertices"], vertices)
            assert edge["weight"] == pytest.approx(300, rel=0.05)
            assert edge["width"] == pytest.approx(2, rel=0.25)
            assert edge["confidence"] > 0.95
        assert sum(edge["count"] for edge in edges) == pytest.approx(len(X), rel=0.01)


def test_a_graph_without_counts_gives_what_it_can():
    model = gg.PrincipalCurves.from_graph(gg.segment_graph([[(0, 0), (3, 4)]], width=0.5))
    [(*_, edge)] = model.network_.edges(data=True)
    assert (edge["weight"], edge["width"]) == (5, 0.5)
    assert not {"count", "confidence", "forward"} & set(edge)


@pytest.mark.parametrize("crossings", ["pass", "junction"])
@pytest.mark.parametrize(("turning", "expected"), [(0, (2, 0, 4)), (3, (1, 0, 4))])
def test_tracks_tell_a_bridge_from_a_junction(crossings, turning, expected):
    X, tracks = trips([[WEST, EAST], [SOUTH, NORTH]] * 10 + [[WEST, MIDDLE, NORTH]] * turning)
    model = gg.PrincipalCurves(crossings=crossings).fit(gg.track_graph(X, tracks))
    assert topology(model.graph_) == expected


def test_tracks_join_fixes_that_are_farther_apart_than_their_roads():
    turn = np.linspace(4 * np.pi, 10 * np.pi, 2000)
    spiral = 10 * turn[:, None] * np.c_[np.cos(turn), np.sin(turn)]
    X, tracks = trips([spiral], step=70, noise=0.5)
    G = roads(gg.track_graph(X, tracks)).graph_
    assert topology(G) == (1, 0, 2)
    assert error(G, polylines([spiral])) < 2


def test_row_order_pauses_jumps_and_lone_fixes_change_no_traffic():
    X, tracks = trips([[WEST, EAST]] * 8)
    times, rng = np.arange(len(X), dtype=float), np.random.default_rng(0)
    X = np.r_[X, rng.normal(X[15], 2, (40, 2)), [(100, 900), (50, 0)]]
    tracks = np.r_[tracks, [0] * 40, 1, 99]
    times = pd.to_datetime(np.r_[times, np.linspace(15.1, 15.9, 40), 40.5, 0], unit="s", utc=True)
    order = rng.permutation(len(X))
    G = gg.track_graph(X[order], tracks[order].astype(str), times=pd.Series(times[order]))
    [(*_, edge)] = roads(G, root=WEST).network_.edges(data=True)
    assert (edge["forward"], edge["backward"]) == (8, 0)


@pytest.mark.parametrize(
    ("tracks", "times", "message"),
    [
        ([1, 1], None, "one value for each of 3 rows"),
        (["a", None, "a"], None, "tracks is missing in row 1"),
        ([1, 1, 1], [0, np.nan, 2], "times is missing in row 1"),
        ([1, 1, 1], ["9:00", "10:00", "11:00"], "times holds text"),
    ],
)
def test_unusable_tracks_are_named(tracks, times, message):
    with pytest.raises(ValueError, match=message):
        gg.track_graph(np.eye(3), tracks, times=times)


OSLO = gpd.GeoDataFrame(
    {"driver": "Åse"},
    index=range(600),
    geometry=gpd.points_from_xy(*(1000 * arc(600, noise=0.01) + (600_000, 6_640_000)).T),
    crs="EPSG:32632",
)


@pytest.mark.parametrize("crs", ["EPSG:32632", "EPSG:4326", "EPSG:3857"])
def test_a_geodataframe_comes_back_in_its_crs_with_lengths_in_metres(crs, tmp_path):
    fixes = OSLO.to_crs(crs)
    model = gg.PrincipalCurves(
        root=gpd.GeoSeries.from_xy([599_000], [6_639_990], crs=OSLO.crs)
    ).fit(fixes)
    gg.write_graphml(model.graph_, tmp_path / "map.graphml")
    again = gg.PrincipalCurves.from_graph(gg.read_graphml(tmp_path / "map.graphml"))
    lines = again.to_geodataframe()
    assert lines.crs == fixes.crs
    assert lines.weight[0] == pytest.approx(1000 * np.pi, rel=0.02)
    assert lines.weight[0] == pytest.approx(lines.to_crs(OSLO.crs).length[0], rel=1e-3)
    assert lines.width[0] == pytest.approx(10, rel=0.15)
    assert_allclose(model.transform(OSLO), again.transform(fixes), atol=1e-3)
    first = model.to_geojson()["features"][0]["geometry"]["coordinates"][0]
    assert_allclose(first, (10.77, 59.89), atol=0.02)


def test_shapes_that_are_no_points_are_named():
    with pytest.raises(ValueError, match=r"Row 0 of X is POLYGON.*not a point"):
        gg.PrincipalCurves().fit(OSLO.buffer(1))


@pytest.mark.parametrize("names", [("lat", "lon", "alt"), ("height", "gpsLatitude", "gps_lng")])
def test_longitude_latitude_and_altitude_go_by_their_names(names, tmp_path):
    lon, lat = (arc(500, noise=0.01) / 100 + (10.7, 59.9)).T
    values = {"lon": lon, "lng": lon, "lat": lat, "ude": lat}
    fixes = pd.DataFrame({n: values.get(n[-3:], 100 + 5000 * (lat - 59.9)) for n in names})
    model = gg.PrincipalCurves(metric="lonlat").fit(fixes)
    [feature] = json.loads(json.dumps(model.to_geojson(), allow_nan=False))["features"]
    middle = np.median(feature["geometry"]["coordinates"], axis=0)
    assert_allclose(middle, (10.7, 59.906, 130), rtol=0.1, atol=0.005)
    assert_allclose(model.project(fixes).point, fixes, rtol=0.02)
    gg.write_graphml(model.graph_, tmp_path / "map.graphml")
    assert nx.read_graphml(tmp_path / "map.graphml").nodes["0"]["x"] == pytest.approx(
        10.7, abs=0.02
    )
    assert nx.utils.graphs_equal(gg.read_graphml(tmp_path / "map.graphml"), model.graph_)


def test_longitudes_up_to_360_give_valid_geojson():
    G = polylines([[(178, 10), (182, 12), (270, 13)]])
    G.graph["metric"] = "lonlat"
    geometry = gg.PrincipalCurves.from_graph(G, root=(178, 10)).to_geojson()["features"][0][
        "geometry"
    ]
    assert geometry["coordinates"] == [[[178, 10], [180, 11]], [[-180, 11], [-178, 12], [-90, 13]]]
