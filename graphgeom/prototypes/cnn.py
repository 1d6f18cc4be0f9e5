"""Hart's condensed nearest neighbour rule."""

from itertools import count

import numpy as np

from graphgeom._estimator import GraphSteps
from graphgeom._parameters import Seed, make_rng
from graphgeom._runtime import jit, progress
from graphgeom.graphs.search import nearest_neighbors
from graphgeom.prototypes.base import RowSelector
from graphgeom.prototypes.training import TrainingSet

# Among a few rows that fit in a core's own cache, measuring each pair is quicker than a search.
DIRECT_ROWS, DIRECT_VALUES = 8192, 2**17


class CNN(RowSelector):
    """Condensed nearest neighbour: keep each row that the rows kept so far misclassify.

    The rows of all classes are visited together, in a random order, again and again until a pass
    keeps none. The nearest kept row then has every row's class, unless equal rows disagree. It
    keeps wrong labels; `ENN` can remove them first.

    Parameters
    ----------
    random_state : int, Generator or RandomState, optional
        Sets the order of the visits.
    graph_steps : None
        This method has no graph stage.
    n_jobs, verbose
        As for `PrototypeSelector`, whose attributes it has too.

    See Also
    --------
    ENN : Removes wrong labels.
    PrototypeSelector : Keeps a chosen number of rows, and withstands wrong labels.

    References
    ----------
    Hart (1968), as summarised by Sun, Zhang and Zhang, Computer Systems & Applications 28(8), 2019.

    Examples
    --------
    >>> import graphgeom as gg
    >>> gg.CNN(random_state=0).fit_resample([[0], [1], [2], [8], [9]], list("aaabb"))[1].tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        *,
        graph_steps: GraphSteps = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.graph_steps = graph_steps
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _select(self, data: TrainingSet) -> np.ndarray:
        store = _Store(data.points, data.labels)
        waiting = make_rng(self.random_state).permutation(len(data.labels))
        for _ in progress(count(), "passes"):
            added = store.visit(waiting)
            if not len(added):
                break
            waiting = waiting[~store.kept[waiting]]
            store.announce(added, waiting)
        return np.flatnonzero(store.kept)


class _Store:
    """The kept rows, and each other row's nearest among those announced to it."""

    def __init__(self, points: np.ndarray, labels: np.ndarray) -> None:
        self.points, self.labels = points, labels
        self.kept = np.zeros(len(points), bool)
        self.distances, self.nearest = np.full(len(points), np.inf), np.full(len(points), -1)

    def visit(self, rows: np.ndarray) -> np.ndarray:
        """Visit ``rows`` in turn and return those kept.

        What the first half keeps is announced to the second in one search, which gives the result
        of visiting row by row without its quadratic cost.
        """
        if len(rows) <= np.clip(DIRECT_VALUES // self.points.shape[1], 1, DIRECT_ROWS):
            columns = np.ascontiguousarray(self.points[rows].T)
            distances, nearest = self.distances[rows], self.nearest[rows]
            _visit(columns, rows, self.labels, self.kept, distances, nearest, np.empty(len(rows)))
            self.distances[rows], self.nearest[rows] = distances, nearest
            return rows[self.kept[rows]]
        first, second = np.array_split(rows, 2)
        added = self.visit(first)
        self.announce(added, second)
        return np.r_[added, self.visit(second)]

    def announce(self, added: np.ndarray, rows: np.ndarray) -> None:
        if not len(added):
            return
        added = np.sort(added)
        found = nearest_neighbors(self.points[added], 1, self.points.take(rows, axis=0))
        distances, nearest = found.distances[:, 0], added[found.indices[:, 0]]
        before = self.distances[rows]
        nearer = (distances < before) | ((distances == before) & (nearest < self.nearest[rows]))
        rows = rows[nearer]
        self.distances[rows], self.nearest[rows] = distances[nearer], nearest[nearer]


@jit
def _visit(
    columns: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    kept: np.ndarray,
    distances: np.ndarray,
    nearest: np.ndarray,
    squares: np.ndarray,
) -> None:
    """``labels`` and ``kept`` run over all rows, the other arrays over ``rows``."""
    for place, row in enumerate(rows):
        if nearest[place] >= 0 and labels[nearest[place]] == labels[row]:
            continue
        kept[row] = True
        start, stop = np.uint64(place), np.uint64(len(rows))  # Unsigned, so that loops vectorise.
        for later in range(start, stop):
            squares[later] = 0.0
        for j in range(len(columns)):
            coordinate = columns[j, place]
            for later in range(start, stop):
                squares[later] += (columns[j, later] - coordinate) ** 2
        for later in range(start, stop):
            distance, before, holder = np.sqrt(squares[later]), distances[later], nearest[later]
            nearer = (distance < before) | ((distance == before) & (row < holder))
            distances[later], nearest[later] = min(distance, before), row if nearer else holder
