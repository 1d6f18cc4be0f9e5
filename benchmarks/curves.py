"""Score the default curves on the generated shapes, under the ways of sampling that users bring."""

import argparse
from functools import partial

import networkx as nx
import numpy as np
from inputs import NOISE, edges_of, on_walls
from measures import curve_distance
from scipy.stats import gmean

import graphgeom as gg

FIRST_SEED = 100
THICK_NOISE = 0.06  # The closest strands are then about seven deviations apart.
TUBE_RADIUS = 0.08


def gaussian(shape, rng, noise=NOISE, **options):
    """Rows, their true curves, and the noise's deviation in each column; so for each condition."""
    sample = gg.datasets.make_curves(shape, noise=noise, random_state=rng, **options)
    return sample.X, sample.graph, noise


def uneven(shape, rng):
    """The density along the curves swings tenfold."""
    X, _, position, truth = gg.datasets.make_curves(shape, 8000, noise=NOISE, random_state=rng)
    density = 10 ** ((np.sin(2 * position + rng.uniform(0, 2 * np.pi)) - 1) / 2)
    return X[rng.random(len(X)) < density], truth, NOISE


def heavy_tails(shape, rng):
    """Student's t with three degrees of freedom, scaled to the usual deviation."""
    X, truth, _ = gaussian(shape, rng, noise=0)
    stretch = rng.chisquare(3, (len(X), 1)) ** -0.5
    return X + stretch * rng.normal(0, NOISE, X.shape), truth, NOISE


def rounded(shape, rng, columns):
    """To steps of three deviations."""
    X, truth, noise = gaussian(shape, rng)
    X[:, columns] = 3 * noise * np.round(X[:, columns] / (3 * noise))
    return X, truth, noise


def tube_walls(shape, rng):
    _, truth, _ = gaussian(shape, rng, n_columns=3)
    axes = edges_of(truth)
    return on_walls(axes, np.full(len(axes), TUBE_RADIUS), 6000, rng), truth, TUBE_RADIUS / 2**0.5


CONDITIONS = {
    "2,000 rows": gaussian,
    "300 rows": partial(gaussian, n_rows=300),
    "100,000 rows": partial(gaussian, n_rows=100_000),
    "thick": partial(gaussian, noise=THICK_NOISE),
    "uneven": uneven,
    "heavy tails": heavy_tails,
    "5% clutter": partial(gaussian, clutter=0.05),
    "20% clutter": partial(gaussian, clutter=0.2),
    "one column rounded": partial(rounded, columns=0),
    "all columns rounded": partial(rounded, columns=slice(None)),
    "tube walls": tube_walls,
    "30 columns": partial(gaussian, n_columns=30),
}


def topology(G):
    """The numbers of components, loops and free ends."""
    parts = nx.number_connected_components(G)
    return parts, G.number_of_edges() - len(G) + parts, sum(d == 1 for _, d in G.degree)


def score(draw, shape, seed):
    X, truth, noise = draw(shape, np.random.default_rng(seed))
    fit = gg.PrincipalCurves().fit(X).graph_
    return topology(fit) == topology(truth), curve_distance(edges_of(fit), edges_of(truth), noise)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    shapes = list(gg.datasets.CURVES)
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    parser.add_argument("--shapes", nargs="+", choices=shapes, default=shapes)
    parser.add_argument("--seeds", type=int, default=10, help="how many fits of each shape")
    options = parser.parse_args()
    seeds = range(FIRST_SEED, FIRST_SEED + options.seeds)
    print("| Condition | Right topology | Error | Wrong on |")
    for name in options.conditions:
        scores = [[score(CONDITIONS[name], shape, s) for s in seeds] for shape in options.shapes]
        right, errors = np.moveaxis(scores, 2, 0)
        wrong = ", ".join(np.compress(~right.all(axis=1), options.shapes))
        print(f"| {name} | {right.mean():.0%} | {gmean(errors, None):.3f} | {wrong} |", flush=True)


if __name__ == "__main__":
    main()
