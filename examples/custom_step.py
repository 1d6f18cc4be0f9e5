"""Keep a trail out of a lake with a step of your own, and see what that does to the score.

Reflections off the water put a streak of false fixes across a lake. From the points alone it is a
trail like any other. The step knows better, and a later survey without the fault bears it out.
"""

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np

import graphgeom as gg

GPS_ERROR, BANK = 8, 25  # Metres. The trail keeps a bank's width from the water.


def shore(angle: np.ndarray) -> np.ndarray:
    """The distance from the middle of the lake, which is the origin, to its shore."""
    return 275 + 25 * np.sin(3 * angle)


def around(angle: np.ndarray, margin: float) -> np.ndarray:
    """Points that far outside the shore."""
    return (shore(angle) + margin)[:, None] * np.c_[np.cos(angle), np.sin(angle)]


def survey(n_fixes: int, rng: np.random.Generator) -> np.ndarray:
    """Fixes along the trail."""
    return rng.normal(around(rng.uniform(0, 2 * np.pi, n_fixes), BANK), GPS_ERROR)


def keep_out_of_the_lake(G: nx.Graph) -> nx.Graph:
    """The step: a graph goes in, and the fit goes on from the graph that comes out."""
    places = G.nodes(data="pos")
    G.remove_nodes_from([n for n, (x, y) in places if np.hypot(x, y) < shore(np.arctan2(y, x))])
    return G


rng = np.random.default_rng(0)
streak = rng.normal(rng.uniform(-1, 1, (250, 1)) * (shore(np.zeros(1))[0], 0), GPS_ERROR)
fixes, later = np.vstack([survey(1500, rng), streak]), survey(500, rng)

models = {
    "From the fixes alone": gg.PrincipalCurves(),
    "With the step": gg.PrincipalCurves(graph_steps={"neighbors": keep_out_of_the_lake}),
}
figure, panels = plt.subplots(1, 2, figsize=(9, 4.6), layout="constrained")
for ax, (name, model) in zip(panels, models.items(), strict=True):
    model.fit(fixes)
    scores = (
        f"score {model.score(fixes):.2f} on these fixes, {model.score(later):.2f} on later ones"
    )
    print(f"{name}: {len(model.curves_)} curve(s), {scores}")
    ax.fill(*around(np.linspace(0, 2 * np.pi, 200), 0).T, color="lightblue", alpha=0.4, zorder=0)
    gg.plot(model, fixes, ax=ax).set(title=f"{name}\n{scores}", xticks=[], yticks=[])
figure.savefig("custom_step.png", dpi=80)
