"""Making a network into exactly one tree, path or loop: the candidate that scores best."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

from graphgeom._parameters import check_parameter
from graphgeom._runtime import running
from graphgeom._validation import check_points
from graphgeom.curves.cloud import Cloud
from graphgeom.curves.geometry import norm
from graphgeom.curves.nearest import EdgeIndex
from graphgeom.curves.published.hamiltonian import shortest_tour
from graphgeom.curves.schema import Network, network_graph
from graphgeom.curves.score.model import Fit
from graphgeom.curves.score.spacing import respaced
from graphgeom.graphs.arrays import GraphArrays
from graphgeom.graphs.connectivity import shortest_bridges
from graphgeom.graphs.partition import members, renumber

RING_VERTICES = 12
ON_CURVE = 0.99  # A place farther from the curves than this share of the rows is on none.


def force_topology(
    G: nx.Graph,
    X: Any,
    topology: str,
    *,
    end_points: Any = None,
    leaves: Any = None,
) -> nx.Graph:
    """Make a network one connected whole, tree, path or loop, even across gaps.

    Parameters
    ----------
    G, X
        As for `refine_network`.
    topology : {"auto", "connected", "tree", "path", "loop"}
        A tree is cut where its loops have the fewest rows. A path or a loop follows each
        component's route with the most rows.
    end_points : array-like of shape (2, n_columns), optional
        The ends of the path. They become nodes with ``pinned=True``.
    leaves : array-like of shape (n_leaves, n_columns), optional
        Places that get a branch to them, unless each is on a free-ended strand of its own.

    Returns
    -------
    networkx.Graph

    See Also
    --------
    resolve_junctions : The step before.
    hamiltonian_path : Links segments without looking at rows.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx
    >>> X, _, _, moons = gg.datasets.make_curves("moons", 500, random_state=0)
    >>> nx.is_tree(gg.force_topology(moons, X, "path"))
    True
    """
    check_parameter("topology", topology, "auto", "connected", "tree", "path", "loop")
    if end_points is not None and (len(end_points) != 2 or topology != "path"):
        raise ValueError("end_points are the ends of a path. Pass two, with the topology 'path'.")
    if topology == "auto" and leaves is None:
        return G.copy()
    with running():
        cloud = Cloud.of(X, G)
        network = cloud.read(G)
        if end_points is not None:
            ends = check_points(end_points, name="end_points")
            fit = _best(_between(cloud, network, cloud.frame.lower(ends)), cloud)
            pins = Network.of(ends, np.array([[0, 1]]), np.ones(2, bool))
            return cloud.describe(fit, network_graph(pins, cloud.graph_data, {}, {}))
        if topology in ("path", "loop"):
            network = _best(_single(cloud, network, closed=topology == "loop"), cloud).network
        elif topology != "auto":
            network = _connected(_forest(cloud.fit(network, 0)) if topology == "tree" else network)
        if leaves is not None:
            places = cloud.frame.lower(check_points(leaves, name="leaves"))
            network = with_leaves(cloud.fit(network, 0), places)
        return cloud.describe(cloud.fit(network, 0), G)


def _best(candidates: Iterable[Network], cloud: Cloud) -> Fit:
    fits = (cloud.fit(network) for network in candidates)
    polished = (respaced(respaced(fit, cloud.prices), cloud.prices) for fit in fits)
    return max(polished, key=lambda fit: round(fit.score, 6))


def _single(cloud: Cloud, network: Network, *, closed: bool) -> Iterator[Network]:
    """The network's route; that of its loops alone; and the plainest curve of the whole cloud."""
    yield Network.line(_route(cloud, network, closed=closed), closed=closed)
    if not closed:
        yield cloud.principal_line()
        return
    core = network
    while len(core.edges) and core.free.any():
        core = core.keep(~core.free[core.terminals].any(axis=1)[core.strand])
    if 0 < len(core.edges) < len(network.edges):
        yield Network.line(_route(cloud, core, closed=True), closed=True)
    turn, points = np.linspace(0, 2 * np.pi, RING_VERTICES, endpoint=False), cloud.cells.points
    ring = np.zeros((RING_VERTICES, points.shape[1]))
    ring[:, :2] = (
        np.sqrt(2) * (points[:, :2].std(axis=0) + 1e-6) * np.c_[np.cos(turn), np.sin(turn)]
    )
    yield Network.line(ring, closed=True)


