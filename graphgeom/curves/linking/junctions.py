"""Telling crossings from junctions."""

from collections import Counter
from itertools import combinations, pairwise

import networkx as nx
import numpy as np

from graphgeom._parameters import FLAG, check_parameter
from graphgeom.curves.geometry import angle, group_means
from graphgeom.curves.linking.touching import TOUCH, join_crossings
from graphgeom.curves.routes import follow_tracks
from graphgeom.curves.schema import Network, network_graph, node_values, read_network
from graphgeom.curves.space import Space
from graphgeom.curves.summary.tracks import Tracks
from graphgeom.graphs.arrays import to_arrays
from graphgeom.graphs.columns import take_rows
from graphgeom.graphs.partition import connect

STRAIGHT = (
    0.65  # In radians. Under the score's prices, two turns this sharp cost as much as a junction.
)
CLEAR, AHEAD = (
    2.0,
    6.0,
)  # In deviations: where an arm is clear of the others, and its length from there.
BRIDGE_PASSES = (
    5  # So many tracks along each strand, and none that turns, make a crossing a bridge.
)


def resolve_junctions(
    G: nx.Graph, *, cross: bool = True, tracks: nx.Graph | None = None
) -> nx.Graph:
    """Merge junctions that lie in each other's noise, and let strands that only cross pass.

    Parameters
    ----------
    G : networkx.Graph
        A network whose nodes have ``pos`` and ``width``.
    cross : bool
        Whether arms that pair off straight are separate strands. If not, they are roads, which meet
        wherever they cross, graze, or end just short of each other.
    tracks : networkx.Graph, optional
        From `track_graph`. Where enough tracks pass, they decide instead: strands meet if any
        track turns from one into the other.

    Returns
    -------
    networkx.Graph

    See Also
    --------
    refine_network : The step before.
    smooth_curves : The next step.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx
    >>> G = gg.link_segments(gg.segment_graph([[(-9, 0), (9, 0)], [(0, -9), (0, 9)]], width=0.2))
    >>> nx.number_connected_components(gg.resolve_junctions(G))
    2
    """
    check_parameter("cross", cross, *FLAG)
    given, arrays, entries = read_network(G)
    apart = cross and tracks is None
    if given.degrees.max() <= 2 and (apart or given.n_strands == 1):
        return G.copy()
    space, width = Space.of(G.graph), node_values(arrays, "width", 0)
    network, origin = given.moved(space.inward(given.vertices)), np.arange(len(width))
    if not apart:
        network, vertex, edge = join_crossings(network, width)
        origin = np.concatenate([origin, vertex])
        width, entries = width[origin], entries[edge]
    network, kept = _merged(network, width)
    if cross or tracks is not None:
        crossings, middles = _crossings(network, width)
        if tracks is not None:
            turns = _turns(network, width, Tracks.of(to_arrays(tracks)), middles)
            crossings = [pairs for pairs in crossings if _is_apart(pairs, turns, cross)]
        network, old, stay = _opened(network, crossings, middles)
        origin, kept = origin[old], kept[stay]
    origin, network = origin[network.degrees > 0], network.compact()
    nodes, edges = take_rows(arrays.node_data, origin), take_rows(arrays.edge_data, entries[kept])
    return network_graph(network.moved(space.outward(network.vertices)), G.graph, nodes, edges)


def _merged(network: Network, width: np.ndarray) -> tuple[Network, np.ndarray]:
    """With one junction for each group of close ones and their loops; and each edge's old one."""
    inner, n = (network.degrees[network.terminals] > 2).all(axis=1), len(network.vertices)
    length, reach = (
        network.per_strand(network.lengths),
        TOUCH * width[network.terminals].mean(axis=1),
    )
    group = connect(n, *network.terminals[inner & (length <= reach)].T)[network.terminals]
    gone = (inner & (group[:, 0] == group[:, 1]) & (length <= np.pi * reach))[network.strand]
    if gone.all():
        return network, np.arange(len(gone))
    name = connect(n, *network.edges[gone].T)
    merged = Network.of(
        group_means(name, network.vertices, np.ones(n), n),
        name[network.edges[~gone]],
        network.pinned,
    )
    return merged, np.flatnonzero(~gone)[merged.source]


type Pairs = tuple[tuple[int, int], ...]


