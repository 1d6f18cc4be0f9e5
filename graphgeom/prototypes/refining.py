"""Moving prototypes off the rows to widen the margin, as in generalised LVQ."""

from collections.abc import Iterator
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, issparse
from scipy.special import expit

from graphgeom._frames import column_names, select_columns
from graphgeom._parameters import JOBS, Seed, Whole, check_parameter, make_rng
from graphgeom._runtime import progress, running
from graphgeom._validation import Matrix, check_points, check_weights
from graphgeom.graphs.search import MAX_TREE_COLUMNS
from graphgeom.prototypes.deciders import Prototypes
from graphgeom.prototypes.labels import encode_labels, match_labels
from graphgeom.prototypes.measuring import SQUARED, embed
from graphgeom.prototypes.swaps import SHARPNESS
from graphgeom.prototypes.training import TrainingSet
from graphgeom.prototypes.voting import votes_to_win
from graphgeom.prototypes.weights import ClassWeight, softness

REFINABLE = ("euclidean", *SQUARED)  # The gradient of these points from a prototype to a row.
# A step of 1 would take a prototype all the way to the mean of the rows that pull it. Steps shrink
# evenly to nothing; more than twenty no longer raise held-out accuracy.
N_STEPS, FIRST_STEP = 20, 0.5
# A step reads all rows of a small set. A large one is read in batches, at least so often in all.
MIN_BATCH, N_PASSES = 4096, 1.5
# Rows in a batch for each prototype. With fewer, single rows throw it about. The higher number
# gains up to a point more, so it is used in few columns, where searching is cheap.
LEAST_BATCHED, MOST_BATCHED = 4, 16
MEMORY = 0.9  # Of a prototype's last load: what still counts if the next batch hardly touches it.
# Rows that pull in unrelated directions give a squared gradient equal to the sum of their own.
# Well below that, they balance one another, and further steps would only fit them one by one.
MIN_AGREEMENT = 0.5
# A mean of sparse rows has every column of any of them, so the prototypes together would be as
# large as the data. Each keeps its largest entries, as many as this many average rows have.
SPARSE_ROWS_KEPT = 8
TINY = float(np.finfo(float).tiny)


class _Rows(NamedTuple):
    points: Matrix
    labels: np.ndarray
    weights: np.ndarray


class _Margins(NamedTuple):
    """Each row's score, and the friend and the enemy that decide it, as two columns."""

    scores: np.ndarray
    distances: np.ndarray
    deciders: np.ndarray


class _Objective(NamedTuple):
    """The smoothed vote of `margin_search`, as a function of where the prototypes are."""

    owners: np.ndarray  # each prototype's class
    majority: int
    sharpness: float
    metric: str
    max_entries: int  # of a sparse prototype

    def place(self, points: Matrix) -> Prototypes:
        """Prototypes at ``points``, pruned if sparse and of unit length under an angular metric."""
        if issparse(points):
            points = _largest_entries(csr_array(points), self.max_entries)
        return Prototypes(embed(points, self.metric), self.owners)

    def margins(self, prototypes: Prototypes, rows: _Rows) -> _Margins:
        distances, deciders = prototypes.deciders(rows.points, rows.labels, self.majority)
        log_ratios = np.log(distances + TINY) @ [-1, 1]
        return _Margins(expit(self.sharpness * log_ratios), distances, deciders)


