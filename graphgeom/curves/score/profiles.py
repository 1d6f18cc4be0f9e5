"""Each edge's cross-section and density, learnt from its own rows and those along its strand."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from graphgeom._runtime import jit
from graphgeom.curves.nearest import Feet

TAILS = 7  # The degrees of freedom of Student's t: hardly worse on normal noise, far safer on real.
HOLLOW = 0.11  # A wall is likelier than a bell if its variance is under this share of radius^2.
CAP = math.sqrt(math.pi / 2)  # In deviations: the length that would hold the rows beyond an end.
OVERLAP = 0.55  # In deviations: the length of each arm whose rows lie nearer to the other arms.
CLUMP, HOLE = 3.0, 7.0  # In rows. A greater surplus or deficit costs only by its logarithm.
STEP = 0.5  # In nats: the price of a lasting change of density by a factor of e.
FAINT = 5.0  # In nats: the price of an edge that does not stand out, which hides a pair of ends.
QUANTUM = 0.7  # In nats: what evenly spaced rows lose by being counted in whole numbers.

# The columns of an edge's sums. Only the first two are passed on through a junction.
MASS, SPAN, TRUST, FIRST, SECOND, SCATTER, GRAIN, CLUTTER, N_SUMS = range(9)


class Section(NamedTuple):
    """Student's t across a curve. Its power is a whole number, which saves a logarithm."""

    across: int
    power: int
    freedom: float
    log_peak: float

    @classmethod
    def of(cls, n_columns: int) -> Self:
        across = max(n_columns - 1, 1)
        power = math.ceil((across + TAILS) / 2)
        freedom = 2.0 * power - across
        ratio = math.lgamma(power) - math.lgamma(freedom / 2)
        return cls(across, power, freedom, ratio - across / 2 * math.log(freedom * math.pi))


class Profiles(NamedTuple):
    """For each edge."""

    count: np.ndarray  # type: ignore[assignment]  # the rows that it holds
    usual: np.ndarray  # the nearest count that the densities before and after it allow
    expected: np.ndarray  # the count that it is given, between those two
    variance: np.ndarray  # of the noise, in each direction
    radius: np.ndarray  # of a tube's wall; 0 for a bell
    height: np.ndarray  # the intensity where it is greatest
    price: np.ndarray  # of its density

    @property
    def width(self) -> np.ndarray:
        """The standard deviation of the rows in each direction across the edge."""
        return np.sqrt(self.variance + self.radius**2 / 2)


@jit(fastmath=True)
def tally(
    cells: Any,
    feet: Feet,
    found: Profiles,
    section: Section,
    first: bool,
    sums: np.ndarray,
    intensity: np.ndarray,
    trust: np.ndarray,
) -> None:
    """The E-step. At ``first`` there are no profiles, so it sums roots of distances instead."""
    for e in range(len(sums)):
        for k in range(N_SUMS):
            sums[e, k] = 0.0
    for row in range(len(intensity)):
        e, r, scatter = feet.edge[row], feet.distance[row], cells.scatter[row]
        if e < 0:
            continue
        if first:
            mass = weight = cells.mass[row] * cells.prior[row]
            sums[e, FIRST] += weight * np.sqrt(np.sqrt(r * r + scatter))
        else:
            spread = section.freedom * found.variance[e]
            fall, level = spread / (spread + (r - found.radius[e]) ** 2 + scatter), found.height[e]
            for _ in range(section.power):
                level *= fall
            mass = cells.mass[row] * level / (level + cells.clutter[row])
            weight = mass * fall
            intensity[row], trust[row] = level, weight * 2 * section.power / section.freedom
            sums[e, FIRST] += weight * r
        sums[e, MASS] += mass
        sums[e, TRUST] += weight
        sums[e, SECOND] += weight * r * r
        sums[e, SCATTER] += weight * scatter
        sums[e, GRAIN] += weight * cells.grain[row]
        sums[e, CLUTTER] += weight * cells.clutter[row]


