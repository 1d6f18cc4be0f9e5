"""How good an answer is. A measure takes a result and its input, and returns a short text."""

import numpy as np
from inputs import NOISE
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

ROAD_TOLERANCE = 10  # Metres.
LIMB_TOLERANCE = 0.04  # About the radius of the thinnest limbs.


def along(edges, spacing=None):
    """Points spread evenly over edges, which are given by their two ends; by default 20,000."""
    reach = np.r_[0, np.cumsum(np.linalg.norm(edges[:, 1] - edges[:, 0], axis=1))]
    n_points = 20_000 if spacing is None else round(reach[-1] / spacing) + 3
    places = np.linspace(0, reach[-1], n_points)[1:-1]
    edge, share = np.divmod(np.interp(places, reach, np.arange(len(reach))), 1)
    start, stop = edges[edge.astype(int)].transpose(1, 0, 2)
    return start + share[:, None] * (stop - start)


def curve_distance(edges, true_edges, noise=NOISE):
    """The mean distance to the true curves and back, in root mean square distances of the rows."""
    fit, truth = along(edges), along(true_edges)
    there, back = (KDTree(a).query(b[::20])[0].mean() for a, b in ((fit, truth), (truth, fit)))
    return (there + back) / 2 / noise / np.sqrt(fit.shape[1] - 1)


def f_score(edges, true_edges, tolerance):
    """The harmonic mean of the shares of each network's length that lie near the other."""
    fit, truth = along(edges, tolerance / 2), along(true_edges, tolerance / 2)
    precision, found = (
        np.isfinite(KDTree(a).query(b, distance_upper_bound=tolerance)[0]).mean()
        for a, b in ((truth, fit), (fit, truth))
    )
    return 2 * precision * found / (precision + found or 1)


def road_score(edges, data):
    return f"F-score {f_score(edges, data.truth, ROAD_TOLERANCE):.3f}"


def limb_score(edges, data):
    return f"F-score {f_score(edges, data.truth, LIMB_TOLERANCE):.3f}"


def order(pseudotime, data):
    return f"Spearman {spearmanr(pseudotime, data.y).statistic:.3f}"


def curve_error(edges, data):
    if data.truth is None:
        return f"mean distance {KDTree(along(edges)).query(data.X[:5000])[0].mean():.3g}"
    return f"error {curve_distance(edges, data.truth):.3f}"


def residual_variance(flat, data):
    correlation = np.corrcoef(pdist(np.asarray(flat)[:600]), pdist(data.truth[:600]))[0, 1]
    return f"residual variance {1 - correlation**2:.5f}"


def rand_index(labels, data):
    return f"ARI {adjusted_rand_score(data.y, labels):.2f}"


def accuracy(kept, data):
    rows = kept[0].to_numpy() if hasattr(kept[0], "to_numpy") else kept[0]
    score = KNeighborsClassifier(1).fit(rows, kept[1]).score(*data.truth)
    return f"{score:.1%} with {len(kept[1]) / len(data.y):.1%} kept"


def recall(matrix, data):
    """The share of 50 rows' ten nearest that the graph links to."""
    nearest = NearestNeighbors(algorithm="brute").fit(data.X).kneighbors(data.X[:50], 11, False)
    linked = [np.isin(near[1:], matrix[[i]].indices) for i, near in enumerate(nearest)]
    return f"recall {np.mean(linked):.3f}"
