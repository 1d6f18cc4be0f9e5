"""Penalised least squares on chains of nodes, by a banded Cholesky factorisation.

Difference ``i`` is ``taps[i]`` times the `TAPS` nodes from ``i`` on. The unknowns are the nodes'
moves, which keeps stiff systems precise. Work arrays have `TAPS` spare rows, so no loop has a
special last step.
"""

from typing import NamedTuple

import numpy as np

from graphgeom._runtime import jit

TAPS = 5


class Misfit(NamedTuple):
    """The least-squares terms by which rows pull on nodes."""

    weight: np.ndarray  # of each node with itself
    shared: np.ndarray  # of each node with the next
    pull: np.ndarray  # towards the rows, from where the nodes are


class Solutions(NamedTuple):
    """For each stiffness and node."""

    moves: np.ndarray  # along each axis
    costs: np.ndarray  # the node's part of the penalised misfit, along each axis
    pivots: np.ndarray  # whose product is the determinant


def differences(taps: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    window = np.arange(len(nodes))[:, None] + np.arange(TAPS)
    return np.einsum("it,itj->ij", taps, nodes.take(window, 0, mode="clip"))


def solve(nodes: np.ndarray, misfit: Misfit, taps: np.ndarray, stiffness: np.ndarray) -> Solutions:
    """The best moves for each row of ``stiffness``, which weighs the squared differences."""
    (n, d), bends = nodes.shape, differences(taps, nodes)
    moves, costs = np.zeros((len(stiffness), n + TAPS, d)), np.empty((len(stiffness), n, d))
    pivots, bands = np.empty(stiffness.shape), np.empty((n + TAPS, TAPS))
    for k, weights in enumerate(np.ascontiguousarray(stiffness)):
        bands.fill(0)
        _factorise(misfit.weight, misfit.shared, taps, weights, bands, pivots[k])
        _substitute(*misfit, taps, weights, bends, bands, moves[k], costs[k])
    return Solutions(moves[:, :n], costs, pivots)


@jit(fastmath=True)
def _factorise(
    weight: np.ndarray,
    shared: np.ndarray,
    taps: np.ndarray,
    stiffness: np.ndarray,
    bands: np.ndarray,
    pivots: np.ndarray,
) -> None:
    """Leave L of L D L' in ``bands``, with the inverse of D in place of its diagonal."""
    for i in range(len(weight)):
        bands[i, 0] += weight[i]
        bands[i, 1] += shared[i]
        for b in range(TAPS):
            bands[i, b] += stiffness[i] * taps[i, 0] * taps[i, b]
        pivots[i] = bands[i, 0]
        bands[i, 0] = 1 / pivots[i]
        for a in range(1, TAPS):
            ratio, tap = bands[i, a] * bands[i, 0], stiffness[i] * taps[i, a]
            for b in range(a, TAPS):
                bands[i + a, b - a] += tap * taps[i, b] - ratio * bands[i, b]
            bands[i, a] = ratio


@jit(fastmath=True)
def _substitute(
    weight: np.ndarray,
    shared: np.ndarray,
    pull: np.ndarray,
    taps: np.ndarray,
    stiffness: np.ndarray,
    bends: np.ndarray,
    bands: np.ndarray,
    moves: np.ndarray,
    costs: np.ndarray,
) -> None:
    for i in range(len(pull)):
        for j in range(pull.shape[1]):
            force = stiffness[i] * bends[i, j]
            move = moves[i, j] + pull[i, j] - force * taps[i, 0]
            moves[i, j] = move * bands[i, 0]
            for a in range(1, TAPS):
                moves[i + a, j] -= force * taps[i, a] + bands[i, a] * move
    for i in range(len(pull) - 1, -1, -1):
        for j in range(pull.shape[1]):
            move, bend = moves[i, j], bends[i, j]
            for a in range(1, TAPS):
                move -= bands[i, a] * moves[i + a, j]
                bend += taps[i, a] * moves[i + a, j]
            bend += taps[i, 0] * move
            slope = weight[i] * move + 2 * (shared[i] * moves[i + 1, j] - pull[i, j])
            moves[i, j], costs[i, j] = move, slope * move + stiffness[i] * bend * bend
