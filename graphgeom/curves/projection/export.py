"""Curves as a network of junctions, a table, GeoJSON and a GeoDataFrame."""

from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np

from graphgeom._runtime import require
from graphgeom.curves.projection.layout import Layout
from graphgeom.curves.projection.likelihood import widths


def curve_properties(layout: Layout) -> dict[str, np.ndarray]:
    """A column for each thing that the graph records about its curves."""
    network, count, radius = (
        layout.network,
        layout.edge_values("count"),
        layout.edge_values("radius"),
    )
    modelled = widths(layout) * np.sqrt(max(layout.curves[0].shape[1] - 1, 1))
    measured = (network.per_strand(count > 0) > 0)[network.strand] & ~np.isnan(radius)
    share = np.where(measured, np.nan_to_num(count), network.lengths * np.isnan(count) + 1e-300)
    square = network.per_strand(share * np.where(measured, radius, modelled) ** 2)
    columns = {
        "curve": np.arange(network.n_strands),
        "weight": network.per_strand(layout.space.distance(network.lengths)),
        "width": np.sqrt(square / network.per_strand(share)),
    }
    if not np.isnan(count).all():
        columns["count"] = network.per_strand(np.nan_to_num(count)).astype(int)
    if not np.isnan(confidence := layout.edge_values("confidence")).all():
        columns["confidence"] = np.nan_to_num(np.fmin.reduceat(confidence, network.offsets[:-1]))
    if "ascending" in layout.arrays.edge_data:
        ways = np.array([layout.edge_values(name, 0) for name in ("ascending", "descending")])
        ways = np.where(network.edges[:, 0] < network.edges[:, 1], ways, ways[::-1])
        columns["forward"], columns["backward"] = np.maximum.reduceat(
            ways, network.offsets[:-1], 1
        ).astype(int)
    return columns


def junction_graph(layout: Layout) -> nx.MultiGraph:
    """Ends and junctions, labelled as in the graph of curves, with an edge for each curve."""
    arrays, G = layout.arrays, nx.MultiGraph()
    G.graph.update(arrays.graph_data)
    roots, ends = set(layout.roots.tolist()), layout.network.terminals
    G.add_nodes_from(
        (arrays.nodes[v], {"pos": tuple(arrays.positions[v].tolist()), "root": v in roots})
        for v in np.unique(ends).tolist()
    )
    for (u, v), vertices, data in zip(
        ends.tolist(), layout.curves, _records(curve_properties(layout)), strict=True
    ):
        G.add_edge(
            arrays.nodes[u], arrays.nodes[v], **data, first=arrays.nodes[u], vertices=vertices
        )
    return G


def curve_table(layout: Layout, names: Sequence[str]) -> Any:
    """A pandas DataFrame with a row for each vertex of each curve."""
    network = layout.network
    curve = np.repeat(np.arange(len(layout.curves)), np.diff(network.offsets) + 1)
    along = np.insert(network.along + network.lengths, network.offsets[:-1], 0)
    table = require("pandas", "tables").DataFrame(
        np.concatenate(layout.curves), columns=list(names)
    )
    own = {
        "curve": curve,
        "component": layout.component[curve],
        "position": layout.start[curve] + along,
    }
    for place, (name, values) in enumerate(own.items()):
        while name in table:  # The user's column keeps its name.
            name += "_"
        table.insert(place, name, values)
    return table


def curve_features(layout: Layout) -> dict[str, Any]:
    """A GeoJSON FeatureCollection with a feature for each curve."""
    _check_mappable(layout, "GeoJSON")
    columns = curve_properties(layout)
    columns |= {"length": columns.pop("weight"), "component": layout.component}
    columns |= {"closed": layout.closed, "start": layout.start}
    features = []
    for curve, properties in zip(layout.curves, _records(columns), strict=True):
        parts = (
            _cut_at_antimeridian(layout.space.to_lonlat(curve))
            if layout.space.on_earth
            else [curve.tolist()]
        )
        kind, coordinates = (
            ("LineString", parts[0]) if len(parts) == 1 else ("MultiLineString", parts)
        )
        geometry = {"type": kind, "coordinates": coordinates}
        features.append({"type": "Feature", "geometry": geometry, "properties": properties})
    return {"type": "FeatureCollection", "features": features}


def curve_frame(layout: Layout) -> Any:
    """A GeoDataFrame with a line for each curve."""
    _check_mappable(layout, "A GeoDataFrame")
    geopandas, shapely, space = require("geopandas", "geo"), require("shapely", "geo"), layout.space
    crs, curves = space.crs, layout.curves
    if space.on_earth and not crs:
        crs, curves = "EPSG:4326", [space.to_lonlat(curve) for curve in curves]
    if space.metric == "lonlat":
        parts = map(_cut_at_antimeridian, curves)
        lines = [
            shapely.LineString(*p) if len(p) == 1 else shapely.MultiLineString(p) for p in parts
        ]
    else:
        lines = list(map(shapely.LineString, curves))
    ends = {
        name: [layout.arrays.nodes[v] for v in column.tolist()]
        for name, column in zip(("first", "last"), layout.network.terminals.T, strict=True)
    }
    return geopandas.GeoDataFrame(curve_properties(layout) | ends, geometry=lines, crs=crs)


def _records(columns: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _check_mappable(layout: Layout, form: str) -> None:
    if (n_columns := layout.curves[0].shape[1]) not in (2, 3):
        raise ValueError(f"{form} holds 2 or 3 coordinates, not {n_columns}. Use to_table instead.")


def _cut_at_antimeridian(curve: np.ndarray) -> list[list[list[float]]]:
    """Longitudes from -180 to 180, in parts that no reader would draw the long way round."""
    curve = curve.copy()
    curve[:, 0] -= 360 * np.round(curve[:, 0] / 360)
    parts, begun = [], 0
    opening: list[list[float]] = []
    for i in np.flatnonzero(np.abs(np.diff(curve[:, 0])) > 180).tolist():
        edge, step = np.copysign(180.0, curve[i, 0]), curve[i + 1] - curve[i]
        crossing = curve[i, 1:] + step[1:] * (edge - curve[i, 0]) / (step[0] + 2 * edge or 1.0)
        parts.append([*opening, *curve[begun : i + 1].tolist(), [float(edge), *crossing.tolist()]])
        begun, opening = i + 1, [[-float(edge), *crossing.tolist()]]
    return [*parts, [*opening, *curve[begun:].tolist()]]
