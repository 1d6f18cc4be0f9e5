"""The scene of a graph."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np

from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.columns import Columns, pack, pack_rows, take_rows
from graphgeom.plotting.colors import Coloring
from graphgeom.plotting.data import Data, thinned
from graphgeom.plotting.scenes import PLAIN, Scene, line_lengths

BLUE, RED = (0.2, 0.3, 0.5, 1.0), (0.85, 0.1, 0.1, 1.0)
LABELS = ("curve", "label", "granule")  # Attributes whose numbers are names, however many.
COUNTS = ("count", "forward", "backward")  # Attributes whose integers are quantities, however few.


def graph_scene(
    G: nx.Graph, data: Data, color: Any = None, node_color: Any = None, edge_color: Any = None
) -> Scene:
    """A graph over the rows. ``color`` is for whichever of rows, nodes and edges it fits first."""
    nodes, ends, edges = _tables(G)
    rows = PLAIN
    if isinstance(color, str) and not data.has(color):
        if color in edges and color not in nodes.node_data:
            edge_color = color
        elif color in nodes.node_data or color != "curve":  # "curve" suits any subject.
            node_color = color
    elif isinstance(color, Mapping) or (color is not None and data.X is None):
        node_color = color
    elif color is not None:
        rows = data.coloring(color)
    if "pos" not in nodes.node_data or data.only_embedded:
        nodes = nodes.with_node_data(pos=data.places_of(nodes.nodes))
    scene = Scene(rows, marks=nodes.positions, mark_size=None, roots=roots_of(nodes))
    if node_color is not None:
        scene = replace(scene, mark_colors=_node_colors(node_color, nodes))
    colors = (
        _link_colors(edges, len(ends)) if edge_color is None else _by(edge_color, edges, "edge")
    )
    if data.only_embedded:  # The nodes have a place in the embedding, and vertices none.
        scene, edges = replace(scene, embedded=True), {}
    return _with_edges(scene, nodes.positions, ends, edges, colors)


def roots_of(nodes: GraphArrays) -> np.ndarray | None:
    """The positions of the nodes with ``root=True``."""
    if "root" not in nodes.node_data:
        return None
    return nodes.positions[np.equal(nodes.node_data["root"], True)]


def _tables(G: nx.Graph) -> tuple[GraphArrays, np.ndarray, Columns]:
    """The nodes; and each edge's two node numbers and attributes."""
    if not (G.is_multigraph() or G.is_directed()):
        arrays = to_arrays(G)
        once = np.flatnonzero(arrays.sources <= arrays.indices)
        ends = np.column_stack([arrays.sources[once], arrays.indices[once]])
        return arrays, ends, take_rows(arrays.edge_data, once)
    number = {node: i for i, node in enumerate(G)}
    ends = np.array([(number[u], number[v]) for u, v in G.edges()], np.intp).reshape(-1, 2)
    nodes = to_arrays(nx.Graph(nx.create_empty_copy(G)))
    return nodes, ends, pack_rows([data for *_, data in G.edges(data=True)])


def _with_edges(
    scene: Scene, positions: np.ndarray, ends: np.ndarray, edges: Columns, colors: Coloring
) -> Scene:
    """Straight edges, or those with ``vertices`` along them and as wide as their ``width``."""
    drawn = thinned(np.arange(len(ends)))
    lines = positions[ends[drawn]]
    scene = replace(
        scene,
        lines=lines,
        line_colors=replace(colors, rgba=colors.rgba[drawn]),
        line_width=1.5 if len(ends) < 2 * len(positions) else 0.5,
    )
    if "vertices" not in edges:
        return scene
    polylines = [
        np.asarray(vertices, float) if np.ndim(vertices) == 2 else line
        for vertices, line in zip(edges["vertices"][drawn], lines, strict=True)
    ]
    widths, lengths = (_numbers(edges, name, drawn) for name in ("width", "weight"))
    lengths = np.where(lengths > 0, lengths, line_lengths(polylines))
    radii = np.divide(widths, lengths, out=np.zeros(len(drawn)), where=lengths > 0)
    return replace(scene, lines=polylines, radii=radii if radii.any() else None)


def _numbers(columns: Columns, name: str, rows: np.ndarray) -> np.ndarray:
    """A numeric attribute, with 0 where it is missing."""
    values = columns[name][rows].tolist() if name in columns else [0.0] * len(rows)
    return np.nan_to_num(
        [value if isinstance(value, int | float | np.number) else 0.0 for value in values]
    )


def _link_colors(edges: Columns, n_edges: int) -> Coloring:
    marked = np.zeros(n_edges, bool)
    for name, value in ("added", True), ("kind", "link"):
        if name in edges:
            marked |= edges[name] == value
    return Coloring(np.where(marked[:, None], RED, BLUE))


def _node_colors(color: Any, nodes: GraphArrays) -> Coloring:
    if isinstance(color, str):
        return _by(color, nodes.node_data, "node")
    if isinstance(color, Mapping):
        return Coloring.of(pack([color.get(node) for node in nodes.nodes]))
    if len(color) != nodes.n_nodes:
        raise ValueError(
            f"There are {len(color)} colour values for {nodes.n_nodes} nodes. "
            "Pass one for each node, or the X whose rows they are for."
        )
    return Coloring.of(color)


def _by(attribute: Any, columns: Columns, kind: str) -> Coloring:
    if not isinstance(attribute, str) or attribute not in columns:
        raise ValueError(
            f"No {kind} has the attribute {attribute!r:.60}. "
            f"Those of the {kind}s are: {', '.join(map(repr, columns)) or 'none'}."
        )
    values = columns[attribute]
    if attribute in COUNTS and values.dtype.kind in "iu":
        values = values.astype(float)
    limits = (0.0, 1.0) if attribute == "confidence" else ()
    return Coloring.of(values, attribute, labels=attribute in LABELS, limits=limits)
