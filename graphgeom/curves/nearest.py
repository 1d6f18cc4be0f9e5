"""The nearest point on a set of edges: of all, in logarithmic time, or from a given start."""

from typing import NamedTuple

import numpy as np

from graphgeom._runtime import jit, map_blocks
from graphgeom.graphs.tree import box_distance, build_tree

BLOCK_ROWS = 16_384
LEAF_SIZE = 4
# Outside a corner two edges are equally near. This small price on overhang, and not rounding error,
# chooses between them.
TIE = 1e-6


class Feet(NamedTuple):
    """Where each row is nearest."""

    edge: np.ndarray
    along: np.ndarray  # from 0 to 1
    distance: np.ndarray


class EdgeIndex:
    """A k-d tree of the edges' midpoints, whose boxes are widened to hold the whole edges."""

    def __init__(self, vertices: np.ndarray, edges: np.ndarray) -> None:
        tree = build_tree(
            (vertices.take(edges[:, 0], 0) + vertices.take(edges[:, 1], 0)) / 2, LEAF_SIZE
        )
        self.tree = vertices, edges[tree.order], tree.order, tree.nodes.copy(), tree.boxes.copy()
        _widen(*self.tree)

    def locate(self, points: np.ndarray, label: str | None = None) -> Feet:
        feet = Feet(np.empty(len(points), np.intp), *np.empty((2, len(points))))

        def run(block: slice) -> None:
            depth = len(self.tree[3]) + 1
            found = Feet(*(column[block] for column in feet))
            _locate(self.tree, points[block], found, np.empty(depth, np.intp), np.empty(depth))

        map_blocks(run, len(points), BLOCK_ROWS, label)
        return feet


@jit(fastmath={"reassoc", "contract"})
def to_edge(
    vertices: np.ndarray, edges: np.ndarray, e: int, points: np.ndarray, row: int
) -> tuple[float, float]:
    """How far along an edge a row is nearest, and its squared distance with the `TIE` price."""
    a, b, inner, span, square = edges[e, 0], edges[e, 1], 0.0, 1e-300, 0.0
    for j in range(points.shape[1]):
        step, offset = vertices[b, j] - vertices[a, j], points[row, j] - vertices[a, j]
        inner, span, square = inner + step * offset, span + step * step, square + offset * offset
    raw = inner / span
    along = min(max(raw, 0.0), 1.0)
    return along, square - along * (2 * inner - along * span) + TIE * (raw - along) * (
        inner - along * span
    )


@jit
def _widen(
    vertices: np.ndarray, edges: np.ndarray, order: np.ndarray, nodes: np.ndarray, boxes: np.ndarray
) -> None:
    for node in range(len(nodes)):
        for j in range(vertices.shape[1]):
            for e in range(nodes[node, 0], nodes[node, 1]):
                a, b = vertices[edges[e, 0], j], vertices[edges[e, 1], j]
                boxes[node, 0, j] = min(boxes[node, 0, j], min(a, b))
                boxes[node, 1, j] = max(boxes[node, 1, j], max(a, b))


@jit(fastmath={"reassoc", "contract"})
def _locate(
    tree: tuple, points: np.ndarray, feet: Feet, stack: np.ndarray, bounds: np.ndarray
) -> None:
    vertices, edges, order, nodes, boxes = tree
    for row in range(len(points)):
        best, nearest, share = np.inf, 0, 0.0
        stack[0], bounds[0], depth = 0, 0.0, 1
        while depth:
            depth -= 1
            node, bound = stack[depth], bounds[depth]
            while bound <= best and nodes[node, 2]:
                child = nodes[node, 2]
                left = box_distance(boxes, child, points, row, 2.0)
                right = box_distance(boxes, child + 1, points, row, 2.0)
                node, bound = child + (right < left), min(left, right)
                stack[depth], bounds[depth] = child + (right >= left), max(left, right)
                depth += 1
            if bound <= best:
                for e in range(nodes[node, 0], nodes[node, 1]):
                    along, square = to_edge(vertices, edges, e, points, row)
                    if square < best:
                        best, nearest, share = square, e, along
        a, b, square = edges[nearest, 0], edges[nearest, 1], 0.0
        for j in range(points.shape[1]):
            offset = points[row, j] - vertices[a, j]
            square += (offset - share * (vertices[b, j] - vertices[a, j])) ** 2
        feet.edge[row], feet.along[row], feet.distance[row] = order[nearest], share, np.sqrt(square)


@jit(fastmath={"reassoc", "contract"})
def descend(
    vertices: np.ndarray,
    edges: np.ndarray,
    around: np.ndarray,
    points: np.ndarray,
    edge: np.ndarray,
    along: np.ndarray,
    distance: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """Take each row from its ``edge`` to the next while that is nearer, and measure the edges."""
    for e in range(len(edges)):
        square = 0.0
        for j in range(vertices.shape[1]):
            square += (vertices[edges[e, 0], j] - vertices[edges[e, 1], j]) ** 2
        lengths[e] = np.sqrt(square) + 1e-9
    for row in range(len(edge)):
        if edge[row] < 0:
            continue
        share, best = to_edge(vertices, edges, edge[row], points, row)
        stop = 2 * edge[row] + (share > 0.5)
        half = around[stop]
        while half != stop:
            t, square = to_edge(vertices, edges, half >> 1, points, row)
            if square < best:
                share, best = t, square
                half = stop = (half & ~1) + (t > 0.5)
            half = around[half]
        edge[row], along[row], distance[row] = stop >> 1, share, np.sqrt(max(best, 0.0))
