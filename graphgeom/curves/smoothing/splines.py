"""Discrete smoothing splines that choose their own stiffness, and relax it at sharp bends.

All strands are solved at once, as one banded system, so time and memory follow their length.
"""

from dataclasses import dataclass
from functools import cached_property
from math import comb

import numpy as np
from scipy.linalg.lapack import dpbsv

from graphgeom.curves.geometry import dot

ORDER = 4  # Changes of curvature are penalised, so an arc is not flattened.
STRAIGHT = 2.0  # In radians over a strand. For slower waves curvature itself is penalised.
SHORTEST, RATIO, N_TRIED = 0.4, 2.3, 6  # The smoothing lengths that are tried, in edges.
LONGEST = 25.0  # A stiffer spline could not be solved in double precision.
OCCAM = 1.3
EVEN = 0.05  # The penalty on a straight stretch is at most 1 / EVEN times the average.
SPREAD = 1.5  # In smoothing lengths: the distance over which the penalty varies.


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
        """The nodes at the likeliest stiffness, times the cube of ``smoothness``."""
        even = np.ones(len(self.chain) - ORDER)
        length = self._likeliest(np.full(len(self._sizes), SHORTEST), N_TRIED, even)
        relaxed = self._relaxed(self._solve(length, even)[0], length)
        length = self._likeliest(length / RATIO, 3, relaxed)
        return self._solve(length, relaxed, smoothness**3)[0]

    def _likeliest(self, first: np.ndarray, count: int, local: np.ndarray) -> np.ndarray:
        """Each chain's best smoothing length, from a parabola through the best three tried."""
        costs = np.array([self._solve(first * RATIO**k, local)[1] for k in range(count)])
        best, chains = costs.round(3).argmin(axis=0).clip(1, count - 2), np.arange(len(first))
        low, middle, high = (costs[best + k, chains] for k in (-1, 0, 1))
        shift = (low - high) / (2 * np.maximum(low + high - 2 * middle, 1e-2))
        return first * RATIO ** (best + shift.clip(-1, 1))

    def _solve(
        self, length: np.ndarray, local: np.ndarray, factor: float = 1.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The nodes, and for each chain minus twice the log of its marginal likelihood."""
        wanted = (self._typical * length ** (2 * ORDER))[self.chain[ORDER:]] * local
        stiffness = np.minimum(factor * np.maximum(wanted, self._floor), self._ceiling)
        penalties = (
            (ORDER, stiffness * self._within(ORDER)),
            (2, np.append(stiffness, stiffness[-1:].repeat(ORDER - 2)) * self._trace),
        )
        bands, pull = np.zeros((ORDER + 1, len(self.chain)), order="F"), self.pull.copy()
        bands[0], bands[1] = self.weight, self.shared
        for order, weights in penalties:
            _add_penalty(bands, order, weights)
            pull -= _adjoint(weights[:, None] * np.diff(self.nodes, order, axis=0), order)
        root, moves, _ = dpbsv(bands, pull, lower=True, overwrite_ab=True)
        nodes = self.nodes + moves
        cost = self.weight * dot(moves, moves) - 2 * dot(moves, self.pull)
        cost[:-1] += 2 * self.shared[:-1] * dot(moves[:-1], moves[1:])
        for order, weights in penalties:
            differences = np.diff(nodes, order, axis=0)
            cost[:-order] += weights * dot(differences, differences)
        occam = 2 * np.log(np.abs(root[0]))
        occam[:-ORDER] -= np.log(stiffness) * self._within(ORDER)
        return nodes, np.bincount(self.chain, cost + OCCAM * nodes.shape[1] * occam)

    def _relaxed(self, nodes: np.ndarray, length: np.ndarray) -> np.ndarray:
        """Weights for the penalty that are low where these nodes paid most."""
        differences, chain, inner = (
            np.diff(nodes, ORDER, axis=0),
            self.chain[ORDER:],
            self._within(ORDER),
        )
        length = np.minimum(length, LONGEST)
        # A straight fit pays only rounding, which must not decide anything.
        paid = dot(differences, differences) + 1e-2 / (self._typical * length ** (2 * ORDER))[chain]
        bands = np.zeros((2, len(paid)), order="F")
        bands[0] = 1.0
        _add_penalty(
            bands, 1, ((SPREAD * np.maximum(length, 1)) ** 2)[chain[1:]] * inner[1:] * inner[:-1]
        )
        paid = dpbsv(bands, paid, lower=True)[1]
        return 1 / (EVEN + paid / (np.bincount(chain, paid * inner) / (self._sizes - ORDER))[chain])

    def _within(self, order: int) -> np.ndarray:
        """Which differences of this order stay within one chain."""
        return self.chain[order:] == self.chain[:-order]

    @cached_property
    def _sizes(self) -> np.ndarray:
        return np.bincount(self.chain)

    @cached_property
    def _typical(self) -> np.ndarray:
        """A node's weight in each chain. A mean of roots is not carried off by one clump."""
        return (np.bincount(self.chain, np.sqrt(self.weight + 2 * self.shared)) / self._sizes) ** 2

    @cached_property
    def _floor(self) -> np.ndarray:
        weight = np.maximum(self.weight + 2 * self.shared, self._typical[self.chain] / 2)
        return (weight * self.shortest ** (2 * ORDER))[ORDER // 2 :][: len(weight) - ORDER]

    @cached_property
    def _ceiling(self) -> np.ndarray:
        return self._typical[self.chain[ORDER:]] * LONGEST ** (2 * ORDER)

    @cached_property
    def _trace(self) -> np.ndarray:
        return ((STRAIGHT / self._sizes) ** (2 * ORDER - 4))[self.chain[2:]] * self._within(2)


def _add_penalty(bands: np.ndarray, order: int, weights: np.ndarray) -> None:
    """Add the weighted squares of the differences of this order to a lower banded matrix."""
    taps = np.array([(-1) ** k * comb(order, k) for k in range(order + 1)], float)
    for offset in range(order + 1 if len(weights) else 0):
        band = np.convolve(weights, taps[offset:] * taps[: order + 1 - offset])
        bands[offset, : len(band)] += band


def _adjoint(values: np.ndarray, order: int) -> np.ndarray:
    """The transpose of `numpy.diff`."""
    padded = np.zeros((len(values) + 2 * order, values.shape[1]))
    padded[order:-order] = values
    return (-1) ** order * np.diff(padded, order, axis=0)
