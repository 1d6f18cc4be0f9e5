"""Farthest-point sampling: seeds that are spread evenly in space, however the rows are spread."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from graphgeom._runtime import jit
from graphgeom.graphs.tree import Tree, build_tree

LEAF_SIZE = 64
SEED_BLOCK = 1024


class Net(NamedTuple):
    """The ``seeds`` in order, each one's distance from those before it, and each row's nearest."""

    seeds: np.ndarray
    radii: np.ndarray
    homes: np.ndarray


def growing_nets(points: np.ndarray, sizes: Iterable[int]) -> Iterator[Net]:
    """A net of each of the rising ``sizes``, or of all distinct rows if those are fewer.

    The first seed is the row nearest to the mean, and each later one is the row farthest from all
    before it. So each net begins with the last, and only ties depend on the rows' order.
    """
    tree, count = build_tree(points, LEAF_SIZE), 0
    size = len(points)
    places, squares = np.zeros(size, np.int32), np.zeros(size)
    gaps, homes = np.full(size, np.inf), np.zeros(size, np.int32)
    central = np.square(tree.columns.T - points.mean(axis=0)).sum(axis=1).argmin()
    farthest = np.full(len(tree.nodes), central, np.int32)
    scratch = np.empty(len(tree.nodes), np.int32), np.empty(size)
    for wanted in sizes:
        while count < min(wanted, size) and gaps[farthest[0]] > 0:
            stop = min(count + SEED_BLOCK, wanted, size)
            count = _add_seeds(tree, count, stop, places, squares, gaps, homes, farthest, *scratch)
        by_row = np.empty(size, np.int32)
        by_row[tree.order] = homes
        yield Net(tree.order[places[:count]], np.sqrt(squares[:count]), by_row)


@jit
def _add_seeds(
    tree: Tree,
    count: int,
    stop: int,
    places: np.ndarray,
    squares: np.ndarray,
    gaps: np.ndarray,
    homes: np.ndarray,
    farthest: np.ndarray,
    visited: np.ndarray,
    trial: np.ndarray,
) -> int:
    """Add seeds up to ``stop``, visiting only the boxes in which a row can come nearer to one.

    ``gaps`` holds each place's squared distance from its seed, and ``farthest`` the place with the
    largest gap in each node of the tree.
    """
    columns, nodes, boxes = tree.columns, tree.nodes, tree.boxes
    while count < stop and gaps[farthest[0]] > 0:
        seed = places[count] = farthest[0]
        squares[count], visited[0], done, queued = gaps[seed], 0, 0, 1
        while done < queued:
            child, done = nodes[visited[done], 2], done + 1
            for node in range(child, child + 2 if child else 0):
                square = 0.0
                for k in range(len(columns)):
                    at = columns[k, seed]
                    outside = max(boxes[node, 0, k] - at, at - boxes[node, 1, k], 0.0)
                    square += outside * outside
                if square < gaps[farthest[node]]:
                    visited[queued], queued = node, queued + 1
        for turn in range(queued - 1, -1, -1):  # Children come before their parent.
            node = visited[turn]
            start, end, child = nodes[node, 0], nodes[node, 1], nodes[node, 2]
            if child:
                left, right = farthest[child], farthest[child + 1]
                farthest[node] = left if gaps[left] >= gaps[right] else right
                continue
            for place in range(start, end):
                trial[place] = 0.0
            for k in range(len(columns)):
                at = columns[k, seed]
                for place in range(np.uint64(start), np.uint64(end)):
                    trial[place] += (columns[k, place] - at) * (columns[k, place] - at)
            best = start
            for place in range(start, end):
                if trial[place] < gaps[place]:
                    gaps[place], homes[place] = trial[place], count
                if gaps[place] > gaps[best]:
                    best = place
            farthest[node] = best
        count += 1
    return count
