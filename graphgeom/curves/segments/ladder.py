"""Choosing each place's scale: from fine to coarse, a candidate takes over where it scores more."""

from itertools import count as naturals
from typing import NamedTuple

import numpy as np

from graphgeom._runtime import jit, progress
from graphgeom.curves.schema import Network
from graphgeom.curves.score.model import Cells, Fit, Prices, fit_network
from graphgeom.curves.segments.level_sets import MIN_CELLS, level_sets
from graphgeom.curves.segments.levels import Level

RUNG = 1.5  # Between scales. Strands that can be told apart at all stay so over a wider range.
PATIENCE = 3.5  # In rungs. A candidate that so many coarser ones did not beat is settled.
EVIDENCE = 6.0  # The most rows that count within one width along a strand; see `_crowding`.
WALL = 20.0  # How many times more it takes to end a tube within its wall than another strand.
WALL_HOPS = 6  # In edges. So far from a tube, rows are taken for more of its wall.
HEAVY = 4.0  # In rows. A cell is one place, and no more evidence than so many.
HEAVY_HOPS = 4  # In edges. So far from a heavy cell, rows are taken for its flank.
ALIKE = 0.3  # The log of the ratio of densities within which a neighbour is on the same strand.
SHADOW = 4.5  # In deviations. Rows beyond may be a quiet strand's, and keep their whole weight.
SPREAD = 0.8  # An edge is at least this share as crowded as the next, so that valleys stay deep.


class Choice(NamedTuple):
    """For each cell of the neighbour graph, what the best candidate so far makes of it."""

    scale: np.ndarray
    cell: np.ndarray  # its cell at that scale; the numbers of different scales differ
    on_ridge: np.ndarray
    unit: np.ndarray  # how many of its rows count as one
    gain: np.ndarray  # in nats for each row
    cost: np.ndarray  # its share of the prices


def choose_scales(level: Level, cells: Cells, finest: np.ndarray) -> Choice:
    """Try each scale from the ``finest`` that cells allow, until the graph has too few cells."""
    n, first, prices = len(finest), float(np.quantile(finest, 0.01)), Prices()
    member, n_cells, least = np.arange(n), n, _least_units(level)
    best = Choice(
        np.full(n, first), member.copy(), np.zeros(n, bool), least.copy(), *np.zeros((2, n))
    )
    for scale in progress((first * RUNG**k for k in naturals()), "segments"):
        if len(level.mass) < MIN_CELLS or not len(level.indices):
            break
        labels = level.gathered(scale)
        level, member = level.merged(labels), labels[member]
        uphill = level.ridges(scale)
        on_ridge = uphill == np.arange(len(uphill))
        usable = on_ridge & (np.bincount(member, finest <= scale) > 0)
        n_cells += len(usable)
        settled = (best.gain > 0) & (best.scale * RUNG**PATIENCE < scale)
        if np.count_nonzero(usable & (np.bincount(member, 0.5 - settled) > 0)) < 2:
            continue
        network, start = level_sets(level, np.full(len(usable), scale), usable)
        if len(network.edges):
            fit = fit_network(
                network, cells.tempered(best.unit), prices, start=start[uphill][member]
            )
            rows = _take_over(fit, best, prices)
            best.scale[rows], best.cell[rows] = scale, n_cells - member[rows]
            best.on_ridge[rows] &= on_ridge[member[rows]]
            np.maximum(best.unit, least, out=best.unit)
    return best


def chosen_network(level: Level, choice: Choice) -> Network:
    """The level sets of the graph in which each place has its own scale."""
    _, first, labels = np.unique(choice.cell, return_index=True, return_inverse=True)
    usable = np.bincount(labels, choice.on_ridge) > 0
    return level_sets(level.merged(labels), choice.scale[first], usable)[0]


def evened_units(level: Level, density: np.ndarray, choice: Choice) -> np.ndarray:
    """Units that leave no island of a crowded strand untempered, where a fine scale held out."""
    unit = choice.unit.copy()
    if unit.max() < 1 / SPREAD:
        return unit
    a, b, density = level.sources, level.indices, np.log(density).astype(np.float32)
    alike = (density[a] > density[b] - ALIKE) & (
        level.gaps < choice.scale.astype(np.float32)[b] / 2
    )
    a, b = a[alike], b[alike]
    for _ in range(WALL_HOPS):
        np.maximum.at(unit, a, SPREAD * unit[b])
    return unit


