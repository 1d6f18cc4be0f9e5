"""Clusters from pieces of a graph: merge the best linked, but never across a valley or a neck."""

import heapq

import numpy as np
from scipy.sparse import csr_array, triu

from graphgeom._runtime import progress
from graphgeom.clustering.coarsening import MAX_PIECES, coarsen, contract
from graphgeom.clustering.communities import louvain, move_nodes
from graphgeom.clustering.islands import part_islands
from graphgeom.clustering.links import Weights, weigh
from graphgeom.clustering.necks import has_neck, neck_trust
from graphgeom.clustering.valleys import has_valley, lay_out
from graphgeom.graphs.arrays import GraphArrays
from graphgeom.graphs.partition import members, renumber

# Above modularity's usual 1, since pieces can be merged later but never split.
RESOLUTION = 1.7
REGROWTH = 1.5  # A parted pair is tested again last of all, unless one has grown by this factor.


def natural_clusters(arrays: GraphArrays, weights: Weights) -> np.ndarray:
    """Label the nodes so that nodes or edges thin out between any two adjacent clusters."""
    if (parted := part_islands(arrays, weights.spacing)) is not arrays:
        arrays, weights = parted, weigh(parted)
    trust = neck_trust(arrays, weights.spacing)
    labels = _merge_to_valleys(arrays, weights, *_pieces(weights, trust), trust)
    # A community may straddle a border, so nodes change sides once the clusters are known.
    return move_nodes(weights.affinity, labels) if trust else labels


def merge_to_count(affinity: csr_array, labels: np.ndarray, n_clusters: int) -> np.ndarray:
    """Merge adjacent clusters down to ``n_clusters``, each time losing the least modularity.

    The graph must have no more components than that.
    """
    links, targets = contract(affinity, labels), np.arange(labels.max() + 1)
    while links.shape[0] > n_clusters:
        volumes, pairs = links.sum(axis=1), triu(links, 1, "coo")
        best = np.argmax(pairs.data - volumes[pairs.row] * volumes[pairs.col] / volumes.sum())
        groups = np.arange(len(volumes))
        groups[pairs.col[best]] = pairs.row[best]
        groups = renumber(groups)
        links, targets = contract(links, groups), groups[targets]
    return targets[labels]


def _pieces(weights: Weights, trust: float) -> tuple[np.ndarray, csr_array]:
    """Each node's piece, and the pieces' links. The less a thin cut means, the smaller they are."""
    communities, links = np.arange(len(weights.degrees)), weights.links
    if trust:
        communities = louvain(weights.affinity, RESOLUTION / trust)
        links = contract(links, communities)
    pieces, links = coarsen(links, MAX_PIECES, pair_lone=True)
    return pieces[communities], links


def _merge_to_valleys(
    arrays: GraphArrays, weights: Weights, pieces: np.ndarray, links: csr_array, trust: float
) -> np.ndarray:
    pairs = _Pairs(links, np.bincount(pieces, weights.degrees), trust)
    terrain, places = lay_out(arrays, weights.affinity.data, weights.spacing, pieces)
    labels, nodes, total = terrain.labels, members(terrain.labels), weights.degrees.sum()
    for pair in progress(iter(pairs.pop, None), "merging"):
        small, large = sorted(
            pair, key=lambda cluster: (len(nodes[cluster]), pairs.volumes[cluster])
        )
        sides = terrain, nodes[small], nodes[large]
        chance = pairs.volumes[small] * pairs.volumes[large] / total
        if (trust and has_neck(*sides, chance, trust)) or has_valley(*sides):
            pairs.part(small, large)
        else:
            labels[nodes[small]] = large
            nodes[large], nodes[small] = np.concatenate([nodes[large], nodes[small]]), labels[:0]
            pairs.merge(small, large)
    return labels[places]


class _Pairs:
    """Adjacent clusters, best linked first. A pair comes up again whenever one of them grows."""

    def __init__(self, links: csr_array, volumes: np.ndarray, trust: float) -> None:
        self.trust = trust
        self.volumes = volumes.tolist()
        self.versions = [0] * len(volumes)
        self.links: list[dict[int, float]] = [{} for _ in volumes]
        self.parted: dict[tuple[int, int], float] = {}  # the first one's volume at the time
        self.heap: list[tuple[bool, float, int, int, int, int]] = []
        upper = triu(links, 1, "coo")
        for a, b, link in zip(
            upper.row.tolist(), upper.col.tolist(), upper.data.tolist(), strict=True
        ):
            self.links[a][b] = self.links[b][a] = link
            self._push(a, b)

    def pop(self) -> tuple[int, int] | None:
        while self.heap:
            _, _, a, b, *versions = heapq.heappop(self.heap)
            if versions == [self.versions[a], self.versions[b]]:
                return a, b
        return None

    def part(self, a: int, b: int) -> None:
        self.parted[a, b], self.parted[b, a] = self.volumes[a], self.volumes[b]

    def merge(self, source: int, target: int) -> None:
        self.volumes[target] += self.volumes[source]
        self.versions[source] += 1
        self.versions[target] += 1
        for other, link in self.links[source].items():
            del self.links[other][source]
            if other != target:
                link += self.links[target].get(other, 0.0)
                self.links[target][other] = self.links[other][target] = link
        for other in self.links[target]:
            self._push(target, other)

    def _push(self, a: int, b: int) -> None:
        # The root of a volume stands for its surface. In a small world the larger one's counts too,
        # since it touches every cluster and would swallow them piece by piece.
        small, large = sorted((self.volumes[a], self.volumes[b]))
        strength = self.links[a][b] / (small * large**self.trust) ** 0.5
        waits = (a, b) in self.parted and all(
            self.volumes[one] < REGROWTH * self.parted[one, other]
            for one, other in ((a, b), (b, a))
        )
        heapq.heappush(self.heap, (waits, -strength, a, b, self.versions[a], self.versions[b]))
