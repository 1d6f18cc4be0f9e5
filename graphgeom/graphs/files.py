"""GraphML files that keep vector attributes and node labels, and that other tools can open.

Two graph attributes describe a file: ``graphgeom_format``, its version, and ``graphgeom_header``,
a JSON object with the fields of `_Header`.
"""

import json
import os
import zlib
from collections.abc import Hashable
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError

import networkx as nx
import numpy as np
from networkx.readwrite.graphml import GraphMLWriter
from networkx.utils import open_file

from graphgeom._replace import replacing
from graphgeom.graphs.encoding import (
    decode,
    encode,
    encoders,
    from_json,
    is_plain_text,
    json_names,
    to_json,
)

FORMAT_VERSION = 2
EDGE_KEY = "graphgeom_key"  # GraphML's edge ids are unique in the file, and NetworkX's keys not.
COMPRESSED = (".gz", ".gzip", ".bz2")  # The endings by which NetworkX compresses.


class _Header(NamedTuple):
    """What is needed to restore a graph. Version 1 has only the fields without a default."""

    graph: dict  # the graph's own attributes
    labels: bool  # whether node ids are JSON
    nodes: tuple[str, ...]  # the node attributes that are JSON
    edges: tuple[str, ...]  # the edge attributes that are JSON
    axes: str = ""  # which of x, y and z are copies of pos
    multigraph: bool = False


def write_graphml(G: nx.Graph, path: str | os.PathLike) -> None:
    """Save a graph as GraphML.

    An existing file is replaced only once the new one is complete, and keeps its owner, group,
    permissions and links. The first three coordinates of ``pos`` are also written as ``x``, ``y``
    and ``z``, by which other programs place nodes, unless the graph uses one of those names itself.

    Parameters
    ----------
    G : networkx.Graph
        Any graph or multigraph. Labels and attribute values may be booleans, numbers, text,
        ``None``, and nested sequences, arrays and dicts of those.
    path : str or path-like
        One that ends in ``.gz`` or ``.bz2`` is compressed.

    Returns
    -------
    None

    See Also
    --------
    read_graphml : Opens the file again.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     gg.write_graphml(gg.knn_graph([[0, 0], [3, 4]], 1), f"{folder}/pair.graphml")
    ...     nx.read_graphml(f"{folder}/pair.graphml").nodes["1"]
    {'pos': '[3.0, 4.0]', 'x': 3.0, 'y': 4.0}
    """
    if not isinstance(G, nx.Graph):
        raise TypeError(f"Expected a networkx.Graph, not {type(G).__name__}.")
    path = Path(path)
    target = path.resolve()
    if target.suffix in COMPRESSED and target.suffix != path.suffix:
        raise ValueError(
            f"{path} links to {target}, whose name asks for another compression. "
            "Write to that name instead."
        )
    flat = _flattened(G)
    with replacing(path) as draft:
        _dump(flat, draft)


def read_graphml(path: str | os.PathLike) -> nx.Graph:
    """Open a GraphML file.

    Parameters
    ----------
    path : str or path-like
        A file from any version of `write_graphml`. Other GraphML files are read as NetworkX reads
        them.

    Returns
    -------
    networkx.Graph
        The graph or multigraph that was saved, with tuples for its sequences and arrays.

    See Also
    --------
    write_graphml : Saves a graph.

    Examples
    --------
    >>> import graphgeom as gg, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     gg.write_graphml(gg.knn_graph([[0, 0], [3, 4]], 1), f"{folder}/pair.graphml")
    ...     gg.read_graphml(f"{folder}/pair.graphml").nodes[1]
    {'pos': (3.0, 4.0)}
    """
    flat = _load(path, force_multigraph=True)  # Otherwise edge ids overwrite an attribute "id".
    version = flat.graph.get("graphgeom_format")
    if version is None:
        return _load(path)
    if version not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"{path} has format version {version}, and this graphgeom reads versions up to "
            f"{FORMAT_VERSION}. Upgrade graphgeom."
        )
    try:
        header = _Header(**from_json(flat.graph["graphgeom_header"]))
    except KeyError, TypeError, ValueError:
        raise ValueError(f"The graphgeom_header of {path} is damaged. Write it again.") from None
    try:
        return _restored(flat, header)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


class _Writer(GraphMLWriter):
    """Spells ``true``, ``false``, ``NaN`` and ``Infinity`` as GraphML's Java types do."""

    def add_data(
        self, name: str, element_type: type, value: str, *args: Any, **options: Any
    ) -> Element:
        if element_type is bool:
            value = value.lower()
        elif element_type is float:
            value = json.dumps(float(value))
        return super().add_data(name, element_type, value, *args, **options)


