import geopandas
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import graphgeom as gg

SAMPLE = gg.datasets.make_curves("moons", 1000, n_columns=12, random_state=0)
FRAME = pd.DataFrame(SAMPLE.X).add_prefix("c")
SQUARE = [(0, 0), (0, 1), (5, 1), (5, 2)]


@pytest.fixture(scope="module")
def model():
    return gg.PrincipalCurves().fit(SAMPLE.X)


def test_a_graph_is_drawn_edge_for_edge_on_the_given_axes():
    G, ax = gg.connect_components(gg.knn_graph([(0, 0), (0, 1), (5, 1), (5, 2)], 1)), plt.gca()
    assert gg.plot(G, ax=ax) is ax
    edges = ax.collections[0]
    assert [s.tolist() for s in edges.get_segments()] == [
        [[0, 0], [0, 1]],
        [[0, 1], [5, 1]],
        [[5, 1], [5, 2]],
    ]
    assert (edges.get_colors()[:, 0] > 0.8).tolist() == [False, True, False]


def test_rows_are_coloured_by_curve_or_position(model):
    counts = [
        len(
            np.unique(gg.plot(model, SAMPLE.X, color=color).collections[0].get_facecolors(), axis=0)
        )
        for color in ("curve", "position")
    ]
    assert counts[0] == 2
    assert counts[1] > 100


def test_curves_follow_the_users_embedding(model):
    embedding = np.c_[SAMPLE.position, 10 * SAMPLE.labels]
    rows, curves = gg.plot(model, SAMPLE.X, embedding=embedding).collections
    assert_allclose(rows.get_offsets(), embedding)
    assert sorted(curve[:, 1].mean() for curve in curves.get_segments()) == pytest.approx([0, 10])
    assert all(np.ptp(curve[:, 0]) > 2.5 for curve in curves.get_segments())
    with pytest.raises(ValueError, match="embedding has 5 rows"):
        gg.plot(model, SAMPLE.X, embedding=embedding[:5])


def test_a_map_is_not_torn_at_the_antimeridian():
    ax = gg.plot(gg.knn_graph([(179, 0), (-179, 1)], metric="lonlat"))
    assert np.ptp(ax.collections[0].get_segments()[0][:, 0]) == pytest.approx(2)


def legend_of(ax):
    legend = ax.get_legend()
    pairs = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return {text.get_text(): patch.get_facecolor()[:3] for text, patch in pairs}


def colors_of(collection):
    return [tuple(color) for color in collection.get_facecolors()[:, :3]]


def test_nodes_and_edges_are_coloured_by_attributes_with_their_keys():
    G = gg.knn_graph(SQUARE, 2)
    nx.set_node_attributes(G, {0: "$a$", 1: "_b", 2: "$a$"}, "side")
    ax = gg.plot(G, node_color="side", edge_color="weight")
    (edges, nodes), legend, bar = ax.collections, legend_of(ax), ax.figure.axes[1]
    assert colors_of(nodes) == [legend[r"\$a\$"], legend["_b"], legend[r"\$a\$"], (0.75,) * 3]
    lengths = np.array([np.linalg.norm(a - b) for a, b in edges.get_segments()])
    assert (bar.get_ylabel(), bar.get_ylim()) == ("weight", pytest.approx((1, lengths.max())))
    assert_allclose(edges.get_colors(), plt.cm.viridis((lengths - 1) / np.ptp(lengths)))
    assert gg.plot(G, color="weight").figure.axes[1].get_ylabel() == "weight"
    assert legend_of(gg.plot(G, color="side")) == legend
    assert len(gg.plot(G, color="weight", legend=False).figure.axes) == 1


@pytest.mark.parametrize(
    ("values", "key"),
    [
        (["b", None, "a", "b"], ["a", "b"]),
        ([True, False, True, True], ["False", "True"]),
        ([10, 2, -1, 2], ["-1", "2", "10"]),
        (pd.Categorical([0.5, 2, None, 2], [2, 1, 0.5]), ["2.0", "0.5"]),
        (pd.Series(["a", pd.NA, "b", "a"], dtype="string"), ["a", "b"]),
        (pl.Series(["b", "a", None, "a"], dtype=pl.Categorical), ["a", "b"]),
        ([7, 500, 80, 80], (7, 500)),
        ([0.5, np.nan, np.inf, 2], (0.5, 2)),
        (pd.Series([1, None, 2.5, 3], dtype="Float64"), (1, 3)),
        ([2.0, 2.0, None, 2.0], (1, 3)),
        (pd.to_datetime([1, 3, None, 2], unit="D"), (1, 3)),
        (pd.to_datetime([1, 3, None, 2], unit="D", utc=True), (1, 3)),
        (pd.to_timedelta([1, 3, None, 2], unit="s"), (1, 3)),
    ],
    ids=str,
)
def test_labels_get_a_legend_and_quantities_a_bar(values, key):
    ax = gg.plot(gg.knn_graph(SQUARE), SQUARE, color=values)
    if isinstance(key, list):
        assert list(legend_of(ax)) == key
    else:
        assert ax.figure.axes[1].get_ylim() == key
    missing = pd.isna(np.asarray(values, object)) | (np.asarray(values).astype(str) == "-1")
    assert [color == (0.75,) * 3 for color in colors_of(ax.collections[0])] == missing.tolist()


