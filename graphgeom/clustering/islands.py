"""Islands: well-parted groups so small that their neighbour lists run on into other clusters."""

from collections import Counter

import numpy as np

from graphgeom.clustering.spacing import Spacing
from graphgeom.graphs.arrays import GraphArrays

MIN_ISLAND = 3  # Chance often puts two rows close together.
MOAT = 3.0  # The gap around an island, in widths of the island and in spacings of the far shore.


def part_islands(arrays: GraphArrays, spacing: Spacing) -> GraphArrays:
    """The graph without the edges that leave an island, or ``arrays`` itself if it has none.

    A stray whose nearest node is on an island belongs to it.
    """
    islands = _remote(arrays, spacing, _tight_groups(arrays, spacing))
    if not islands:
        return arrays
    owners = np.zeros(arrays.n_nodes, int)
    for number, island in enumerate(islands, 1):
        owners[island] = number
    nearest = arrays.lengths <= spacing.shortest[arrays.sources, 0]
    owners[arrays.sources[nearest]] = owners[arrays.indices[nearest]]
    return arrays.keep_edges(owners[arrays.sources] == owners[arrays.indices])


def _tight_groups(arrays: GraphArrays, spacing: Spacing) -> list[list[int]]:
    """The groups in which each node has edges to all the others, and then only far longer ones."""
    inner, outer = spacing.shortest[:, MIN_ISLAND - 2 : -1], spacing.shortest[:, MIN_ISLAND - 1 :]
    nodes, ranks = np.nonzero((outer > MOAT * inner) & (outer < np.inf))
    votes: Counter[frozenset[int]] = Counter()
    for node, radius in zip(nodes.tolist(), inner[nodes, ranks].tolist(), strict=True):
        row = slice(*arrays.indptr[node : node + 2].tolist())
        votes[frozenset([node, *arrays.indices[row][arrays.lengths[row] <= radius].tolist()])] += 1
    # The largest come last, so that an island stays whole if a smaller one lies within it.
    return sorted((list(group) for group, n in votes.items() if n == len(group)), key=len)


def _remote(arrays: GraphArrays, spacing: Spacing, groups: list[list[int]]) -> list[list[int]]:
    """The groups whose gap is wider than chance leaves, on the far shore and in the whole graph."""
    if not groups:
        return []
    steps, inverse_dimension = spacing.shortest[:, MIN_ISLAND - 2], spacing.inverse_dimension
    usual_step, usual_power = np.median(steps), inverse_dimension.mean()

    def is_remote(group: list[int]) -> bool:
        entries = np.concatenate([np.arange(*arrays.indptr[node : node + 2]) for node in group])
        entries = entries[(arrays.indices[entries, None] != group).all(axis=1)]
        gap, shore = arrays.lengths[entries].min(), arrays.indices[entries]
        # Among n random rows in d dimensions, the widest gaps are (2 log n) ** (1 / d) steps.
        power = min(max(usual_power, inverse_dimension[shore].mean()), 1)
        widest = max(MOAT, (2 * np.log(arrays.n_nodes)) ** power)
        return gap > widest * usual_step and gap > widest * np.median(steps[shore])

    return [group for group in groups if is_remote(group)]
