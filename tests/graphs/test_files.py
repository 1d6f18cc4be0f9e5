import os
import re
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphgeom as gg
from tests.graphs.test_lazy import content

X = np.random.default_rng(0).normal(size=(30, 3))
scalars = (
    st.none()
    | st.booleans()
    | st.integers(-(2**31), 2**31)
    | st.floats(allow_nan=False)
    | st.text()
)
values = scalars | st.tuples(scalars, scalars) | st.sampled_from(["[1, 2]", "007", "true", " "])
attributes = st.dictionaries(st.sampled_from(["pos", "id", "key", "name", "x", "z"]), values)


@pytest.mark.parametrize(
    "G",
    [
        gg.tnn_graph(X),
        gg.connect_components(gg.snn_graph(X, 3)),
        gg.geodesic_skeleton(gg.knn_graph(X), random_state=0),
        gg.hamiltonian_path(gg.segment_graph(X.reshape(-1, 2, 3))),
    ],
)
def test_files_come_back_whole_and_open_elsewhere(tmp_path, G):
    path = tmp_path / "graph.graphml"
    gg.write_graphml(G, path)
    assert content(gg.read_graphml(path)) == content(G)
    assert nx.read_graphml(path).size("weight") == pytest.approx(G.size("weight"))
    assert sum(igraph.Graph.Read_GraphML(str(path)).es["weight"]) == pytest.approx(G.size("weight"))


