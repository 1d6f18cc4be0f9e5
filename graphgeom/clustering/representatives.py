"""Well-scattered rows: each next one is the farthest from all chosen so far."""

from typing import Any, NamedTuple

import numpy as np

from graphgeom._parameters import Number, check_parameter
from graphgeom._runtime import jit
from graphgeom._validation import check_points
from graphgeom.graphs.search import LEAF_SIZE
from graphgeom.graphs.tree import Tree, box_distance, build_tree

THETAS = Number(0, 1)
ROWS_PER_CALL = 256  # Ctrl-C is heard between calls.


class Scatter(NamedTuple):
    """A rule for choosing representatives."""

    from_centre: bool  # start from the row nearest the mean, not the farthest from it
    limit: int  # the most to choose
    theta: float  # stop at this share of the distance between the first two


def max_min_representatives(X: Any, theta: float = 0.5) -> np.ndarray:
    """The rows that the max-min distance rule chooses, in the order chosen.

    The first is the row nearest the mean, and the second the row farthest from it, at distance
    ``D``. Then the row farthest from all chosen is added while it is more than ``theta * D`` away.
    So every row ends within ``theta * D`` of a representative.

    Parameters
    ----------
    X : array-like or DataFrame of shape (n_rows, n_columns)
    theta : float
        Between 0 and 1. Lower gives more representatives.

    Returns
    -------
    ndarray of int
        Row numbers.

    See Also
    --------
    CURE : Chooses such rows for each cluster, with ``representatives="max-min"``.

    Examples
    --------
    >>> import graphgeom as gg
    >>> gg.max_min_representatives([[0], [4], [5], [6], [11]]).tolist()
    [2, 4, 0]
    """
    check_parameter("theta", theta, THETAS)
    points = check_points(X)
    return scatter(points, Scatter(True, len(points), theta))[0]


def scatter(points: np.ndarray, rule: Scatter) -> tuple[np.ndarray, np.ndarray]:
    """The chosen rows, and each one's distance from those before it as a share of the second's."""
    tree = build_tree(points, LEAF_SIZE)
    from_mean = np.square(points - points.mean(axis=0)).sum(axis=1)
    rows = np.empty(min(rule.limit, len(points)), np.int64)
    squares = np.full(len(rows), np.inf)
    rows[0] = from_mean.argmin() if rule.from_centre else from_mean.argmax()
    state = np.full(len(points), np.inf), tree.nodes[:, 0].copy()
    count = stop = 1
    while count == stop < len(rows):
        stop = min(count + ROWS_PER_CALL, len(rows))
        count = _extend(points, tree, *state, rows[:stop], squares, count, float(rule.theta))
    return rows[:count], np.sqrt(squares[:count] / (squares[1] if count > 1 else 1.0))


@jit(inline="always")
def is_scattered(square: float, second_square: float, count: int, theta: float) -> bool:
    """Whether a row this far (squared) from the ``count`` chosen rows should join them."""
    return square > (0.0 if count == 1 else theta * theta * second_square)


@jit
def _extend(
    points: np.ndarray,
    tree: Tree,
    gaps: np.ndarray,
    farthest: np.ndarray,
    rows: np.ndarray,
    squares: np.ndarray,
    count: int,
    theta: float,
) -> int:
    """Fill ``rows`` from ``count`` on; return how many are filled.

    ``gaps`` holds the squared distance from each place in the tree to the chosen rows, and
    ``farthest`` each node's place with the largest gap. A new row can change only nodes that are
    nearer to it than that.
    """
    order, _, _, nodes, boxes = tree
    visits = np.empty(len(nodes), np.int32)
    while count < len(rows):
        newest, n_visits, i = rows[count - 1], 1, 0
        visits[0] = 0
        while i < n_visits:
            first = nodes[visits[i], 2]
            for child in range(first, first + 2 if first else 0):
                if box_distance(boxes, child, points, newest, 2.0) < gaps[farthest[child]]:
                    visits[n_visits] = child
                    n_visits += 1
            i += 1
        for i in range(n_visits - 1, -1, -1):
            _update_node(tree, visits[i], points[newest], gaps, farthest)
        if not is_scattered(gaps[farthest[0]], squares[1], count, theta):
            break
        rows[count], squares[count] = order[farthest[0]], gaps[farthest[0]]
        count += 1
    return count


@jit(inline="always")
def _update_node(
    tree: Tree, node: int, point: np.ndarray, gaps: np.ndarray, farthest: np.ndarray
) -> None:
    start, stop, child = tree.nodes[node, 0], tree.nodes[node, 1], tree.nodes[node, 2]
    if child:
        farthest[node] = farthest[child + (gaps[farthest[child + 1]] > gaps[farthest[child]])]
        return
    farthest[node] = start
    for place in range(start, stop):
        square = 0.0
        for j in range(len(point)):
            square += (tree.columns[j, place] - point[j]) ** 2
        gaps[place] = min(gaps[place], square)
        if gaps[place] > gaps[farthest[node]]:
            farthest[node] = place