def refine_prototypes(
    X: Any,
    y: Any,
    prototypes: Any,
    prototype_labels: Any,
    *,
    n_neighbors: int = 1,
    metric: str = "euclidean",
    class_weight: ClassWeight = None,
    sample_weight: Any = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> Matrix:
    """Move prototypes off the rows, so that their vote gives the rows wider margins.

    This is generalised learning vector quantisation on the score of `margin_search`. Prototypes
    first move to the means of their rows, if that raises the score, and then take up to twenty
    gradient steps. They stop early once the rows no longer agree on a direction.

    Parameters
    ----------
    X : array-like, DataFrame or sparse matrix of shape (n_rows, n_columns)
    y : array-like of shape (n_rows,)
        The training rows and their classes. Rows of a class without a prototype are ignored.
    prototypes : array-like, DataFrame or sparse matrix of shape (n_prototypes, n_columns)
    prototype_labels : array-like of shape (n_prototypes,)
        Where the prototypes start, and their classes: the result of any ``fit_resample``.
    n_neighbors : int
        How many prototypes will vote.
    metric : {"euclidean", "sqeuclidean", "cosine", "correlation"}
    class_weight : "balanced" or dict, optional
    sample_weight : array-like of shape (n_rows,), optional
        How much each class and each row counts.
    random_state : int, Generator or RandomState, optional
        Draws the batches of a large set.
    n_jobs : int, optional
        The most threads to use; by default all cores.

    Returns
    -------
    ndarray or csr_array of shape (n_prototypes, n_columns)
        The moved prototypes, in their order. They are sparse if ``X`` is, and have unit length
        under "cosine" and "correlation".

    See Also
    --------
    PrototypeClassifier : With ``refine=True``, selects, refines and votes.
    margin_search : Raises the same score by choosing among the rows.

    References
    ----------
    Sato and Yamada, "Generalized learning vector quantization", NIPS 8, 1995.

    Examples
    --------
    >>> import graphgeom as gg
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> moved = gg.refine_prototypes(X, y, X[:10], y[:10])
    >>> [round(KNeighborsClassifier(1).fit(P, y[:10]).score(X, y), 1) for P in (X[:10], moved)]
    [0.6, 1.0]
    """
    check_parameter("n_neighbors", n_neighbors, Whole(1))
    check_parameter("metric", metric, *REFINABLE)
    check_parameter("n_jobs", n_jobs, *JOBS)
    points = check_points(X, sparse=True)
    start = _checked_start(prototypes, X, points)
    classes, owners = encode_labels(prototype_labels, start.shape[0], "prototype_labels")
    weights = check_weights(sample_weight, points.shape[0])
    data = TrainingSet(points, *encode_labels(y, points.shape[0]), weights)
    rows = _voting_rows(data.weighted(class_weight, metric), classes, metric)
    objective = _Objective(
        owners,
        votes_to_win(n_neighbors, len(owners), len(classes)),
        SHARPNESS * softness(rows.weights) * (2 if metric in SQUARED else 1),
        metric,
        SPARSE_ROWS_KEPT * -(-points.size // points.shape[0]),
    )
    size = _batch_size(len(rows.labels), points.shape[1], len(owners))
    batches = _batches(rows, size, make_rng(random_state))
    with running(n_jobs):
        placed = objective.place(start)
        if len(classes) > 1:  # Without an enemy there is no margin.
            placed = _centre(objective, placed, rows, next(batches))
            placed = _ascend(objective, placed, batches, len(rows.labels) <= size)
    return placed.points


def _checked_start(prototypes: Any, X: Any, points: Matrix) -> Matrix:
    """A copy of the prototypes with the columns of ``X``, sparse if and only if that is."""
    if names := column_names(X):
        prototypes = select_columns(prototypes, names, "prototypes")
    start = check_points(prototypes, name="prototypes", sparse=True)
    if start.shape[1] != points.shape[1]:
        raise ValueError(
            f"prototypes has {start.shape[1]} columns, but X has {points.shape[1]}. "
            "Give both the same columns."
        )
    return csr_array(start) if issparse(points) else csr_array(start).toarray()


def _voting_rows(data: TrainingSet, classes: np.ndarray, metric: str) -> _Rows:
    """The rows that have a weight and a prototype, with their places in the prototypes' classes."""
    labels = match_labels(data.classes, classes)[data.labels]
    counted = (labels >= 0) & (data.weights > 0)
    if not counted.any():
        raise ValueError("No row has the class of a prototype. Use the labels of y for both.")
    points = data.points if counted.all() else data.points[counted]
    return _Rows(embed(points, metric), labels[counted], data.weights[counted] / data.weights.max())


def _batch_size(n_rows: int, n_columns: int, n_prototypes: int) -> int:
    for_each = MOST_BATCHED if n_columns <= MAX_TREE_COLUMNS else LEAST_BATCHED
    return max(MIN_BATCH, int(N_PASSES * n_rows / N_STEPS), for_each * n_prototypes)


def _batches(rows: _Rows, size: int, rng: np.random.Generator) -> Iterator[_Rows]:
    """One batch for centring and one for each step. A row is drawn in proportion to its weight."""
    if len(rows.labels) <= size:
        yield from repeat(rows, N_STEPS + 1)
        return
    ends = np.cumsum(rows.weights)
    marks = np.linspace(0, ends[-1], (N_STEPS + 1) * size, endpoint=False)
    for drawn in rng.permutation(np.searchsorted(ends, marks, side="right")).reshape(-1, size):
        yield _Rows(rows.points[drawn], rows.labels[drawn], np.ones(size))


def _centre(objective: _Objective, start: Prototypes, rows: _Rows, batch: _Rows) -> Prototypes:
    """The means of the rows that each prototype speaks for, or ``start`` if that scores higher.

    In many columns this sheds the noise of the starting rows, which steps at the borders would not.
    """
    friends = start.friends(rows.points, rows.labels, objective.majority).indices
    pulls = _pull_matrix(np.broadcast_to(rows.weights[:, None], friends.shape), friends, start)
    rates = _inverse(pulls.sum(axis=1))
    means = objective.place(start.points + diags_array(rates) @ _drift(pulls, rows, start))
    before, after = (objective.margins(placed, batch) for placed in (start, means))
    fair = before.distances[:, 0] > 0  # A row that is a prototype would vote for itself.
    return means if batch.weights[fair] @ (after.scores - before.scores)[fair] > 0 else start


def _ascend(
    objective: _Objective, placed: Prototypes, batches: Iterator[_Rows], may_overfit: bool
) -> Prototypes:
    """Gradient steps, each divided by the load on its prototype, so that units do not matter."""
    loads = np.zeros(len(placed.labels))
    for step, batch in enumerate(progress(batches, "refining", N_STEPS)):
        scores, distances, deciders = objective.margins(placed, batch)
        spans = np.square(distances).sum(axis=1)
        forces = batch.weights * scores * (1 - scores) * _inverse(spans)
        pulls = _pull_matrix(np.outer(forces, [1, -1]), deciders, placed)
        gradient = _drift(pulls, batch, placed)
        if may_overfit and (gradient * gradient).sum() < MIN_AGREEMENT * forces @ (forces * spans):
            break
        loads = np.maximum(abs(pulls).sum(axis=1), MEMORY * loads)
        rates = FIRST_STEP * (1 - step / N_STEPS) * _inverse(loads)
        placed = objective.place(placed.points + diags_array(rates) @ gradient)
    return placed


def _pull_matrix(forces: np.ndarray, targets: np.ndarray, prototypes: Prototypes) -> csr_array:
    """By prototype and row: the ``forces`` of each row on its ``targets``."""
    rows = np.repeat(np.arange(len(targets)), targets.shape[1])
    shape = len(prototypes.labels), len(targets)
    return csr_array((forces.ravel(), (targets.ravel(), rows)), shape)


def _drift(pulls: csr_array, rows: _Rows, prototypes: Prototypes) -> Matrix:
    """For each prototype, the sum of the vectors to the rows, weighted by their pulls."""
    return pulls @ rows.points - diags_array(pulls.sum(axis=1)) @ prototypes.points


def _inverse(values: np.ndarray) -> np.ndarray:
    return 1 / np.where(values > TINY, values, np.inf)


def _largest_entries(points: csr_array, count: int) -> csr_array:
    """Each row with at most ``count`` entries, those of the largest magnitude."""
    points = points.copy()
    for start, stop in pairwise(points.indptr):
        if stop - start > count:
            values = points.data[start:stop]
            values[np.argpartition(np.abs(values), -count)[:-count]] = 0
    points.eliminate_zeros()
    return points
