"""Time graphgeom beside its peers, with the peak memory and the quality of both answers.

Times are warm: each side first runs on a small input, and a call that still had to compile is made
again. A short call is repeated and its best time is kept. Memory is the most that the process grew
during the call. Peers come with the ``benchmark`` extra, and one that cannot finish in minutes is
left out of the larger sizes.
"""

import argparse
import contextlib
import ctypes
import io
import os
import platform
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from inputs import FORMS, Data
from jobs import JOBS, TABLES
from numba.core.event import install_recorder
from peers import ELPIGRAPH, KD_TREE, KNEIGHBORS, Side

WARM_ROWS = 600
REPEAT_SECONDS = 1.0
SMALL_FITS = {
    "PrincipalCurves": "gg.PrincipalCurves().fit(gg.datasets.make_curves('tree', 500).X)",
    "SpectralGranulation": "gg.SpectralGranulation().fit(gg.datasets.make_curves('moons', 500).X)",
    "Unroller": "gg.Unroller().fit(gg.datasets.make_roll(1000).X)",
    "PrototypeSelector": "gg.PrototypeSelector().fit(*gg.datasets.make_curves('moons', 500)[:2])",
}
# Each job, its rows and columns, and a peer other than its usual one.
HEADLINES = [
    ("PrincipalCurves", 100, 2, None),
    ("PrincipalCurves", 3000, 2, ELPIGRAPH),
    ("PrincipalCurves", 100_000, 2, None),
    ("PrincipalCurves", 1_000_000, 2, KD_TREE),
    ("project", 1_000_000, 2, None),
    ("city", 20_000, 2, None),
    ("city", 300_000, 2, None),
    ("tracks", 100_000, 2, None),
    ("tubes", 100_000, 3, None),
    ("cells", 100_000, 30, None),
    ("SpectralGranulation", 100_000, 2, None),
    ("wide clusters", 20_000, 100, None),
    ("knn_graph", 1_000_000, 3, None),
    ("knn_graph", 100_000, 64, None),
    ("knn_graph, sparse", 10_000, 50_000, None),
    ("Unroller", 10_000, 3, None),
    ("Unroller", 1_000_000, 3, KNEIGHBORS),
    ("wide sheet", 5000, 200, None),
    ("refined prototypes", 100_000, 384, None),
]
# Each job that takes more than tables, with its rows and columns.
INTERFACES = [
    ("PrincipalCurves", 30_000, 2),
    ("project", 1_000_000, 2),
    ("city", 50_000, 2),
    ("tracks", 50_000, 2),
    ("cells", 10_000, 30),
    ("wide clusters", 10_000, 100),
    ("wide sheet", 3000, 200),
    ("PrototypeSelector", 5000, 10),
]
ON_LABELLED_FILES = ["PrototypeSelector", "CNN", "ENN", "CURE, no sampling"]

peer_figures = {}  # Several jobs share a peer and its input.


def measure(call):
    """The result of ``call``, its best time in seconds, and its peak memory in megabytes."""
    if platform.libc_ver()[0] == "glibc":  # Or else the call would grow into freed memory unseen.
        ctypes.CDLL(None).malloc_trim(0)
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch():
        while not done.wait(0.01):
            sizes.append(process.memory_info().rss)

    watcher, times = threading.Thread(target=watch, daemon=True), []
    watcher.start()
    repeated = False
    try:
        while sum(times) < REPEAT_SECONDS and len(times) < 3:
            result, start = None, time.perf_counter()
            with install_recorder("numba:compile") as compiling:
                result = call()
            seconds = time.perf_counter() - start
            if compiling.buffer and not repeated:
                repeated = True
            else:
                times.append(seconds)
    finally:
        done.set()
    return result, min(times), (max(sizes) - sizes[0]) / 1e6


def run_side(side: Side, calls: dict, data: Data, warm: Data, X):
    """For the fit and each further call on ``X``: seconds, megabytes and quality."""
    if data.X.shape[0] > side.max_rows:
        return {}
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            side.fit(warm)
            fitted, *cost = measure(lambda: side.fit(data))
    except ValueError as refusal:
        return {"fit": (np.nan, np.nan, f"refused: {refusal}")}
    rows = {"fit": (*cost, side.quality(fitted, data))}
    for name, call in calls.items():
        rows[name] = (*measure(lambda call=call: call(fitted, X))[1:], "")
    return rows


