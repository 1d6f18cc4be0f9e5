"""Compare the prototype methods as the PSCURE paper does, on a folder of CSV files.

Each file has a header, numeric columns, and the class in its last column. In each fold the columns
are scaled to [0, 1] and the prototypes are found on the training rows alone; scikit-learn's
nearest-neighbour vote on the prototypes then classifies the test rows.

With --embeddings instead, time refined prototypes against k-means centroids on generated rows.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import cycle
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler, normalize

import graphgeom as gg

VOTES = (1, 3, 5, 7)
PAPER_VOTES = (3, 5, 7)  # The paper reports the best of these on the test folds.
BUDGETS = (0.02, 0.085, 0.17)
PAPER_BEST = "best of 3, 5, 7"
N_ROWS, N_TESTED, N_COLUMNS, N_TOPICS, KEPT = 100_000, 10_000, 384, 400, 0.02

Rows = tuple[np.ndarray, np.ndarray]


def reducers(X: np.ndarray, y: np.ndarray, seed: int) -> Iterator[tuple[str, str, Callable]]:
    """Each method's name, its budget, and a function from the number of voters to its rows."""

    def once(method: Callable[[np.ndarray, np.ndarray], Rows]) -> Callable[[int], Rows]:
        result = cache(partial(method, X, y))
        return lambda n_neighbors: result()

    def select(share: float, n_neighbors: int) -> Rows:
        selector = gg.PrototypeSelector(share, n_neighbors=n_neighbors, random_state=seed)
        return selector.fit_resample(X, y)

    yield "All rows", "", once(lambda X, y: (X, y))
    for share in BUDGETS:
        budget = f"{100 * share:g}%"
        yield "PrototypeSelector", budget, partial(select, share)
        yield "PSCURE", budget, once(gg.PSCURE(retention=share, random_state=seed).fit_resample)
        yield "Random", budget, once(partial(random_subset, share, seed))
    for method in (gg.PSCURE, gg.CNN, gg.PSC, gg.BNNT, gg.TwoNMST):
        yield method.__name__, "", once(method(random_state=seed).fit_resample)
    for method in (gg.ENN, gg.TRKNN):
        yield method.__name__, "", once(method().fit_resample)
    condense = gg.CNN(random_state=seed).fit_resample
    yield "ENN, then CNN", "", once(lambda X, y: condense(*gg.ENN().fit_resample(X, y)))


def random_subset(share: float, seed: int, X: np.ndarray, y: np.ndarray) -> Rows:
    """That share of each class, and at least one row of it."""
    rng = np.random.default_rng(seed)
    classes = [np.flatnonzero(y == name) for name in np.unique(y)]
    rows = np.concatenate([rng.permutation(c)[: max(round(share * len(c)), 1)] for c in classes])
    return X[rows], y[rows]


def score_fold(train: Rows, test: Rows, seed: int) -> Iterator[dict]:
    scale = MinMaxScaler().fit(train[0]).transform
    for method, budget, reduce in reducers(scale(train[0]), train[1], seed):
        for n_neighbors in VOTES:
            X, y = reduce(n_neighbors)
            vote = KNeighborsClassifier(min(n_neighbors, len(y))).fit(X, y)
            yield {
                "method": method,
                "budget": budget,
                "n_neighbors": n_neighbors,
                "kept": 100 * len(y) / len(train[1]),
                "accuracy": 100 * vote.score(scale(test[0]), test[1]),
            }


def folds(path: Path, n_folds: int) -> list[tuple[Rows, Rows]]:
    table = pd.read_csv(path)
    X, y = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()
    splits = StratifiedKFold(n_folds, shuffle=True, random_state=0).split(X, y)
    return [((X[train], y[train]), (X[test], y[test])) for train, test in splits]


def summarize(scores: pd.DataFrame) -> pd.DataFrame:
    """Means over folds, then over sets."""
    keys = ["method", "budget", "set"]
    by_set = scores.pivot_table("accuracy", keys, "n_neighbors", sort=False)
    by_set[PAPER_BEST] = by_set[list(PAPER_VOTES)].max(axis=1)
    by_set.insert(0, "kept", scores.groupby(keys).kept.mean())
    summary = by_set.groupby(keys[:2], sort=False).mean().sort_values("kept")
    return summary.rename(columns={k: f"{k}-NN" for k in VOTES}).rename_axis(columns=None)


