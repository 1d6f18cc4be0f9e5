"""The tree that forks wherever the rows beyond a distance from the root fall apart."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array, triu
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree
from scipy.sparse.linalg import spsolve

from graphgeom.curves.geometry import group_means, norm
from graphgeom.curves.schema import Network
from graphgeom.curves.segments.levels import Level
from graphgeom.graphs.arrays import GraphArrays
from graphgeom.graphs.connectivity import shortest_bridges
from graphgeom.graphs.partition import connect
from graphgeom.graphs.search import nearest_neighbors

N_NEAR = 8  # The fewest neighbours that leave no holes in a noisy strand.
AVERAGINGS = 30  # Enough for thick branches that touch to draw apart.
N_CLOSE = 20  # Averaged rows bunch, and need more neighbours to hold together.
EARLY = 0.5  # Of gaps about as wide, the last is crossed: the way left counts by this much.
N_BANDS = 12  # Narrower bands of a thick cloud have means that zigzag.
BRANCH = 0.04  # A branch's share of the rows, times the bands by which they pass its fork.
PIECES = 3  # To a band, so that the curves can be round.
STIFFNESS = 3.0  # Rounds each corner over about two pieces.


class Growth(NamedTuple):
    """How far each row is from the root, and which rows touch once their noise is averaged away."""

    origin: np.ndarray
    near: csr_array  # the graph's shortest edges
    depth: np.ndarray
    touching: np.ndarray  # two arrays of rows

    @classmethod
    def of(cls, level: Level, root: np.ndarray) -> Self:
        points, near = level.points, _shortest_edges(level)
        drawn = averaged(points, level.mass, near, AVERAGINGS)
        first = norm(points - root).argsort(kind="stable")[:N_NEAR]
        touching = _touching(level, drawn, first)
        pairs = (near + touching).nonzero()
        # Averaged lengths alone would vanish within a cluster, and plain ones follow the noise.
        lengths = _measured(drawn, *pairs) + _measured(points, *pairs)
        depth = dijkstra(lengths, False, first, min_only=True)
        return cls(points[first].mean(axis=0), near, depth, np.array(touching.nonzero()))

    def tree(self, level: Level, *, forks: bool) -> Network:
        """A vertex for each band of depth in each connected piece of the rows from there on."""
        n, height = len(self.depth), N_BANDS * self.depth / (np.quantile(self.depth, 0.98) or 1)
        band, least = height.astype(np.intp), max(BRANCH * level.mass.sum(), N_NEAR)
        vertices, last = [self.origin], np.zeros(n, np.intp)
        edges: list[tuple[int, int]] = []
        for floor in np.unique(band[band > 0]):
            piece = connect(n, *self.touching[:, band[self.touching].min(axis=0) >= floor])
            open_rows = (band >= floor) & (forks | (last == len(edges)))
            excess = np.bincount(piece, level.mass * open_rows * (height - floor + 0.5), n)
            own = level.mass * (band == floor)
            means, held = group_means(piece, level.points, own, n), np.bincount(piece, own, n) > 0
            for kept in np.flatnonzero(held & (excess >= max(least, 0 if forks else excess.max()))):
                edges.append((last[kept], len(vertices)))
                last[piece == kept] = len(vertices)
                vertices.append(means[kept])
        return Network.of(np.array(vertices), np.array(edges, np.intp).reshape(-1, 2))


def rounded(tree: Network, smoothness: float) -> Network:
    """The tree with its corners rounded. Its root, the first vertex, and its leaves stay."""
    tree = Network.of(tree.vertices, tree.edges, np.arange(len(tree.vertices)) == 0)
    tree = tree.resampled(tree.lengths / PIECES + 1e-12)
    joined = tree.matrix(np.ones(len(tree.edges)))
    pull = diags_array(STIFFNESS * smoothness * ((tree.degrees > 1) & ~tree.pinned) * 1.0)
    laplacian = diags_array(tree.degrees * 1.0) - joined - joined.T
    system = (eye_array(len(tree.vertices)) + pull @ laplacian).tocsc()
    return Network.of(spsolve(system, tree.vertices), tree.edges)


def averaged(values: np.ndarray, mass: np.ndarray, near: csr_array, rounds: int) -> np.ndarray:
    """Each row's values replaced, so many times, by the mean of its own and its neighbours'."""
    weights = (near + eye_array(len(mass))) @ diags_array(mass)
    step = diags_array(1 / weights.sum(axis=1)) @ weights
    for _ in range(rounds):
        values = step @ values
    return values


def _nearest(points: np.ndarray, count: int) -> csr_array:
    """Ones from each point to its nearest."""
    found = nearest_neighbors(points, min(count, len(points) - 1)).indices
    return _ones(np.arange(len(points)).repeat(found.shape[1]), found.ravel(), len(points))


def _ones(a: np.ndarray, b: np.ndarray, n: int) -> csr_array:
    return csr_array((np.ones(len(a)), (a, b)), shape=(n, n))


def _shortest_edges(level: Level) -> csr_array:
    """The edges that are among the `N_NEAR` shortest at either of their ends."""
    a, b = level.sources, level.indices
    order = np.lexsort((b, norm(level.points[a] - level.points[b]), a))
    kept = order[np.arange(len(a)) - level.indptr[a] < N_NEAR]
    near = _ones(a[kept], b[kept], len(level.mass))
    return near.maximum(near.T)


def _touching(level: Level, drawn: np.ndarray, first: np.ndarray) -> csr_array:
    """Neighbours among the averaged rows, joined up by the graph's edges or else by bridges."""
    n = len(drawn)
    given = _measured(drawn, level.sources, level.indices)
    close = _nearest(drawn, N_CLOSE) + minimum_spanning_tree(given)
    a, b = triu(close + close.T, 1).nonzero()
    depth = dijkstra(_measured(drawn, a, b), False, first, min_only=True)
    early = np.maximum(depth[np.isfinite(depth)].max() - depth, 0)
    places = {"pos": np.column_stack([drawn, EARLY * early])}
    bridges = shortest_bridges(GraphArrays.from_edges(range(n), a, b, None, places))
    return close + _ones(bridges[0], bridges[1], n)


def _measured(points: np.ndarray, a: np.ndarray, b: np.ndarray) -> csr_array:
    """These edges' lengths, of which none is zero."""
    return csr_array((norm(points[a] - points[b]) + 1e-9, (a, b)), shape=(len(points),) * 2)
