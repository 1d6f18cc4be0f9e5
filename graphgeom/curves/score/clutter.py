"""How much of the rows is spread evenly over their box, and belongs to no curve."""

import numpy as np

from graphgeom.curves.score.model import Cells, Fit

MIN_ROWS = 20  # Fewer rows cannot show that they are spread evenly.
STRAYS = 0.25  # In rows. Even in clean data, the odd row belongs to no curve.
THINNEST = 0.05  # Of the box's longest side. Clutter does not keep to a line, though the rows do.
DOUBT = 0.4  # In nats for each row: about what a strand gains by fitting clutter's chance streaks.
STANDS_OUT = 4.0  # Where the curves' rows are not so many times denser, the rest are their noise.
THIN = 0.25  # The share of the strays that show how thin they are where they gather.
MARGIN = 1.5  # Clutter is overrated by this much, so that its chance streaks do not pay.
SHARES = 0.5 ** np.arange(1, 10, 0.5)  # Those of the rows that are tried as clutter.


def box_volume(points: np.ndarray) -> float:
    """That of a box which the points would fill evenly, or if it is more, which would hold them."""
    offsets = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(offsets.T @ offsets / len(points))
    even, held = (
        np.sqrt(12 * np.maximum(variances, THINNEST**2 * variances[-1] + 1e-12)),
        np.ptp(offsets @ axes, axis=0),
    )
    return float(np.maximum(even, held / np.sqrt(2)).prod())  # The axes may be the box's diagonals.


def with_clutter(cells: Cells, density: np.ndarray, intensity: float) -> Cells:
    prior = 1 / (1 + np.minimum(3 * intensity / density, 1e3) ** 3)
    return cells._replace(clutter=np.full(len(density), intensity), prior=prior)


def likeliest_clutter(
    fit: Fit, raw: Cells, density: np.ndarray, aligned: np.ndarray, volume: float
) -> float:
    """The intensity that scores best, if the strands that it explains as well are dropped."""
    network, mass, strand = fit.network, fit.cells.mass, fit.network.strand[fit.feet.edge]
    contrast, price = (
        fit.intensity * raw.mass / mass,
        network.per_strand(fit.price + DOUBT * fit.profiles.count),
    )

    def margins(intensity: float) -> np.ndarray:
        return np.bincount(strand, mass * np.log1p(contrast / intensity), len(price)) - price

    def score(intensity: float) -> float:
        gains = margins(intensity)
        kept = np.maximum(gains, 0).sum() if gains.max() > 0 else -np.inf
        return kept + mass.sum() * np.log(intensity) - intensity * volume

    best = max([STRAYS / volume, *(SHARES * mass.sum() / volume)], key=score)
    strays = (margins(best)[strand] <= 0) | (contrast < best)
    if (
        strays.sum() < MIN_ROWS or aligned[strays].mean() > 0.5
    ):  # Those are a curve that was missed.
        return STRAYS / volume
    if strays.all() or np.median(density[~strays]) < STANDS_OUT * np.median(density[strays]):
        return STRAYS / volume
    # Real strays gather near the curves, so they are denser where they are than over their box.
    even = best * volume / max(box_volume(raw.points[strays]), volume)
    gathered = np.sqrt(even * np.quantile(density[strays], THIN))
    return float(min(max(MARGIN * even, gathered), mass.sum() / volume))