def _between(cloud: Cloud, network: Network, ends: np.ndarray) -> Iterator[Network]:
    """Paths from one end point to the other: by the route, whole or in part, or round its loop."""
    line, ring = (_route(cloud, network, closed=closed) for closed in (False, True))
    for way in (1, -1):
        i, j = (norm(line[::way] - end).argmin() for end in ends)
        lap = np.roll(ring[::way], -norm(ring[::way] - ends[0]).argmin(), axis=0)
        stop = norm(lap - ends[1]).argmin() or len(lap)
        for inner in (line[::way], lap[1:stop], *[line[::way][i + 1 : j]] * int(i < j)):
            middle = inner if len(inner) else ends.mean(axis=0)
            path = Network.line(np.vstack([ends[0], middle, ends[1]]))
            yield replace(path, pinned=path.degrees == 1)


def _route(cloud: Cloud, network: Network, *, closed: bool) -> np.ndarray:
    """The vertices of each component's heaviest route, with the routes linked end to end."""
    fit = cloud.fit(_forest(cloud.fit(network, 0)), 0)
    forest, rows = fit.network, fit.per_edge(fit.membership * cloud.cells.mass)
    matrix, parts = forest.matrix(rows + 1e-9), members(renumber(forest.parts))
    far = [part[0] for part in parts]
    for _ in range(2):  # In a tree, the vertex farthest from any vertex ends a longest path.
        depth, parent, _ = dijkstra(matrix, False, far, return_predecessors=True, min_only=True)
        far = [part[depth[part].argmax()] for part in parts]
    lines = []
    for route in ([vertex] for vertex in far):
        while parent[route[-1]] >= 0:
            route.append(parent[route[-1]])
        lines.append(forest.vertices[route])
    tour = shortest_tour(lines, None, closed=closed)[::2]
    line = np.concatenate([lines[end >> 1][:: -1 if end & 1 else 1] for end in tour])
    return line if len(line) > 2 else np.linspace(line[0], line[1], 3)


def _forest(fit: Fit) -> Network:
    """Each loop loses the edge with the fewest rows for its length."""
    network = fit.network
    thinness = 1 + (-fit.profiles.count / (network.lengths + 1e-12)).argsort().argsort()
    kept = minimum_spanning_tree(network.matrix(thinness.astype(float))).data
    return network.keep(np.isin(thinness, kept))


def _connected(network: Network) -> Network:
    (a, b), nodes = network.edges.T, range(len(network.vertices))
    arrays = GraphArrays.from_edges(nodes, a, b, None, {"pos": network.vertices})
    bridges = np.column_stack(shortest_bridges(arrays)[:2])
    return Network.of(network.vertices, np.vstack([network.edges, bridges]), network.pinned)


def with_leaves(fit: Fit, places: Iterable[np.ndarray]) -> Network:
    """The network with a branch to each place that is not on a free-ended strand of its own."""
    network, reach = fit.network, np.quantile(fit.feet.distance, ON_CURVE)
    claimed: set[int] = set()
    for place in places:
        [edge], _, [distance] = EdgeIndex(network.vertices, network.edges).locate(place[None])
        ends = network.terminals[network.strand[edge]]
        end = ends[norm(network.vertices[ends] - place).argmin()]
        end = end if network.degrees[end] == 1 else ends[network.degrees[ends].argmin()]
        if network.degrees[end] > 1 or end in claimed or distance > reach:
            inner = np.flatnonzero(network.degrees > 1)
            inner = inner if len(inner) else np.arange(len(network.vertices))
            end, base = len(network.vertices), inner[norm(network.vertices[inner] - place).argmin()]
            network = network.extended(place[None], np.vstack([network.edges, (base, end)]))
            network = replace(network, pinned=network.pinned | (np.arange(end + 1) == end))
        claimed.add(end)
    return network
