"""What a table's names, or its CRS, say about its coordinates."""

from typing import Any

import networkx as nx

from graphgeom._frames import column_names, select_columns
from graphgeom._parameters import check_parameter
from graphgeom.curves.space import Space


def read_table(X: Any, metric: str) -> tuple[Any, dict[str, Any]]:
    """The unchecked coordinates of ``X``, and the attributes that record their space."""
    check_parameter("metric", metric, "euclidean", "lonlat")
    if not is_geometry(X):
        names = column_names(X)
        named = {"columns": tuple(names)} if names and all(type(n) is str for n in names) else {}
        return X, Space.named(metric, names).graph_data | named
    if X.crs is None:
        return coordinates(X), Space(metric).graph_data
    space = Space("lonlat" if X.crs.is_geographic else "euclidean", crs=X.crs.to_string())
    return coordinates(X), space.graph_data


def read_table_like(X: Any, G: nx.Graph) -> tuple[Any, dict[str, Any]]:
    """As `read_table`, for rows in the space of a graph."""
    graph_data = Space.of(G.graph).graph_data
    if is_geometry(X):
        return coordinates(X, graph_data.get("crs")), graph_data
    if "columns" not in G.graph:
        return X, graph_data
    return select_columns(X, G.graph["columns"]), graph_data | {"columns": G.graph["columns"]}


def is_geometry(X: Any) -> bool:
    """Whether ``X`` is a GeoDataFrame or a GeoSeries."""
    return hasattr(type(X), "get_coordinates")


def coordinates(X: Any, crs: str | None = None) -> Any:
    """The points of a GeoDataFrame or GeoSeries as an array, in ``crs`` if both have one."""
    shapes = X.geometry.to_crs(crs) if crs and X.crs else X.geometry
    unusable = ((shapes.geom_type != "Point") | shapes.is_empty).to_numpy()
    if unusable.any():
        row = unusable.argmax()
        raise ValueError(
            f"Row {row} of X is {str(shapes.iloc[row])[:40]}, not a point. Drop such rows, or "
            "pass the shapes' vertices: X.extract_unique_points().explode()."
        )
    return shapes.get_coordinates(include_z=shapes.has_z.all()).to_numpy()
