"""Fayed and Atiya's template reduction."""

from typing import ClassVar

import networkx as nx
import numpy as np

from graphgeom._estimator import GraphSteps
from graphgeom._parameters import Number, check_parameter
from graphgeom.graphs.arrays import to_arrays
from graphgeom.graphs.partition import members
from graphgeom.graphs.search import nearest_neighbors
from graphgeom.prototypes.base import RowSelector
from graphgeom.prototypes.borders import crossing_entries, nearest_among, pair_graph
from graphgeom.prototypes.labels import name_nodes, node_labels
from graphgeom.prototypes.rows import distinct
from graphgeom.prototypes.training import TrainingSet
from graphgeom.prototypes.voting import nearest_adjacent


class TRKNN(RowSelector):
    """Template reduction: drop the rows that lie well behind the border of their class.

    From each row a chain steps to the nearest row of another class, from there to the nearest row
    of the first class, and so on, in ever shorter steps. A row is dropped if the step out of it is
    more than ``alpha`` times the step back. Our reading: the rest of a chain is the chain of a
    later row, so its first two steps decide for each row. A lone class keeps its most central row.

    Parameters
    ----------
    alpha : float
        At least 1. A larger ratio keeps more rows.
    graph_steps, n_jobs, verbose
        As for `PrototypeSelector`, whose attributes it has too. The stage is ``"chains"``.

    See Also
    --------
    chain_fronts : The rule itself, on any labelled graph.
    PrototypeSelector : Keeps a chosen number of rows, and withstands wrong labels.

    References
    ----------
    Fayed and Atiya, "A novel template reduction approach for the K-nearest neighbor method", IEEE
    Transactions on Neural Networks 20(5), 2009; known through its abstract and KEEL's version.

    Examples
    --------
    >>> import graphgeom as gg
    >>> gg.TRKNN().fit([[0], [1], [2], [4], [5]], list("aaabb")).sample_indices_.tolist()
    [2, 3]
    """

    _allowed: ClassVar = {"alpha": (Number(1),)}
    _stages = ("chains",)

    def __init__(
        self,
        alpha: float = 1.2,
        *,
        graph_steps: GraphSteps = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.alpha = alpha
        self.graph_steps = graph_steps
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _select(self, data: TrainingSet) -> np.ndarray:
        G = pair_graph(data.points, _chain_steps(data.points, data.labels))
        G = self._labelled_stage("chains", G, data)
        return np.array(chain_fronts(G, self.alpha))


def chain_fronts(G: nx.Graph, alpha: float = 1.2) -> list:
    """The nodes that are nearly the closest of their ``label`` to their nearest enemy.

    A node's nearest enemy ends its shortest edge to another class. That edge may be at most
    ``alpha`` times as long as the enemy's shortest edge to the node's class.

    Parameters
    ----------
    G : networkx.Graph
        A neighbour graph whose nodes have a ``label``.
    alpha : float
        At least 1. A larger ratio keeps more nodes.

    Returns
    -------
    list
        The nodes, in the order of ``G``.

    See Also
    --------
    TRKNN : Keeps these nodes of a training set.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx
    >>> G = gg.knn_graph([[0], [2], [3]], 2)
    >>> nx.set_node_attributes(G, dict(enumerate("aab")), "label")
    >>> gg.chain_fronts(G)
    [1, 2]
    """
    check_parameter("alpha", alpha, Number(1))
    arrays = to_arrays(G)
    arrays, labels = arrays.keep_edges(crossing_entries(arrays)), node_labels(arrays)[1]
    sources, lengths = arrays.sources, arrays.lengths
    # Entries into one node from one class share their shortest step back.
    returns = arrays.indices.astype(np.int64) * len(labels) + labels[sources]
    returns = np.unique(returns, return_inverse=True)[1]
    step_back = np.full(len(returns), np.inf)
    np.minimum.at(step_back, returns, lengths)
    to_nearest = arrays.indices == nearest_adjacent(arrays, 1)[sources, 0]
    fronts = sources[to_nearest & (lengths <= alpha * step_back[returns])]
    return name_nodes(arrays, fronts)


def _chain_steps(points: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    if not labels.any():
        return []
    enemies = nearest_neighbors(points, 1, groups=labels).indices[:, 0]
    steps = [np.c_[np.arange(len(points)), enemies]]
    for rows in members(labels):
        reached = distinct(enemies[rows])
        steps.append(np.c_[reached, nearest_among(points, rows, reached)])
    return steps
