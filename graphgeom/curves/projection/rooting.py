"""Choosing where positions start, and ordering a network's strands outwards from there.

Every rule here looks only at the curves, so a rotated graph, or one read back from a file, gets
the same numbering and directions.
"""

from dataclasses import replace
from itertools import count
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.sparse.csgraph import dijkstra

from graphgeom.curves.geometry import norm, ranges
from graphgeom.curves.nearest import EdgeIndex
from graphgeom.curves.schema import Network, node_values, read_network
from graphgeom.curves.space import Space
from graphgeom.graphs.arrays import GraphArrays

STUB_WIDTHS = 3.0  # A curve that ends this soon behind its root only runs through the root's noise.


class Outwards(NamedTuple):
    """A network whose strands run away from the roots: by component, and then by start."""

    network: Network
    roots: np.ndarray
    component: np.ndarray  # of each strand, the longest being 0
    start: np.ndarray  # the distance from the root to each strand
    parent: np.ndarray  # the strand by which the root reaches each, or -1


def place_roots(G: nx.Graph, points: np.ndarray, *, trim: bool) -> nx.Graph:
    """Mark the place nearest to each point with ``root=True``, and no other.

    With ``trim``, a stub behind a root is removed. Where two ways from a root meet, the node gets
    ``stop=True`` and ends both curves, so that positions never run backwards.
    """
    G, space = G.copy(), Space.of(G.graph)
    for name in ("root", "stop"):
        for node in _marked(G, name):
            G.nodes[node][name] = False
    taken: dict = {}
    for i, point in enumerate(space.inward(points)):
        network, arrays = _inward(G)
        [edge], [share], _ = EdgeIndex(network.vertices, network.edges).locate(point[None])
        part = arrays.nodes[network.parts[network.edges[edge, 0]]]
        if taken.setdefault(part, i) != i:
            raise ValueError(
                f"Roots {taken[part]} and {i} are both nearest to the same connected curve. "
                "Give at most one root for each."
            )
        G.nodes[_node_at(G, network, arrays, edge, share)]["root"] = True
    network, arrays = _inward(G)
    roots = np.flatnonzero(node_values(arrays, "root", 0))
    depth = dijkstra(network.matrix(network.lengths), False, roots, min_only=True)
    for vertex in _meetings(network, depth):
        G.nodes[arrays.nodes[vertex]]["stop"] = True
    if trim:
        stubs = _stubs(network, roots, STUB_WIDTHS * node_values(arrays, "width", 0))
        G.remove_nodes_from(arrays.nodes[vertex] for vertex in stubs)
    return G