@given(
    st.dictionaries(st.integers() | st.text() | st.tuples(st.integers()), attributes, max_size=5),
    attributes,
)
def test_any_labels_and_values_survive(tmp_path_factory, nodes, shared):
    G, path = nx.Graph(), tmp_path_factory.mktemp("files") / "graph.graphml.gz"
    G.graph.update(shared)
    G.add_nodes_from(nodes.items())
    G.add_edges_from((u, v, shared) for u, v in nx.utils.pairwise(nodes))
    gg.write_graphml(G, path)
    assert content(gg.read_graphml(path)) == content(G)


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "graph.graphml"
    path.write_text("old")

    def interrupted(graph, draft):
        draft.write_text("<graphml")
        raise KeyboardInterrupt

    with pytest.raises(TypeError, match="cannot be saved"):
        gg.write_graphml(nx.Graph(owner=object()), path)
    monkeypatch.setattr(gg.graphs.files, "_dump", interrupted)
    with pytest.raises(KeyboardInterrupt):
        gg.write_graphml(nx.path_graph(3), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_format_1_still_opens():
    G = gg.read_graphml(Path(__file__).with_name("format_1.graphml"))
    assert G.graph == {"metric": "euclidean", "columns": ("east", "north")}
    assert G.nodes[2] == {"pos": (4, 4), "reach": 0.5, "width": 0.1, "root": True}
    assert list(G.edges(data=True)) == [(0, 1, {"weight": 4}), (1, 2, {"weight": 4})]
    model = gg.PrincipalCurves.from_graph(G)
    assert list(model.feature_names_in_) == ["east", "north"]
    assert model.points_at(3).tolist() == [4, 1]


def test_newer_and_broken_files_are_refused(tmp_path):
    path = tmp_path / "graph.graphml"
    nx.write_graphml(nx.Graph(graphgeom_format=3), path)
    with pytest.raises(ValueError, match=r"format version 3.*Upgrade"):
        gg.read_graphml(path)
    path.write_text(path.read_text()[:-30])
    with pytest.raises(ValueError, match="not a whole GraphML file"):
        gg.read_graphml(path)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "graph.graphml"


def round_trip(G, path):
    gg.write_graphml(G, path)
    return gg.read_graphml(path)


@pytest.mark.parametrize("n_columns", [1, 2, 3, 5])
def test_other_programs_find_plain_coordinates(path, n_columns):
    points = np.random.default_rng(0).normal(size=(9, n_columns))
    G = gg.knn_graph(points, 2)
    assert content(round_trip(G, path)) == content(G)
    nodes = igraph.Graph.Read_GraphML(str(path)).vs
    assert set(nodes.attributes()) == {"id", "pos", *"xyz"[:n_columns]}
    assert [nodes[axis] for axis in "xyz"[:n_columns]] == points.T[:3].tolist()


def test_x_is_longitude(path):
    gg.write_graphml(gg.knn_graph([(151, -33), (150, -34)], metric="lonlat"), path)
    assert nx.read_graphml(path).nodes["0"] == {"pos": "[151.0, -33.0]", "x": 151, "y": -33}


@pytest.mark.parametrize("own", [{"x": 0.0}, {"y": "class A"}, {"z": 7}])
def test_the_users_own_x_y_and_z_are_kept(path, own):
    G = gg.knn_graph([(0, 0), (3, 4)])
    G.nodes[0].update(own)
    assert content(round_trip(G, path)) == content(G)
    assert own.items() <= nx.read_graphml(path).nodes["0"].items()


def test_a_coordinate_that_was_changed_elsewhere_is_not_lost(path):
    gg.write_graphml(gg.knn_graph([(0, 0), (3, 4)]), path)
    path.write_text(path.read_text().replace(">3.0<", ">8.0<"))
    assert gg.read_graphml(path).nodes[1] == {"pos": (3, 4), "x": 8}


def test_booleans_and_infinities_are_spelt_as_graphml_has_them(path):
    G = nx.Graph([(0, 1, {"a": True, "b": np.False_, "c": -np.inf, "d": "True"})])
    assert content(round_trip(G, path)) == content(G)
    assert re.findall(r">(\S+)</data>", path.read_text())[:4] == [
        "true",
        "false",
        "-Infinity",
        "True",
    ]


@pytest.mark.filterwarnings("ignore:Could not add edge ids")
@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
def test_a_multigraph_keeps_its_keys_and_its_polylines(path, kind):
    G, vertices = kind(), ((0.0, 0.0), (1.0, 2.5))
    G.add_edges_from([(0, 1, 0, {}), (0, 1, "b", {}), (1, 1, (2, 3), {}), (2, 1, 0, {})])
    for *_, data in G.edges(data=True):
        data.update(vertices=np.array(vertices), id="mine", key=5)
    again = round_trip(G, path)
    nx.set_edge_attributes(G, vertices, "vertices")
    assert type(again) is kind
    assert nx.utils.graphs_equal(again, G)
    assert len(set(re.findall(r'<edge .*id="(.*)"', path.read_text()))) == 4
    assert igraph.Graph.Read_GraphML(str(path)).ecount() == 4


def test_a_multigraph_without_parallel_edges_stays_one(path):
    G = nx.MultiGraph([(0, 1, {"id": "mine"})])
    assert list(round_trip(G, path).edges(keys=True, data="id")) == [(0, 1, 0, "mine")]


def test_large_nested_graph_attributes_survive(path):
    axes = np.random.default_rng(0).normal(size=(2000, 30))
    nested = {"by_number": {1: (2, 3), (4, 5): None}, "graphgeom_items": ()}
    again = round_trip(nx.Graph(space={"axes": axes}, nested=nested), path)
    assert again.graph == {"space": {"axes": tuple(map(tuple, axes))}, "nested": nested}


def test_other_files_are_read_as_networkx_reads_them(path):
    nx.write_graphml(nx.path_graph(3), path)
    assert type(gg.read_graphml(path)) is nx.Graph
    assert nx.utils.graphs_equal(gg.read_graphml(path), nx.read_graphml(path))


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize("name", ["latest.graphml", "latest.graphml.gz"])
def test_links_and_permissions_are_kept(path, link, name):
    path.touch(0o640)
    os.utime(path, (0, 0))
    link(latest := path.with_name(name), path)
    assert len(round_trip(nx.path_graph(3), latest)) == 3
    assert latest.samefile(path)
    assert path.stat().st_mode & 0o777 == 0o640
    assert path.stat().st_mtime > 0


def test_a_link_may_not_spoil_an_archive(path):
    gg.write_graphml(nx.path_graph(3), archive := path.with_name("old.gz"))
    path.symlink_to(archive)
    with pytest.raises(ValueError, match=r"graph\.graphml links to .*old\.gz"):
        gg.write_graphml(nx.path_graph(4), path)
    assert len(gg.read_graphml(archive)) == 3


@pytest.mark.skipif(getattr(os, "geteuid", lambda: 1)(), reason="Only root can give a file away.")
@pytest.mark.parametrize("may_chown", [True, False])
def test_the_owner_and_group_are_kept(path, may_chown, monkeypatch):
    def refuse(*arguments):
        raise PermissionError

    path.touch()
    os.chown(path, 1234, 4321)
    if not may_chown:
        monkeypatch.setattr(os, "chown", refuse)
    assert len(round_trip(nx.path_graph(3), path)) == 3
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 4321)


@pytest.mark.parametrize("name", ["cut.graphml", "cut.graphml.gz", "cut.graphml.bz2"])
def test_a_damaged_file_is_named(tmp_path, name):
    gg.write_graphml(gg.knn_graph(X), path := tmp_path / name)
    whole = path.read_bytes()
    for damaged in b"", whole[:5], whole[:500], whole[:-4], whole[:90] + bytes(50) + whole[140:]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=f"{name} is not a whole GraphML file"):
            gg.read_graphml(path)
    with pytest.raises(FileNotFoundError, match="absent"):
        gg.read_graphml(tmp_path / f"absent{path.suffix}")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (">5.0<", ">5,0<", "does not fit its GraphML type"),
        ("[3.0, 4.0]", "(3, 4)", "The 'pos' of '1' cannot be read"),
        ('"labels"', "labels", "is damaged"),
    ],
)
def test_a_bad_edit_is_named(path, old, new, message):
    gg.write_graphml(gg.knn_graph([(0, 0), (3, 4)]), path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ValueError, match=rf"graph\.graphml.*{message}"):
        gg.read_graphml(path)