def plot(summary: pd.DataFrame, path: Path) -> None:
    figure, axes = plt.subplots(1, 2, figsize=(11, 4), sharey=True, layout="constrained")
    table = summary.reset_index()
    for ax, vote in zip(axes, ("1-NN", "3-NN"), strict=True):
        ax.axhline(summary.loc[("All rows", ""), vote], color="0.6", linestyle=":")
        for method, line in table[table.budget != ""].groupby("method"):
            ax.plot(line.kept, line[vote], "o-", label=method)
        for marker, (_, row) in zip(cycle("sD^v<>PX*"), table[table.budget == ""].iterrows()):
            name = "PSCURE, default" if row.method == "PSCURE" else row.method
            ax.plot(row.kept, row[vote], marker, color="0.25", markersize=5, label=name)
        ax.set(xscale="log", xlabel="Rows kept (%)", title=f"{vote} vote", xlim=(1.5, 140))
        ax.set_xticks([2, 5, 10, 20, 50, 100], [2, 5, 10, 20, 50, 100])
    axes[0].set_ylabel("Mean test accuracy (%)")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path, dpi=90)


def report(scores: pd.DataFrame, output: Path) -> None:
    summary = summarize(scores)
    by_set = scores[scores.n_neighbors == 1].pivot_table("accuracy", ["method", "budget"], "set")
    print(f"1-NN accuracy (%)\n{by_set.round(1).to_string()}\n")
    print(f"Means (%)\n{summary.round(1).to_string()}")
    output.mkdir(parents=True, exist_ok=True)
    scores.to_csv(output / "prototypes_scores.csv", index=False)
    plot(summary, output / "prototypes_comparison.png")


def embeddings(n_classes: int, n_rows: int) -> Rows:
    """Unit rows in single precision, with a decaying spectrum and topics of uneven size."""
    rng, spectrum = np.random.default_rng(0), np.arange(1, N_COLUMNS + 1) ** -0.5
    classes, sizes = np.arange(N_TOPICS) % n_classes, rng.lognormal(0, 0.7, N_TOPICS)
    centres = rng.normal(0, 0.3, (n_classes, N_COLUMNS))[classes]
    centres += rng.normal(0, 0.35, centres.shape)
    topics = rng.choice(N_TOPICS, n_rows, p=sizes / sizes.sum())
    rotation = np.linalg.qr(rng.normal(size=(N_COLUMNS, N_COLUMNS)))[0]
    X = (centres[topics] + rng.normal(size=(n_rows, N_COLUMNS))) * spectrum @ rotation
    return normalize(X).astype(np.float32), classes[topics]


def refined(X: np.ndarray, y: np.ndarray) -> Rows:
    model = gg.PrototypeClassifier(gg.PrototypeSelector(KEPT), refine=True, random_state=0)
    return model.fit(X, y).prototypes_, model.prototype_labels_


def centroids(X: np.ndarray, y: np.ndarray) -> Rows:
    classes, sizes = np.unique(y, return_counts=True)
    counts = np.maximum(np.round(KEPT * sizes), 1).astype(int)
    models = [
        KMeans(k, random_state=0).fit(X[y == c]) for c, k in zip(classes, counts, strict=True)
    ]
    return np.vstack([model.cluster_centers_ for model in models]), np.repeat(classes, counts)


def race_centroids(n_rows: int) -> None:
    refined(*embeddings(10, 1000))  # Compiles the kernels.
    for n_classes in 10, 100:
        X, y = embeddings(n_classes, n_rows + N_TESTED)
        for method in refined, centroids:
            start = time.perf_counter()
            prototypes = method(X[:n_rows], y[:n_rows])
            seconds = time.perf_counter() - start
            score = KNeighborsClassifier(1).fit(*prototypes).score(X[n_rows:], y[n_rows:])
            print(f"{n_classes} classes, {method.__name__}: {seconds:.1f} s, {score:.1%} right")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("folder", type=Path, nargs="?", help="a folder of CSV files")
    data.add_argument("--embeddings", type=int, nargs="?", const=N_ROWS, metavar="ROWS")
    parser.add_argument("--folds", type=int, default=10, help="the number of folds (default: 10)")
    parser.add_argument("--output", type=Path, default=Path(), help="where to write the results")
    arguments = parser.parse_args()
    # A few prototypes, each of another class, look to scikit-learn like a regression target.
    warnings.filterwarnings("ignore", "The number of unique classes")
    if arguments.embeddings:
        race_centroids(arguments.embeddings)
        return
    paths = sorted(arguments.folder.glob("*.csv"))
    if not paths:
        parser.error(f"{arguments.folder} holds no .csv file")
    scores = []
    for path in paths:
        print(f"Scoring {path.name}", flush=True)
        for fold, (train, test) in enumerate(folds(path, arguments.folds)):
            scores += [{"set": path.stem, "fold": fold} | s for s in score_fold(train, test, fold)]
    report(pd.DataFrame(scores), arguments.output)


if __name__ == "__main__":
    main()