def outwards(network: Network, arrays: GraphArrays) -> Outwards:
    """Order a network, in Euclidean coordinates, from the roots that its graph marks.

    A component without one starts at the end, or if it has none the vertex, that is farthest from
    the middle of all the curves' rows.
    """
    weight = network.lengths * node_values(arrays, "density", 1)[network.edges].mean(axis=1)
    middle = np.average(network.vertices[network.edges].mean(axis=1), 0, weight + 1e-300)
    remote = norm(network.vertices - middle)
    remote = (remote / (remote.max() or 1)).round(9)  # Rounding must not settle a symmetry.
    degrees, marked = network.degrees, node_values(arrays, "root", 0) > 0
    order = np.lexsort((-remote, degrees <= 2, degrees != 1, ~marked, network.parts))
    roots = order[np.diff(network.parts[order], prepend=-1) != 0]
    roots, stops = roots[degrees[roots] > 0], node_values(arrays, "stop", 0) > 0
    stops[roots] = True
    cut = Network.of(network.vertices, network.edges, stops)
    depth = dijkstra(cut.matrix(cut.lengths), False, roots, min_only=True)
    first, last = cut.offsets[:-1], cut.offsets[1:] - 1
    quarter = np.maximum((last - first + 2) // 4, 1) - 1
    soon = remote[np.column_stack([cut.edges[first + quarter, 1], cut.edges[last - quarter, 0]])]
    ends = depth[cut.terminals]
    back = np.where(ends[:, 0] == ends[:, 1], soon[:, 1] > soon[:, 0], ends[:, 1] < ends[:, 0])
    length, part = cut.per_strand(cut.lengths), cut.parts[cut.terminals[:, 0]]
    size = np.bincount(part, length)[part]
    order = np.lexsort((-np.where(back, soon[:, 1], soon[:, 0]), ends.min(axis=1), part, -size))
    strand, rank = ranges(0 * order, (last - first + 1)[order])
    flip = back[order][strand]
    edge = np.where(flip, last[order][strand] - rank, first[order][strand] + rank)
    ordered = Network.of(
        cut.vertices, np.where(flip[:, None], cut.edges[edge, ::-1], cut.edges[edge]), stops
    )
    start, arrival = ends.min(axis=1)[order], np.full(len(depth), -1)
    latest_first = (start + length[order]).argsort(kind="stable")[::-1]
    onwards = latest_first[(np.diff(ordered.terminals)[:, 0] != 0)[latest_first]]
    arrival[ordered.terminals[onwards, 1]], arrival[roots] = onwards, -1
    parent = arrival[ordered.terminals[:, 0]]
    component = np.cumsum(np.diff(part[order], prepend=part[order[0]]) != 0)
    ordered = replace(ordered, source=cut.source[edge])
    return Outwards(
        ordered, roots, component, start, np.where(parent < np.arange(len(parent)), parent, -1)
    )


def _marked(G: nx.Graph, name: str) -> list:
    arrays = read_network(G)[1]
    return [arrays.nodes[i] for i in np.flatnonzero(node_values(arrays, name, 0)).tolist()]


def _inward(G: nx.Graph) -> tuple[Network, GraphArrays]:
    network, arrays, _ = read_network(G)
    return network.moved(Space.of(G.graph).inward(network.vertices)), arrays


def _node_at(G: nx.Graph, network: Network, arrays: GraphArrays, edge: int, share: float) -> object:
    """The node this far along an edge, which is split if there is none."""
    u, v = (arrays.nodes[vertex] for vertex in network.edges[edge])
    if not 1e-6 < share < 1 - 1e-6:
        return v if share > 0.5 else u
    node, data = next(n for n in count(len(G)) if n not in G), dict(G[u][v])
    [place] = Space.of(G.graph).outward(network.at(np.array([edge]), np.array([share])))
    flags = {name: False for name in ("pinned", "root", "stop") if name in G.nodes[v]}
    G.add_node(node, **(G.nodes[v] | flags | {"pos": tuple(place.tolist())}))
    G.remove_edge(u, v)
    before = {"count": round(share * data["count"])} if "count" in data else {}
    G.add_edge(u, node, **data | before)
    G.add_edge(node, v, **data | {name: data[name] - value for name, value in before.items()})
    return node


def _meetings(network: Network, depth: np.ndarray) -> np.ndarray:
    """The far vertex of each edge that is on no shortest way, but for plain loops."""
    ends = np.nan_to_num(depth[network.edges], posinf=-1)
    spare = (np.abs(ends[:, 0] - ends[:, 1]) < (1 - 1e-6) * network.lengths) & (ends[:, 0] >= 0)
    spare &= ~network.closed[network.strand]
    return network.edges[spare, ends[spare].argmax(axis=1)]


def _stubs(network: Network, roots: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """The vertices of the shorter way from each root in mid-strand to a free end, if short."""
    cut = Network.of(network.vertices, network.edges, np.isin(np.arange(len(limit)), roots))
    lengths, found = cut.per_strand(cut.lengths), [np.zeros(0, np.intp)]
    loose = (network.free[cut.terminals]).any(axis=1)
    for root in roots[cut.degrees[roots] == 2]:
        own = np.flatnonzero((cut.terminals == root).any(axis=1) & loose & (lengths < limit[root]))
        if len(own):
            found.append(np.setdiff1d(cut.edges[cut.strand == own[lengths[own].argmin()]], root))
    return np.concatenate(found)
