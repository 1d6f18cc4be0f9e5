"""Improving a network by the moves that raise its score."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from graphgeom._parameters import Number, check_parameter
from graphgeom._runtime import progress, running
from graphgeom.curves.cloud import Cloud
from graphgeom.curves.geometry import running_total
from graphgeom.curves.linking.moves import EVERY_KIND, NO_LINK, Kind, Moves, Proposer
from graphgeom.curves.linking.trials import Trials, try_moves
from graphgeom.curves.score.contacts import total_score
from graphgeom.curves.score.model import Fit, fit_network, nearest_edges, strand_sides
from graphgeom.curves.score.spacing import respaced

PASSES = 2  # Each spaces the vertices anew, by the widths that the last has found.
LEAST_GAIN = 0.5  # In nats. A trial is no more exact, and smaller gains would undo each other.
FEW_MOVES = 0.02  # For each strand. Fewer are left to the next pass, as a round refits everything.
MAX_ROUNDS = 12  # In a pass. A round makes all good moves that do not touch, so few are needed.


def score_curves(G: nx.Graph, X: Any) -> float:
    """The penalised log likelihood by which automatic curves are chosen. Higher is better.

    Widths and densities are fitted to ``G``, which is not moved. Only differences between networks
    on the same rows mean anything: they are in nats, with the evidence of dense rows tempered.

    Parameters
    ----------
    G : networkx.Graph
        Any network whose nodes have ``pos``, however they are spaced.
    X : array-like, DataFrame or networkx.Graph
        The rows, or their neighbour graph.

    Returns
    -------
    float
        Over that of calling every row clutter.

    See Also
    --------
    refine_network : Raises this score.
    PrincipalCurves.score : The mean log likelihood with no penalty, for held-out rows.

    Examples
    --------
    >>> import graphgeom as gg
    >>> X, _, _, truth = gg.datasets.make_curves("moons", 500, random_state=0)
    >>> gg.score_curves(truth, X) > gg.score_curves(gg.connect_components(truth), X)
    True
    """
    with running():
        cloud = Cloud.of(X, G)
        return total_score(cloud.scored(cloud.read(G)))


def refine_network(G: nx.Graph, X: Any) -> nx.Graph:
    """Move a network to its rows, and make every change of its shape that raises its score.

    Changes that are tried: link or extend a free end, cut a stretch, drop a strand, merge or slide
    junctions, and turn a hairpin into a branch.

    Parameters
    ----------
    G : networkx.Graph
        A network whose nodes have ``pos``.
    X : array-like, DataFrame or networkx.Graph
        The rows, or their neighbour graph. No link joins two components of that graph.

    Returns
    -------
    networkx.Graph
        A network that scores no less. Nodes have a ``width``; edges have their rows as ``mass``,
        and a ``kind``, which is "link" where rows are few and otherwise "segment".

    See Also
    --------
    score_curves, link_segments, resolve_junctions

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx, numpy as np
    >>> X = np.c_[0:9:300j, np.random.default_rng(0).normal(0, 0.1, 300)]
    >>> broken = gg.segment_graph([[(0, 0), (4, 0)], [(5, 0), (9, 0)], [(2, 1), (3, 2)]])
    >>> nx.is_connected(gg.refine_network(broken, X))
    True
    """
    return _improved(G, X, EVERY_KIND)


def link_free_ends(G: nx.Graph, X: Any, *, clutter: float = 0.0) -> nx.Graph:
    """Close the gaps that chance explains, or that a run of rows spans.

    Parameters
    ----------
    G, X
        As for `refine_network`, of whose changes this makes only the links, of any length.
    clutter : float
        The least share of the rows to take for clutter.

    Returns
    -------
    networkx.Graph

    See Also
    --------
    refine_network, prune_branches

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx, numpy as np
    >>> G = gg.segment_graph([[(0, 0), (4, 0)], [(5, 0), (9, 0)]])
    >>> nx.is_connected(gg.link_free_ends(G, np.c_[0:9:50j, np.zeros(50)]))
    True
    """
    check_parameter("clutter", clutter, Number(0, 1))
    cloud = Cloud.of(X, G)
    least = clutter * cloud.cells.mass.sum() / cloud.volume
    cells = cloud.cells._replace(clutter=np.maximum(cloud.cells.clutter, least))
    return _improved(G, replace(cloud, cells=cells), [partial(Proposer.links, reach=np.inf)])


def prune_branches(G: nx.Graph, X: Any) -> nx.Graph:
    """Remove the strands with a free end that their rows do not pay for.

    Parameters
    ----------
    G, X
        As for `refine_network`, of whose changes this makes only those.

    Returns
    -------
    networkx.Graph

    See Also
    --------
    refine_network, link_free_ends

    Examples
    --------
    >>> import graphgeom as gg, numpy as np
    >>> G = gg.link_segments(gg.segment_graph([[(0, 0), (9, 0)], [(4, 0), (4, 3)]], width=0.1))
    >>> max(degree for _, degree in gg.prune_branches(G, np.c_[0:9:50j, np.zeros(50)]).degree)
    2
    """
    return _improved(G, X, [Proposer.spurs])


def _improved(G: nx.Graph, X: Any, kinds: Sequence[Kind]) -> nx.Graph:
    with running():
        cloud = Cloud.of(X, G)
        fit = given = cloud.scored(cloud.read(G))
        for _ in progress(range(PASSES), "refining"):
            fit = _descend(max(respaced(fit, cloud.prices), fit, key=total_score), cloud, kinds)
        return cloud.describe(max(fit, given, key=total_score), G)


def _descend(fit: Fit, cloud: Cloud, kinds: Sequence[Kind]) -> Fit:
    """Make good moves until there is none. After a round, only those near a change are tried."""
    stirred = np.ones(len(fit.network.vertices), bool)
    for _ in range(MAX_ROUNDS):
        network, proposer = fit.network, Proposer(fit)
        moves = _allowed(proposer.all_of(kinds), fit, stirred)
        trials = try_moves(proposer, moves, cloud.prices)
        chosen, near = _compatible(moves, trials, len(network.edges))
        if not len(chosen):
            break
        moves, stirred = moves.take(chosen), network.at_vertices(near) > 0
        kept = ~moves.removed(len(near))
        network = moves.apply(network, network.edges[kept])[0]
        stirred = np.append(stirred, np.ones(len(network.vertices) - len(stirred), bool))
        network, stirred = network.compact(), stirred[network.degrees > 0]
        start = np.where(kept & ~near, network.source.argsort()[kept.cumsum() - 1], -1)
        fit = fit_network(
            network,
            fit.cells,
            cloud.prices,
            2,
            nearest_edges(network, fit.cells, start[fit.feet.edge]),
        )
        if len(chosen) < FEW_MOVES * network.n_strands:
            break
    return fit


def _allowed(moves: Moves, fit: Fit, stirred: np.ndarray) -> Moves:
    """The moves at ``stirred`` vertices that spare pinned ones, and link across no cut."""
    network, links = fit.network, moves.pieces != NO_LINK

    def removes(marked: np.ndarray) -> np.ndarray:
        count = running_total(marked[network.edges].any(axis=1))
        return count[moves.stop] > count[moves.start]

    fair = (removes(stirred) | (links & (stirred[moves.u] | stirred[moves.v]))) & ~removes(
        network.pinned
    )
    if fit.cells.side.any():
        side = strand_sides(network, fit.cells, fit.feet.edge)[network.strand[network.edge_at]]
        fair &= ~links | (moves.v < 0) | (side[moves.u] == side[moves.v])
    return moves.take(fair)


def _compatible(moves: Moves, trials: Trials, n_edges: int) -> tuple[np.ndarray, np.ndarray]:
    """The best moves that do not touch and that leave an edge; and the edges near any good move."""
    taken, near, chosen = np.zeros(n_edges, bool), np.zeros(n_edges, bool), []
    for m in (-trials.gain).argsort(kind="stable")[: np.count_nonzero(trials.gain > LEAST_GAIN)]:
        patch = slice(trials.bounds[m], trials.bounds[m + 1])
        edge, hops, lost = trials.edge[patch], trials.hops[patch], moves.stop[m] - moves.start[m]
        near[edge[hops <= 2]] = True
        if lost < n_edges and not taken[edge[hops == 0]].any():
            taken[edge[hops <= 1]], n_edges = True, n_edges - lost
            chosen.append(m)
    return np.array(chosen, np.intp), near
