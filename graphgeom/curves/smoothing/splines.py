"""Discrete smoothing splines that choose their own order and stiffness, and relax at corners.

All strands are solved at once, as one banded system, so time and memory follow their length.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import comb
from typing import Self

import numpy as np
from scipy.linalg.lapack import dpbsv

from graphgeom.curves.geometry import dot

# The differences that may be penalised, each with the longest smoothing length, in edges, that
# double precision can solve. Second differences suit roads; fourth ones, arcs and spirals.
ORDERS = {2: 400.0, 3: 60.0, 4: 25.0}
N_TRIED = 5  # Smoothing lengths of each order, from the shortest that is allowed to the longest.
DOF = (
    5.0  # The price of a degree of freedom, in squared errors. Mallows' 2 follows noise too often.
)
EVEN = 0.05  # The penalty on a straight stretch is at most 1 / EVEN times the average.
PILOT = 1.5  # In least smoothing lengths: that of the fit which finds the corners.
CHANCE = 0.3  # About what noise alone makes that fit pay.


@dataclass(frozen=True)
class Splines:
    """Chains of evenly spaced nodes, and the least-squares terms by which rows pull on them."""

    nodes: np.ndarray
    chain: np.ndarray  # of each node, in ascending order
    weight: np.ndarray  # of each node with itself
    shared: np.ndarray  # of each node with the next
    pull: np.ndarray  # towards the rows, from where the nodes are
    shortest: np.ndarray  # at each node, the least smoothing length

    def smoothed(self, smoothness: float) -> np.ndarray:
        """The nodes with the least expected error, or with waves ``sqrt(smoothness)`` times as long.

        Each principal axis of a chain has a spline of its own, since some hold only noise.
        """
        centres = (self._sum(self.nodes) / self._sizes[:, None])[self.chain]
        offsets = self.nodes - centres
        axes = np.linalg.eigh(self._sum(offsets[:, :, None] * offsets[:, None]))[1][self.chain]
        turned = replace(self, nodes=np.vecmat(offsets, axes), pull=np.vecmat(self.pull, axes))
        local, least = turned._relaxed(), self._least[:, None]
        lengths, errors = zip(*(turned._best(order, local) for order in ORDERS), strict=True)
        best = np.array(errors).round(3).argmin(axis=0)
        lengths = np.sqrt(smoothness) * np.maximum(np.choose(best, lengths), least)
        nodes = np.empty_like(offsets)
        for k, order in enumerate(ORDERS):
            for j in np.flatnonzero((best == k).any(axis=0)):
                stiffness = self._stiffness(order, lengths[:, j], local, np.sqrt(smoothness))
                column = turned._column(j)._solve(order, stiffness)[:, 0]
                nodes[:, j] = np.where(best[self.chain, j] == k, column, nodes[:, j])
        return centres + np.matvec(axes, nodes)

    def _best(self, order: int, local: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each chain and axis, the best smoothing length and its expected error."""
        longest = np.maximum(np.minimum(self._sizes / 2, ORDERS[order]), 1.1 * self._least)
        ratio = (longest / self._least) ** (1 / (N_TRIED - 1))
        errors = np.array(
            [
                self._error(order, self._stiffness(order, self._least * ratio**k, local))
                for k in range(N_TRIED)
            ]
        )
        best = errors.round(3).argmin(axis=0).clip(1, N_TRIED - 2)
        low, middle, high = (np.take_along_axis(errors, best[None] + k, 0)[0] for k in (-1, 0, 1))
        shift = ((low - high) / (2 * np.maximum(low + high - 2 * middle, 1e-2))).clip(-1, 1)
        return self._least[:, None] * ratio[:, None] ** (best + shift), errors.min(axis=0)

    def _error(self, order: int, stiffness: np.ndarray) -> np.ndarray:
        """For each chain and axis, the misfit plus the price of the degrees of freedom."""
        moves = self._solve(order, stiffness) - self.nodes
        misfit = (self.weight[:, None] * moves - 2 * self.pull) * moves
        misfit[:-1] += 2 * self.shared[:-1, None] * moves[:-1] * moves[1:]
        band = (self._mass / stiffness) ** (0.5 / order) / (2 * order * np.sin(np.pi / (2 * order)))
        freedom = np.hypot(self._sum(band / np.hypot(1, band)) + order / 4, order * 0.95)
        return self._sum(misfit) + DOF * freedom[:, None]

    def _stiffness(
        self, order: int, length: np.ndarray, local: np.ndarray | float, factor: float = 1.0
    ) -> np.ndarray:
        """The weight of the difference at each node, for each chain's smoothing ``length``."""
        power, longest = 2 * order, ORDERS[order]
        floor = self._mass * np.minimum(factor * self.shortest, longest) ** power
        wanted = self._typical[self.chain] * np.minimum(
            (length**power)[self.chain] * local, longest**power
        )
        return np.maximum(wanted, floor)

    def _solve(self, order: int, stiffness: np.ndarray) -> np.ndarray:
        weights = stiffness[order // 2 :][: len(stiffness) - order] * self._within(order)
        bands = np.zeros((order + 1, len(stiffness)), order="F")
        bands[0], bands[1] = self.weight, self.shared
        _add_penalty(bands, order, weights)
        force = self.pull - _adjoint(weights[:, None] * np.diff(self.nodes, order, axis=0), order)
        return self.nodes + dpbsv(bands, force, lower=True, overwrite_ab=True)[1]

    def _relaxed(self) -> np.ndarray:
        """Weights for the penalty that are low where a limber spline pays more than noise would."""
        length = np.maximum(PILOT * self._least, 1)
        stiffness, paid = self._stiffness(3, length, 1.0), np.full(len(self.chain), CHANCE)
        differences = np.diff(self._solve(3, stiffness), 3, axis=0)
        paid[1:-2] += (
            dot(differences, differences) * (stiffness * length[self.chain])[1:-2] * self._within(3)
        )
        bands = np.zeros((2, len(paid)), order="F")
        bands[0] = 1.0
        _add_penalty(bands, 1, (length**2)[self.chain[1:]] * self._within(1))
        paid = dpbsv(bands, paid, lower=True)[1]
        return 1 / (EVEN + paid / (self._sum(paid) / self._sizes)[self.chain]) ** 2

    def _column(self, j: int) -> Self:
        return replace(self, nodes=self.nodes[:, [j]], pull=self.pull[:, [j]])

    def _within(self, order: int) -> np.ndarray:
        """Which differences of this order stay within one chain."""
        return self.chain[order:] == self.chain[:-order]

    def _sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self._firsts)

    @cached_property
    def _sizes(self) -> np.ndarray:
        return np.bincount(self.chain)

    @cached_property
    def _firsts(self) -> np.ndarray:
        return self._sizes.cumsum() - self._sizes

    @cached_property
    def _least(self) -> np.ndarray:
        return np.maximum(np.minimum.reduceat(self.shortest, self._firsts), 0.4)

    @cached_property
    def _typical(self) -> np.ndarray:
        """A node's weight in each chain. A mean of roots is not carried off by one clump."""
        return (self._sum(np.sqrt(self.weight + 2 * self.shared)) / self._sizes) ** 2

    @cached_property
    def _mass(self) -> np.ndarray:
        return np.maximum(self.weight + 2 * self.shared, self._typical[self.chain] / 2)


def _add_penalty(bands: np.ndarray, order: int, weights: np.ndarray) -> None:
    """Add the weighted squares of the differences of this order to a lower banded matrix."""
    taps = np.array([(-1) ** k * comb(order, k) for k in range(order + 1)], float)
    for offset in range(order + 1):
        band = np.convolve(weights, taps[offset:] * taps[: order + 1 - offset])
        bands[offset, : len(band)] += band


def _adjoint(values: np.ndarray, order: int) -> np.ndarray:
    """The transpose of `numpy.diff`."""
    padded = np.zeros((len(values) + 2 * order, values.shape[1]))
    padded[order:-order] = values
    return (-1) ** order * np.diff(padded, order, axis=0)
