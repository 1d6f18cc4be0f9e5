"""CURE's hierarchy as a graph: building it from rows, and cutting it into clusters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np

from graphgeom._parameters import FLAG, JOBS, Number, Whole, check_parameter
from graphgeom._runtime import map_threads, running
from graphgeom._validation import check_points
from graphgeom.clustering.agglomeration import Clusters, Merges, merge_down
from graphgeom.clustering.counts import check_count
from graphgeom.clustering.representatives import THETAS, Scatter
from graphgeom.graphs.arrays import GraphArrays, to_arrays
from graphgeom.graphs.columns import is_present
from graphgeom.graphs.partition import renumber
from graphgeom.graphs.search import MAX_TREE_COLUMNS

# Each pass leaves a third of the clusters. CURE's authors found that partitions can be merged this
# far before rows of different clusters meet.
REDUCTION = 3
LAST_PASS = 200  # So few clusters merge sooner than a further search tree is built.
# After the first pass, a cluster of at most this many rows has grown too slowly to be real.
SLOW_SIZE = 2
# In many columns no search tree prunes, and the time grows with the square of the rows.
MAX_WIDE_ROWS = 100_000

TREE_PARAMETERS: dict[str, tuple] = {
    "representatives": ("classic", "max-min"),
    "n_representatives": (Whole(1),),
    "theta": (THETAS,),
    "shrink": (Number(0, 1),),
    "n_partitions": (Whole(1),),
    "drop_slow": FLAG,
}


def cure_tree(
    X: Any,
    *,
    representatives: str = "classic",
    n_representatives: int = 10,
    theta: float = 0.5,
    shrink: float = 0.1,
    n_partitions: int = 1,
    drop_slow: bool = False,
    n_jobs: int | None = None,
) -> nx.Graph:
    """Merge the rows, two clusters at a time, by their nearest shrunken representatives.

    Node ``i`` is row ``i``, and each merge adds a node joined to its two parts. Nodes have ``pos``
    (the mean), ``size``, ``step`` (0 for a row, then 1, 2, ... in order of merging) and
    ``distance`` (between the parts' representatives).

    Parameters
    ----------
    X : array-like or DataFrame of shape (n_rows, n_columns)
    representatives, n_representatives, theta, shrink, n_partitions, drop_slow, n_jobs
        As in `CURE`. Here, partitions are runs of consecutive rows.

    Returns
    -------
    networkx.Graph
        The merge tree; with ``drop_slow``, a forest.

    See Also
    --------
    cut_merge_tree : Turns the tree into clusters.
    CURE : Both steps, on a sample of the rows.

    Examples
    --------
    >>> import graphgeom as gg
    >>> T = gg.cure_tree([[0], [2], [10]], shrink=0.5)
    >>> sorted(T[4]), T.nodes[4]
    ([2, 3], {'pos': (4.0,), 'size': 3, 'step': 2, 'distance': 8.5})

    References
    ----------
    Guha, Rastogi and Shim, "CURE: an efficient clustering algorithm for large databases", 1998.
    """
    given = representatives, n_representatives, theta, shrink, n_partitions, drop_slow
    for (name, allowed), value in zip(TREE_PARAMETERS.items(), given, strict=True):
        check_parameter(name, value, *allowed)
    check_parameter("n_jobs", n_jobs, *JOBS)
    points = check_points(X)
    if len(points) > MAX_WIDE_ROWS and points.shape[1] > MAX_TREE_COLUMNS:
        raise ValueError(
            f"CURE merges at most {MAX_WIDE_ROWS:,} rows of more than {MAX_TREE_COLUMNS} columns, "
            f"not {len(points):,}. Use CURE with a smaller sample_size, or SpectralGranulation."
        )
    rule = scatter_rule(representatives, min(n_representatives, len(points)), theta)
    with running(n_jobs):
        clusters, passes = _first_pass(points, min(n_partitions, len(points)), rule, float(shrink))
        if drop_slow:
            clusters = clusters.keep(clusters.sizes > SLOW_SIZE)
        while (n_clusters := len(clusters.names)) > 1:
            first_name = len(points) + sum(len(merges.sizes) for merges in passes)
            n_merges = _n_merges(n_clusters) if n_clusters > LAST_PASS else n_clusters - 1
            clusters, merges = merge_down(clusters, n_merges, first_name, rule, float(shrink))
            passes.append(merges)
    return _tree_arrays(points, Merges(*map(np.concatenate, zip(*passes, strict=True)))).to_graph()


def cut_merge_tree(T: nx.Graph, n_clusters: int, min_size: int = 1) -> np.ndarray:
    """Undo the latest merges until ``n_clusters`` clusters have at least ``min_size`` rows.

    If that many never exist at once, ``min_size`` is halved until they do. Equal rows stay
    together, even if that leaves fewer clusters. Of a forest with too many trees, the largest
    are the clusters.

    Parameters
    ----------
    T : networkx.Graph
        A tree or forest whose nodes have a ``step``, as from `cure_tree`.
    n_clusters : int
        The number of clusters.
    min_size : int
        The fewest rows of a cluster that counts.

    Returns
    -------
    ndarray
        A label for each node of step 0, in the order of ``list(T)``; -1 in a smaller cluster.

    See Also
    --------
    cure_tree : Builds the tree.

    Examples
    --------
    >>> import graphgeom as gg
    >>> gg.cut_merge_tree(gg.cure_tree([[0], [1], [7], [8], [90]]), 2, min_size=2).tolist()
    [0, 0, 1, 1, -1]
    """
    check_parameter("n_clusters", n_clusters, Whole(1))
    check_parameter("min_size", min_size, Whole(1))
    arrays = to_arrays(T)
    steps = node_steps(arrays)
    parents, sizes = _parents_and_sizes(arrays, steps)
    check_count(n_clusters, int((steps == 0).sum()), "rows of the tree")
    times = _cut_times(arrays, steps)
    while not (enough := _n_unmerged(times, steps, parents, sizes >= min_size) >= n_clusters).any():
        if min_size == 1:
            break
        min_size //= 2
    made = steps <= times[enough].max(initial=times[0])
    clusters = arrays.keep_edges(made[arrays.sources] & made[arrays.indices]).components()
    clusters = clusters[steps == 0]
    large = np.isin(clusters, np.argsort(-np.bincount(clusters), kind="stable")[:n_clusters])
    labels = np.full(len(clusters), -1)
    labels[large] = renumber(clusters[large])
    return labels


def scatter_rule(representatives: str, limit: int, theta: float) -> Scatter:
    """The rule that a kind of representatives names."""
    max_min = representatives == "max-min"
    return Scatter(max_min, int(limit), float(theta) if max_min else 0.0)


def name_leaves(T: nx.Graph, rows: np.ndarray, n_rows: int) -> nx.Graph:
    """A `cure_tree` of some ``rows``, renamed so that leaves are those rows and merges follow."""
    arrays = to_arrays(T)
    names: Sequence[int] = range(arrays.n_nodes)
    if not np.array_equal(rows, np.arange(n_rows)):
        names = [*rows.tolist(), *range(n_rows, n_rows + arrays.n_nodes - len(rows))]
    return replace(arrays, nodes=names).to_graph()


def node_steps(arrays: GraphArrays) -> np.ndarray:
    """Each node's ``step``."""
    present = is_present(arrays.node_data, "step", arrays.n_nodes)
    if not (arrays.n_nodes and present.all()):
        raise ValueError(
            "Every node of a merge tree needs a 'step': 0 for a row, and 1, 2, ... for the merges."
        )
    return arrays.node_data["step"].astype(float)


def _n_merges(n_clusters: int) -> int:
    return n_clusters - max(n_clusters // REDUCTION, 1)


def _first_pass(
    points: np.ndarray, n_partitions: int, rule: Scatter, shrink: float
) -> tuple[Clusters, list[Merges]]:
    """Reduce each partition on its own, and pool what is left."""
    parts = np.array_split(np.arange(len(points)), n_partitions)
    first_names = np.cumsum([len(points), *(_n_merges(len(rows)) for rows in parts)])

    def reduce(i: int) -> tuple[Clusters, Merges]:
        rows = parts[i]
        alone = Clusters(rows, np.ones_like(rows), points[rows], points[rows], rows - rows[0])
        return merge_down(alone, _n_merges(len(rows)), int(first_names[i]), rule, shrink)

    left, passes = zip(*map_threads(reduce, range(n_partitions)), strict=True)
    offsets = np.cumsum([0, *(len(part.names) for part in left)])
    shifted = [part._replace(owners=part.owners + offsets[i]) for i, part in enumerate(left)]
    return Clusters(*map(np.concatenate, zip(*shifted, strict=True))), list(passes)


def _tree_arrays(points: np.ndarray, merges: Merges) -> GraphArrays:
    n_rows, n_merges = len(points), len(merges.sizes)
    positions = np.concatenate([points, merges.means])
    parents, children = n_rows + np.arange(n_merges).repeat(2), merges.children.ravel()
    lengths = np.linalg.norm(positions[parents] - positions[children], axis=1)
    node_data = {
        "pos": positions,
        "size": np.r_[np.ones(n_rows, int), merges.sizes],
        "step": np.r_[np.zeros(n_rows, int), 1 : n_merges + 1],
        "distance": np.r_[np.zeros(n_rows), merges.distances],
    }
    nodes = range(n_rows + n_merges)
    return GraphArrays.from_edges(nodes, parents, children, {"weight": lengths}, node_data)


def _parents_and_sizes(arrays: GraphArrays, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's later neighbour, or -1, and the rows below it. An edit can outdate ``size``."""
    upward = steps[arrays.sources] < steps[arrays.indices]
    children = arrays.sources[upward]
    if 2 * len(np.unique(children)) != len(arrays.indices):
        raise ValueError(
            "This is not a merge tree. Join each node to at most one node of a later 'step', and "
            "to none of the same."
        )
    parents = np.full(arrays.n_nodes, -1)
    parents[children] = arrays.indices[upward]
    sizes = (steps == 0).astype(int).tolist()
    children = children[np.argsort(steps[children], kind="stable")]
    for child, parent in zip(children.tolist(), parents[children].tolist(), strict=True):
        sizes[parent] += sizes[child]
    return parents, np.array(sizes)


def _cut_times(arrays: GraphArrays, steps: np.ndarray) -> np.ndarray:
    """The steps after which the tree may be cut: those by which equal rows have merged."""
    moved = np.maximum(steps[arrays.sources], steps[arrays.indices])[arrays.lengths > 0]
    times = np.unique(steps)
    return times[np.searchsorted(times, moved.min(initial=np.inf)) - 1 :]


def _n_unmerged(
    times: np.ndarray, steps: np.ndarray, parents: np.ndarray, counted: np.ndarray
) -> np.ndarray:
    """How many of the ``counted`` nodes are clusters after each of these steps."""
    births, deaths = steps[counted], steps[parents[counted & (parents >= 0)]]
    born, merged = (np.searchsorted(np.sort(t), times, side="right") for t in (births, deaths))
    return born - merged