def compare(job, plain, form="array", *, label=None, with_peer=True):
    """Print a line for each of a job's calls, and return graphgeom's figures."""
    data, warm = FORMS[form](plain), FORMS[form](plain.head(WARM_ROWS))
    calls = [{name: pair[i] for name, pair in job.calls.items()} for i in (0, 1)]
    ours = run_side(job.ours, calls[0], data, warm, data.input)
    key = job.make, job.peer.name, data.X.shape, label, data.distances is None, *job.calls
    if with_peer and key not in peer_figures:
        peer_figures[key] = run_side(job.peer, calls[1], data, warm, data.X)
    peer = peer_figures[key] if with_peer else {}
    for call, (seconds, memory, quality) in ours.items():
        cells = [job.ours.name, call, "{:,} x {:,} {}".format(*data.X.shape, label or form)]
        cells += [f"{seconds:.3g} s, {memory:.0f} MB", quality]
        if call in peer:
            cells += [
                job.peer.name if call == "fit" else job.later_peer or job.peer.name,
                "{:.3g} s, {:.0f} MB".format(*peer[call]),
                peer[call][2],
            ]
            cells.append(f"{peer[call][0] / seconds:.3g}x")
        print("|", " | ".join(cells), "|", flush=True)
    return ours


def headlines(names, options):
    for name, n_rows, n_columns, peer in HEADLINES:
        if name in names:
            job = replace(JOBS[name], peer=peer or JOBS[name].peer, calls={})
            compare(job, job.make(options.scaled(n_rows), n_columns))


def interfaces(names, options):
    for name, n_rows, n_columns in INTERFACES:
        if name in names:
            job = replace(JOBS[name], calls={})
            data = job.make(options.scaled(n_rows), n_columns)
            for form in (form for form in job.forms if form in options.forms):
                compare(job, data, form)


def grid(names, options):
    for job, n_rows in product(map(JOBS.get, names), options.rows):
        for n_columns in [job.n_columns] if job.n_columns else options.columns:
            data = job.make(n_rows, n_columns)
            for form in (form for form in TABLES if form in job.forms and form in options.forms):
                compare(job, data, form)


def scaling(names, options):
    """Of the jobs whose input can have two or three columns."""
    for name in (name for name in names if (JOBS[name].n_columns or 2) <= 3):
        job = replace(JOBS[name], calls={})
        small, large = (
            compare(job, job.make(options.scaled(n), 2), with_peer=False)["fit"]
            for n in (10**5, 10**6)
        )
        print(f"| {name} | ten times the rows | {large[0] / small[0]:.1f}x the time |")


def startup(names, options):
    for name in (name for name in SMALL_FITS if name in names):
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-c", f"import graphgeom as gg; {SMALL_FITS[name]}"]
            seconds = []
            for _ in range(2):
                start = time.perf_counter()
                subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)
                seconds.append(time.perf_counter() - start)
        print("| {} | new process | first {:.1f} s | later {:.1f} s |".format(name, *seconds))


def files(names, options):
    """Columns named truth_* are no features. With a truth_label, every tenth row is held out."""
    for path in sorted(options.data.rglob("*.csv")) if options.data else ():
        table = pd.read_csv(path)
        X = table.loc[:, ~table.columns.str.startswith("truth_")].to_numpy(float)
        if "truth_label" in table:
            y, test = pd.factorize(table.truth_label)[0], np.arange(len(X)) % 10 == 0
            data, suitable = Data(X[~test], y[~test], (X[test], y[test])), ON_LABELLED_FILES
        else:
            data, suitable = Data(X), ["PrincipalCurves"]
        for name in (name for name in suitable if name in names):
            compare(JOBS[name], data, label=path.stem)


def main():
    suites = {
        suite.__name__: suite for suite in (headlines, interfaces, files, startup, scaling, grid)
    }
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Jobs: {'; '.join(JOBS)}")
    parser.add_argument("data", nargs="?", type=Path, help="a folder of CSV files to time as well")
    parser.add_argument("--suites", nargs="+", choices=suites, default=list(suites))
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS), metavar="JOB")
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    parser.add_argument("--rows", nargs="+", type=int, default=[100, 3000, 30_000], help="of grid")
    parser.add_argument("--columns", nargs="+", type=int, default=[2, 10, 64], help="of grid")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies other suites' rows")
    options = parser.parse_args()
    options.scaled = lambda n_rows: max(round(options.scale * n_rows), min(n_rows, WARM_ROWS))
    warnings.simplefilter("ignore")  # The peers' warnings would break up the table.
    print("| Job | Call | Input | graphgeom | Quality | Peer | Its cost | Its quality | Speed-up |")
    for suite in options.suites:
        suites[suite](options.jobs, options)


if __name__ == "__main__":
    main()
