"""Removing links and segments that the data do not call for."""

from typing import Any

import networkx as nx
import numpy as np

from graphgeom._parameters import Number, check_parameter
from graphgeom._validation import check_weights
from graphgeom.curves.geometry import foot, norm
from graphgeom.curves.nearest import EdgeIndex
from graphgeom.curves.published.segments import check_rows, positions, read_segments
from graphgeom.graphs.search import nearest_neighbors

NOISE = 2.5  # In widths. A link that stays this near to its segments has no rows of its own.


def prune_false_edges(
    G: nx.Graph, X: Any, *, threshold: float = 0.3, sample_weight: Any = None
) -> nx.Graph:
    """Remove the links that run through empty space.

    Of the rows nearest to a link's two nodes, those nearest to the link itself support it. The link
    is false if they lie more thinly along it than ``threshold`` times the rows along the two
    segments that it joins. A link is kept where that cannot be told: if it lies within the
    segments' noise, or falls short by less than two standard errors.

    Parameters
    ----------
    G : networkx.Graph
        Segments and links, as from `hamiltonian_path`.
    X : array-like of shape (n_rows, n_columns)
    threshold : float
    sample_weight : array-like of shape (n_rows,), optional

    Returns
    -------
    networkx.Graph

    See Also
    --------
    hamiltonian_path, prune_overlapping_segments

    Examples
    --------
    >>> import graphgeom as gg, numpy as np
    >>> X = np.r_[0:1:50j, 5:6:50j][:, None]
    >>> G = gg.hamiltonian_path(gg.segment_graph([[[0], [1]], [[5], [6]]]))
    >>> list(gg.prune_false_edges(G, X).edges)
    [(0, 1), (2, 3)]
    """
    check_parameter("threshold", threshold, Number())
    points, nodes, segments = check_rows(G, X), list(G), read_segments(G)
    weights = check_weights(sample_weight, len(points))
    links = [(u, v) for u, v, kind in G.edges(data="kind") if kind == "link"]
    ends = positions(G, (node for edge in segments.edges + links for node in edge))
    nearest_edge = EdgeIndex(ends, np.arange(len(ends)).reshape(-1, 2)).locate(points).edge
    lengths = norm(ends[1::2] - ends[::2])
    nearest_node = nearest_neighbors(positions(G, nodes), 1, points).indices[:, 0]
    mass = np.bincount(nearest_edge, weights / weights.mean(), len(lengths))
    pruned = nx.Graph(G)
    for edge, link in enumerate(links, len(segments.edges)):
        joined = [i for i, ends in enumerate(segments.edges) if set(ends) & set(link)]
        beside = np.isin(nearest_node, [nodes.index(node) for node in link])
        support = weights[beside & (nearest_edge == edge)].sum() / weights.mean()
        span = lengths[joined].sum()
        expected = mass[joined].sum() * lengths[edge] / span if span else np.inf
        middle = positions(G, link).mean(axis=0)
        apart = (
            foot(middle, segments.starts[joined], segments.stops[joined])[1]
            > NOISE * segments.width[joined]
        )
        if apart.all() and support + 2 * np.sqrt(support + 1) < threshold * expected:
            pruned.remove_edge(*link)
    return pruned


def prune_overlapping_segments(
    G: nx.Graph, *, tolerance: float = 2.0, by: str = "weight"
) -> nx.Graph:
    """Where both ends of a segment lie within the noise of another, remove the lesser.

    Parameters
    ----------
    G : networkx.Graph
        Segments with a ``width``, and perhaps links. A removed segment takes its links with it.
    tolerance : float
        How far the noise reaches, in widths of the wider segment.
    by : {"weight", "mass"}
        Whether the lesser segment is the shorter, or the one with fewer rows.

    Returns
    -------
    networkx.Graph

    See Also
    --------
    segment_graph, prune_false_edges

    Examples
    --------
    >>> import graphgeom as gg
    >>> G = gg.segment_graph([[(0, 0), (9, 0)], [(2, 1), (4, 1)]], width=1)
    >>> list(gg.prune_overlapping_segments(G).edges)
    [(0, 1)]
    """
    check_parameter("tolerance", tolerance, Number())
    check_parameter("by", by, "weight", "mass")
    segments = read_segments(G)
    order = np.argsort(segments.length if by == "weight" else segments.mass, kind="stable")
    pruned = nx.Graph(G)
    for rank, i in enumerate(order[:-1]):
        greater = order[rank + 1 :]
        ends = np.array([segments.starts[i], segments.stops[i]])[:, None]
        distance = foot(ends, segments.starts[greater], segments.stops[greater])[1].max(axis=0)
        if (distance <= tolerance * np.maximum(segments.width[i], segments.width[greater])).any():
            pruned.remove_nodes_from(segments.edges[i])
    return pruned
