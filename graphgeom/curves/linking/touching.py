"""Segments from the neighbour graph, and the network that they make where they touch."""

import networkx as nx
import numpy as np

from graphgeom._runtime import running
from graphgeom.curves.cloud import Cloud
from graphgeom.curves.geometry import dot, foot, norm, unit
from graphgeom.curves.schema import Network, network_graph, node_values, read_network
from graphgeom.curves.score.model import strand_sides
from graphgeom.curves.segments.graph import separate_segments
from graphgeom.curves.space import Space
from graphgeom.curves.summary.sample import distinct_rows
from graphgeom.graphs.partition import renumber
from graphgeom.graphs.search import nearest_neighbors

TOUCH = 3.0  # In deviations. Two ridges that are nearer have no valley between them.
GRAZE, AIM = 1.3, 2.5  # Roads meet within so many times that: side by side, and end on.
PAIRS = 4096  # Up to so many pairs of segments are all compared; of more, each with its nearest 8.


def fit_segments(G: nx.Graph, *, resolution: float | str = "auto") -> nx.Graph:
    """Straight segments along the ridges of a neighbour graph.

    At each of many scales, the graph is cut into bands of distance from a far node, and the pieces
    of the bands are joined up. Each place keeps the scale whose network scores best there.

    Parameters
    ----------
    G : networkx.Graph
        A neighbour graph whose nodes have ``pos``, and perhaps a weight as ``mass``.
    resolution : float or "auto"
        Strands closer than this length are one.

    Returns
    -------
    networkx.Graph
        As from `segment_graph`. Consecutive segments have an end in the same place. A node's
        ``granule`` is its component of ``G``.

    See Also
    --------
    summary_graph : The graph that `PrincipalCurves` starts from.
    link_segments : The next step.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx
    >>> G = gg.knn_graph(gg.datasets.make_curves("moons", 500, random_state=0).X)
    >>> nx.number_connected_components(gg.link_segments(gg.fit_segments(G)))
    2
    """
    with running():
        cloud = Cloud.of(G, resolution=resolution)
        fit, network = cloud.rough, cloud.rough.network
    width = fit.profiles.width * cloud.frame.stretch(network.vertices)[network.edges[:, 0]]
    tips, mass = network.edges.ravel(), fit.per_edge(fit.membership * cloud.counts)
    granule = renumber(strand_sides(network, fit.cells, fit.feet.edge))[network.strand]
    ends = cloud.frame.lift(network.vertices)[tips]
    return separate_segments(ends, width, mass, {"granule": granule.repeat(2)}, cloud.graph_data)


def link_segments(G: nx.Graph) -> nx.Graph:
    """Join segments where their ends meet, and where a loose one's noise touches another's.

    Parameters
    ----------
    G : networkx.Graph
        Segments with a ``width``. Those whose nodes differ in their ``granule`` are not linked.

    Returns
    -------
    networkx.Graph
        A network whose nodes have a ``width``. New edges have ``kind="link"``.

    See Also
    --------
    fit_segments, segment_graph : Make segments.
    refine_network : The next step.

    Examples
    --------
    >>> import graphgeom as gg
    >>> G = gg.segment_graph([[(0, 0), (9, 0)], [(4, 0.5), (4, 9)]], width=0.2)
    >>> sorted(degree for _, degree in gg.link_segments(G).degree)
    [1, 1, 1, 2, 3]
    """
    given, arrays, entries = read_network(G)
    space, (first, welded) = Space.of(G.graph), distinct_rows(given.vertices)
    first, welded = np.sort(first), first.argsort().argsort()[welded]
    network = Network.of(
        space.inward(given.vertices[first]), welded[given.edges], given.pinned[first]
    )
    width = arrays.edge_values("width", default=np.nan)[entries][network.source]
    width = np.where(np.isnan(width), np.nan_to_num(np.nanmax(width, initial=0)), width)
    granule = node_values(arrays, "granule", np.nan)[first][network.edges[:, 0]]
    edge, share = _touches(network, width, granule)
    network, origin = _linked(network, edge, share)
    overshoot = np.isin(origin, edge[(share > 0) & (share < 1)]) & network.free[network.edges].any(
        axis=1
    )
    kept = ~(overshoot & (network.lengths < TOUCH * width[origin]))
    network = network.keep(kept)
    origin = origin[kept][network.source]
    kind = np.where(origin < 0, "link", "segment").astype(object)
    width = network.at_vertices(width[origin] * (origin >= 0)) / np.maximum(
        network.at_vertices(origin >= 0), 1e-9
    )
    return network_graph(
        network.moved(space.outward(network.vertices)), G.graph, {"width": width}, {"kind": kind}
    )


