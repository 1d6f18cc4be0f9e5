"""The calls that make a picture."""

from functools import partial
from typing import Any

import networkx as nx
import numpy as np
from sklearn.utils.validation import check_is_fitted
lazy import matplotlib.pyplot as plt

from graphgeom._parameters import FLAG, check_parameter
from graphgeom._runtime import require
from graphgeom.curves.summary.tables import is_geometry
from graphgeom.plotting.data import Data
from graphgeom.plotting.graphs import graph_scene
from graphgeom.plotting.models import model_scene
from graphgeom.plotting.scenes import Scene
from graphgeom.plotting.views import View, embedded_view, map_view, padded, plain_view
lazy from graphgeom.plotting.canvas import draw_keys, draw_rows, draw_scene

PANEL_INCHES = 4.0
PANELS_IN_A_ROW = 4


def plot(
    subject: Any,
    X: Any = None,
    *,
    color: Any = None,
    node_color: Any = None,
    edge_color: str | None = None,
    embedding: Any = None,
    legend: bool = True,
    ax: Any = None,
) -> Any:
    """Draw a graph or a fitted model, in 2-D or 3-D.

    Floats, times and integers that span 38 or more get a gradient and a colour bar. Other values
    get distinct colours and, up to 38 of them, a legend. Clutter and missing values are grey.

    Parameters
    ----------
    subject : networkx.Graph or fitted estimator
        A graph is drawn at its nodes' ``pos``, with links and added edges in red. An edge with
        ``vertices``, as in ``network_``, follows them inside a band whose half-width is its
        ``width``. Curves, an unroller's skeleton, clusters and prototypes are drawn over ``X``.
        Roots are white stars. Maps have longitude across, whatever the order of their columns.
    X : array-like, DataFrame or GeoDataFrame, optional
        The rows to draw underneath. Clusters need the rows that they were fitted on. Besides the
        columns that were fitted, a frame may have others to colour by.
    color : str or array-like, optional
        The rows' colours: a column of ``X``, or one value for each row. Under curves it may also be
        "curve" (the default), "component", "position" (pseudotime) or "lineage" (the path with
        over half of a row's weight, or else "shared"). For a graph it may also name an attribute of
        the nodes or the edges.
    node_color : str, dict or array-like, optional
        An attribute of the nodes, or their values by label or in order.
    edge_color : str, optional
        An attribute of the edges. With this or ``node_color``, curves are drawn as ``network_``,
        and their rows are grey unless ``color`` is given.
    embedding : array-like of shape (n_rows, 2 or 3), optional
        Where to draw the rows of ``X``, such as their UMAP coordinates, or without ``X`` the nodes
        of a graph. All else is placed among its nearest rows, and has no band. By default, more
        than three columns are drawn on their first two principal axes.
    legend : bool
        Whether a colouring that was asked for gets its legend or colour bar.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    See Also
    --------
    plot_stages : All the graphs of a fit, side by side.

    Examples
    --------
    >>> import graphgeom as gg
    >>> X = gg.datasets.make_curves("helix", random_state=0).X
    >>> gg.plot(gg.PrincipalCurves().fit(X), X, color="position").name
    '3d'
    >>> ax = gg.plot(gg.tnn_graph(X[:, :2]), node_color="scale", edge_color="similarity")
    >>> [bar.get_ylabel() for bar in ax.figure.axes[1:]]
    ['scale', 'similarity']
    """
    require("matplotlib", "plot")
    check_parameter("legend", legend, *FLAG)
    data = Data.read(X, _space(subject), color, embedding)
    make_scene = graph_scene if isinstance(subject, nx.Graph) else model_scene
    scene = make_scene(subject, data, color, node_color, edge_color)
    if ax is None:
        projection = _projection(subject, scene, data)
        ax = plt.figure(layout="constrained").add_subplot(projection=projection)
    _draw(ax, subject, scene, data)
    if legend:
        draw_keys(ax, scene)
    return ax


