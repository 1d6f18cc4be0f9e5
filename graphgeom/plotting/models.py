"""The scene of a fitted model."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_is_fitted

from graphgeom.curves import PrincipalCurves, SoftKSegments
from graphgeom.graphs.arrays import to_arrays
from graphgeom.graphs.subspace import Subspace
from graphgeom.plotting.colors import Coloring
from graphgeom.plotting.data import Data
from graphgeom.plotting.graphs import graph_scene, roots_of
from graphgeom.plotting.scenes import PLAIN, Scene
from graphgeom.unrolling import Unroller

CURVE_COLORS = ("curve", "component", "position", "lineage")


def model_scene(model: Any, data: Data, color: Any, node_color: Any, edge_color: Any) -> Scene:
    """A model over its rows. With a colour for nodes or edges, curves are drawn as ``network_``."""
    if not hasattr(model, "fit"):
        raise TypeError(_cannot_draw(model))
    check_is_fitted(model)
    scene = _result_scene(model, data, color)
    if node_color is None and edge_color is None:
        return scene
    if not hasattr(model, "network_"):
        raise ValueError(
            "node_color and edge_color are for graphs. Pass one from the model's graphs_."
        )
    network = graph_scene(model.network_, data, None, node_color, edge_color)
    # Rows in the colours of their curves would be read against the network's key.
    rows = PLAIN if color is None else scene.row_colors
    return replace(network, row_colors=rows, roots=scene.roots)


def _result_scene(model: Any, data: Data, color: Any) -> Scene:
    if isinstance(model, PrincipalCurves | SoftKSegments):
        return Scene(
            _curve_colors(model, data, color),
            list(model.curves_),
            roots=roots_of(to_arrays(model.graph_)),
        )
    scene = _plain_scene(model, data)
    if color is None or (isinstance(color, str) and color == "curve" and not data.has(color)):
        return scene
    return replace(scene, row_colors=data.coloring(color))


def _plain_scene(model: Any, data: Data) -> Scene:
    if isinstance(model, Unroller):
        return _sheet_scene(model, data)
    if hasattr(model, "prototypes_"):
        return _prototype_scene(model, data)
    if not hasattr(model, "labels_"):
        raise TypeError(_cannot_draw(model))
    clusters = Coloring.of(data.for_each_row(model.labels_, "labels_"), labels=True)
    marks = np.concatenate(model.representatives_) if hasattr(model, "representatives_") else None
    return Scene(clusters.without_key(), marks=marks)


def _prototype_scene(model: Any, data: Data) -> Scene:
    classes = Coloring.of(model.prototype_labels_, labels=True).without_key()
    if data.rows is None and data.embedding is not None and hasattr(model, "sample_indices_"):
        marks = data.embedding[model.sample_indices_]
        return Scene(marks=marks, mark_colors=classes, embedded=True)
    if model.prototypes_ is None or issparse(model.prototypes_):
        raise ValueError(
            "The prototypes have no coordinates to draw. Pass an embedding of the rows."
        )
    return Scene(marks=np.asarray(model.prototypes_), mark_colors=classes)


def _sheet_scene(model: Unroller, data: Data) -> Scene:
    scene = Scene()
    if "skeleton" in model.graphs_:
        scene = Scene(lines=list(graph_scene(model.graphs_["skeleton"], data).lines))
    if data.X is None:
        return scene
    flat = np.asarray(model.transform(data.X))
    along = Subspace.principal(flat).leading(1).reduce(flat)[:, 0]
    return replace(scene, row_colors=Coloring.of(along).without_key())


def _curve_colors(model: Any, data: Data, color: Any) -> Coloring:
    if color is None:
        return PLAIN if data.X is None else _curve_colors(model, data, "curve").without_key()
    if not (isinstance(color, str) and color in CURVE_COLORS):
        return data.coloring(color, CURVE_COLORS)
    if data.X is None:
        return PLAIN
    components = np.asarray(model.predict(data.X))
    if color == "component":
        values = components
    elif color == "lineage":
        values = _lineages(np.asarray(model.lineage_weights(data.X)))
    else:
        values = getattr(model.project(data.X), color)
    return Coloring.of(values, color, labels=color != "position").greyed(components < 0)


def _lineages(weights: np.ndarray) -> np.ndarray:
    """The path that holds most of each row's weight. Before a fork none does."""
    return np.where(weights.max(axis=1) > 0.5, weights.argmax(axis=1).astype(object), "shared")


def _cannot_draw(subject: Any) -> str:
    return f"Cannot draw a {type(subject).__name__}. Pass a graph or a graphgeom model."
