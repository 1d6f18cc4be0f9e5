"""How much of the rows is spread evenly over their box, and belongs to no curve."""

import numpy as np

from graphgeom.curves.score.model import Cells, Fit

MIN_ROWS = 20  # Fewer rows cannot show that they are spread evenly.
CONTRAST = (
    30.0  # Thin rows are presumed clutter only as far as a curve through them would still pay.
)
MARGIN = 1.7  # Clutter is overrated by this much, so that its chance streaks do not pay.
SHARES = 0.5 ** np.arange(1, 9)  # Those of the rows that are tried as clutter.


def box_volume(points: np.ndarray) -> float:
    """That of a box of which the points would be an even sample."""
    offsets = points - points.mean(axis=0)
    variances = np.linalg.eigvalsh(offsets.T @ offsets / len(points))
    return float(np.prod(np.sqrt(12 * np.maximum(variances, 1e-6))))


def least_clutter(density: np.ndarray, aligned: np.ndarray, volume: float) -> float:
    """An intensity to start from: that of the thinnest scattered cells, if they filled the box."""
    order = density.argsort()[: len(density) // 8]
    scattered, thin = (~aligned[order]).cumsum(), density[order[np.arange(len(order)) // 4]]
    allowed = np.minimum(scattered / volume, thin / CONTRAST)
    return allowed[MIN_ROWS:].max(initial=0.25 / volume)  # The odd row is always a stray.


def with_clutter(cells: Cells, density: np.ndarray, intensity: float) -> Cells:
    prior = 1 / (1 + np.minimum(3 * intensity / density, 1e3) ** 3)
    return cells._replace(clutter=np.full(len(density), intensity), prior=prior)


def likeliest_clutter(fit: Fit, raw: Cells, aligned: np.ndarray, volume: float) -> float:
    """The intensity that scores best, if the strands that it explains as well are dropped."""
    network, mass, strand = fit.network, fit.cells.mass, fit.network.strand[fit.feet.edge]
    contrast, price = fit.intensity * raw.mass / mass, network.per_strand(fit.price)

    def margins(intensity: float) -> np.ndarray:
        return np.bincount(strand, mass * np.log1p(contrast / intensity), len(price)) - price

    def score(intensity: float) -> float:
        gains = margins(intensity)
        kept = np.maximum(gains, 0).sum() if gains.max() > 0 else -np.inf
        return kept + mass.sum() * np.log(intensity) - intensity * volume

    best = max([raw.clutter[0], *(SHARES * mass.sum() / volume)], key=score)
    strays = (margins(best)[strand] <= 0) | (contrast < best)
    if (
        strays.sum() < MIN_ROWS or aligned[strays].mean() > 0.5
    ):  # Those are a curve that was missed.
        return raw.clutter[0]
    return MARGIN * best * volume / max(box_volume(raw.points[strays]), volume)
