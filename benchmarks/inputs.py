"""The generated inputs of the benchmarks, and the forms in which users hand them over."""

from functools import cache
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import TfidfTransformer
lazy import dask.array as da
lazy import geopandas
lazy import prototypes

import graphgeom as gg

NOISE = 0.03
N_CLASSES = 8
N_HELD_OUT = 2000
N_NEIGHBORS = 15  # In a graph that the user brings.
N_CHUNKS = 8
BLOCK, GPS_ERROR = 120, 4  # Metres.
FIXES_PER_PASS, PASSES_PER_STREET, STREETS_PER_TRIP = 5, 20, 20
UTM_ZONE, UTM_CORNER = "EPSG:32633", (380_000, 5_800_000)
N_WORDS, WORDS_PER_TEXT = 50_000, 100


class Data(NamedTuple):
    X: Any
    y: Any = None  # classes, clusters, trips or ages
    truth: Any = None  # true edges, flat coordinates, or held-out rows and their classes
    given: Any = None  # what graphgeom gets in place of X
    distances: Any = None  # a neighbour graph, for both sides

    @property
    def input(self):
        return self.X if self.given is None else self.given

    @property
    def options(self):
        """For ``fit``. A graph that is given has the distances in it."""
        beside_rows = self.distances is not None and self.given is None
        return {"distances": self.distances} if beside_rows else {}

    def head(self, n_rows):
        return self._replace(X=self.X[:n_rows], y=None if self.y is None else self.y[:n_rows])


def edges_of(G):
    """The two ends of each edge."""
    arrays = gg.to_arrays(G)
    ends = np.column_stack([arrays.sources, arrays.indices])
    return arrays.positions[ends[ends[:, 0] < ends[:, 1]]]


def tree(n_rows, n_columns):
    X, *_, graph = gg.datasets.make_curves(
        "tree", n_rows, noise=NOISE, n_columns=n_columns, random_state=7
    )
    return Data(X, truth=edges_of(graph))


def roll(n_rows, n_columns):
    """In two columns, the roll seen end on: a spiral."""
    X, flat = gg.datasets.make_roll(n_rows, n_columns=max(n_columns, 3), random_state=7)
    return Data(X, truth=flat) if n_columns > 2 else Data(X[:, [0, 2]], truth=flat[:, :1])


def rings(n_rows, n_columns):
    X, labels, *_ = gg.datasets.make_curves(
        "circles", n_rows, noise=NOISE, n_columns=n_columns, random_state=7
    )
    return Data(X, labels)


def cloud(n_rows, n_columns):
    return Data(np.random.default_rng(7).normal(size=(n_rows, n_columns)))


def classes(n_rows, n_columns):
    """Blobs that overlap about as much in any number of columns."""
    X, y = make_blobs(
        n_rows + N_HELD_OUT,
        n_columns,
        centers=N_CLASSES,
        cluster_std=1.2 * n_columns**0.5 / 1.4,
        random_state=7,
    )
    return Data(X[:n_rows], y[:n_rows], (X[n_rows:], y[n_rows:]))


def cells(n_rows, n_columns):
    """A branching tree under noise that is, over all columns, half as wide as a branch is long."""
    X, _, age, _ = gg.datasets.make_curves(
        "tree", n_rows, noise=0.5 / n_columns**0.5, n_columns=n_columns, random_state=7
    )
    return Data(X, age)


def wide_sheet(n_rows, n_columns):
    """Like a tissue's genes: each column is a noisy bump somewhere on a flat patch."""
    rng = np.random.default_rng(7)
    flat, peaks = rng.random((n_rows, 2)) * (3, 1), rng.uniform(-0.3, (3.3, 1.3), (n_columns, 2))
    bumps = np.exp(-((flat[:, None] - peaks) ** 2).sum(axis=2) / 0.3)
    return Data(rng.normal(bumps, 0.1), truth=flat)


def wide_clusters(n_rows, n_columns):
    """Like embeddings: twenty groups of uneven size, each spread along directions of its own."""
    rng = np.random.default_rng(7)
    sizes = rng.lognormal(0, 0.6, 20)
    y = rng.choice(len(sizes), n_rows, p=sizes / sizes.sum())
    X = rng.normal(0, 5 / n_columns**0.5, (len(sizes), n_columns))[y]
    for group in range(len(sizes)):
        directions = rng.normal(0, n_columns**-0.5, (5, n_columns))
        X[y == group] += rng.normal(size=((y == group).sum(), 5)) @ directions
    return Data(rng.normal(X, 4 / n_columns**0.5), y)


def embeddings(n_rows, _):
    X, y = prototypes.embeddings(10, n_rows + N_HELD_OUT)
    return Data(X[:n_rows], y[:n_rows], (X[n_rows:], y[n_rows:]))


def texts(n_rows, _):
    """Sparse TF-IDF rows. Words follow Zipf's law, and a third of them tell the class."""
    rng, n_texts = np.random.default_rng(7), n_rows + N_HELD_OUT
    y, words = rng.integers(N_CLASSES, size=n_texts), rng.zipf(1.2, (n_texts, WORDS_PER_TEXT))
    words[:, ::3] += 1000 * (y[:, None] + 1)
    places = np.repeat(np.arange(n_texts), WORDS_PER_TEXT), words.ravel() % N_WORDS
    counts = csr_array((np.ones(words.size), np.int32(places)), (n_texts, N_WORDS))
    X = csr_array(TfidfTransformer().fit_transform(counts))
    return Data(X[:n_rows], y[:n_rows], (X[n_rows:], y[n_rows:]))


