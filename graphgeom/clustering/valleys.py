"""The test for a valley between two adjacent clusters.

A node's *depth* is its distance, along the graph, from the border between the two. Laid out by
depth, one cluster to the left and one to the right, the nodes form a sample on a line. A gap, a
neck and a dip in density all show there in the same way, in any dimension: as a window around the
border that holds fewer nodes per unit of depth than the windows on both sides of it.
"""

from typing import NamedTuple

import numpy as np

from graphgeom._runtime import jit
from graphgeom.clustering.heap import pop, push
from graphgeom.clustering.spacing import Spacing
from graphgeom.graphs.arrays import GraphArrays

VALLEY_RATIO = 0.9  # A dip to more than this share of its slopes is no valley, however certain.
# The log-likelihood ratio needed on each side, and the charge for each factor e in the number of
# windows of that size that were open to choice: along a long strand, chance makes wide gaps.
EVIDENCE, SEARCH_CHARGE = 3.0, 3.0
NARROWEST = 2.0  # In spacings. Narrower windows see the layers in which paths reach the nodes.
# Among random rows a border finds chance gaps to run through. This share of the shortest edges is
# taken off every depth to close them; it fades as the rows get more even.
BORDER_GAP = 1 / 3
SLOPE_REACH = 4.0  # In valley widths. Nodes farther off say nothing about this border.
# Of the larger cluster, this many times the smaller's nodes are visited, and at least so many.
SIZE_REACH, MIN_REACH = 2, 200
RANK_GROWTH = 1.3  # Windows end at ranks that grow by this factor.
BORDER_NODES = 10  # The shallowest nodes, whose spacing stands for the border's.
MIN_NODES = 8  # Fewer nodes cannot be a cluster.


class Terrain(NamedTuple):
    """A graph with its current clusters. The test leaves all as it found it."""

    indptr: np.ndarray
    indices: np.ndarray
    lengths: np.ndarray
    affinity: np.ndarray
    labels: np.ndarray
    scratch: np.ndarray  # infinite between uses
    spacing: tuple[np.ndarray, np.ndarray, float]  # shortest edges, typical ones, and dispersion
    keys: np.ndarray  # room for a heap
    items: np.ndarray


class _Side(NamedTuple):
    depths: np.ndarray  # at each of the ranks
    ranks: np.ndarray
    narrowest: float
    searched: int  # the nodes among which such a window could have arisen


_RANKS = np.unique(np.round(RANK_GROWTH ** np.arange(90)).astype(np.int64)) - 1


def lay_out(
    arrays: GraphArrays, affinity: np.ndarray, spacing: Spacing, labels: np.ndarray
) -> tuple[Terrain, np.ndarray]:
    """A terrain, and each node's place in it. Clusters lie together, so walks stay in the cache."""
    order = np.argsort(labels, kind="stable")
    places, degrees = np.empty(len(order), np.int32), arrays.degrees[order]
    places[order] = np.arange(len(order))
    indptr = np.r_[0, np.cumsum(degrees)]
    entries = np.repeat(arrays.indptr[order] - indptr[:-1], degrees)
    entries += np.arange(len(entries))
    edges = places[arrays.indices[entries]], arrays.lengths[entries], affinity[entries]
    nearest = np.nan_to_num(spacing.shortest[order, 0], posinf=0.0)
    near, scratch = (
        (nearest, spacing.typical[order], spacing.dispersion),
        np.full(len(order), np.inf),
    )
    heap = np.empty(len(entries)), np.empty(len(entries), np.int64)
    return Terrain(indptr, *edges, labels[order].astype(np.int32), scratch, near, *heap), places


