"""The search for the nodes whose vote gives all others the widest margins."""

import math
from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np

from graphgeom._parameters import Seed, Whole, check_parameter, make_rng
from graphgeom._runtime import jit, progress
from graphgeom._validation import check_points
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.columns import is_present
from graphgeom.prototypes.budget import AMOUNTS, class_budgets, total_budget
from graphgeom.prototypes.labels import name_nodes, node_labels, stratified_order
from graphgeom.prototypes.sampling import wanted_neighbors
from graphgeom.prototypes.swaps import (
    Selection,
    Voters,
    count_votes,
    make_scratch,
    start_selection,
    try_swaps,
)
from graphgeom.prototypes.voting import elect, nearest_adjacent, votes_to_win
from graphgeom.prototypes.weights import (
    ClassWeight,
    protect_parted_classes,
    softness,
    weigh_classes,
)
from graphgeom.prototypes.widening import widen

HORIZON = 1.15  # An enemy that is no neighbour counts as this much farther than the last one.
COOLING = 0.018  # In votes: how far a node's typical luck falls from one sweep to the next.
MIN_SWEEPS, MAX_SWEEPS = 4, 24  # The first four find most of the gain, and more than 24 none.
SWEPT_ENTRIES = 6e6  # Between those bounds, a smaller graph gets more sweeps for the same work.
BLOCK_ENTRIES = 2**20  # The work between two chances to hear Ctrl-C.


def margin_search(
    G: nx.Graph,
    retention: float | Mapping[Any, float] = 0.1,
    *,
    n_neighbors: int = 1,
    class_weight: ClassWeight = None,
    random_state: Seed = None,
) -> list:
    """Choose the nodes from which a nearest-neighbour vote best recovers every node's ``label``.

    With ``f`` and ``e`` a node's distances to the kept nodes of its own and of other classes that
    decide its vote, it scores ``e**12 / (e**12 + f**12)``. Annealed swaps raise the sum. No node
    votes for itself and no score exceeds 1, so that a wrong label wins no place.

    Parameters
    ----------
    G : networkx.Graph
        A neighbour graph whose nodes have a ``label``. A node's score is multiplied by its
        ``sample_weight`` and by its ``count``, the rows that it stands for, if it has them. A node
        sees only nearby kept nodes, so it needs about ``8 / retention`` neighbours. If it has too
        few edges, the rest are found along shortest paths.
    retention : float, int or dict
        A share of the nodes, a count, or a dict from class to either. Every class keeps a node.
    n_neighbors : int
        How many kept nodes will vote.
    class_weight : "balanced" or dict, optional
        How much each class's nodes count. By default, a small class whose nodes mostly have one
        another as their nearest neighbours counts as much as an average class.
    random_state : int, Generator or RandomState, optional

    Returns
    -------
    list
        The kept nodes, in the order of ``G``.

    See Also
    --------
    PrototypeSelector : Builds the graph and runs this search.
    refine_prototypes : Raises the same score by moving the prototypes.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx
    >>> G = gg.knn_graph([[0], [1], [2], [4], [5], [6]], 5)
    >>> nx.set_node_attributes(G, dict(enumerate("aaabbb")), "label")
    >>> [G.nodes[node]["label"] for node in gg.margin_search(G, 2, random_state=0)]
    ['a', 'b']
    """
    check_parameter("retention", retention, *AMOUNTS, Mapping)
    check_parameter("n_neighbors", n_neighbors, Whole(1))
    arrays, rng = to_arrays(G), make_rng(random_state)
    classes, labels = node_labels(arrays)
    if isinstance(retention, Mapping):
        least = class_budgets(retention, classes, labels)
        budget = int(least.sum())
    else:
        least = np.ones(len(classes), int)
        budget = total_budget(retention, len(labels), len(classes))
    majority = votes_to_win(n_neighbors, budget, len(classes))
    if n_listed := wanted_neighbors(len(labels), len(arrays.indices), budget, majority):
        arrays = widen(arrays, n_listed)
    voters = _voters(arrays, class_weight, classes, labels)
    fair_shares = np.floor(budget * np.bincount(labels, voters.weights) / len(labels))
    quotas = least if isinstance(retention, Mapping) else np.maximum(fair_shares, majority)
    kept = np.sort(stratified_order(labels, quotas, rng)[:budget]).astype(np.uint32)
    selection = start_selection(voters, kept, np.bincount(labels[kept]) - least, majority)
    _anneal(voters, selection, rng)
    return name_nodes(arrays, np.sort(selection.kept))