class City(NamedTuple):
    corners: np.ndarray
    exits: np.ndarray  # the four corners next to each
    appeal: np.ndarray  # of each exit to a driver; 0 where there is no street

    @property
    def streets(self):
        corner, way = np.nonzero(self.appeal[:, :2])
        return self.corners[np.column_stack([corner, self.exits[corner, way]])]


@cache
def plan_city(n_streets):
    """A bent and jittered grid with a tenth of its streets missing, and some busier than others."""
    rng, side = np.random.default_rng(7), max(round((n_streets / 1.8) ** 0.5 + 0.5), 3)
    grid = np.argwhere(np.ones((side, side)))
    corners = BLOCK * (rng.normal(grid, 0.08) + 0.6 * np.sin(grid[:, ::-1] / 4)) + UTM_CORNER
    exits = (np.arange(side**2)[:, None] + (side, 1, -side, -1)) % side**2
    onward = rng.lognormal(0, 0.5, grid.shape) * (rng.random(grid.shape) > 0.1) * (grid < side - 1)
    return City(corners, exits, np.hstack([onward, onward[exits[:, 2:], [0, 1]]]))


def drive(city, n_fixes, seed):
    """The fixes of random trips that turn round only in dead ends, in order, and their trips."""
    rng, per_trip = np.random.default_rng([7, seed]), STREETS_PER_TRIP * FIXES_PER_PASS
    n_trips = -(-n_fixes // per_trip)
    route = [rng.choice(np.flatnonzero(city.appeal.any(axis=1)), n_trips)] * 2
    for _ in range(STREETS_PER_TRIP):
        exits = city.exits[route[-1]]
        appeal = city.appeal[route[-1]] * np.where(exits == route[-2][:, None], 1e-9, 1)
        choice = (appeal / rng.exponential(size=appeal.shape)).argmax(axis=1)
        route.append(exits[np.arange(n_trips), choice])
    way = city.corners[np.transpose(route[1:])][:, :, None]
    share = (np.arange(FIXES_PER_PASS)[:, None] + rng.random((n_trips, 1, 1, 1))) / FIXES_PER_PASS
    fixes = (way[:, :-1] + share * np.diff(way, axis=1)).reshape(-1, 2)[:n_fixes]
    return rng.normal(fixes, GPS_ERROR), np.arange(n_fixes) // per_trip


def city(n_rows, _):
    """In UTM metres. The city grows with the rows."""
    plan = plan_city(n_rows // (FIXES_PER_PASS * PASSES_PER_STREET))
    return Data(*drive(plan, n_rows, 0), plan.streets)


def on_walls(axes, radii, n_rows, rng):
    """Points spread evenly over the walls of tubes, whose axes are given by their two ends."""
    direction = axes[:, 1] - axes[:, 0]
    area = radii * np.linalg.norm(direction, axis=1)
    tube = rng.choice(len(axes), n_rows, p=area / area.sum())
    outward = np.cross(direction[tube], rng.normal(size=(n_rows, 3)))
    outward /= np.linalg.norm(outward, axis=1, keepdims=True)
    along = axes[tube, 0] + rng.random((n_rows, 1)) * direction[tube]
    return along + radii[tube, None] * rng.normal(outward, 0.05)


def scan(n_rows, _):
    """The bark of a tree that forks four times."""
    rng, limbs = np.random.default_rng(7), [(np.zeros(3), np.array([0, 0, 2.0]), 0.2)]
    for parent in range(15):
        base, axis, radius = limbs[parent]
        aside = np.cross(axis, rng.normal(size=3))
        aside *= np.linalg.norm(axis) / np.linalg.norm(aside)
        limbs += [(base + axis, 0.7 * axis + side * aside, 0.65 * radius) for side in (-0.4, 0.4)]
    axes = np.array([(base, base + axis) for base, axis, _ in limbs])
    return Data(on_walls(axes, np.array([limb[2] for limb in limbs]), n_rows, rng), truth=axes)


def with_distances(data):
    graph = gg.knn_graph(data.X, N_NEIGHBORS)
    return data._replace(distances=gg.to_arrays(graph).matrix())


def as_networkx(data):
    """A plain NetworkX graph, of dicts, as a user's own code makes it."""
    data = with_distances(data)
    G = nx.from_scipy_sparse_array(data.distances)
    nx.set_node_attributes(G, dict(enumerate(data.X)), "pos")
    return data._replace(given=G)


def as_geodataframe(data):
    points = geopandas.points_from_xy(*data.X.T, crs=UTM_ZONE)
    return data._replace(given=geopandas.GeoDataFrame(geometry=points))


FORMS = {
    "array": lambda data: data,
    "frame": lambda data: data._replace(given=pd.DataFrame(data.X).add_prefix("x")),
    "graph": lambda data: with_distances(data)._replace(given=gg.knn_graph(data.X, N_NEIGHBORS)),
    "networkx": as_networkx,
    "distances": with_distances,
    "geodataframe": as_geodataframe,
    "dask": lambda data: data._replace(
        given=da.from_array(data.X, (-(-len(data.X) // N_CHUNKS), -1))
    ),
}
