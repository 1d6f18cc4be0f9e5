"""Merging rows that are closer together than any detail of the curves."""

import numpy as np

from graphgeom._runtime import jit
from graphgeom.curves.geometry import dot, group_means
from graphgeom.graphs.tree import build_tree

LEAF_SIZE = 12  # Enough rows for a covariance.
MIN_PATCH = 100  # Fewer rows cannot show that they have no finer structure.
N_AXES = 3  # The leading coordinates, in which structure is looked for.
PLAIN = 0.15  # In nats per row: what a featureless patch may gain from being cut up.
CELL = 0.8  # A cell's widest side, in standard deviations across its patch.
FEW_CELLS = 2000  # So many take little time. Merging further could only hide what the test missed.
MASS, MEAN, SCATTER, BEST = 0, 1, 4, 13  # Where each node's moments begin.


def place_order(points: np.ndarray) -> np.ndarray:
    """An order that keeps near points together, and depends on nothing but their coordinates."""
    order = np.lexsort(points.T[1::-1])
    return order[build_tree(points[order], LEAF_SIZE).order]


def merge_rows(points: np.ndarray, weights: np.ndarray, rounding: float) -> np.ndarray:
    """Label the rows by cell: a part of a featureless patch, narrower than that patch's noise.

    A patch is a box of a k-d tree. It is featureless if one Gaussian explains its rows as well as
    one for each of its parts. So cells are as wide on a busy strand as on a quiet one, their
    number follows the strands' length, and a row in no such patch stays a cell of its own.
    """
    tree = build_tree(points, LEAF_SIZE)
    n_axes = min(len(tree.columns), N_AXES)
    columns = np.zeros((N_AXES, len(points)))
    columns[:n_axes] = tree.columns[:n_axes]
    moments, widths = np.zeros((len(tree.nodes), BEST + 1)), np.zeros(len(tree.nodes))
    _add_moments(tree.nodes, columns, weights[tree.order], moments, np.empty(N_AXES))
    _find_patches(tree.nodes, moments, n_axes, rounding**2 / 12, widths)
    first = np.ones(len(points), bool)
    sides = (tree.boxes[:, 1] - tree.boxes[:, 0]).max(axis=1)
    _mark_cells(tree.nodes, sides, CELL * widths, len(points) // FEW_CELLS, first)
    labels = np.empty(len(points), np.intp)
    labels[tree.order] = first.cumsum() - 1
    return labels


def cell_moments(
    labels: np.ndarray, points: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's mean, and its rows' mean squared distance from that."""
    means = group_means(labels, points, weights, labels.max() + 1)
    offsets = points - means.take(labels, 0)
    return means, group_means(labels, dot(offsets, offsets)[:, None], weights, len(means))[:, 0]


@jit
def _add_moments(
    nodes: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    moments: np.ndarray,
    gap: np.ndarray,
) -> None:
    """Each node's mass, mean and scatter matrix, from its rows or else from its two children."""
    for node in range(len(nodes) - 1, -1, -1):
        start, child = nodes[node, 0], nodes[node, 2]
        for item in range(2 if child else nodes[node, 1] - start):
            mass = moments[child + item, MASS] if child else weights[start + item]
            share = mass / (moments[node, MASS] + mass)
            for j in range(N_AXES):
                mean = moments[child + item, MEAN + j] if child else columns[j, start + item]
                gap[j] = mean - moments[node, MEAN + j]
                moments[node, MEAN + j] += share * gap[j]
            for j in range(N_AXES * N_AXES):
                own = moments[child + item, SCATTER + j] if child else 0.0
                between = moments[node, MASS] * share * gap[j // N_AXES] * gap[j % N_AXES]
                moments[node, SCATTER + j] += own + between
            moments[node, MASS] += mass


@jit
def _find_patches(
    nodes: np.ndarray, moments: np.ndarray, n_axes: int, floor: float, widths: np.ndarray
) -> None:
    """The standard deviation across each featureless node. Fits are compared by corrected AIC."""
    for node in range(len(nodes) - 1, -1, -1):
        count, child, mass = nodes[node, 1] - nodes[node, 0], nodes[node, 2], moments[node, MASS]
        xx = moments[node, SCATTER] / mass + floor
        yy = moments[node, SCATTER + 4] / mass + floor
        zz = moments[node, SCATTER + 8] / mass + floor * (n_axes - 2)
        xy, xz = moments[node, SCATTER + 1] / mass, moments[node, SCATTER + 2] / mass
        yz = moments[node, SCATTER + 5] / mass
        area = volume = xx * yy - xy * xy
        if n_axes > 2:
            volume = area * zz + 2 * xy * xz * yz - xx * yz * yz - yy * xz * xz
        whole, spare = -np.inf, count - n_axes - 2
        if spare > 0:
            optimism = n_axes * (n_axes + 3) / (2 * spare)
            whole = mass * (np.log(mass) - np.log(max(volume, 1e-100)) / 2 - optimism)
        parts = moments[child, BEST] + moments[child + 1, BEST] if child else -np.inf
        moments[node, BEST] = max(whole, parts)
        if count >= MIN_PATCH and volume > 1e-100 and whole >= parts - PLAIN * mass:
            minors = area + (xx + yy) * zz - xz * xz - yz * yz
            widths[node] = np.sqrt(max(minors, 0.0) / (xx + yy + zz))


@jit
def _mark_cells(
    nodes: np.ndarray, sides: np.ndarray, size: np.ndarray, most: int, first: np.ndarray
) -> None:
    for node in range(len(nodes)):
        child = nodes[node, 2]
        if sides[node] < size[node] and nodes[node, 1] - nodes[node, 0] <= max(most, LEAF_SIZE):
            for row in range(nodes[node, 0] + 1, nodes[node, 1]):
                first[row] = False
        elif child:
            for part in range(child, child + 2):
                size[part] = max(size[part], size[node])
