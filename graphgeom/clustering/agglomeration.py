"""CURE's inner loop: merge the two clusters whose shrunken representatives are nearest.

Each representative keeps a fixed place in a k-d tree; merging moves or vacates places and refits
the boxes above them. A cluster remembers its nearest and searches again only when it comes up for
merging and finds that one gone. That is exact, since the newer of any two clusters has seen the
older.
"""

from typing import NamedTuple

import numpy as np

from graphgeom._runtime import jit, progress
from graphgeom.clustering.representatives import Scatter, is_scattered
from graphgeom.graphs.search import LEAF_SIZE, nearest_neighbors
from graphgeom.graphs.tree import MIXED, Tree, build_tree, precedes, search_tree

MERGES_PER_CALL = 64  # Ctrl-C is heard between calls.
GONE = -1


class Clusters(NamedTuple):
    """Clusters, with their representatives before shrinking."""

    names: np.ndarray  # each cluster's node in the merge tree
    sizes: np.ndarray
    means: np.ndarray
    points: np.ndarray  # the representatives
    owners: np.ndarray  # the cluster of each representative, ascending

    def keep(self, keep: np.ndarray) -> Clusters:
        """Only the clusters marked in ``keep``."""
        held = (self.owners != GONE) & keep[self.owners]
        owners = (np.cumsum(keep) - 1)[self.owners[held]]
        order = np.argsort(owners, kind="stable")
        kept = self.names[keep], self.sizes[keep], self.means[keep]
        return Clusters(*kept, self.points[held][order], owners[order])


class Merges(NamedTuple):
    """What each merge joined and made."""

    children: np.ndarray
    distances: np.ndarray
    sizes: np.ndarray
    means: np.ndarray


class _Places(NamedTuple):
    """Where the representatives are: in their clusters' lists, and in the tree."""

    first: np.ndarray  # of each cluster
    following: np.ndarray  # the next of the same cluster, or GONE
    place: np.ndarray
    leaf: np.ndarray
    parent: np.ndarray  # of each node of the tree


class _Queue(NamedTuple):
    """Each cluster's nearest, as last seen, in a tournament for the shortest distance."""

    squares: np.ndarray
    nearest: np.ndarray
    nearest_name: np.ndarray
    winners: np.ndarray  # a binary tree whose second half lists the clusters


def merge_down(
    clusters: Clusters, n_merges: int, first_name: int, rule: Scatter, shrink: float
) -> tuple[Clusters, Merges]:
    """Make ``n_merges`` merges, naming the new clusters from ``first_name`` up."""
    clusters = Clusters(*(part.copy() for part in clusters))
    merges = Merges(
        np.empty((n_merges, 2), np.int64),
        np.empty(n_merges),
        np.empty(n_merges, np.int64),
        np.empty((n_merges, clusters.means.shape[1])),
    )
    if not n_merges:
        return clusters, merges
    shrunken = clusters.points + shrink * (clusters.means[clusters.owners] - clusters.points)
    tree = build_tree(shrunken, LEAF_SIZE, clusters.owners.astype(np.int32))
    tree.nodes[:, 4] = MIXED  # Owners change, so no node can be skipped as one cluster's.
    state = clusters, tree, _places(clusters, tree), _queue(clusters, shrunken), merges
    for start in progress(range(0, n_merges, MERGES_PER_CALL), "merging"):
        _merge(*state, start, min(start + MERGES_PER_CALL, n_merges), first_name, rule, shrink)
    return clusters.keep(clusters.names != GONE), merges


def _places(clusters: Clusters, tree: Tree) -> _Places:
    owners = clusters.owners
    following = np.where(np.diff(owners, append=GONE) == 0, np.arange(1, len(owners) + 1), GONE)
    place, leaves = np.argsort(tree.order), tree.leaves
    leaf = leaves[np.searchsorted(tree.nodes[leaves, 0], place, side="right") - 1]
    # Nodes are stored in the order of their parents, two by two.
    parent = np.r_[GONE, np.flatnonzero(tree.nodes[:, 2]).repeat(2)]
    return _Places(np.flatnonzero(np.diff(owners, prepend=GONE)), following, place, leaf, parent)


def _queue(clusters: Clusters, shrunken: np.ndarray) -> _Queue:
    owners, n_clusters = clusters.owners, len(clusters.names)
    distances, found = (part[:, 0] for part in nearest_neighbors(shrunken, 1, groups=owners))
    best = np.lexsort((distances, owners))[np.searchsorted(owners, np.arange(n_clusters))]
    nearest, winners = owners[found[best]], np.tile(np.arange(n_clusters), 2)
    return _Queue(distances[best] ** 2, nearest, clusters.names[nearest], winners)


