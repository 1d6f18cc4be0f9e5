"""Four jobs on generated data, none of them tuned, in real_jobs.png."""

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np

import graphgeom as gg


def town(rng: np.random.Generator) -> nx.Graph:
    """Streets between jittered corners, about 200 m apart, some of them missing."""
    G = nx.grid_2d_graph(7, 7)
    G.remove_edges_from([street for street in G.edges if rng.random() < 0.15])
    for node in G:
        x, y = rng.normal(node, 0.1)
        G.nodes[node]["pos"] = 200 * np.array([x + 0.4 * np.sin(y / 1.5), y + 0.03 * (x - 3) ** 2])
    return G.subgraph(max(nx.connected_components(G), key=len)).copy()


def trips(streets: nx.Graph, n_trips: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """A fix every 25 m or so, with an error of 6 m, and the trip of each."""
    corners, fixes = list(streets), []
    for _ in range(n_trips):
        nx.set_edge_attributes(streets, {edge: rng.random() for edge in streets.edges}, "delay")
        start, stop = (corners[i] for i in rng.choice(len(corners), 2, replace=False))
        way = [streets.nodes[n]["pos"] for n in nx.shortest_path(streets, start, stop, "delay")]
        time = np.arange(rng.uniform(0, 0.125), len(way) - 1, 0.125)
        fixes.append(
            np.column_stack([np.interp(time, range(len(way)), c) for c in np.array(way).T])
        )
    return rng.normal(np.vstack(fixes), 6), np.repeat(range(n_trips), list(map(len, fixes)))


def bark(
    base: np.ndarray, axis: np.ndarray, radius: float, forks: int, rng: np.random.Generator
) -> np.ndarray:
    """Points on the surface of a limb and of all that grows from it."""
    n_points = round(2500 * radius * np.linalg.norm(axis))
    outward = np.cross(axis, rng.normal(size=(n_points, 3)))
    outward *= radius / np.linalg.norm(outward, axis=1, keepdims=True)
    parts = [base + rng.random((n_points, 1)) * axis + rng.normal(outward, 0.008)]
    aside = np.cross(axis, rng.normal((0, 1, 0), 0.5))
    aside *= np.linalg.norm(axis) / np.linalg.norm(aside)
    for side in (-0.45, 0.4) if forks else ():
        parts.append(bark(base + axis, 0.68 * axis + side * aside, 0.65 * radius, forks - 1, rng))
    return np.vstack(parts)


def cells(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Twenty principal components of cells with three fates, and which are stem cells."""
    X, _, age, _ = gg.datasets.make_curves("tree", 2000, noise=0.06, n_columns=20, random_state=rng)
    return X, age < 0.2


rng = np.random.default_rng(0)
figure, panels = plt.subplot_mosaic(
    [["map", "scan", "cells", "roll"], ["map", "scan", "cells", "flat"]],
    per_subplot_kw={("scan", "roll"): {"projection": "3d"}},
    height_ratios=(3, 1),
    figsize=(14, 4),
    layout="constrained",
)

fixes, trip = trips(town(rng), 250, rng)
roads = gg.PrincipalCurves(crossings="junction").fit(gg.track_graph(fixes, trip))
print(f"Map: {len(roads.curves_)} streets, {roads.network_.size('weight') / 1000:.1f} km")
gg.plot(roads, fixes, edge_color="forward", legend=False, ax=panels["map"])

scan = bark(np.zeros(3), np.array([0, 0, 2.0]), 0.22, 3, rng)
skeleton = gg.PrincipalCurves(root=(0, 0, 0)).fit(scan)
radii = [radius for *_, radius in skeleton.network_.edges(data="width")]
print(f"Scan: {len(radii)} limbs, with radii from {min(radii):.2f} to {max(radii):.2f}")
gg.plot(skeleton, scan, edge_color="width", legend=False, ax=panels["scan"])

pca, is_stem = cells(rng)
lineages = gg.PrincipalCurves().fit(pca, start=is_stem)
print(f"Cells: {len(lineages.paths(pca))} lineages")
gg.plot(lineages, pca, color="position", legend=False, ax=panels["cells"])

roll, flat = gg.datasets.make_roll(3000, hole=True, random_state=0)
unroller = gg.Unroller(n_components=2).fit(roll)
print("Sheet: curvature {:.2f} before, {:.4f} after".format(*unroller.curvature_))
panels["roll"].scatter(*roll.T, c=flat[:, 0], s=2)
panels["flat"].scatter(*unroller.transform(roll).T, c=flat[:, 0], s=1)
panels["flat"].set_aspect("equal")

for name in "scan", "roll":
    panels[name].view_init(elev=12, azim=-80)
    panels[name].set_box_aspect(panels[name].get_box_aspect(), zoom=1.35)
for ax in panels.values():
    ax.set_axis_off()
titles = "A road map from trips", "The skeleton of a scan", "Cell lineages", "A sheet, flattened"
for place, title in enumerate(titles):
    figure.text((place + 0.5) / len(titles), 0.95, title, ha="center", size="x-large")
figure.get_layout_engine().set(rect=(0, 0, 1, 0.93))
figure.savefig("real_jobs.png", dpi=100)
