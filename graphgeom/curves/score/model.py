"""The quantities of the model, and the one function that fits them to a network."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from graphgeom.curves.nearest import EdgeIndex, Feet, descend
from graphgeom.curves.schema import Network
from graphgeom.curves.score import bending, profiles
from graphgeom.curves.score.profiles import Profiles, Section

END, DEAREST_END = 4.5, 5.5  # In nats; see `end_price`.
ODDS = 1.8  # In nats for each end: chance then breaks a strand in about one fit of forty.
JUNCTION = 2.5  # Less than an end, since a branch that reaches its trunk needs no place of its own.


class Cells(NamedTuple):
    """Rows or cells of rows, as the score sees them."""

    points: np.ndarray
    mass: np.ndarray  # in independent rows
    clutter: np.ndarray  # its intensity here, in the same unit
    scatter: np.ndarray  # the rows' mean squared distance from the cell, across a curve
    grain: np.ndarray  # the least standard deviation that the sampling lets a strand have
    prior: np.ndarray  # the chance, by the density of neighbours alone, that it is not clutter
    side: np.ndarray  # its component of the neighbour graph

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(column.take(rows, 0) for column in self))

    def tempered(self, unit: np.ndarray) -> Self:
        """With so many rows counted as one."""
        return self._replace(mass=self.mass / unit, clutter=self.clutter / unit)


class Prices(NamedTuple):
    """What the score charges, in nats."""

    end: float = END
    junction: float = JUNCTION  # of three arms; each further arm adds half
    regularity: float = 1.0  # how many times more a hole says than among randomly placed rows
    memory: float = 16.0  # the rows on each side from which an edge's width and density are learnt


@dataclass(frozen=True)
class Fit:
    """A network with the widths and densities that suit it best."""

    network: Network
    cells: Cells
    feet: Feet
    profiles: Profiles
    intensity: np.ndarray  # of the nearest edge, at each cell
    trust: np.ndarray  # each cell's weight in a least-squares fit
    price: np.ndarray  # of each edge, the rows that it expects included

    @property
    def gain(self) -> np.ndarray:
        """Each cell's log likelihood, over that of clutter."""
        return self.cells.mass * np.log1p(self.intensity / self.cells.clutter)

    @property
    def membership(self) -> np.ndarray:
        """The chance that each cell is not clutter."""
        return self.intensity / (self.intensity + self.cells.clutter)

    @property
    def score(self) -> float:
        """Over that of clutter alone."""
        return float(self.gain.sum() - self.price.sum())

    @property
    def margins(self) -> np.ndarray:
        """Each strand's part of the score."""
        return self.network.per_strand(self.per_edge(self.gain) - self.price)

    def per_edge(self, values: np.ndarray) -> np.ndarray:
        """The sum of each edge's cells' values."""
        return np.bincount(self.feet.edge + 1, values, len(self.price) + 1)[1:]


def end_price(cells: Cells) -> float:
    """Two ends must outweigh the widest hole that chance leaves, which grows as log(rows).

    In a large network a rare break does less harm than the many short strands that would be lost.
    """
    return float(np.clip(np.log(cells.mass.sum()) / 2 + ODDS, JUNCTION + 1, DEAREST_END))


def strand_sides(network: Network, cells: Cells, edge: np.ndarray) -> np.ndarray:
    """For each strand, the side of most of the cells that have these edges; -1 if it has none."""
    n_sides = cells.side.max() + 1
    pairs, counts = np.unique(network.strand[edge] * n_sides + cells.side, return_counts=True)
    strand, side = np.divmod(pairs[counts.argsort(kind="stable")], n_sides)
    sides = np.full(network.n_strands, -1)
    sides[strand] = side
    return sides


def nearest_edges(network: Network, cells: Cells, edge: np.ndarray) -> np.ndarray:
    """Fill in the nearest for each cell whose ``edge`` is -1: on its side of any cut, if it can."""
    rows = np.flatnonzero(edge < 0)
    edge[rows] = EdgeIndex(network.vertices, network.edges).locate(cells.points.take(rows, 0)).edge
    if cells.side.any():
        sides = strand_sides(network, cells, edge)[network.strand]
        astray = sides[edge] != cells.side
        for side in np.intersect1d(cells.side[astray], sides):
            own, rows = np.flatnonzero(sides == side), np.flatnonzero(astray & (cells.side == side))
            index = EdgeIndex(network.vertices, network.edges[own])
            edge[rows] = own[index.locate(cells.points[rows]).edge]
    return edge


def fit_network(
    network: Network,
    cells: Cells,
    prices: Prices,
    rounds: int = 2,
    start: np.ndarray | None = None,
) -> Fit:
    """Fit widths and densities by EM, and move the vertices ``rounds`` times.

    Each cell goes along the network from its edge in ``start`` to the nearest; from -1 it is
    clutter. By default cells start at the nearest edge of all.
    """
    if start is None:
        start = nearest_edges(network, cells, np.full(len(cells.mass), -1))
    vertices, n_edges = network.vertices.copy(), len(network.edges)
    shape = network.edges, network.around, network.degrees, network.pinned
    feet = Feet(start.copy(), *np.zeros((2, len(start))))
    section, found = Section.of(vertices.shape[1]), Profiles(*np.zeros((7, n_edges)))
    intensity, trust = np.zeros((2, len(start)))
    sums, heard = np.empty((n_edges, profiles.N_SUMS)), np.empty((2 * n_edges, profiles.N_SUMS))
    lengths, price, bends = np.empty(n_edges), np.empty(n_edges), np.zeros((2 * n_edges, 2))
    for left in range(rounds, -1, -1):
        descend(vertices, network.edges, network.around, cells.points, *feet, lengths)
        for first in (True, False, False) if left == rounds else (False,):
            profiles.tally(cells, feet, found, section, first, sums, intensity, trust)
            profiles.pool(shape, lengths, found, prices.memory, first, sums, heard)
            profiles.estimate(sums, heard, section, prices, first, found)
        bending.charge(vertices, shape, lengths, found, prices, bends, price)
        if left:
            equations = bending.normal_equations(
                network.moved(vertices), cells.points, feet, trust, found
            )
            bending.relax(
                vertices, shape, equations, found.variance, bends, np.empty_like(vertices[0])
            )
    profiles.tally(cells, feet, found, section, False, sums, intensity, trust)
    return Fit(network.moved(vertices), cells, feet, found, intensity, trust, price)