def join_crossings(network: Network, width: np.ndarray) -> tuple[Network, np.ndarray, np.ndarray]:
    """Link strands that cross or graze away from junctions, and ends that aim at a near strand.

    Also returns an old vertex for each new one, and an old edge for each edge.
    """
    near = nearest_neighbors(
        network.vertices[network.edges].mean(axis=1), 2, groups=network.strand
    ).indices
    a, b = np.nonzero(near >= 0)[0], near[near >= 0]
    s, t, gap = _approach(network, a, b)
    reach = TOUCH * (width[network.edges[a, 0]] + width[network.edges[b, 0]]) / 2
    tip = np.isin(s, (0, 1)) & network.free[network.edges[a, (s == 1) * 1]]
    heading = unit(network.steps[a]) * (2 * s - 1)[:, None]
    aimed = tip & (dot(heading, network.at(b, t) - network.at(a, s)) > gap / 2)
    within = np.where(aimed, AIM * np.maximum(reach, network.lengths[a]), GRAZE * reach)
    ends = network.terminals[network.strand[np.column_stack([a, b])]]
    away = norm(network.vertices[ends] - network.at(a, s)[:, None, None])
    close = (away < (2 * reach + network.lengths[a])[:, None, None]) & (network.degrees[ends] > 2)
    order = np.flatnonzero((gap <= within) & (aimed | ~close.any(axis=2).all(axis=1)))
    order = order[gap[order].argsort(kind="stable")]
    pairs = np.sort(network.strand[np.column_stack([a, b])[order]]) @ (network.n_strands, 1)
    pairs = np.where(tip[order], -1 - network.edges[a, (s == 1) * 1][order], pairs)
    order = order[np.unique(pairs, return_index=True)[1]]
    edge, share = np.column_stack([a, b])[order], np.column_stack([s, t])[order]
    linked, origin = _linked(network, edge, share)
    return linked, network.edges[edge[(share > 0) & (share < 1)], 0], np.maximum(origin, 0)


def _touches(
    network: Network, width: np.ndarray, granule: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of edges to link, and how far along each. A free end gets only its nearest link."""
    loose = np.flatnonzero(network.free[network.edges].any(axis=1))
    middles = network.vertices[network.edges].mean(axis=1)
    near = nearest_neighbors(
        middles,
        min(max(8, PAIRS // max(len(loose), 1)), len(middles)),
        middles[loose],
        groups=network.strand,
        query_groups=network.strand[loose],
    ).indices
    a, b = loose[np.nonzero(near >= 0)[0]], near[near >= 0]
    shared = (network.edges[a][:, :, None] == network.edges[b][:, None]).any(axis=(1, 2))
    fair = ~shared & ~(np.abs(granule[a] - granule[b]) > 0) & ((a < b) | ~np.isin(b, loose))
    a, b = a[fair], b[fair]
    s, t, gap = _approach(network, a, b)
    order = np.flatnonzero(gap <= TOUCH * (width[a] + width[b]) / 2)
    used: set[int] = set()
    chosen = []
    for i in order[gap[order].argsort(kind="stable")].tolist():
        ends = {network.edges[e, int(x)] for e, x in ((a[i], s[i]), (b[i], t[i])) if x in (0, 1)}
        tips = {vertex for vertex in ends if network.free[vertex]}
        if not tips & used and (tips or 0 < s[i] < 1):
            used |= tips
            chosen.append(i)
    return np.column_stack([a, b])[chosen], np.column_stack([s, t])[chosen]


def _approach(network: Network, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, ...]:
    """How far along each of two edges they come nearest, and how near."""
    (p0, p1), (q0, q1) = (network.vertices[network.edges[e].T] for e in (a, b))
    p, q, r = p1 - p0, q1 - q0, q0 - p0
    skew = dot(p, p) * dot(q, q) - dot(p, q) ** 2
    s = (dot(r, p) * dot(q, q) - dot(r, q) * dot(p, q)) / np.where(skew > 0, skew, np.inf)
    t = foot(p0 + s.clip(0, 1)[:, None] * p, q0, q1)[0]
    s = foot(q0 + t[:, None] * q, p0, p1)[0]
    return s, t, norm(r + t[:, None] * q - s[:, None] * p)


def _linked(network: Network, edge: np.ndarray, share: np.ndarray) -> tuple[Network, np.ndarray]:
    """With a link between each pair of places; and each edge's old one, or -1 for a link."""
    n_edges, edge, share = len(network.edges), edge.ravel(), share.ravel()
    inner = (share > 0) & (share < 1)
    vertex = np.where(
        inner, len(network.vertices) + inner.cumsum() - 1, network.edges[edge, (share == 1) * 1]
    )
    owner = np.concatenate([np.arange(n_edges).repeat(2), edge[inner]])
    order = np.lexsort((np.concatenate([np.tile([0, 1], n_edges), share[inner]]), owner))
    stops, owner = np.concatenate([network.edges.ravel(), vertex[inner]])[order], owner[order]
    pieces = np.flatnonzero(owner[1:] == owner[:-1])
    edges = np.vstack([np.column_stack([stops[pieces], stops[pieces + 1]]), vertex.reshape(-1, 2)])
    linked = network.extended(network.at(edge[inner], share[inner]), edges)
    return linked, np.append(owner[pieces], np.full(len(edge) // 2, -1))[linked.source]
