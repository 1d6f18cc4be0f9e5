"""Discrete smoothing splines that choose their own order and stiffness, and relax at corners.

All strands are solved at once, as one banded system, so time and memory follow their length.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphgeom.curves.geometry import dot, norm
from graphgeom.curves.smoothing.banded import TAPS, Misfit, differences, solve

DIFFERENCES = {
    1: (1, -1, 0, 0, 0),
    2: (1, -2, 1, 0, 0),  # suit roads
    3: (1, -3, 3, -1, 0),  # suit arcs and spirals, once they allow for the turn
    4: (1, -4, 6, -4, 1),  # suit precise rows
}
# For each order that is tried, the longest smoothing length, in edges, that is solved precisely.
LONGEST = {2: 200.0, 3: 30.0, 4: 12.0}
TOO_LIMBER = 20.0  # What an order pays for each factor of e by which its waves are too short.
SHORTEST = 0.4  # A spline with this smoothing length all but interpolates.
LADDER = np.linspace(0, 1, 5)[:, None]  # The lengths that are tried, on a logarithmic scale.
OCCAM = 1.2  # The weight of complexity. At 1 it follows noise, as widths come from the same rows.
BEND = 0.05  # In edges: the expected size of the lower differences, which a penalty leaves free.
PILOT = 2.5  # In least smoothing lengths: that of the fit which finds corners and turns,
CORNER, ARC = 1.25, 6.0  # and those over which they are averaged.
CHANCE = 0.1  # About what noise alone makes that fit pay.
EVEN = 0.05  # Bounds how much stiffer than the average a straight stretch is.


@dataclass(frozen=True)
class Splines:
    """Chains of evenly spaced nodes, and the rows' pull on them."""

    nodes: np.ndarray
    chain: np.ndarray  # of each node, in ascending order
    misfit: Misfit
    shortest: np.ndarray  # at each node, the least smoothing length

    def smoothed(self) -> np.ndarray:
        """The nodes. Each principal axis of a chain has its own spline, as some hold only noise."""
        offsets = self.nodes - self._mean(self.nodes)[self.chain]
        axes = np.linalg.eigh(self._mean(offsets[:, :, None] * offsets[:, None]))[1][self.chain]
        misfit = self.misfit._replace(pull=np.vecmat(self.misfit.pull, axes))
        turned = replace(self, nodes=np.vecmat(offsets, axes), misfit=misfit)
        return self.nodes + np.matvec(axes, turned._moves())

    def _moves(self) -> np.ndarray:
        """The mean over all orders and smoothing lengths, weighted by marginal likelihood."""
        pilot, local = self._pilot()
        taps = {order: self._taps(order) for order in LONGEST}
        taps[3] = self._along_arcs(taps[3], pilot)
        tried = [self._tried(order, taps[order], local) for order in LONGEST]
        moves, costs = (np.concatenate(parts) for parts in zip(*tried, strict=True))
        odds = np.exp((costs.min(axis=0) - costs) / 2)
        return np.einsum("kij,kij->ij", (odds / odds.sum(axis=0)).take(self.chain, 1), moves)

    def _tried(
        self, order: int, taps: np.ndarray, local: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each smoothing length: the moves, and each chain's -2 log likelihood by axis."""
        longest = np.maximum(np.minimum(self._sizes / 2, LONGEST[order]), self._least)
        stiffness = self._stiffness(order, self._least * (longest / self._least) ** LADDER, local)
        moves, costs, pivots = solve(self.nodes, self.misfit, taps, stiffness)
        # A chain has ``order`` more nodes than differences, and a vague prior for each of those.
        gained = np.where(taps[:, 0] != 0, pivots / stiffness, 1 + pivots / self._vague)
        complexity = np.add.reduceat(np.log(gained), self._firsts, axis=1)
        complexity += self._handicap(order)
        return moves, np.add.reduceat(costs, self._firsts, axis=1) + OCCAM * complexity[..., None]

    def _handicap(self, order: int) -> np.ndarray:
        """What each chain pays if this order would leave it waves shorter than are allowed.

        No stiffness holds back an arc, so a chain shorter than one wave has second differences.
        """
        held = np.minimum(LONGEST[order], self._sizes / (2 * np.pi) if order > 2 else np.inf)
        return TOO_LIMBER * np.log(np.maximum(self._least / held, 1))

    def _stiffness(self, order: int, lengths: np.ndarray, local: np.ndarray | float) -> np.ndarray:
        """The weight of each difference, for each row of the chains' smoothing ``lengths``."""
        power, longest = 2 * order, LONGEST[order]
        wanted = np.minimum((lengths**power).take(self.chain, 1) * local, longest**power)
        floor = self._mass * np.minimum(self.shortest, longest) ** power
        middle = np.arange(len(floor)) + order // 2
        return np.maximum(self._typical * wanted, floor).take(middle, 1, mode="clip")

    def _pilot(self) -> tuple[np.ndarray, np.ndarray]:
        """A limber spline, and weights for the penalty that are low where it pays over chance."""
        length, taps = np.maximum(PILOT * self._least, 1), self._taps(3)
        stiffness = self._stiffness(3, length[None], 1.0)
        pilot = self.nodes + solve(self.nodes, self.misfit, taps, stiffness).moves[0]
        bends = differences(taps, pilot)
        paid = np.roll(dot(bends, bends) * stiffness[0] * length[self.chain], 1)
        paid = self._blurred(paid + CHANCE, CORNER)
        return pilot, 1 / (EVEN + paid / self._mean(paid)[self.chain]) ** 2

    def _along_arcs(self, taps: np.ndarray, pilot: np.ndarray) -> np.ndarray:
        """Third differences plus the squared turn times first ones, which vanish on a circle."""
        start = self._firsts[self.chain]
        inner = np.arange(len(pilot)).clip(start + 1, start + self._sizes[self.chain] - 2)
        before, after = pilot[inner] - pilot[inner - 1], pilot[inner + 1] - pilot[inner]
        turn = 2 * norm(after - before) / (norm(before) + norm(after) + 1e-12)
        square = np.roll(self._blurred(turn, ARC), -1) ** 2
        return taps + (square * taps[:, 0])[:, None] * (0, 1, -1, 0, 0)

    def _blurred(self, values: np.ndarray, length: float) -> np.ndarray:
        """Averaged along each chain, over so many of its least smoothing lengths."""
        zeros = np.zeros(len(values))
        stay = Misfit(zeros + 1, zeros, np.zeros((len(values), 1)))
        stiffness = (length * np.maximum(self._least, 1))[None, self.chain] ** 2
        return values + solve(values[:, None], stay, self._taps(1), stiffness).moves[0, :, 0]

    def _taps(self, order: int) -> np.ndarray:
        """The differences of this order; zero where they would leave their chain."""
        taps = np.zeros((len(self.chain), TAPS))
        taps[:-order][self.chain[order:] == self.chain[:-order]] = DIFFERENCES[order]
        return taps

    def _mean(self, values: np.ndarray) -> np.ndarray:
        return (np.add.reduceat(values, self._firsts).T / self._sizes).T

    @cached_property
    def _sizes(self) -> np.ndarray:
        return np.bincount(self.chain)

    @cached_property
    def _firsts(self) -> np.ndarray:
        return self._sizes.cumsum() - self._sizes

    @cached_property
    def _least(self) -> np.ndarray:
        return np.maximum(np.minimum.reduceat(self.shortest, self._firsts), SHORTEST)

    @cached_property
    def _typical(self) -> np.ndarray:
        """The usual weight in each node's chain. A mean of roots is not carried off by a clump."""
        return self._mean(np.sqrt(self.misfit.weight + 2 * self.misfit.shared))[self.chain] ** 2

    @cached_property
    def _mass(self) -> np.ndarray:
        return np.maximum(self.misfit.weight + 2 * self.misfit.shared, self._typical / 2)

    @cached_property
    def _vague(self) -> np.ndarray:
        """At each node, the prior precision of a difference that is not penalised."""
        steps = differences(self._taps(1), self.nodes)
        return 1 / (BEND**2 * self._mean(dot(steps, steps))[self.chain] + 1e-30)
