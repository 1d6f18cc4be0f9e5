"""Wilson's edited nearest neighbour rule."""

from typing import ClassVar

import numpy as np

from graphgeom._estimator import GraphSteps
from graphgeom._parameters import Whole
from graphgeom.graphs.arrays import to_arrays
from graphgeom.prototypes.base import RowSelector
from graphgeom.prototypes.rows import without
from graphgeom.prototypes.training import TrainingSet
from graphgeom.prototypes.voting import outvoted_nodes


class ENN(RowSelector):
    """Edited nearest neighbour: drop each row that its nearest rows vote into another class.

    It removes wrong labels and overlap, and keeps most rows. All rows are judged at once. Our
    readings: of classes that tie, the one with the nearest voter wins, and a class that would
    vanish keeps its most central row.

    Parameters
    ----------
    n_neighbors : int
        How many rows vote.
    graph_steps, n_jobs, verbose
        As for `PrototypeSelector`, whose attributes it has too. The stage is ``"neighbors"``.

    See Also
    --------
    outvoted_nodes : The rule itself, on any labelled graph.
    CNN : Condenses what is left.

    References
    ----------
    Wilson (1972), known through the summary by Sun, Zhang and Zhang, Computer Systems &
    Applications 28(8), 2019, and the abstract of Yang, Zhu, Huang and Cheng, "Adaptive edited
    natural neighbor algorithm", Neurocomputing, 2017.

    Examples
    --------
    >>> import graphgeom as gg
    >>> X = [[0], [1], [2], [3], [10], [11], [12]]
    >>> gg.ENN().fit(X, list("abaabbb")).sample_indices_.tolist()
    [0, 2, 3, 4, 5, 6]
    """

    _allowed: ClassVar = {"n_neighbors": (Whole(1),)}
    _stages = ("neighbors",)
    _needs_points: ClassVar = False

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        graph_steps: GraphSteps = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.graph_steps = graph_steps
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _select(self, data: TrainingSet) -> np.ndarray:
        G = self._labelled_stage("neighbors", data.neighbors(self.n_neighbors), data)
        return without(to_arrays(G).rows, outvoted_nodes(G, self.n_neighbors))