def _least_units(level: Level) -> np.ndarray:
    """Units that keep heavy cells light, alike among neighbours so that a ridge keeps its shape."""
    unit = np.maximum(level.mass / HEAVY, 1)
    for _ in range(HEAVY_HOPS if unit.max() > 1 / SPREAD else 0):
        np.maximum.at(unit, level.sources, SPREAD * unit[level.indices])
    return unit


def _take_over(fit: Fit, best: Choice, prices: Prices) -> np.ndarray:
    """Record in ``best`` the cells of the stretches that beat it, and return those cells."""
    network, count, mass = fit.network, fit.profiles.count, fit.cells.mass
    membership, price, crowding = fit.membership, fit.price - count, _crowding(fit)
    gain = fit.gain / mass - membership
    advantage = fit.per_edge(mass * (gain - best.gain) + best.cost) - price
    toll = prices.end * np.maximum(crowding, 1) * np.where(fit.profiles.radius > 0, WALL, 1)
    _vote(network.around, advantage.copy(), toll, np.zeros(2 * len(toll)), advantage)
    won = advantage > 0
    price += prices.end * (network.at_vertices(~won) > 0)[network.edges].sum(axis=1)
    # An edge's rows share its price, and those of its strand whatever is left.
    rate = price / np.maximum(count, 1)
    left = network.per_strand((price - rate * count) * won)
    rate += (left / (network.per_strand(count * won) + 1e-9))[network.strand]
    crowding *= fit.per_edge(membership * mass * best.unit) / (count + 1e-9)
    beside = crowding[network.around >> 1] * (network.degrees[network.edges.ravel()] == 2)
    crowding = np.maximum(crowding, SPREAD * np.maximum(beside[::2], beside[1::2]))
    wall = crowding * won * (fit.profiles.radius > 0)
    for _ in range(WALL_HOPS if wall.any() else 0):
        wall = np.maximum(wall, SPREAD * wall[network.around >> 1].reshape(-1, 2).max(axis=1))
    np.maximum(best.unit, np.append(wall, 0)[fit.feet.edge], out=best.unit)
    rows = np.flatnonzero(np.append(won, False)[fit.feet.edge])
    edge, membership = fit.feet.edge[rows], membership[rows]
    best.gain[rows], best.cost[rows] = gain[rows], membership * mass[rows] * rate[edge]
    noise = fit.profiles.width[edge] * np.sqrt(network.vertices.shape[1] - 1)
    within = ((SHADOW - fit.feet.distance[rows] / noise) / (SHADOW / 3)).clip(0, 1)
    within[network.free[network.edges].any(axis=1)[edge]] = 1  # Past an end, they are its own tail.
    best.unit[rows] = np.maximum(crowding[edge] * membership, 1) ** within
    best.on_ridge[rows] = membership > 0.5
    return rows


def _crowding(fit: Fit) -> np.ndarray:
    """How many times `EVIDENCE` rows each edge has within its width.

    No cross-section fits real rows exactly. With rows enough, any misfit would pay for further
    strands, so beyond a point more rows may sharpen a curve but must not add to the evidence.
    """
    lengths = fit.network.lengths + 1e-12
    width = np.sqrt(fit.profiles.variance + fit.profiles.radius**2)
    return fit.profiles.usual * np.minimum(width / lengths, 1) / EVIDENCE


@jit
def _vote(
    around: np.ndarray,
    advantage: np.ndarray,
    toll: np.ndarray,
    heard: np.ndarray,
    belief: np.ndarray,
) -> None:
    """Each edge's advantage, given a ``toll`` wherever neighbours differ: max-product messages."""
    for sweep in range(6):
        for i in range(len(advantage)):
            e = len(advantage) - 1 - i if sweep & 1 else i
            belief[e] = advantage[e]
            for half in range(2 * e, 2 * e + 2):
                other, total, count = around[half], 0.0, 0
                while other != half:
                    limit = toll[other >> 1]
                    total += min(max(advantage[other >> 1] + heard[other ^ 1], -limit), limit)
                    other, count = around[other], count + 1
                heard[half] = total / max(count, 1)
                belief[e] += heard[half]