@pytest.mark.parametrize("table", [pd.DataFrame, pl.from_pandas, pa.table])
def test_rows_are_coloured_by_a_column_that_was_not_fitted(table):
    names = np.array(["left", "right"])[SAMPLE.labels]
    X = table(FRAME.assign(moon=names).iloc[:, ::-1])
    ax = gg.plot(gg.PrincipalCurves().fit(FRAME), X, color="moon", embedding=SAMPLE.X[:, :2])
    legend = legend_of(ax)
    assert colors_of(ax.collections[0]) == [legend[name] for name in names]


def test_rows_are_coloured_by_their_heaviest_lineage(model, monkeypatch):
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], len(SAMPLE.X))
    monkeypatch.setattr(model, "lineage_weights", lambda X: weights, raising=False)
    ax, on_curves = gg.plot(model, SAMPLE.X, color="lineage"), model.labels_ >= 0
    assert list(legend_of(ax)) == ["0", "1", "2", "shared"]
    lineage = np.where(weights.max(axis=1) > 0.5, weights.argmax(axis=1), 3)
    expected = np.array(list(legend_of(ax).values()))[lineage]
    assert_allclose(np.array(colors_of(ax.collections[0]))[on_curves], expected[on_curves])


def test_roots_are_marked_also_in_an_embedding(model):
    (stars,) = gg.plot(model, SAMPLE.X, embedding=np.c_[SAMPLE.position, SAMPLE.labels]).lines
    assert sorted(stars.get_ydata()) == [0, 1]
    assert all(min(x, SAMPLE.position.max() - x) < 0.2 for x in stars.get_xdata())


def network(start, stop, width, length, **attributes):
    """Two edges between the same nodes, of which only the straight one has a width."""
    G = nx.MultiGraph(**attributes)
    G.add_nodes_from([("a", {"pos": start}), ("b", {"pos": stop})])
    G.add_edge("a", "b", vertices=np.linspace(start, stop, 5), width=width, weight=length, count=9)
    G.add_edge("a", "b", vertices=(start, np.add(start, 1), stop), count=400)
    return G


def band_in_points(ax):
    ax.figure.canvas.draw()
    return next(c for c in ax.collections if c.get_alpha() == 0.3).get_linewidths()[0]


def points_per_unit_of_y(ax):
    return np.ptp(ax.transData.transform([(0, 0), (0, 1)])[:, 1]) * 72 / ax.figure.dpi


def test_a_network_is_drawn_along_its_vertices_and_as_wide_as_it_is_at_any_zoom():
    ax = gg.plot(network((0, 0), (4, 0), 0.25, 4), edge_color="count")
    assert ax.collections[0].get_segments()[1].tolist() == [[0, 0], [1, 1], [4, 0]]
    assert band_in_points(ax) == pytest.approx(0.5 * points_per_unit_of_y(ax))
    ax.set(xlim=(0, 1), ylim=(-0.5, 0.5))
    assert band_in_points(ax) == pytest.approx(0.5 * points_per_unit_of_y(ax))


def test_widths_in_metres_are_true_on_a_map_in_degrees():
    metres = 111_195  # In a degree of arc.
    ax = gg.plot(network((10, 60), (12, 60), metres / 10, metres, metric="lonlat"))
    assert ax.get_aspect() == pytest.approx(2, rel=0.02)
    assert band_in_points(ax) == pytest.approx(0.2 * points_per_unit_of_y(ax), rel=0.02)


def test_a_tube_in_space_grows_with_its_width():
    thin, thick = (gg.plot(network((0, 0, 0), (4, 0, 1), w, None)) for w in (0.1, 0.3))
    assert 5 < band_in_points(thin) == pytest.approx(band_in_points(thick) / 3)


def test_a_geodataframe_is_drawn_at_its_points():
    X = geopandas.GeoDataFrame(geometry=geopandas.points_from_xy(*np.transpose(SQUARE)), crs=3857)
    assert_array_equal(gg.plot(gg.knn_graph(SQUARE), X).collections[0].get_offsets(), SQUARE)


