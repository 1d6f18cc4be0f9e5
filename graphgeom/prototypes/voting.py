"""The nearest-neighbour vote. Of classes that tie, the one with the nearest voter wins."""

import networkx as nx
import numpy as np

from graphgeom._parameters import Whole, check_parameter
from graphgeom._runtime import jit
from graphgeom._validation import Matrix
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.search import nearest_neighbors
from graphgeom.graphs.tree import offer
from graphgeom.prototypes.labels import name_nodes, node_labels

NOBODY = -1


def outvoted_nodes(G: nx.Graph, n_neighbors: int = 3) -> list:
    """The nodes whose nearest neighbours in ``G`` vote for another ``label`` than their own.

    Of classes that tie, the one with the nearest voter wins. A node without edges is not outvoted.

    Parameters
    ----------
    G : networkx.Graph
        A neighbour graph whose nodes have a ``label``.
    n_neighbors : int
        How many neighbours vote.

    Returns
    -------
    list
        The nodes, in the order of ``G``.

    See Also
    --------
    ENN : Drops these nodes from a training set.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx
    >>> G = gg.knn_graph([[0], [1], [2], [3], [4]], 3)
    >>> nx.set_node_attributes(G, dict(enumerate("aabaa")), "label")
    >>> gg.outvoted_nodes(G)
    [2]
    """
    check_parameter("n_neighbors", n_neighbors, Whole(1))
    arrays = to_arrays(G)
    labels = node_labels(arrays)[1]
    winners = elect(labels, nearest_adjacent(arrays, n_neighbors))
    return name_nodes(arrays, np.flatnonzero((winners != labels) & (winners != NOBODY)))


def votes_to_win(n_neighbors: int, budget: int, n_classes: int) -> int:
    """A strict majority of the vote, or as many prototypes as each class can have."""
    return int(min(n_neighbors // 2 + 1, budget // n_classes))


def nearest_voters(
    prototypes: Matrix, n_neighbors: int, queries: Matrix, metric: str = "euclidean"
) -> np.ndarray:
    """Each query's nearest prototypes; all of them if there are no more than ``n_neighbors``."""
    n_voters = min(n_neighbors, prototypes.shape[0])
    return nearest_neighbors(prototypes, n_voters, queries, metric=metric).indices


def elect(labels: np.ndarray, voters: np.ndarray) -> np.ndarray:
    """The winning label of each row of ``voters``, which run from the nearest outwards."""
    ballots = np.append(labels, NOBODY).astype(np.int32)[voters]
    winners = np.full(len(voters), NOBODY, np.int32)
    _elect(ballots, np.zeros(labels.max() + 1, np.int32), winners)
    return winners


def nearest_adjacent(arrays: GraphArrays, n_neighbors: int) -> np.ndarray:
    """The ends of each node's shortest edges, with the tie rule of the neighbour search."""
    shape = (arrays.n_nodes, np.clip(arrays.degrees.max(), 1, n_neighbors))
    nearest = np.full(shape, NOBODY, np.int32)
    _offer_edges(arrays.indptr, arrays.indices, arrays.lengths, np.full(shape, np.inf), nearest)
    return nearest


@jit
def _offer_edges(
    indptr: np.ndarray,
    indices: np.ndarray,
    lengths: np.ndarray,
    distances: np.ndarray,
    rows: np.ndarray,
) -> None:
    for node in range(len(rows)):
        for entry in range(indptr[node], indptr[node + 1]):
            if lengths[entry] <= distances[node, -1]:  # Most are not, and this is quicker.
                offer(distances, rows, node, lengths[entry], indices[entry])


@jit
def _elect(ballots: np.ndarray, tally: np.ndarray, winners: np.ndarray) -> None:
    for row in range(len(ballots)):
        for label in ballots[row]:
            tally[label] += label != NOBODY
        most = 0
        for label in ballots[row]:
            if label != NOBODY:
                if tally[label] > most:
                    winners[row], most = label, tally[label]
                tally[label] = 0
