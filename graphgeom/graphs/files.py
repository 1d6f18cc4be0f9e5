"""GraphML files that keep vector attributes and node labels, and that other tools can open.

GraphML holds only booleans, numbers and text, of one type for each attribute. Any other attribute
is written as JSON text. Two graph attributes describe the file: ``graphgeom_format``, its version,
and ``graphgeom_header``, a JSON object with the graph's own attributes (``graph``), the names of
the JSON attributes (``nodes``, ``edges``) and whether node ids are JSON too (``labels``).
"""

import json
import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx
import numpy as np

from graphgeom.graphs.arrays import check_graph

FORMAT_VERSION = 1


def write_graphml(G: nx.Graph, path: str | os.PathLike) -> None:
    """Save a graph. An existing file is replaced only once the new one is complete.

    Labels and attribute values may be booleans, numbers, text, ``None``, and sequences of those,
    which are read back as tuples. A path that ends in ``.gz`` or ``.bz2`` is compressed.

    Examples
    --------
    >>> import graphgeom as gg, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     gg.write_graphml(gg.knn_graph([[0, 0], [3, 4]], 1), f"{folder}/pair.graphml")
    ...     gg.read_graphml(f"{folder}/pair.graphml").nodes[1]
    {'pos': (3.0, 4.0)}
    """
    check_graph(G)
    flat, target = _flattened(G), Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {target.parent}. Create it first.")
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, target.name)
        nx.write_graphml(flat, draft)
        if target.exists():
            shutil.copymode(target, draft)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)


def read_graphml(path: str | os.PathLike) -> nx.Graph:
    """Open a file from `write_graphml`. Other GraphML files are read as NetworkX reads them."""
    try:
        flat = nx.read_graphml(path)
    except (ParseError, nx.NetworkXError) as error:
        raise ValueError(f"{path} is not a whole GraphML file ({error}). Write it again.") from None
    version = flat.graph.get("graphgeom_format")
    if version is None:
        return flat
    if version != FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this graphgeom reads version "
            f"{FORMAT_VERSION}. Upgrade graphgeom."
        )
    header = json.loads(flat.graph["graphgeom_header"])
    label = {node: _label(node) if header["labels"] else node for node in flat}
    G = nx.Graph()
    G.graph.update({name: _tuples(value) for name, value in header["graph"].items()})
    G.add_nodes_from((label[u], _decoded(d, header["nodes"], u)) for u, d in flat.nodes(data=True))
    G.add_edges_from(
        (label[u], label[v], _decoded(d, header["edges"], (u, v)))
        for u, v, d in flat.edges(data=True)
    )
    return G


def _flattened(G: nx.Graph) -> nx.Graph:
    """``G`` with only the labels and values that GraphML can hold."""
    on_nodes = _encoders(data for _, data in G.nodes(data=True))
    on_edges = _encoders(data for *_, data in G.edges(data=True))
    json_labels = not all(map(_is_plain_text, G))
    label = {node: _to_json(node) if json_labels else str(node) for node in G}
    header = {"graph": G.graph, "labels": json_labels} | {
        part: [name for name, encode in encoders.items() if encode is _to_json]
        for part, encoders in (("nodes", on_nodes), ("edges", on_edges))
    }
    flat = nx.Graph(graphgeom_format=FORMAT_VERSION, graphgeom_header=_to_json(header))
    flat.add_nodes_from((label[u], _encoded(d, on_nodes)) for u, d in G.nodes(data=True))
    flat.add_edges_from(
        (label[u], label[v], _encoded(d, on_edges)) for u, v, d in G.edges(data=True)
    )
    return flat


def _encoders(rows: Iterable[dict]) -> dict[str, Callable[[Any], Any]]:
    """For each attribute, the one GraphML type that holds all its values, or else JSON."""
    kinds = defaultdict(set)
    for row in rows:
        for name, value in row.items():
            kinds[name].add(_kind(value))
    for name in kinds:
        if not _is_plain_text(name):
            raise TypeError(
                f"The attribute name {name!r} cannot be saved. Rename it to plain text."
            )
    return {
        name: next(iter(kind)) if len(kind) == 1 else float if kind == {int, float} else _to_json
        for name, kind in kinds.items()
    }


def _kind(value: Any) -> Callable[[Any], Any]:
    value = value.item() if isinstance(value, np.generic) else value
    return type(value) if type(value) in (bool, int, float) or _is_plain_text(value) else _to_json


def _is_plain_text(value: Any) -> bool:
    """XML cannot hold control characters, and readers drop empty text."""
    return isinstance(value, str) and value.isprintable() and bool(value.strip())


def _encoded(data: dict, encoders: dict[str, Callable[[Any], Any]]) -> dict:
    return {name: encoders[name](value) for name, value in data.items()}


def _from_numpy(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"{value!r} cannot be saved. Turn it into numbers or text, or remove it.")
    return value.tolist()


_to_json = partial(json.dumps, default=_from_numpy)


def _decoded(data: dict, names: list[str], owner: Any) -> dict:
    try:
        return {k: _tuples(json.loads(v)) if k in names else v for k, v in data.items()}
    except TypeError, ValueError:
        raise ValueError(
            f"An attribute of {owner!r} cannot be read: {data}. Write {names} as JSON, like [1, 2]."
        ) from None


def _label(text: str) -> Any:
    try:
        return _tuples(json.loads(text))
    except ValueError:  # A node that was added by hand, or in another tool.
        return text


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
