"""Sheets with known flat coordinates."""

import numpy as np
from scipy.spatial.distance import cdist, pdist


def unexplained(Y, flat):
    """The residual variance of the distances among the first rows, which are never strays."""
    return 1 - np.corrcoef(pdist(Y[: len(flat)][:400]), pdist(flat[:400]))[0, 1] ** 2


def roll(n=1500, noise=0.1, *, box=(20,), turns=1.5, keep=None, seed=0):
    """A spiral in the first two columns, drawn out along one further column for each of ``box``."""
    rng = np.random.default_rng(seed)
    unit = rng.random((n, 1 + len(box)))
    unit = unit if keep is None else unit[keep(*unit.T, rng)]
    angle, rest = 5 + 2 * np.pi * turns * unit[:, 0], unit[:, 1:] * box
    X = np.c_[angle * np.cos(angle), angle * np.sin(angle), rest]
    arc = (angle * np.hypot(1, angle) + np.arcsinh(angle)) / 2
    return X + rng.normal(0, noise, X.shape), np.c_[arc, rest]


def profile(heading, length, width, n, noise=0.02):
    """A strip whose cross-section points in the direction ``heading(s)`` after a length ``s``."""
    rng = np.random.default_rng(0)
    steps = np.linspace(0, length, 2000)
    curve = np.cumsum(np.exp(1j * heading(steps))) * steps[1]
    flat = rng.random((n, 2)) * (length, width)
    along = np.interp(flat[:, 0], steps, curve)
    return np.c_[along.real, along.imag, flat[:, 1]] + rng.normal(0, noise, (n, 3)), flat


def cone(n=1500):
    rng = np.random.default_rng(0)
    slant, angle = np.sqrt(rng.uniform(2, 25, n)), rng.uniform(0, 5.3, n)
    X = slant[:, None] * np.c_[0.4 * np.cos(angle), 0.4 * np.sin(angle), np.full(n, 0.84**0.5)]
    return X, slant[:, None] * np.c_[np.cos(0.4 * angle), np.sin(0.4 * angle)]


def helix(n=800):
    rng = np.random.default_rng(0)
    angle = rng.uniform(0, 20, n)
    X = np.c_[np.cos(angle), np.sin(angle), 0.2 * angle] + rng.normal(0, 0.04, (n, 3))
    return X, angle[:, None] * np.hypot(1, 0.2)


def scan_lines():
    arc, height = (grid.ravel() for grid in np.meshgrid(np.linspace(0, 5, 150), np.arange(8) / 6))
    return np.c_[np.cos(arc), np.sin(arc), height], np.c_[arc, height]


def on_roll(along, height, noise):
    """Rows at these shares of a roll's length and height."""
    angle = np.sqrt(25 + 180 * along)
    X = np.c_[angle * np.cos(angle), angle * np.sin(angle), 20 * height]
    arc = (angle * np.hypot(1, angle) + np.arcsinh(angle)) / 2
    return np.random.default_rng(0).normal(X, noise), np.c_[arc, 20 * height]


def in_lines(n_lines, n_rows, *, lengthwise):
    rng = np.random.default_rng(0)
    shares = rng.integers(n_lines, size=n_rows) / (n_lines - 1), rng.random(n_rows)
    return on_roll(*(shares[::-1] if lengthwise else shares), 0.02)


def replicated(n_places, times):
    places = np.random.default_rng(0).random((n_places, 2))
    return on_roll(*np.tile(places, (times, 1)).T, 0.005)


def with_clump(sheet, count, spread=0.05):
    X, flat = sheet
    return np.r_[X, np.random.default_rng(1).normal(X[7], spread, (count, X.shape[1]))], flat


def bumps(n, n_columns, noise, width=0.25):
    """Each column is a bump over its own part of a rectangle, so that far rows are all alike."""
    rng, size = np.random.default_rng(0), np.array([2.0, 1.3])
    flat, centres = rng.random((n, 2)) * size, (rng.random((n_columns, 2)) * 1.4 - 0.2) * size
    X = np.exp(-cdist(flat, centres, "sqeuclidean") / (2 * width**2))
    return rng.normal(X, noise * X.std()), flat


def with_strays(sheet, count):
    X, flat = sheet
    strays = np.random.default_rng(1).uniform(X.min(axis=0), X.max(axis=0), (count, X.shape[1]))
    return np.r_[X, strays], flat


def embedded(sheet, n_columns, noise):
    (X, flat), rng = sheet, np.random.default_rng(1)
    axes = np.linalg.qr(rng.normal(size=(n_columns, X.shape[1])))[0]
    return X @ axes.T + rng.normal(0, noise, (len(X), n_columns)), flat