def has_valley(terrain: Terrain, smaller: np.ndarray, larger: np.ndarray) -> bool:
    """Whether a valley parts the clusters with these nodes. The work follows the smaller's size."""
    if len(smaller) < MIN_NODES:
        return False
    labels = terrain.labels
    pair = int(labels[smaller[0]]), int(labels[larger[0]])
    rim = _find_rim(terrain, smaller, pair[1])
    before = labels[rim]
    labels[rim] = np.where(_lean(terrain, rim, *pair) > 0, *pair)
    reach = max(SIZE_REACH * len(smaller), MIN_REACH)
    walks = [_walk(terrain, rim, own, other, reach) for own, other in (pair, pair[::-1])]
    labels[rim] = before
    if min(len(nodes) for nodes, _ in walks) < MIN_NODES:
        return False
    # A chance clump could have lain anywhere in the larger cluster.
    left = _side(walks[0], (len(smaller) + len(larger)) // 2, terrain)
    right = _side(walks[1], len(larger), terrain)
    return _scan(left, right, dispersion=terrain.spacing[2])


def nodes_near(terrain: Terrain, smaller: np.ndarray, other: int, limit: int) -> np.ndarray:
    """At most ``limit`` nodes of the cluster ``other``: those nearest to the nodes ``smaller``."""
    rim = _find_rim(terrain, smaller, other)
    return _walk(terrain, rim, other, int(terrain.labels[smaller[0]]), limit)[0]


def _side(walk: tuple[np.ndarray, np.ndarray], searched: int, terrain: Terrain) -> _Side:
    (nodes, depths), (nearest, typical, dispersion) = walk, terrain.spacing
    border = nodes[:BORDER_NODES]
    ranks = np.minimum(_RANKS[: _RANKS.searchsorted(len(nodes) - 1) + 1], len(nodes) - 1)
    gap = BORDER_GAP * dispersion**2 * nearest[border].sum() / len(border)
    narrowest = NARROWEST * typical[border].sum() / len(border)
    return _Side(np.maximum(depths[ranks] - gap, 0), ranks, narrowest, searched)


@jit
def _find_rim(terrain: Terrain, nodes: np.ndarray, other: int) -> np.ndarray:
    """Both ends of the edges from ``nodes`` to the cluster ``other``."""
    indptr, indices, labels, seen = terrain.indptr, terrain.indices, terrain.labels, terrain.scratch
    rim = []
    for node in nodes:
        for entry in range(indptr[node], indptr[node + 1]):
            if labels[indices[entry]] == other:
                for end in (np.int64(node), np.int64(indices[entry])):
                    if seen[end]:
                        seen[end] = 0
                        rim.append(end)
    found = np.empty(len(rim), np.int64)
    for i in range(len(rim)):
        found[i], seen[rim[i]] = rim[i], np.inf
    return found


@jit
def _lean(terrain: Terrain, rim: np.ndarray, own: int, other: int) -> np.ndarray:
    """Each node's lean to ``own`` after two steps of diffusion. A ragged border hides dips."""
    indptr, indices, _, affinity, labels, latest = terrain[:6]
    lean = np.empty(len(rim))
    for step in range(2):
        for i in range(len(rim)):
            total = weight = 0.0
            for entry in range(indptr[rim[i]], indptr[rim[i] + 1]):
                node = indices[entry]
                if labels[node] == own or labels[node] == other:
                    side = 1.0 if labels[node] == own else -1.0
                    total += affinity[entry] * (latest[node] if latest[node] < np.inf else side)
                    weight += affinity[entry]
            lean[i] = total / weight
        for i in range(len(rim)):
            latest[rim[i]] = np.inf if step else lean[i]
    return lean


def _walk(
    terrain: Terrain, rim: np.ndarray, own: int, other: int, limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """The shallowest nodes of ``own`` and their depths, by Dijkstra's method from mid-edge."""
    nodes, depths = np.empty(limit, np.int64), np.empty(limit)
    count = _settle(terrain, rim, own, other, nodes, depths)
    terrain.scratch[nodes[:count]] = np.inf
    return nodes[:count], depths[:count]


@jit
def _settle(
    terrain: Terrain, rim: np.ndarray, own: int, other: int, nodes: np.ndarray, depths: np.ndarray
) -> int:
    """Fill ``nodes`` and ``depths`` as far as the cluster allows, and return how far."""
    indptr, indices, lengths, _, labels, best, _, keys, items = terrain
    size = count = np.int64(0)
    for node in rim:
        for entry in range(indptr[node], indptr[node + 1]):
            inner, outer = node, np.int64(indices[entry])
            if labels[inner] == other:
                inner, outer = outer, inner
            if labels[inner] == own and labels[outer] == other and lengths[entry] / 2 < best[inner]:
                best[inner] = lengths[entry] / 2
                size = push(keys, items, size, best[inner], inner)
    while size and count < len(nodes):
        depth, node = keys[0], items[0]
        size = pop(keys, items, size)
        if depth == best[node]:
            nodes[count], depths[count] = node, depth
            count += 1
            for entry in range(indptr[node], indptr[node + 1]):
                inner = np.int64(indices[entry])
                if depth + lengths[entry] < best[inner] and labels[inner] == own:
                    best[inner] = depth + lengths[entry]
                    size = push(keys, items, size, best[inner], inner)
    for i in range(size):
        best[items[i]] = np.inf
    return int(count)


@jit
def _scan(left: _Side, right: _Side, dispersion: float) -> bool:
    """Whether some window across the border has a slope rising on both sides."""
    for i in range(len(left.ranks)):
        for j in range(len(right.ranks)):
            width, count = left.depths[i] + right.depths[j], left.ranks[i] + right.ranks[j] + 1
            if (
                width >= min(left.narrowest, right.narrowest)
                and _rises(left, i, count, width, dispersion)
                and _rises(right, j, count, width, dispersion)
            ):
                return True
    return False


@jit
def _rises(side: _Side, start: int, count: int, width: float, dispersion: float) -> bool:
    """Whether a window from ``start`` outwards is surely denser than the valley's."""
    for end in range(start + 1, len(side.ranks)):
        span = max(side.depths[end] - side.depths[start], side.narrowest)
        if span > SLOPE_REACH * width and end > start + 1:
            break
        held = side.ranks[end] - side.ranks[start]
        expected = (count + held) * VALLEY_RATIO * width / (VALLEY_RATIO * width + span)
        if count < expected:
            evidence = count * np.log(count / expected)
            evidence += held * np.log(held / (count + held - expected))
            if evidence / dispersion > EVIDENCE + SEARCH_CHARGE * np.log(
                max(side.searched / held, 1)
            ):
                return True
    return False
