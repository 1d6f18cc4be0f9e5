"""Run the three methods, print what they found, and draw it in three_methods.png."""

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
from scipy.stats import spearmanr
from sklearn.datasets import load_digits, load_iris
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

import graphgeom as gg

figure, panels = plt.subplot_mosaic(
    [["curves", "roll", "digits"], ["iris", "flat", "digits"]],
    per_subplot_kw={"roll": {"projection": "3d"}},
    figsize=(13, 7),
    layout="constrained",
)

# Principal curves: generated strands in clutter, and scikit-learn's iris flowers.
shapes = ("spirals", (0, 0)), ("eight", (3.2, 0.75)), ("tree", (3.2, -1.2))
X = np.vstack(
    [gg.datasets.make_curves(name, noise=0.03, random_state=0).X + at for name, at in shapes]
)
X = np.vstack([X, np.random.default_rng(0).uniform(X.min(axis=0), X.max(axis=0), (500, 2))])
curves = gg.PrincipalCurves().fit(X)
print(
    f"Curves: {nx.number_connected_components(curves.graph_)} separate shapes, "
    f"{len(nx.cycle_basis(curves.graph_))} loop, {np.mean(curves.labels_ < 0):.0%} clutter"
)
gg.plot(curves, X, color="component", legend=False, ax=panels["curves"]).set_title(
    "Principal curves, untuned"
)

flowers, species = load_iris(return_X_y=True)
path = gg.PrincipalCurves(topology="path", root=flowers[species == 0].mean(axis=0)).fit(flowers)
agreement = spearmanr(path.project(flowers).position, species).statistic
print(f"Iris: position on one path against species, Spearman {agreement:.2f}")
gg.plot(path, flowers, color=species, ax=panels["iris"]).set_title("One path through the irises")

# Unrolling: a Swiss roll with a hole, flattened in its own units.
X, flat = gg.datasets.make_roll(3000, hole=True, random_state=0)
unroller = gg.Unroller(n_components=2).fit(X)
before, after = unroller.curvature_.before, unroller.curvature_.after
print(f"Roll: curvature {before:.2f} before, {after:.4f} after")
gg.plot(unroller, X, ax=panels["roll"]).set_title("A roll and its skeletons")
panels["roll"].view_init(elev=12, azim=-78)
unrolled = unroller.transform(X)
panels["flat"].scatter(*unrolled.T, c=flat[:, 0], s=3)
panels["flat"].set(title="Unrolled", aspect="equal")

# Prototypes: the handwritten digits that ship with scikit-learn.
X_train, X_test, y_train, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
few = gg.PrototypeClassifier(gg.PrototypeSelector(0.085, random_state=0)).fit(X_train, y_train)
every = KNeighborsClassifier(1).fit(X_train, y_train)
print(
    f"Digits: {few.score(X_test, y_test):.1%} right with {len(few.prototypes_)} prototypes, "
    f"{every.score(X_test, y_test):.1%} with all {len(X_train)} rows"
)
gg.plot(few, X_train, ax=panels["digits"]).set_title("Prototypes of the digits")

figure.savefig("three_methods.png", dpi=90)
print("Wrote three_methods.png")