@open_file(1, mode="wb")
def _dump(flat: nx.Graph, file: Any) -> None:
    _Writer(flat).dump(file)


def _load(path: str | os.PathLike, **options: bool) -> nx.Graph:
    try:
        return nx.read_graphml(Path(path), **options)
    except (ParseError, nx.NetworkXError, EOFError, zlib.error, OSError) as error:
        if getattr(error, "errno", None):  # The system's own errors name the file and the cause.
            raise
        raise ValueError(f"{path} is not a whole GraphML file ({error}). Write it again.") from None
    except (LookupError, ValueError) as error:
        raise ValueError(
            f"{path} holds a value that does not fit its GraphML type ({error}). Mend the value."
        ) from None


def _flattened(G: nx.Graph) -> nx.Graph:
    """``G`` with only the labels and values that GraphML can hold."""
    axes, edges = _free_axes(G), _edges(G)
    on_nodes = encoders(data for _, data in G.nodes(data=True))
    on_edges = encoders(data for *_, data in edges)
    json_labels = not all(map(is_plain_text, G))
    label = {node: to_json(node) if json_labels else str(node) for node in G}
    header = _Header(
        G.graph, json_labels, json_names(on_nodes), json_names(on_edges), axes, G.is_multigraph()
    )
    flat = _empty(G.is_directed(), G.is_multigraph())
    flat.graph.update(graphgeom_format=FORMAT_VERSION, graphgeom_header=to_json(header._asdict()))
    flat.add_nodes_from(
        (label[u], encode(data, on_nodes) | _coordinates(data, axes))
        for u, data in G.nodes(data=True)
    )
    for number, (u, v, data) in enumerate(edges):
        key = [number] if G.is_multigraph() else []
        flat.add_edges_from([(label[u], label[v], *key, encode(data, on_edges))])
    return flat


def _restored(flat: nx.MultiGraph, header: _Header) -> nx.Graph:
    label = {node: _label(node) if header.labels else node for node in flat}
    G = _empty(flat.is_directed(), header.multigraph)
    G.graph.update(header.graph)
    G.add_nodes_from(
        (label[u], _without_copies(decode(data, header.nodes, u), header.axes))
        for u, data in flat.nodes(data=True)
    )
    for u, v, text in flat.edges(data=True):
        data = decode(text, header.edges, (u, v))
        key = [data.pop(EDGE_KEY, None)] if header.multigraph else []
        G.add_edges_from([(label[u], label[v], *key, data)])
    return G


def _empty(directed: bool, multigraph: bool) -> nx.Graph:
    return ((nx.Graph, nx.MultiGraph), (nx.DiGraph, nx.MultiDiGraph))[directed][multigraph]()


def _edges(G: nx.Graph) -> list[tuple[Hashable, Hashable, dict]]:
    if not G.is_multigraph():
        return list(G.edges(data=True))
    return [(u, v, data | {EDGE_KEY: key}) for u, v, key, data in G.edges(keys=True, data=True)]


def _free_axes(G: nx.Graph) -> str:
    """The names for the coordinates of ``pos``; none if the graph has one of them already."""
    axes = "xyz"[: max((len(_coordinates(d, "xyz")) for _, d in G.nodes(data=True)), default=0)]
    order = G.graph.get("lonlat_columns", ())
    if sorted(order) == list(range(len(axes))):  # Longitude is x, in whichever column it is.
        axes = "".join(axes[k] for k in np.argsort(order))
    return "" if any(axis in data for _, data in G.nodes(data=True) for axis in axes) else axes


def _coordinates(data: dict, axes: str) -> dict[str, float]:
    """A node's ``pos`` as separate numbers, if it is a number or a vector of them."""
    values = np.atleast_1d(np.array(data.get("pos"), object))[:3].tolist()
    if not all(isinstance(value, int | float | np.integer | np.floating) for value in values):
        return {}
    return dict(zip(axes, map(float, values), strict=False))


def _without_copies(data: dict, axes: str) -> dict:
    """A coordinate that another program has changed is no copy of ``pos``, and stays."""
    copies = _coordinates(data, axes)
    return {k: v for k, v in data.items() if k not in copies or repr(v) != repr(copies[k])}


def _label(text: str) -> Any:
    try:
        return from_json(text)
    except ValueError:  # A node that was added by hand, or in another tool.
        return text
