"""Generated point clouds, each with the truth that it was drawn from."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import networkx as nx
import numpy as np

from graphgeom._parameters import FLAG, Number, Seed, Whole, check_parameter, make_rng

__all__ = ["CURVES", "CurveSample", "SheetSample", "make_curves", "make_roll"]

_STEPS = np.linspace(0, 1, 400)


class CurveSample(NamedTuple):
    """Rows around known curves.

    Attributes
    ----------
    X : ndarray
    labels : ndarray of int
        Each row's connected component, or -1 for clutter.
    position : ndarray
        Each row's distance along the curves from their start; NaN for clutter.
    graph : networkx.Graph
        The true curves. Nodes have ``pos``.
    """

    X: np.ndarray
    labels: np.ndarray
    position: np.ndarray
    graph: nx.Graph


class SheetSample(NamedTuple):
    """Rows around a curved sheet, ``X``, and their true coordinates on it, ``flat``."""

    X: np.ndarray
    flat: np.ndarray


def _polar(
    radius: float | np.ndarray, first: float, last: float, centre: tuple = (0, 0)
) -> np.ndarray:
    angle = 2 * np.pi * np.linspace(first, last, len(_STEPS))
    return centre + np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _through(*points: tuple[float, float]) -> np.ndarray:
    """The parabola through three points."""
    return np.polynomial.polynomial.polyval(_STEPS, np.polyfit([0, 0.5, 1], points, 2)[::-1]).T


_SHAPES: dict[str, Callable[[], list[np.ndarray]]] = {
    "wave": lambda: [np.column_stack([3 * _STEPS - 1.5, 0.5 * np.cos(3 * np.pi * _STEPS)])],
    "moons": lambda: [_polar(0.9, 0, 0.5, (-0.45, -0.2)), _polar(0.9, 0.5, 1, (0.45, 0.2))],
    "circles": lambda: [_polar(radius, 0, 1) for radius in (1.3, 0.85, 0.4)],
    "spirals": lambda: [_polar(0.3 + 1.1 * _STEPS, arm / 3, arm / 3 + 1) for arm in range(3)],
    "eight": lambda: [np.column_stack([_polar(1.3, 0, 1)[:, 0], _polar(0.6, 0, 2)[:, 1]])],
    "cross": lambda: [
        _through((-1.2, -0.7), (0, 0.1), (1.2, 0.5)),
        _through((-0.6, 1), (0, 0), (0.9, -0.9)),
    ],
    "tree": lambda: [
        _through((-1.4, 0), (-0.9, 0.05), (-0.4, 0)),
        _through((-0.4, 0), (0.2, -0.6), (1.2, -0.9)),
        _through((-0.4, 0), (-0.05, 0.3), (0.4, 0.45)),
        _through((0.4, 0.45), (0.7, 0.85), (1.1, 1.1)),
        _through((0.4, 0.45), (0.85, 0.25), (1.4, 0.15)),
    ],
    "helix": lambda: [np.column_stack([_polar(0.8, 0, 2.5), 2 * _STEPS - 1])],
}
CURVES = tuple(_SHAPES)


def make_curves(
    shape: str = "moons",
    n_rows: int = 2000,
    *,
    noise: float = 0.04,
    clutter: float = 0.0,
    n_columns: int | None = None,
    random_state: Seed = None,
) -> CurveSample:
    """Draw rows evenly along curves about 3 units across, with Gaussian noise.

    Parameters
    ----------
    shape : {"wave", "moons", "circles", "spirals", "eight", "cross", "tree", "helix"}
    n_rows : int
    noise : float
        The standard deviation in each column.
    clutter : float
        The share of rows that are spread evenly over the bounding box instead.
    n_columns : int, optional
        Rotate the shape into this many columns, with noise in all.
    random_state : int, optional

    Returns
    -------
    CurveSample
        The rows ``X``, their ``labels`` and ``position``, and the true curves as ``graph``.

    See Also
    --------
    make_roll : Rows around a curved sheet.
    graphgeom.PrincipalCurves : Finds such curves.

    Examples
    --------
    >>> import graphgeom as gg, networkx as nx
    >>> sample = gg.datasets.make_curves("circles", 500, random_state=0)
    >>> sample.X.shape, nx.number_connected_components(sample.graph)
    ((500, 2), 3)
    """
    check_parameter("shape", shape, *CURVES)
    check_parameter("clutter", clutter, Number(0, 1))
    rng, lines = _checked(n_rows, noise, random_state), _SHAPES[shape]()
    rotation = _rotation(lines[0].shape[1], n_columns, rng)
    lines = [line @ rotation for line in lines]
    graph, origins = _curve_graph(lines)
    lengths = np.array([_arc_lengths(line)[-1] for line in lines])
    which = rng.choice(len(lines), n_rows, p=lengths / lengths.sum())
    along = rng.random(n_rows) * lengths[which]
    X = rng.normal(0, noise, (n_rows, rotation.shape[1]))
    for i, line in enumerate(lines):
        at, known = along[which == i], _arc_lengths(line)
        X[which == i] += np.column_stack([np.interp(at, known, column) for column in line.T])
    labels, starts = (np.array(values)[which] for values in zip(*origins, strict=True))
    stray = rng.random(n_rows) < clutter
    X[stray] = rng.uniform(X.min(axis=0), X.max(axis=0), (stray.sum(), X.shape[1]))
    return CurveSample(
        X, np.where(stray, -1, labels), np.where(stray, np.nan, starts + along), graph
    )


def make_roll(
    n_rows: int = 2000,
    *,
    noise: float = 0.1,
    hole: bool = False,
    n_columns: int | None = None,
    random_state: Seed = None,
) -> SheetSample:
    """Draw rows evenly over a Swiss roll, 90 long and 20 wide, whose axis is the second column.

    Parameters
    ----------
    n_rows, noise, n_columns, random_state
        As in `make_curves`.
    hole : bool
        Leave out a patch in the middle of the sheet.

    Returns
    -------
    SheetSample
        The rows ``X``, and their true coordinates on the sheet, ``flat``.

    See Also
    --------
    make_curves : Rows around curves.
    graphgeom.Unroller : Flattens such a sheet.

    Examples
    --------
    >>> import graphgeom as gg
    >>> X, flat = gg.datasets.make_roll(100, noise=0)
    >>> bool((X[:, 1] == flat[:, 1]).all())
    True
    """
    check_parameter("hole", hole, *FLAG)
    rng, size = _checked(n_rows, noise, random_state), np.array([90, 20])
    flat = rng.random((n_rows, 2))
    while hole and (inside := (np.abs(flat - 0.5) < 0.17).all(axis=1)).any():
        flat[inside] = rng.random((inside.sum(), 2))
    flat *= size
    # Along the spiral r = angle, the length from the centre is this.
    angles = np.linspace(5, 15, 10_000)
    lengths = (angles * np.hypot(1, angles) + np.arcsinh(angles)) / 2
    angle = np.interp(flat[:, 0], lengths - lengths[0], angles)
    X = np.column_stack([angle * np.cos(angle), flat[:, 1], angle * np.sin(angle)])
    X = X @ _rotation(3, n_columns, rng)
    return SheetSample(X + rng.normal(0, noise, X.shape), flat)


def _checked(n_rows: int, noise: float, random_state: Seed) -> np.random.Generator:
    check_parameter("n_rows", n_rows, Whole(1))
    check_parameter("noise", noise, Number())
    return make_rng(random_state)


def _rotation(n_own: int, n_columns: int | None, rng: np.random.Generator) -> np.ndarray:
    check_parameter("n_columns", n_columns, None, Whole(n_own))
    if n_columns is None or n_columns == n_own:
        return np.eye(n_own)
    return np.linalg.qr(rng.normal(size=(n_columns, n_own)))[0].T


def _arc_lengths(line: np.ndarray) -> np.ndarray:
    return np.cumulative_sum(np.linalg.norm(np.diff(line, axis=0), axis=1), include_initial=True)


def _curve_graph(lines: list[np.ndarray]) -> tuple[nx.Graph, list[tuple[int, float]]]:
    """The lines as a graph, and each one's component and starting position.

    A line that starts where an earlier one stops is joined to it.
    """
    graph, origins = nx.Graph(), []
    stops: list[tuple[int, int, float]] = []
    for line in lines:
        nodes = list(range(len(graph), len(graph) + len(line)))
        met = [stop for stop in stops if np.allclose(graph.nodes[stop[0]]["pos"], line[0])]
        first, component, start = (
            met[0] if met else (nodes[0], nx.number_connected_components(graph), 0.0)
        )
        if met:
            nodes = [first, *nodes[:-1]]
        if np.allclose(line[0], line[-1]):
            nodes[-1] = first
        graph.add_nodes_from(
            (u, {"pos": tuple(p)}) for u, p in zip(nodes, line.tolist(), strict=True)
        )
        for u, v in pairwise(nodes):
            length = math.dist(graph.nodes[u]["pos"], graph.nodes[v]["pos"])
            graph.add_edge(u, v, kind="segment", weight=length)
        origins.append((component, start))
        stops.append((nodes[-1], component, start + _arc_lengths(line)[-1]))
    return graph, origins
