"""Shrink a nearest-neighbour text classifier, and plot its accuracy against its size.

Without a file, the task is to tell which part of SciPy or NetworkX a paragraph of the installed
documentation comes from.
"""

import argparse
import csv
import importlib
import inspect
import sys

import matplotlib.pyplot as plt
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

import graphgeom as gg

MODULES = ("networkx", "scipy.linalg", "scipy.optimize", "scipy.signal", "scipy.special")
N_PARAGRAPHS, MIN_WORDS = 300, 20  # For each module; in each paragraph.
SHARES = (0.01, 0.03, 0.1)
TEST_SHARE = 0.25


def documentation() -> tuple[list[str], list[str]]:
    """Distinct paragraphs of prose from each module's docstrings, and the module's name."""
    rng, sources = np.random.default_rng(0), {}
    for name in MODULES:
        functions = filter(callable, vars(importlib.import_module(name)).values())
        paragraphs = {part for f in functions for part in (inspect.getdoc(f) or "").split("\n\n")}
        prose = sorted(p for p in paragraphs if len(p.split()) >= MIN_WORDS and ">>>" not in p)
        sources |= {prose[i]: name for i in rng.permutation(len(prose))[:N_PARAGRAPHS]}
    return list(sources), list(sources.values())


def read_texts(path: str, text: str, label: str, delimiter: str) -> tuple[list[str], list[str]]:
    """The two named columns, as text: "NA" and "007" are labels like any other."""
    csv.field_size_limit(2**31 - 1)
    with open(path, encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
        lines = [(reader.line_num, row) for row in reader if "".join(row).strip()]
    names = [name.strip().casefold() for name in lines[0][1]] if lines else []
    if any(names.count(name.casefold()) != 1 for name in (text, label)):
        raise ValueError(
            f"The first line names the columns {names}, but one {text!r} and one {label!r} are "
            "needed. Set --text, --label or --delimiter, and remove any lines above the names."
        )
    texts, labels = [], []
    for number, row in lines[1:]:
        if len(row) != len(names):
            raise ValueError(
                f"Line {number} has {len(row)} fields, but the first has {len(names)}. "
                "Put quotes around texts that hold the delimiter."
            )
        texts.append(row[names.index(text.casefold())])
        labels.append(row[names.index(label.casefold())].strip())
        if not labels[-1]:
            raise ValueError(f"Line {number} has no {label!r}. Label it, or remove it.")
    return texts, labels


def compare(texts: list[str], labels: list[str], ax: plt.Axes) -> None:
    """Print and draw the held-out accuracy of each way to keep a share of the texts."""
    if len(set(labels)) < 2:
        raise ValueError("There are fewer than two different labels, so nothing to tell apart.")
    train, test, y, y_test = train_test_split(
        texts, np.array(labels), test_size=TEST_SHARE, random_state=0
    )
    vectorizer = TfidfVectorizer(sublinear_tf=True)
    X, X_test = vectorizer.fit_transform(train), vectorizer.transform(test)  # These stay sparse.
    whole = KNeighborsClassifier(1, metric="cosine").fit(X, y).score(X_test, y_test)
    print(f"{len(set(labels))} labels: {', '.join(map(repr, sorted(set(labels))))}")
    print(f"All {len(y)} texts: {whole:.1%} right, {X.nnz} numbers stored")
    ax.axhline(100 * whole, color="0.5", linestyle=":", label=f"All {len(y)} texts")
    for name, refine in ("Selected", False), ("Selected and refined", True):
        sizes, scores = [], []
        for share in SHARES:
            model = gg.PrototypeClassifier(
                gg.PrototypeSelector(share), metric="cosine", refine=refine, random_state=0
            ).fit(X, y)
            sizes.append(len(model.prototype_labels_))
            scores.append(100 * model.score(X_test, y_test))
            stored = f"{model.prototypes_.nnz} numbers stored"
            print(f"{name}, {sizes[-1]} prototypes: {scores[-1]:.1f}% right, {stored}")
        ax.plot(sizes, scores, "o-", label=name)
    ax.set(xscale="log", xlabel="Prototypes", ylabel="Held-out accuracy (%)")
    ax.set_xticks(sizes, list(map(str, sizes)))
    ax.minorticks_off()
    ax.legend()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="a CSV file of texts and labels, with a header")
    parser.add_argument("--text", default="text", help="the column of texts (default: text)")
    parser.add_argument("--label", default="label", help="the column of classes (default: label)")
    parser.add_argument("--delimiter", default=",", choices=[",", ";", "|", "tab"])
    parser.add_argument("--out", default="text_prototypes.png", help="the picture")
    options = parser.parse_args()
    figure, ax = plt.subplots(figsize=(6, 3.6), layout="constrained")
    if options.file is None:
        compare(*documentation(), ax)
    else:
        try:
            delimiter = options.delimiter.replace("tab", "\t")
            compare(*read_texts(options.file, options.text, options.label, delimiter), ax)
        except UnicodeDecodeError:
            sys.exit(f"{options.file} is not UTF-8 text. Save it as CSV in UTF-8.")
        except (OSError, ValueError, csv.Error) as error:
            sys.exit(f"{options.file}: {error}")
    figure.savefig(options.out, dpi=100)


if __name__ == "__main__":
    main()