def plot_stages(model: Any, X: Any = None, *, color: Any = None, embedding: Any = None) -> Any:
    """Draw the graph of each stage of a fit, and then its result, side by side.

    Parameters
    ----------
    model : fitted estimator
    X : array-like or DataFrame, optional
        The rows that it was fitted on, to draw underneath.
    color : str or array-like, optional
        How the rows are coloured under the result; see `plot`.
    embedding : array-like of shape (n_rows, 2 or 3), optional
        Where to draw the rows in every panel; see `plot`.

    Returns
    -------
    matplotlib.figure.Figure
        With a panel for each of ``model.graphs_``, titled by its stage. A last panel, titled
        "result", is left out for clusters without their rows.

    See Also
    --------
    plot : One graph or one result, with more choice of colours.

    Examples
    --------
    >>> import graphgeom as gg
    >>> X = gg.datasets.make_curves("wave", 300, random_state=0).X
    >>> figure = gg.plot_stages(gg.SoftKSegments().fit(X), X)
    >>> [ax.get_title() for ax in figure.axes]
    ['segments', 'links', 'result']
    """
    require("matplotlib", "plot")
    if not hasattr(model, "stages"):
        raise TypeError(f"A {type(model).__name__} has no stages. Pass a fitted graphgeom model.")
    check_is_fitted(model)
    data = Data.read(X, _space(model), color, embedding)
    panels = [(stage, G, graph_scene(G, data)) for stage, G in model.graphs_.items()]
    if (
        X is not None
        or embedding is not None
        or not hasattr(model, "labels_")
        or hasattr(model, "curves_")
    ):
        panels.append(("result", model, model_scene(model, data, color, None, None)))
    n_lines = -(-len(panels) // PANELS_IN_A_ROW)
    n_across = -(-len(panels) // n_lines)
    size = PANEL_INCHES * n_across, PANEL_INCHES * n_lines
    figure = plt.figure(figsize=size, layout="constrained")
    for number, (title, subject, scene) in enumerate(panels, 1):
        projection = _projection(subject, scene, data)
        ax = figure.add_subplot(n_lines, n_across, number, projection=projection)
        ax.set_title(title)
        _draw(ax, subject, scene, data)
    draw_keys(ax, scene)
    return figure


def _draw(ax: Any, subject: Any, scene: Scene, data: Data) -> None:
    n_axes = 3 if ax.name == "3d" else 2
    view = _view(subject, scene, data, n_axes)
    if data.embedding is None and data.rows is not None:
        draw_rows(ax, view.place(data.rows), scene.row_colors)
    elif data.embedding is not None and (data.X is not None or not isinstance(subject, nx.Graph)):
        draw_rows(ax, padded(data.embedding, n_axes), scene.row_colors)
    draw_scene(ax, scene, view)


def _view(subject: Any, scene: Scene, data: Data, n_axes: int) -> View:
    if data.embedding is None:
        extent = _extent(scene, data)
        if _is_in_degrees(subject, data):
            lonlat = _space(subject).get("lonlat_columns", (0, 1))[:2]
            return map_view(extent, n_axes, data.names, list(lonlat))
        view = plain_view(extent, n_axes, data.names)
        return view._replace(aspect=None) if _is_standardized(subject) else view
    if data.rows is not None:
        return embedded_view(_extent(scene, data), data.embedding, n_axes)
    if scene.embedded or not scene.parts():
        return View(partial(padded, n_axes=n_axes), aspect=None)
    raise ValueError(
        f"embedding has {len(data.embedding)} rows. Pass the X that has those rows too."
    )


def _extent(scene: Scene, data: Data) -> np.ndarray:
    """The points that the picture is fitted to."""
    parts = scene.parts()
    if data.rows is None:
        if not parts:
            raise ValueError("There are no coordinates to draw. Pass a dense X, or an embedding.")
        return np.concatenate(parts)
    if parts and data.rows.shape[1] != parts[0].shape[1]:
        raise ValueError(
            f"X has {data.rows.shape[1]} columns, but what is drawn over it has "
            f"{parts[0].shape[1]} coordinates. Pass only the columns that it was made from."
        )
    return data.rows


def _projection(subject: Any, scene: Scene, data: Data) -> str | None:
    if data.embedding is None and _is_in_degrees(subject, data):
        return None  # A map is seen from above, also if it has altitudes.
    shown = _extent(scene, data) if data.embedding is None else data.embedding
    return "3d" if shown.shape[1] == 3 else None


def _space(subject: Any) -> dict[str, Any]:
    """The graph attributes that say what the subject's coordinates mean."""
    graph = subject if isinstance(subject, nx.Graph) else getattr(subject, "graph_", None)
    space = {} if graph is None else dict(graph.graph)
    if hasattr(subject, "feature_names_in_"):
        space["columns"] = subject.feature_names_in_
    return space


def _is_standardized(subject: Any) -> bool:
    """Then the columns have units of their own, and equal axes would mean nothing."""
    return bool(getattr(subject, "standardize", False) or "scale" in _space(subject))


def _is_in_degrees(subject: Any, data: Data) -> bool:
    space, X = _space(subject), data.X
    if is_geometry(X) and X.crs is not None and "crs" not in space:
        return X.crs.is_geographic
    return space.get("metric") == "lonlat"
