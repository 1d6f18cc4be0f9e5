"""Fit curves to more rows than a worker of a local Dask cluster can hold: a helix, or a city."""

import argparse
import resource
import time
from functools import partial

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster
from inputs import NOISE, drive, edges_of, plan_city
from measures import ROAD_TOLERANCE, curve_distance, f_score

import graphgeom as gg

CHUNK_ROWS = 250_000
N_COLUMNS = 5
FRAME = np.linalg.qr(np.random.default_rng(0).normal(size=(N_COLUMNS, 3)))[0].T


def helix_rows(n_rows, seed):
    """Rows along a helix that is turned into more columns."""
    helix = gg.datasets.make_curves("helix", n_rows, noise=0, random_state=seed).X @ FRAME
    return helix + np.random.default_rng([1, seed]).normal(0, NOISE, helix.shape)


def city_rows(n_streets, n_rows, seed):
    """Fixes from all over the city, as in a log that is split by time."""
    return drive(plan_city(n_streets), n_rows, seed)[0]


def chunked(rows, n_rows, n_columns):
    """A Dask array whose chunks are generated whenever they are read."""
    sizes = np.diff(np.r_[0:n_rows:CHUNK_ROWS, n_rows]).tolist()
    return da.concatenate(
        [
            da.from_delayed(dask.delayed(rows)(size, seed), (size, n_columns), float)
            for seed, size in enumerate(sizes)
        ]
    )


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def run(model, X, memory):
    """Fit and project on two workers, print the costs, and return the fitted edges."""
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, memory_limit=memory, **local) as cluster,
        Client(cluster) as client,
    ):
        print(f"{len(X):,} rows, {X.nbytes / 1e6:.0f} MB, on two workers of {memory}", flush=True)
        start = time.perf_counter()
        model.fit(X)
        fitted = time.perf_counter()
        print(f"fit {fitted - start:.1f} s, {len(model.curves_):,} curve(s)", flush=True)
        distance = model.project(X).distance.mean().compute()
        print(f"project {time.perf_counter() - fitted:.1f} s, mean distance {distance:.4f}")
        worker = max(client.run(peak_megabytes).values())
        print(f"peak of a worker {worker:.0f} MB, of the client {peak_megabytes():.0f} MB")
    return edges_of(model.graph_)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", nargs="?", choices=["helix", "city"], default="helix")
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--streets", type=int, default=100_000, help="about how many, in the city")
    parser.add_argument("--memory", default="900MB", help="the limit of each of two workers")
    options = parser.parse_args()
    if options.shape == "helix":
        X = chunked(helix_rows, options.rows, N_COLUMNS)
        edges = run(gg.PrincipalCurves(), X, options.memory)
        truth = edges_of(gg.datasets.make_curves("helix").graph) @ FRAME
        print(f"error {curve_distance(edges, truth):.3f}")
    else:
        X = chunked(partial(city_rows, options.streets), options.rows, 2)
        edges = run(gg.PrincipalCurves(crossings="junction"), X, options.memory)
        streets = plan_city(options.streets).streets
        score = f_score(edges, streets, ROAD_TOLERANCE)
        print(f"F-score {score:.3f} at {ROAD_TOLERANCE} m, on {len(streets):,} streets")


if __name__ == "__main__":
    main()
