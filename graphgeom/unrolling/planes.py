"""Principal component analysis of many small patches at once."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphgeom._runtime import map_blocks
from graphgeom.graphs.arrays import GraphArrays
from graphgeom.graphs.subspace import NEGLIGIBLE
from graphgeom.unrolling.local import edge_vectors, entries_by_length, floored_lengths, row_counts

STEEP = 0.25  # The squared sine of 30 degrees: a steeper edge leaves the sheet.
PATCH_BLOCK = 256
PATCH_NODES = 4  # Times one more than the dimension.


class Planes(NamedTuple):
    """Each patch's mean, its variances from the largest down, and its leading axes as columns."""

    means: np.ndarray
    variances: np.ndarray
    axes: np.ndarray

    def across(self, vectors: np.ndarray, patches: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The part of each vector that leaves the plane of its patch."""
        axes = self.axes[patches]
        return vectors - np.matvec(axes, np.vecmat(vectors, axes))

    def slopes(self, vectors: np.ndarray, patches: np.ndarray) -> np.ndarray:
        """The squared sine of the angle between each vector and the plane of its patch."""
        squares, within = np.vecdot(vectors, vectors), np.vecmat(vectors, self.axes[patches])
        return (squares - np.vecdot(within, within)) / np.where(squares > 0, squares, 1.0)


def fit_planes(
    points: np.ndarray, members: np.ndarray, weights: np.ndarray, dimension: int
) -> Planes:
    """Fit a plane to the weighted ``points`` that each row of ``members`` lists."""

    def fit(block: slice) -> Planes:
        patches, shares = points[members[block]], weights[block]
        shares = shares / shares.sum(axis=1, keepdims=True)
        means = np.vecmat(shares, patches)
        centred = (patches - means[:, None]) * np.sqrt(shares)[:, :, None]
        wide = members.shape[1] < points.shape[1]  # Then the Gram matrix is the smaller one.
        variances, axes = np.linalg.eigh(centred @ centred.mT if wide else centred.mT @ centred)
        variances, axes = variances[:, ::-1], axes[:, :, ::-1][:, :, :dimension]
        variances = np.maximum(variances, NEGLIGIBLE * variances[:, :1] + np.finfo(float).tiny)
        if wide:
            axes = centred.mT @ (axes / np.sqrt(variances[:, None, :dimension]))
        return Planes(means, variances, axes)

    blocks = map_blocks(fit, len(members), PATCH_BLOCK)
    return Planes(*(np.concatenate(part) for part in zip(*blocks, strict=True)))


def graph_patches(arrays: GraphArrays, dimension: int) -> tuple[np.ndarray, np.ndarray]:
    """Each node followed by its nearest neighbours, and weights that fall with distance.

    A node with too few neighbours is repeated, with weight zero.
    """
    entries = entries_by_length(arrays, PATCH_NODES * (dimension + 1))
    own = np.arange(arrays.n_nodes)[:, None]
    members = np.c_[own, np.where(entries < 0, own, np.r_[arrays.indices, 0][entries])]
    lengths = np.r_[floored_lengths(arrays), np.inf][entries]
    reach = np.where(entries[:, : 2 * dimension + 2] < 0, 0, lengths[:, : 2 * dimension + 2]).max(1)
    nearness = np.exp(-np.square(lengths / reach[:, None]) / 2)
    return members, row_counts(arrays)[members] * np.c_[np.ones(len(own)), nearness]


def tangent_planes(arrays: GraphArrays, points: np.ndarray, dimension: int) -> Planes:
    """The plane of each node's patch."""
    return fit_planes(points, *graph_patches(arrays, dimension), dimension)


def edge_slopes(arrays: GraphArrays, points: np.ndarray, dimension: int) -> np.ndarray:
    """How steeply each entry leaves the tangent plane of the node in whose row it stands."""
    planes = tangent_planes(arrays, points, dimension)
    return planes.slopes(edge_vectors(arrays, points), arrays.sources)


def patch_means(values: np.ndarray, members: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean of ``values`` over each patch."""
    starts = np.arange(0, members.size + 1, members.shape[1])
    shares = weights / weights.sum(axis=1, keepdims=True)
    return (
        csr_array((shares.ravel(), members.ravel(), starts), (len(members), len(values))) @ values
    )
