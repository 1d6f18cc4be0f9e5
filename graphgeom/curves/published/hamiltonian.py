"""One path through all segments."""

import networkx as nx
import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial.distance import cdist

from graphgeom._parameters import FLAG, Number, check_parameter
from graphgeom.curves.geometry import angle, arc_lengths
from graphgeom.curves.published.segments import join
from graphgeom.curves.schema import read_network

MAX_PIECES = 2000  # The costs of all pairs of ends are held at once.


def hamiltonian_path(
    G: nx.Graph, *, angle_penalty: float | None = None, closed: bool = False
) -> nx.Graph:
    """Link segments end to end into one path, by greedy joining and then 2-opt.

    Parameters
    ----------
    G : networkx.Graph
        At most 2,000 separate segments, or paths of them, whose nodes have ``pos``.
    angle_penalty : float, optional
        A link costs its length plus this length for each radian of its two turns. By default it is
        a tenth of the mean length of a segment.
    closed : bool
        Make a loop instead.

    Returns
    -------
    networkx.Graph
        ``G`` with further edges of ``kind="link"``.

    See Also
    --------
    segment_graph, prune_false_edges

    References
    ----------
    Verbeek, Vlassis and Kröse's K-segments algorithm for principal curves.

    Examples
    --------
    >>> import graphgeom as gg
    >>> G = gg.hamiltonian_path(gg.segment_graph([[[0], [1]], [[4], [5]], [[3], [2]]]))
    >>> [(u, v) for u, v, kind in G.edges(data="kind") if kind == "link"]
    [(1, 5), (2, 4)]
    """
    check_parameter("angle_penalty", angle_penalty, None, Number())
    check_parameter("closed", closed, *FLAG)
    network, arrays, _ = read_network(G)
    if (network.degrees[network.terminals] != 1).any():
        raise ValueError("Only separate open paths can be linked. Remove loops and junctions.")
    lines = [
        network.vertices[np.append(edges[0, 0], edges[:, 1])]
        for edges in np.split(network.edges, network.offsets[1:-1])
    ]
    ends = [arrays.nodes[vertex] for vertex in network.terminals.ravel()]
    tour, linked = shortest_tour(lines, angle_penalty, closed=closed), nx.Graph(G)
    for a, b in np.roll(tour, -1).reshape(-1, 2)[: None if closed else -1]:
        if not linked.has_edge(ends[a], ends[b]):
            join(linked, ends[a], ends[b])
    return linked


def shortest_tour(
    lines: list[np.ndarray], angle_penalty: float | None, *, closed: bool
) -> np.ndarray:
    """The lines' ends in turn: ``2 * i`` is the start of line ``i``, and ``2 * i + 1`` its end."""
    if len(lines) > MAX_PIECES:
        raise ValueError(
            f"At most {MAX_PIECES} pieces can be linked into one path, not {len(lines)}. "
            "Use longer segments, or let the curves stay apart."
        )
    if angle_penalty is None:
        n_edges = sum(len(line) - 1 for line in lines)
        angle_penalty = sum(arc_lengths(line)[-1] for line in lines) / n_edges / 10
    tips = np.concatenate([line[[0, -1]] for line in lines])
    headings = tips - np.concatenate([line[[1, -2]] for line in lines])
    turn = np.array(
        [angle(heading, tips - tip) for tip, heading in zip(tips, headings, strict=True)]
    )
    cost = cdist(tips, tips) + angle_penalty * (turn + turn.T)
    return _two_opt(_greedy(cost), cost, closed)


def _greedy(cost: np.ndarray) -> np.ndarray:
    """The ends along a path of the cheapest links. Ends ``i`` and ``i ^ 1`` are one segment's."""
    joined = DisjointSet(range(len(cost) // 2))
    partner = np.full(len(cost), -1)
    first, second = np.triu_indices(len(cost), 1)
    for pair in np.argsort(cost[first, second], kind="stable"):
        a, b = first[pair], second[pair]
        if partner[a] < 0 and partner[b] < 0 and joined.merge(a // 2, b // 2):
            partner[a], partner[b] = b, a
        if joined.n_subsets == 1:
            break
    tour, end = [], np.argmin(partner)
    while end >= 0:
        tour += [end, end ^ 1]
        end = partner[end ^ 1]
    return np.array(tour)


def _two_opt(tour: np.ndarray, cost: np.ndarray, closed: bool) -> np.ndarray:
    """Reverse runs of segments while that saves anything."""
    n_ends = len(tour)
    if not closed:  # A path is a loop through one more segment, which is free to reach.
        tour, cost = np.r_[tour, n_ends, n_ends + 1], np.pad(cost, (0, 2))
    while True:
        exits, entries = tour[1::2], np.roll(tour, -2)[::2]
        now = cost[exits, entries]
        saving = now[:, None] + now - cost[np.ix_(exits, exits)] - cost[np.ix_(entries, entries)]
        i, j = np.unravel_index(np.triu(saving, 1).argmax(), saving.shape)
        if i >= j or saving[i, j] <= 1e-9 * now.max():
            break
        tour[2 * i + 2 : 2 * j + 2] = tour[2 * i + 2 : 2 * j + 2][::-1].copy()
    if closed:
        return tour
    return np.roll(tour, -np.argmax(tour >= n_ends))[2:]