def test_a_graph_without_positions_is_drawn_at_an_embedding():
    rows = sparse.csr_array(np.array(SQUARE))
    ax = gg.plot(gg.knn_graph(rows, 1), rows, embedding=SQUARE)
    assert np.array_equal(ax.collections[1].get_segments(), np.reshape(SQUARE, (2, 2, 2)))
    ax = gg.plot(nx.path_graph("abcd"), embedding=SQUARE, color={"a": 1.0, "d": 3.0})
    assert_array_equal(ax.collections[1].get_offsets(), SQUARE)


def test_all_stages_stand_side_by_side(model):
    figure = gg.plot_stages(model, SAMPLE.X, color="position")
    *panels, bar = figure.axes
    assert [ax.get_title() for ax in panels] == [*model.graphs_, "result"]
    assert bar.get_ylabel() == "position"
    for ax, G in zip(panels, model.graphs_.values(), strict=False):
        assert_array_equal(ax.collections[0].get_offsets(), panels[-1].collections[0].get_offsets())
        assert len(ax.collections[1].get_segments()) == G.number_of_edges()


def test_what_cannot_be_drawn_is_named(model):
    G = gg.knn_graph(SQUARE)
    for subject, options, message in [
        (G, {"edge_color": "cost"}, "No edge has the attribute 'cost'.*'weight'"),
        (G, {"color": "cost"}, "No node has the attribute 'cost'"),
        (G, {"node_color": "pos"}, r"'pos' have shape \(4, 2\)"),
        (G, {"color": [1, 2]}, "2 colour values for 4 nodes"),
        (G, {"X": SAMPLE.X}, "X has 12 columns"),
        (nx.path_graph(3), {}, "Give each a 'pos', or pass an embedding"),
        (model, {"X": SAMPLE.X, "color": "age"}, "color='age' is not valid.*'lineage'"),
        (model, {"embedding": SQUARE}, "Pass the X"),
    ]:
        with pytest.raises(ValueError, match=message):
            gg.plot(subject, **options)


STREET = np.linspace((10, 60), (10.02, 60.002), 300) + np.random.default_rng(0).normal(
    0, (1e-4, 5e-5), (300, 2)
)


@pytest.mark.parametrize("columns", [["lon", "lat"], ["lat", "lon"], ["alt", "lat", "lon"]])
def test_a_map_has_longitude_across_in_any_order_of_columns(columns):
    fixes = pd.DataFrame(STREET, columns=["lon", "lat"]).assign(alt=120.0)[columns]
    roads = gg.PrincipalCurves(metric="lonlat").fit(fixes)
    [(*_, width)] = roads.network_.edges(data="width")
    ax = gg.plot(roads.network_, fixes)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("lon", "lat")
    assert_allclose(ax.collections[0].get_offsets(), STREET)
    assert ax.get_aspect() == pytest.approx(2, rel=0.01)
    assert band_in_points(ax) == pytest.approx(2 * width * points_per_unit_of_y(ax), rel=0.02)
    for panel in gg.plot_stages(roads, fixes).axes:
        assert_allclose(panel.dataLim.min, STREET.min(axis=0), atol=0.002)


def test_a_geodataframe_is_drawn_in_the_crs_of_the_model():
    points = geopandas.points_from_xy(*STREET.T)
    fixes = geopandas.GeoDataFrame({"trip": 1, "speed": 2.0}, range(300), geometry=points, crs=4326)
    projected = fixes.to_crs(32632)
    ax = gg.plot(gg.PrincipalCurves().fit(projected), fixes, color="trip")
    assert_allclose(ax.collections[0].get_offsets(), projected.get_coordinates())
    assert (ax.get_aspect(), ax.get_xlabel(), list(legend_of(ax))) == (1, "", ["1"])


def test_rows_leave_the_colours_to_a_coloured_network(model):
    ax = gg.plot(model, SAMPLE.X, edge_color="width")
    assert set(colors_of(ax.collections[0])) == {(0.75, 0.75, 0.75)}


def test_counts_and_confidence_are_read_on_their_own_scales():
    G = network((0, 0), (4, 0), 0.25, 4)
    for key, edge in G["a"]["b"].items():
        edge.update(forward=2 + key, confidence=1 - 1e-9 * key)
    assert gg.plot(G, edge_color="forward").figure.axes[1].get_ylim() == (2, 3)
    assert gg.plot(G, edge_color="confidence").figure.axes[1].get_ylim() == (0, 1)
