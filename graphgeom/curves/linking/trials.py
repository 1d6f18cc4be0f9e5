"""What each move would add to the score, found by fitting only the network around it.

Each move gets a patch: a copy of the edges near it, with their cells, pinned where it was cut out.
Many patches together are one network, which is fitted once as it is and once after the moves.
"""

from typing import NamedTuple

import numpy as np

from graphgeom._runtime import jit, map_blocks
from graphgeom.curves.geometry import ranges
from graphgeom.curves.linking.moves import NO_LINK, Moves, Proposer
from graphgeom.curves.nearest import to_edge
from graphgeom.curves.schema import Network
from graphgeom.curves.score.contacts import twin_prices
from graphgeom.curves.score.model import Prices, fit_network
from graphgeom.graphs.partition import sort_by_label

HOPS = 4  # In edges: how far a move is felt.
BLOCK_MOVES = 512


class Trials(NamedTuple):
    """Each move's gain, and the edges of its patch: from ``bounds[m]`` to ``bounds[m + 1]``."""

    gain: np.ndarray
    bounds: np.ndarray
    edge: np.ndarray
    hops: np.ndarray  # from the edges that the move touches


def try_moves(proposer: Proposer, moves: Moves, prices: Prices) -> Trials:
    fit, network = proposer.fit, proposer.network
    bounds, edge, hops = _patches(network, moves, proposer.twin)
    by_edge = sort_by_label(fit.feet.edge, len(network.edges))

    def of_block(block: slice) -> np.ndarray:
        own = bounds[block.start : block.stop + 1]
        return _gains(
            proposer,
            moves.take(np.r_[block]),
            edge[own[0] : own[-1]],
            own - own[0],
            by_edge,
            prices,
        )

    gains = map_blocks(of_block, len(moves.u), BLOCK_MOVES, "moves")
    strand = network.strand[moves.start]
    dropped = (moves.stop - moves.start == np.diff(network.offsets)[strand]) & (
        moves.pieces == NO_LINK
    )
    gain = np.concatenate([np.zeros(0), *gains]) + dropped * twin_prices(network)[strand]
    return Trials(gain, bounds, edge, hops)


def _patches(
    network: Network, moves: Moves, twin: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A patch grows from the edges that its move removes or joins, and from their twins."""
    move, removed = ranges(moves.start, moves.stop)
    linked, dropped = np.flatnonzero(moves.pieces != NO_LINK), moves.pieces[move] == NO_LINK
    vertices = np.concatenate(
        [moves.u[linked], moves.v[linked], *twin[network.edges[removed[dropped]]].T]
    )
    owners = np.concatenate([linked, linked, move[dropped], move[dropped]])[vertices >= 0]
    order, first = sort_by_label(np.concatenate([move, owners]), len(moves.u))
    seeds = np.concatenate([removed, network.edge_at[vertices[vertices >= 0]]])[order]
    bounds, room = np.zeros(len(first), np.intp), 16 * len(seeds) + 2 * len(network.edges)
    while True:
        edge, hops = np.empty((2, room), np.intp)
        if _grow(network.around, seeds, first, np.full(len(network.edges), -1), bounds, edge, hops):
            return bounds, edge[: bounds[-1]], hops[: bounds[-1]]
        room *= 4


def _gains(
    proposer: Proposer,
    moves: Moves,
    edge: np.ndarray,
    bounds: np.ndarray,
    by_edge: tuple[np.ndarray, np.ndarray],
    prices: Prices,
) -> np.ndarray:
    fit, network, (order, first), n_moves = proposer.fit, proposer.network, by_edge, len(moves.u)
    n_vertices, trial = len(network.vertices), np.arange(n_moves).repeat(np.diff(bounds))
    keys, edges = np.unique(trial[:, None] * n_vertices + network.edges[edge], return_inverse=True)
    vertex = keys % n_vertices
    pinned = network.pinned[vertex] | (np.bincount(edges.ravel()) != network.degrees[vertex])
    before = Network.of(network.vertices[vertex], edges, pinned)
    home, rows = ranges(first[edge], first[edge + 1])
    cells, cell_trial = fit.cells.take(order[rows]), trial[home]

    def scores(patches: Network, edge_trial: np.ndarray, start: np.ndarray) -> np.ndarray:
        place = np.full(len(patches.source) + 1, -1)
        place[patches.source] = np.arange(len(patches.source))
        found = fit_network(patches, cells, prices, start=place[start][home])
        ends = np.zeros(len(patches.vertices))
        ends[: len(vertex)] = proposer.contacts[vertex]
        ends[len(vertex) : len(vertex) + n_moves] = proposer.contacts[moves.u][
            : len(ends) - len(vertex)
        ]
        price = found.price + (ends * patches.free)[patches.edges].sum(axis=1)
        price = np.bincount(edge_trial[patches.source], price, n_moves)
        return np.bincount(cell_trial, found.gain, n_moves) - price

    kept = (edge < moves.start[trial]) | (edge >= moves.stop[trial])
    u, v = (keys.searchsorted(np.arange(n_moves) * n_vertices + w) for w in (moves.u, moves.v))
    after, link = moves._replace(u=u, v=np.where(moves.v < 0, -1, v)).apply(before, edges[kept])
    heir = np.arange(len(edge))
    _inherit(before.vertices, edges, bounds, trial, kept, heir)
    start = np.append(kept.cumsum() - 1, -1)[heir]
    return scores(after, np.append(trial[kept], link), start) - scores(
        before, trial, np.arange(len(edge))
    )


@jit
def _grow(
    around: np.ndarray,
    seeds: np.ndarray,
    first: np.ndarray,
    stamp: np.ndarray,
    bounds: np.ndarray,
    edge: np.ndarray,
    hops: np.ndarray,
) -> bool:
    """Search breadth first from each move's seeds, and say whether there was room for all."""
    count = 0
    for move in range(len(first) - 1):
        if count + len(stamp) > len(edge):
            return False
        for seed in seeds[first[move] : first[move + 1]]:
            if stamp[seed] != move:
                stamp[seed], edge[count], hops[count] = move, seed, 0
                count += 1
        at = bounds[move]
        while at < count and hops[at] < HOPS:
            for own in range(2 * edge[at], 2 * edge[at] + 2):
                half = around[own]
                while half != own:
                    if stamp[half >> 1] != move:
                        stamp[half >> 1], edge[count], hops[count] = move, half >> 1, hops[at] + 1
                        count += 1
                    half = around[half]
            at += 1
        bounds[move + 1] = count
    return True


@jit
def _inherit(
    vertices: np.ndarray,
    edges: np.ndarray,
    bounds: np.ndarray,
    trial: np.ndarray,
    kept: np.ndarray,
    heir: np.ndarray,
) -> None:
    """For each removed edge, the nearest of its patch that stays, or -1."""
    for e in range(len(edges)):
        if not kept[e]:
            best, heir[e] = np.inf, -1
            for other in range(bounds[trial[e]], bounds[trial[e] + 1]):
                square = to_edge(vertices, edges, other, vertices, edges[e, 0])[1]
                square += to_edge(vertices, edges, other, vertices, edges[e, 1])[1]
                if kept[other] and square < best:
                    best, heir[e] = square, other
