"""Granulate nine inputs without telling how many clusters they have. Writes clusters.png."""

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
from sklearn.datasets import load_digits, make_blobs, make_circles, make_moons
from sklearn.manifold import TSNE

import graphgeom as gg

rng = np.random.default_rng(0)
turn = 1.3 * np.sqrt(rng.uniform(0.05, 1, 1200))
arms = turn * np.exp(2j * np.pi * (turn + np.arange(1200) % 3 / 3))
rings = make_circles(1200, noise=0.05, factor=0.5, random_state=0)[0]
grid = np.argwhere(np.ones((4, 3)))
digits = load_digits(n_class=6).data[:600]
network = nx.random_partition_graph([60, 50, 40, 20], 0.3, 0.01, seed=0)
inputs = {
    "moons": make_moons(800, noise=0.09, random_state=0)[0],
    "rings in clutter": np.vstack([rings, rng.uniform(-1.3, 1.3, (100, 2))]),
    "spirals": np.c_[arms.real, arms.imag] + rng.normal(scale=0.02, size=(1200, 2)),
    "touching blobs": make_blobs(2400, centers=4.5 * grid, random_state=0)[0],
    "uneven blobs": make_blobs(
        [2000, 60, 200, 4],
        centers=[[0, 0], [6, 0], [2, 11], [-9, 3]],
        cluster_std=[1, 0.3, 2, 0.2],
        random_state=0,
    )[0],
    "one blob": rng.normal(size=(1500, 2)),
    "tiny groups": make_blobs([3, 4, 5, 6, 4], centers=30 * grid[::2][:5], random_state=0)[0],
    "digits in 64 columns": digits,
    "a graph": network,
}
# These two have no plane of their own. Their layouts serve the picture alone.
layouts = {
    "digits in 64 columns": TSNE(max_iter=300, random_state=0).fit_transform(digits),
    "a graph": np.array(list(nx.spring_layout(network, seed=0).values())),
}

figure, axes = plt.subplots(3, 3, figsize=(9, 9), layout="constrained")
for ax, (name, X) in zip(axes.flat, inputs.items(), strict=True):
    model = gg.SpectralGranulation().fit(X)
    print(f"{name}: {model.n_clusters_}")
    places, colours = layouts.get(name, X), (2 * model.labels_) % 19
    ax.scatter(*places.T, c=colours, cmap="tab20", vmin=0, vmax=19, s=4 if len(X) > 200 else 16)
    ax.set(title=f"{name}: {model.n_clusters_}", xticks=[], yticks=[])
    ax.set_aspect("equal", "datalim")
figure.savefig("clusters.png", dpi=80)