def _crossings(network: Network, width: np.ndarray) -> tuple[list[Pairs], dict[Pairs, int]]:
    """The places where all arms pair off straight, and the strand that any of them share.

    Arm ``2 * s`` is the start of strand ``s``, and ``2 * s + 1`` its end. Strands that cross at a
    shallow angle run together, for as long as they lie in each other's noise.
    """
    terminal, heading = network.terminals.ravel(), _headings(network, width)
    arms: dict[int, list[int]] = {}
    for arm in np.flatnonzero(network.degrees[terminal] > 2).tolist():
        arms.setdefault(terminal[arm], []).append(arm)
    crossings = [
        pairs for own in arms.values() if (pairs := _paired(list(combinations(own, 2)), heading))
    ]
    middles, lengths = {}, network.per_strand(network.lengths)
    taken: set[int] = set()
    between = np.flatnonzero((network.degrees[network.terminals] == 3).all(axis=1))
    for strand in between[lengths[between].argsort()].tolist():
        u, v = network.terminals[strand]
        left, right = ([arm for arm in arms[end] if arm >> 1 != strand] for end in (u, v))
        if u == v or {u, v} & taken:
            continue
        opening = min(angle(*heading[left]), angle(*heading[right]))
        if lengths[strand] * np.sin(opening / 2) <= TOUCH * (width[u] + width[v]) / 2 and (
            pairs := _paired([(a, b) for a in left for b in right], heading)
        ):
            middles[pairs], taken = strand, taken | {u, v}
    return [*crossings, *middles], middles


def _headings(network: Network, width: np.ndarray) -> np.ndarray:
    """The direction in which each arm leaves its terminal."""
    strand, side = np.divmod(np.arange(network.terminals.size), 2)
    length, deviation = (
        network.per_strand(network.lengths)[strand],
        width[network.terminals.ravel()],
    )
    own = network.lengths[network.offsets[strand + side] - side]
    near = np.minimum(CLEAR * deviation, length / 4)
    far = np.minimum(near + np.maximum(AHEAD * deviation, own), length * 0.75)
    start, stop = (
        network.at(*network.place(strand, np.abs(side * length - away))) for away in (near, far)
    )
    return stop - start


def _paired(options: list[tuple[int, int]], heading: np.ndarray) -> Pairs:
    """The straightest pairs, if they take up every arm; or else none."""
    a, b = np.array(options).T
    turns, pairs, left = angle(heading[a], -heading[b]), [], {*a.tolist(), *b.tolist()}
    for i in turns.argsort():
        if turns[i] < STRAIGHT and left.issuperset(options[i]):
            pairs.append(options[i])
            left.difference_update(options[i])
    return () if left else tuple(pairs)


def _turns(
    network: Network, width: np.ndarray, tracks: Tracks, middles: dict[Pairs, int]
) -> Counter:
    """How many tracks go from one arm into another, or back."""
    shared = np.isin(np.arange(network.n_strands), list(middles.values()))
    turns: Counter = Counter()
    for route in follow_tracks(network, width, tracks, shared).routes:
        entries = [arm for arm in route if not shared[arm >> 1]]
        turns.update(frozenset((a ^ 1, b)) for a, b in pairwise(entries))
    return turns


def _is_apart(pairs: Pairs, turns: Counter, cross: bool) -> bool:
    straight = [turns[frozenset(pair)] for pair in pairs]
    arms = [arm for pair in pairs for arm in pair]
    if sum(turns[frozenset(pair)] for pair in combinations(arms, 2)) > sum(straight):
        return False
    return cross or min(straight) >= BRIDGE_PASSES


def _opened(
    network: Network, crossings: list[Pairs], middles: dict[Pairs, int]
) -> tuple[Network, np.ndarray, np.ndarray]:
    """With a vertex of its own for each pair of arms; and each vertex's and edge's old one."""
    strand, side = np.divmod(
        np.array([p for pairs in crossings for p in pairs], np.intp).reshape(-1, 2), 2
    )
    edges, n, old = network.edges.copy(), len(network.vertices), network.terminals[strand, side]
    edges[network.offsets[strand + side] - side, side] = n + np.arange(len(strand))[:, None]
    stay = ~np.isin(network.strand, [middles[pairs] for pairs in crossings if pairs in middles])
    opened = network.extended(network.vertices[old].mean(axis=1), edges[stay])
    return opened, np.append(np.arange(n), old[:, 0]), np.flatnonzero(stay)[opened.source]