@jit
def _merge(
    clusters: Clusters,
    tree: Tree,
    places: _Places,
    queue: _Queue,
    merges: Merges,
    start: int,
    stop: int,
    first_name: int,
    rule: Scatter,
    shrink: float,
) -> None:
    names, sizes, means = clusters.names, clusters.sizes, clusters.means
    depth = len(tree.nodes) + 1
    scratch = np.empty(depth, np.int32), np.empty(depth), np.empty(LEAF_SIZE)
    for match in range(len(names) - 1 if start == 0 else 0, 0, -1):
        _play(queue, match)
    step = start
    while step < stop:
        u = queue.winners[1]
        v = queue.nearest[u]
        if names[v] == queue.nearest_name[u]:
            merges.children[step, 0], merges.children[step, 1] = names[u], names[v]
            merges.distances[step] = np.sqrt(queue.squares[u])
            merges.sizes[step] = sizes[u] = sizes[u] + sizes[v]
            for j in range(means.shape[1]):
                means[u, j] += (means[v, j] - means[u, j]) * (sizes[v] / sizes[u])
                merges.means[step, j] = means[u, j]
            names[u], names[v] = first_name + step, GONE
            _choose_representatives(clusters, places, u, v, rule, tree, shrink)
            _enter(queue, v, np.inf)
            step += 1
        _find_nearest(clusters, tree, places, queue, u, scratch)


@jit(inline="always")
def _play(queue: _Queue, match: int) -> None:
    a, b = queue.winners[2 * match], queue.winners[2 * match + 1]
    queue.winners[match] = a if precedes(queue.squares[a], a, queue.squares[b], b) else b


@jit
def _enter(queue: _Queue, cluster: int, square: float) -> None:
    queue.squares[cluster] = square
    match = (len(queue.squares) + cluster) // 2
    while match:
        _play(queue, match)
        match //= 2


@jit(inline="always")
def _find_nearest(
    clusters: Clusters, tree: Tree, places: _Places, queue: _Queue, cluster: int, scratch: tuple
) -> None:
    query, group = np.empty((1, len(tree.columns))), np.empty(1, np.int32)
    square, found = np.empty((1, 1)), np.empty((1, 1), np.int32)
    group[0], square[0, 0], found[0, 0] = cluster, np.inf, GONE
    point = places.first[cluster]
    while point != GONE:  # Each search starts from the best so far.
        for j in range(query.shape[1]):
            query[0, j] = tree.columns[j, places.place[point]]
        search_tree(tree, query, group, 2.0, square, found, *scratch)
        point = places.following[point]
    queue.nearest[cluster] = clusters.owners[found[0, 0]]
    queue.nearest_name[cluster] = clusters.names[queue.nearest[cluster]]
    _enter(queue, cluster, square[0, 0])


@jit(inline="always")
def _choose_representatives(
    clusters: Clusters, places: _Places, u: int, v: int, rule: Scatter, tree: Tree, shrink: float
) -> None:
    """Give ``u`` the best scattered of its own and ``v``'s representatives; vacate the rest."""
    pool, size = np.empty(2 * rule.limit, np.int64), 0
    for cluster in (u, v):
        point = places.first[cluster]
        while point != GONE:
            pool[size], point = point, places.following[point]
            size += 1
    count = _scatter_first(clusters.points, pool[:size], clusters.means[u], rule)
    places.first[u] = pool[0]
    for i in range(size):
        point, place = pool[i], places.place[pool[i]]
        places.following[point] = pool[i + 1] if i + 1 < count else GONE
        tree.groups[place] = clusters.owners[point] = u if i < count else GONE
        for j in range(len(tree.columns)):
            x = clusters.points[point, j]
            tree.columns[j, place] = (
                x + shrink * (clusters.means[u, j] - x) if i < count else np.inf
            )
        _refit(tree, places.parent, places.leaf[point])


@jit
def _scatter_first(points: np.ndarray, pool: np.ndarray, mean: np.ndarray, rule: Scatter) -> int:
    """Bring the points that ``rule`` chooses to the front of ``pool``; return their number."""
    gaps, second_square = np.empty(len(pool)), 0.0
    for count in range(min(len(pool), rule.limit)):
        latest = points[pool[count - 1]] if count else mean
        best = count
        for i in range(count, len(pool)):
            square = 0.0
            for j in range(len(mean)):
                square += (points[pool[i], j] - latest[j]) ** 2
            square = -square if rule.from_centre and not count else square
            gaps[i] = min(gaps[i], square) if count > 1 else square
            best = i if gaps[i] > gaps[best] else best
        if count and not is_scattered(gaps[best], second_square, count, rule.theta):
            return count
        second_square = gaps[best] if count == 1 else second_square
        pool[count], pool[best], gaps[best] = pool[best], pool[count], gaps[count]
    return min(len(pool), rule.limit)


@jit
def _refit(tree: Tree, parents: np.ndarray, node: int) -> None:
    """Fit a leaf's box to its occupied places, and the boxes above it as far as they change."""
    changed = True
    while changed and node != GONE:
        changed, child = False, tree.nodes[node, 2]
        for j in range(len(tree.columns)):
            low, high = np.inf, -np.inf
            if child:
                low = min(tree.boxes[child, 0, j], tree.boxes[child + 1, 0, j])
                high = max(tree.boxes[child, 1, j], tree.boxes[child + 1, 1, j])
            else:
                for x in tree.columns[j, tree.nodes[node, 0] : tree.nodes[node, 1]]:
                    low, high = min(low, x), max(high, x if x < np.inf else high)
            changed |= low != tree.boxes[node, 0, j] or high != tree.boxes[node, 1, j]
            tree.boxes[node, 0, j], tree.boxes[node, 1, j] = low, high
        node = parents[node]
