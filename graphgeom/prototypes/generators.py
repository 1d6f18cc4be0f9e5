"""The two methods that replace the inside of a class by generated points."""

from typing import ClassVar

import networkx as nx
import numpy as np

from graphgeom._estimator import GraphSteps
from graphgeom._parameters import Seed, Whole
from graphgeom.graphs.arrays import to_arrays
from graphgeom.graphs.builders import natural_neighbor_graph
from graphgeom.prototypes.base import PointGenerator
from graphgeom.prototypes.borders import border_nodes, crossing_entries
from graphgeom.prototypes.forests import binary_forest, prim_forest
from graphgeom.prototypes.rows import without
from graphgeom.prototypes.training import TrainingSet
from graphgeom.prototypes.voting import outvoted_nodes


class _TreeGenerator(PointGenerator):
    """The parameters that the two share."""

    _allowed: ClassVar = {"n_neighbors": (Whole(1),), "max_size": (Whole(1),)}

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        max_size: int = 15,
        graph_steps: GraphSteps = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.max_size = max_size
        self.graph_steps = graph_steps
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose


class BNNT(_TreeGenerator):
    """Binary nearest-neighbour trees: the means of pure trees, the borders of mixed ones.

    **It generates points.** A tree of one class becomes its mean. In any other, the two ends of
    each edge between classes are kept. Our reading of how the trees grow and stop is
    `binary_forest` on a `knn_graph`; the sources that we have do not say.

    Parameters
    ----------
    n_neighbors : int
        The neighbours in the graph, among which a node finds its children.
    max_size : int
        The most rows in a tree.
    graph_steps, random_state, n_jobs, verbose
        As for `PrototypeSelector`. The stages are ``"neighbors"`` and ``"trees"``.

    Attributes
    ----------
    prototypes_, prototype_labels_, retention_, graphs_
        As for `PrototypeSelector`. There is no ``sample_indices_``.
    generated_ : ndarray of bool
        Which prototypes are not rows of the data. They come last.
    kept_indices_ : ndarray of int
        The rows of the others.

    See Also
    --------
    binary_forest : Grows the trees.
    TwoNMST : The same idea with spanning trees and a noise filter.

    References
    ----------
    Li and Wang, "A new fast reduction technique based on binary nearest neighbor tree",
    Neurocomputing 149, 2015; known through its abstract and the summary by Sun, Zhang and Zhang,
    Computer Systems & Applications 28(8), 2019.

    Examples
    --------
    >>> import graphgeom as gg
    >>> model = gg.BNNT(1, random_state=0).fit([[0], [1], [8], [9]], list("aaab"))
    >>> model.prototypes_.tolist(), model.generated_.tolist()
    ([[8.0], [9.0], [0.5]], [False, False, True])
    """

    _stages = ("neighbors", "trees")

    def _summarize(self, data: TrainingSet) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        G = self._labelled_stage("neighbors", data.neighbors(self.n_neighbors), data)
        G = binary_forest(G, self.max_size, random_state=self.random_state)
        G = self._labelled_stage("trees", G, data)
        forest, border = to_arrays(G), np.array(border_nodes(G), np.intp)
        trees = forest.components()
        pure = ~np.isin(trees, trees[np.isin(forest.rows, border)])
        return border, forest.rows[pure], trees[pure]


class TwoNMST(_TreeGenerator):
    """2NMST: filter by natural neighbours, then keep the borders and means of spanning trees.

    **It generates points.** The sources that we have give neither the filter nor the rule that
    stops a tree. Our readings: a row is noise if its natural neighbours outvote it, or if it has
    none; `prim_forest` grows trees on a `knn_graph` of the other rows; the two ends of each edge
    between classes are kept, and the remaining rows of each tree become their mean.

    Parameters
    ----------
    n_neighbors : int
        The neighbours in the graph along which the trees grow.
    max_size : int
        The most rows in a tree. Without a limit, a curved class could have its mean in another.
    graph_steps, random_state, n_jobs, verbose
        As for `PrototypeSelector`. The stages are ``"natural"``, ``"neighbors"`` and ``"trees"``.

    Attributes
    ----------
    prototypes_, prototype_labels_, generated_, kept_indices_, retention_, graphs_
        As for `BNNT`.

    See Also
    --------
    prim_forest : Grows the trees.
    BNNT : The same idea with binary trees.

    References
    ----------
    Zhu, Duan and Yang, "Prototype selection algorithm based on natural neighbor and MST", Computer
    Science 44(4), 2017; known through its abstract and the summary by Sun, Zhang and Zhang,
    Computer Systems & Applications 28(8), 2019.

    Examples
    --------
    >>> import graphgeom as gg
    >>> X = [[0], [1], [2], [3], [10], [11], [12], [13]]
    >>> model = gg.TwoNMST(random_state=0).fit(X, list("aaaabbbb"))
    >>> model.kept_indices_.tolist(), model.prototypes_[model.generated_].tolist()
    ([3, 4], [[1.0], [12.0]])
    """

    _stages = ("natural", "neighbors", "trees")

    def _summarize(self, data: TrainingSet) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        G = self._labelled_stage("natural", natural_neighbor_graph(data.points), data)
        rows = np.sort(_supported_rows(G))
        G = self._labelled_stage("neighbors", data.neighbors(self.n_neighbors, rows), data, rows)
        G = prim_forest(G, self.max_size, random_state=self.random_state)
        G = self._labelled_stage("trees", G, data)
        forest, border = to_arrays(G), np.array(border_nodes(G), np.intp)
        trees = forest.keep_edges(~crossing_entries(forest)).components()
        inner = ~np.isin(forest.rows, border)
        return border, forest.rows[inner], trees[inner]


def _supported_rows(G: nx.Graph) -> np.ndarray:
    """The rows whose neighbours vote for their class; all, if that leaves too few for a graph."""
    arrays = to_arrays(G)
    outvoted = outvoted_nodes(G, max(int(arrays.degrees.max()), 1))
    rows = without(arrays.rows[arrays.degrees > 0], outvoted)
    return rows if len(rows) > 1 else arrays.rows