def _anneal(voters: Voters, selection: Selection, rng: np.random.Generator) -> None:
    nodes = np.arange(len(voters.labels), dtype=np.uint32)
    blocks = np.array_split(nodes, len(voters.indices) // BLOCK_ENTRIES + 1)
    for block in blocks:
        count_votes(voters, selection, block)
    n_sweeps = int(np.clip(SWEPT_ENTRIES / (len(voters.indices) + 1), MIN_SWEEPS, MAX_SWEEPS))
    scratch = make_scratch(voters, selection)
    for sweeps_left in progress(range(n_sweeps - 1, -1, -1), "margin search"):
        luck = COOLING * sweeps_left * rng.gumbel(size=len(voters.labels))
        for block in blocks:
            cursor = rng.integers(len(selection.kept))
            try_swaps(voters, selection, scratch, rng.permutation(block), luck, cursor)


def _voters(
    arrays: GraphArrays, class_weight: ClassWeight, classes: np.ndarray, labels: np.ndarray
) -> Voters:
    counts, weights = (_node_numbers(arrays, name) for name in ("count", "sample_weight"))
    weights = weigh_classes(counts * weights, class_weight, classes, labels)
    lengths = _softened(arrays.lengths, softness(weights))
    if class_weight is None:
        correct = elect(labels, nearest_adjacent(arrays, 1)) == labels
        weights = protect_parted_classes(weights, labels, correct, counts)
    horizons = _horizons(arrays, lengths)
    return Voters(
        arrays.indptr, arrays.indices, lengths, labels, horizons, weights / weights.mean()
    )


def _node_numbers(arrays: GraphArrays, name: str) -> np.ndarray:
    """A node attribute that is 1 where it is absent."""
    present = is_present(arrays.node_data, name, arrays.n_nodes)
    values = np.where(present, arrays.node_data.get(name, 1), 1)
    values = check_points(values[:, None], name=f"the nodes' {name!r}")[:, 0]
    if values.min() < 0:
        node = arrays.nodes[int(values.argmin())]
        raise ValueError(f"Node {node!r} has a negative {name!r}. Make it 0 or more.")
    return values


def _softened(lengths: np.ndarray, power: float) -> np.ndarray:
    """Lengths under which the margin's exponent is ``power`` times as large."""
    if math.isclose(power, 1):
        return lengths
    lengths = lengths**power
    lengths.flags.writeable = False  # As in the graph, so that the kernels compile once.
    return lengths


def _horizons(arrays: GraphArrays, lengths: np.ndarray) -> np.ndarray:
    """Just beyond each node's own list of neighbours. Its longer edges come from others' lists."""
    n_listed = max(int(arrays.graph_data.get("n_neighbors", arrays.n_nodes)), 1)
    last_listed = np.zeros(arrays.n_nodes)
    _fill_ranked_lengths(arrays.indptr, lengths, n_listed, last_listed)
    return HORIZON * np.maximum(last_listed, np.finfo(float).tiny)


@jit
def _fill_ranked_lengths(
    indptr: np.ndarray, lengths: np.ndarray, rank: int, ranked: np.ndarray
) -> None:
    """Each node's edge length of that rank, or its longest. The builders' order needs one guess."""
    for node in range(len(ranked)):
        start, stop, n_shorter, guess = indptr[node], indptr[node + 1], rank, 0.0
        for entry in range(start, min(start + rank, stop)):
            guess = max(guess, lengths[entry])
        while n_shorter >= rank:
            ranked[node], n_shorter, guess = guess, 0, 0.0
            for entry in range(start, stop):
                if lengths[entry] < ranked[node]:
                    n_shorter, guess = n_shorter + 1, max(guess, lengths[entry])
