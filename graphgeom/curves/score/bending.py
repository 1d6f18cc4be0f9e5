"""The price of a network's shape, and the step that moves its vertices to lower the whole cost."""

from typing import Any

import numpy as np

from graphgeom._runtime import jit
from graphgeom.curves.nearest import Feet
from graphgeom.curves.schema import Network
from graphgeom.curves.score.profiles import Profiles

TURN = 0.25  # In radians: the scale of the turn at a vertex, which follows Student's t
CORNERS = 4  # with so many degrees of freedom, so that a corner is dear but possible.
INERTIA = 0.05  # In rows: what holds a vertex that has no rows in its place.
SWEEPS = 6


@jit
def charge(
    vertices: np.ndarray,
    shape: tuple,
    lengths: np.ndarray,
    found: Profiles,
    prices: Any,
    bends: np.ndarray,
    price: np.ndarray,
) -> None:
    """Each edge's price. For `relax`, ``bends`` gets each half's inverse length and stiffness.

    Besides its turn, a vertex pays the Occam factor of a chain of such vertices: it grows as the
    fourth root of the rows' information while that is small, and as its logarithm once it is large.
    """
    edges, around, degrees, pinned = shape
    across = vertices.shape[1] - 1
    for e in range(len(edges)):
        price[e] = found.expected[e] + found.price[e]
        for half in range(2 * e, 2 * e + 2):
            v, other, cost = edges[e, half & 1], around[half] >> 1, 0.0
            if degrees[v] == 2:
                a, b, turn = edges[e, ~half & 1], edges[other, ~around[half] & 1], 0.0
                for j in range(vertices.shape[1]):
                    back = (vertices[a, j] - vertices[v, j]) / lengths[e]
                    turn += (back + (vertices[b, j] - vertices[v, j]) / lengths[other]) ** 2
                spread = CORNERS * TURN**2
                cost = (CORNERS + across) / 2 * np.log(1 + turn / spread)
                bends[half, 0], bends[half, 1] = (
                    1 / lengths[e],
                    (CORNERS + across) / (spread + turn),
                )
            elif not pinned[v]:
                cost = prices.end if degrees[v] == 1 else prices.junction * (degrees[v] - 1) / 2
            rows, variance = (
                found.count[e] + found.count[other],
                found.variance[e] + found.variance[other],
            )
            q = np.sqrt(TURN * (lengths[e] + lengths[other]) / 2 * np.sqrt(rows / variance))
            cost += across / 2 * np.log(1 + q * (np.sqrt(2) + q * (1 + q * (0.5 + q))))
            price[e] += cost / degrees[v]


def normal_equations(
    network: Network, points: np.ndarray, feet: Feet, trust: np.ndarray, found: Profiles
) -> np.ndarray:
    """The least-squares terms of each half of each edge, for its vertex to move to its rows.

    They are the vertex's own weight, its weight with the edge's other vertex, and its rows' pull.
    """
    terms = np.zeros((len(network.edges), 2, 2 + points.shape[1]))
    _add_rows(network.vertices, network.edges, points, feet, trust, found, terms)
    return terms


@jit(fastmath=True)
def _add_rows(
    vertices: np.ndarray,
    edges: np.ndarray,
    points: np.ndarray,
    feet: Feet,
    trust: np.ndarray,
    found: Profiles,
    terms: np.ndarray,
) -> None:
    for row in range(len(trust)):
        e, t = feet.edge[row], feet.along[row]
        if e < 0:
            continue
        weight = trust[row] / found.variance[e]
        from_wall = 1 - min(found.radius[e] / (feet.distance[row] + 1e-100), 2.0)
        terms[e, 0, 0] += weight * (1 - t) * (1 - t)
        terms[e, 1, 0] += weight * t * t
        terms[e, 0, 1] += weight * t * (1 - t)
        terms[e, 1, 1] += weight * t * (1 - t)
        for j in range(points.shape[1]):
            foot = (1 - t) * vertices[edges[e, 0], j] + t * vertices[edges[e, 1], j]
            target = foot + from_wall * (points[row, j] - foot)
            terms[e, 0, 2 + j] += weight * (1 - t) * target
            terms[e, 1, 2 + j] += weight * t * target


@jit(fastmath=True)
def relax(
    vertices: np.ndarray,
    shape: tuple,
    terms: np.ndarray,
    variance: np.ndarray,
    bends: np.ndarray,
    pull: np.ndarray,
) -> None:
    """Gauss-Seidel sweeps, to and fro, over the rows' pull and the price of bending."""
    edges, around, degrees, pinned = shape
    for sweep in range(SWEEPS):
        for i in range(2 * len(edges)):
            start = half = 2 * len(edges) - 1 - i if sweep & 1 else i
            v, total = edges[start >> 1, start & 1], 0.0
            if pinned[v] or around[start] < start:
                continue
            for j in range(len(pull)):
                pull[j] = 0.0
            while total == 0 or half != start:
                e, side = half >> 1, half & 1
                total += terms[e, side, 0] + INERTIA / variance[e]
                for j in range(len(pull)):
                    pull[j] += terms[e, side, 2 + j] - terms[e, side, 0] * vertices[v, j]
                    pull[j] -= terms[e, side, 1] * vertices[edges[e, 1 - side], j]
                for far in range(2):  # The turn at this vertex, and at the edge's other one.
                    near, middle = half ^ far, edges[e, side ^ far]
                    if degrees[middle] == 2 and (far or half == start):
                        twin = around[near]
                        a, b = edges[e, ~near & 1], edges[twin >> 1, ~twin & 1]
                        p, q = bends[near, 0], bends[twin, 0]
                        slope = p if far else -p - q
                        total += bends[near, 1] * slope * slope
                        for j in range(len(pull)):
                            turn = (
                                p * vertices[a, j]
                                + q * vertices[b, j]
                                - (p + q) * vertices[middle, j]
                            )
                            pull[j] -= bends[near, 1] * slope * turn
                half = around[half]
            for j in range(len(pull)):
                vertices[v, j] += pull[j] / total