@jit
def pool(
    shape: tuple,
    lengths: np.ndarray,
    found: Profiles,
    memory: float,
    first: bool,
    sums: np.ndarray,
    heard: np.ndarray,
) -> None:
    """Measure each edge's span, and sum what each half hears from the last ``memory`` rows."""
    edges, around, degrees, pinned = shape
    for e in range(len(edges)):
        deviation = 0.0 if first else np.sqrt(found.variance[e])
        sums[e, SPAN] = max(lengths[e], deviation)
        for half in range(2 * e, 2 * e + 2):
            vertex = edges[e, half & 1]
            if degrees[vertex] == 1 and not pinned[vertex]:
                sums[e, SPAN] += CAP * deviation + found.radius[e]
            if degrees[vertex] > 2:
                weakest, other = sums[e, MASS], around[half]
                while other != half:
                    weakest, other = min(weakest, sums[other >> 1, MASS]), around[other]
                shared = min(OVERLAP * (deviation + found.radius[e]), lengths[e] / 3)
                sums[e, SPAN] -= shared * weakest / (sums[e, MASS] + 1e-9)
            for k in range(N_SUMS):
                heard[half, k] = 0.0
    for sweep in range(4):
        for i in range(len(edges)):
            half = 2 * (len(edges) - i) - 1 if sweep & 1 else 2 * i
            n_others, other = degrees[edges[half >> 1, half & 1]] - 1, around[half]
            for k in range(N_SUMS):
                heard[half, k] = 0.0
            while other != half:
                mass = sums[other >> 1, MASS]
                kept = memory / (memory + mass) / n_others
                for k in range(N_SUMS if n_others == 1 else TRUST):
                    # An empty edge must not make a hole beside it look usual.
                    own = sums[other >> 1, k] * (min(mass + 0.1, 1.0) if k == SPAN else 1.0)
                    heard[half, k] += kept * (heard[other ^ 1, k] + own)
                other = around[other]


@jit
def estimate(
    sums: np.ndarray, heard: np.ndarray, section: Section, prices: Any, first: bool, found: Profiles
) -> None:
    """The M-step."""
    for e in range(len(sums)):
        a, b = 2 * e, 2 * e + 1
        for k in range(TRUST, N_SUMS):
            sums[e, k] += heard[a, k] + heard[b, k]
        trust = sums[e, TRUST] + 1e-100
        mean, square = sums[e, FIRST] / trust, sums[e, SECOND] / trust
        scatter, floor = sums[e, SCATTER] / trust, (sums[e, GRAIN] / trust) ** 2 + 1e-18
        variance = max((mean**4 if first else square + scatter) / section.across, floor)
        radius, peak = 0.0, np.exp(section.log_peak - section.across / 2 * np.log(variance))
        wall = max(square - mean * mean + scatter / 2, floor)
        if section.across == 2 and not first and wall < HOLLOW * mean * mean:
            variance, radius, peak = wall, mean, 1 / (2 * np.pi * mean * np.sqrt(2 * np.pi * wall))

        count, span = sums[e, MASS] + 1e-100, sums[e, SPAN]
        before = span * (heard[a, MASS] + 0.1) / (heard[a, SPAN] + 1e-100)
        after = span * (heard[b, MASS] + 0.1) / (heard[b, SPAN] + 1e-100)
        if heard[a, SPAN] == 0:
            before = after if heard[b, SPAN] > 0 else count
        if heard[b, SPAN] == 0:
            after = before
        usual = min(max(count, min(before, after)), max(before, after))
        expected = min(max(usual, count - CLUMP), count + HOLE)
        price = (expected - count) * np.log(usual / expected)
        price += STEP * abs(np.log(before / after)) * count / (count + prices.memory)
        clutter = 2 * sums[e, CLUTTER] / trust * span
        price += FAINT * clutter / (clutter + peak * (count + 0.1))
        if count < usual:
            deviance = count * np.log(count / expected) + expected - count + price
            price += (prices.regularity - 1) * max(deviance - QUANTUM, 0.0)
        found.count[e], found.usual[e], found.expected[e] = count, usual, expected
        found.variance[e], found.radius[e] = variance, radius
        found.height[e], found.price[e] = peak * expected / span, price
