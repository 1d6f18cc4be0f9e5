"""Gathering a graph's nodes into small, tightly linked pieces."""

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from graphgeom._runtime import jit

# A dense eigensolver is quick up to this size, and each piece costs about one test for a valley.
MAX_PIECES = 1000
# Far above rounding error and far below any real difference. Were ties between links broken by
# number, a lattice would collapse into one long chain.
TIE_BREAK = 1e-9


def coarsen(
    links: csr_array, limit: int, *, pair_lone: bool = False
) -> tuple[np.ndarray, csr_array]:
    """Join nodes along their strongest links until at most ``limit`` pieces still have a link.

    Each round moves only the half of the pieces that lean most on one neighbour, so a group behind
    a bottleneck stays apart, however small. With ``pair_lone``, a first round moves every
    node that has no link to itself.

    Returns each node's piece, and the sums of the links within and between pieces.
    """
    pieces = np.arange(links.shape[0])
    while True:
        size = links.shape[0]
        partners, shares = np.arange(size), np.zeros(size)
        noise = 1 + TIE_BREAK * np.random.default_rng(0).random(size)
        _strongest(*kernel_form(links), noise, partners, shares)
        movers = np.flatnonzero(shares)
        if pair_lone:
            movers = movers[links.diagonal()[movers] == 0]
            if not len(movers):
                return coarsen(links, limit)
        elif len(movers) <= limit:
            return pieces, links
        else:
            movers = np.argpartition(-shares, len(movers) // 2)[: len(movers) // 2]
        moves = coo_array((np.ones(len(movers)), (movers, partners[movers])), shape=links.shape)
        groups = connected_components(moves, directed=False)[1]
        pieces, links, pair_lone = groups[pieces], contract(links, groups), False


def contract(links: csr_array, groups: np.ndarray) -> csr_array:
    """The sums of the links within and between groups of nodes."""
    n_groups, groups = groups.max() + 1, groups.astype(np.int32, copy=False)
    nodes = np.argsort(groups.astype(np.min_scalar_type(n_groups)), kind="stable")
    size = min(links.nnz, int(n_groups) ** 2)
    sums = np.zeros(size), np.empty(size, np.int32), np.zeros(n_groups + 1, np.int64)
    _add_up(*kernel_form(links), groups, nodes, np.full(n_groups, -1), *sums)
    return csr_array((*sums[:2], sums[2].astype(links.indptr.dtype)), (n_groups, n_groups))


def kernel_form(links: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A matrix's three arrays, always of the same types, so that kernels are compiled once."""
    return links.indptr.astype(np.int64), links.indices.astype(np.int32, copy=False), links.data


@jit
def _add_up(
    indptr: np.ndarray,
    indices: np.ndarray,
    links: np.ndarray,
    groups: np.ndarray,
    nodes: np.ndarray,
    slots: np.ndarray,
    sums: np.ndarray,
    targets: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Fill a row of ``sums`` for each group. None is empty, and ``nodes`` lists them in order."""
    count = 0
    for node in nodes:
        for entry in range(indptr[node], indptr[node + 1]):
            other = groups[indices[entry]]
            if slots[other] < starts[groups[node]]:
                slots[other], targets[count] = count, other
                count += 1
            sums[slots[other]] += links[entry]
        starts[groups[node] + 1] = count


@jit
def _strongest(
    indptr: np.ndarray,
    indices: np.ndarray,
    links: np.ndarray,
    noise: np.ndarray,
    partners: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Find each node's most strongly linked neighbour, and that link's share of all it has."""
    for node in range(len(partners)):
        best = total = 0.0
        for entry in range(indptr[node], indptr[node + 1]):
            other = indices[entry]
            total += links[entry]
            if other != node and links[entry] * noise[other] > best:
                best, partners[node] = links[entry] * noise[other], other
        shares[node] = best / total if best else 0.0
