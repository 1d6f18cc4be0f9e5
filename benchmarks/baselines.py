"""The usual short recipes for maps and scans, which no library ships. Each returns its edges.

Their settings were chosen for the generated city and scan, and the choosing is not timed.
"""

import numpy as np
from inputs import GPS_ERROR
from scipy.ndimage import gaussian_filter
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

PIXEL = GPS_ERROR
BLUR = 1.5  # Pixels.
THRESHOLD = 0.1  # Of the median density in pixels with a fix.
MARGIN = 12  # Empty pixels around the map, wider than the blur.
AROUND = np.array([(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)])
BAND = 0.06  # For 100,000 points: narrower bands break up into arcs.


def density_raster(data):
    """Count the fixes in pixels, blur, threshold, thin, and join the pixels that touch."""
    corner = data.X.min(axis=0) - MARGIN * PIXEL
    pixels = ((data.X - corner) / PIXEL).astype(np.intp)
    shape = pixels.max(axis=0) + MARGIN
    counts = np.bincount(np.ravel_multi_index(pixels.T, shape), minlength=shape.prod())
    counts = counts.reshape(shape).astype(np.float32)
    density = gaussian_filter(counts, BLUR)
    roads = thinned(density > THRESHOLD * np.median(density[counts > 0]))
    return corner + PIXEL * (touching(roads) + 0.5)


def thinned(mask):
    """Zhang and Suen's thinning, as a table look-up on the pixels that are still set."""
    flat, steps, tables = mask.flatten(), AROUND @ (mask.shape[1], 1), removable()
    left, before = np.flatnonzero(flat), None
    while len(left) != before:
        before = len(left)
        for table in tables:
            gone = table[np.packbits(flat[left[:, None] + steps], axis=1)[:, 0]]
            flat[left[gone]], left = False, left[~gone]
    return flat.reshape(mask.shape)


def removable():
    """For each of the two passes, whether a pixel with each pattern of neighbours goes."""
    around = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(bool)
    count, runs = around.sum(axis=1), (around & ~np.roll(around, 1, axis=1)).sum(axis=1)
    border = (count >= 2) & (count <= 6) & (runs == 1)
    north, east, south, west = around[:, ::2].T
    return border & ~(east & south & (north | west)), border & ~(north & west & (east | south))


def touching(mask):
    """Pairs of pixels that share a side, or that share a corner and no neighbour."""
    pixels, pairs = np.argwhere(mask), []

    def is_set(down, right):
        return mask[pixels[:, 0] + down, pixels[:, 1] + right]

    for step in AROUND[1:5]:
        joined = is_set(*step)
        if step.all():
            joined &= ~is_set(step[0], 0) & ~is_set(0, step[1])
        pairs.append(np.stack([pixels[joined], pixels[joined] + step], axis=1))
    return np.concatenate(pairs)


def level_sets(data):
    """Cut a kNN graph into bands of distance from the lowest point, and join the pieces' means."""
    X, shape = data.X, (len(data.X),) * 2
    lengths, nearest = KDTree(X).query(X, 12, workers=-1)
    pairs = np.array([np.indices(nearest.shape)[0].ravel(), nearest.ravel()])
    depth = dijkstra(coo_array((lengths.ravel(), pairs), shape), False, X[:, 2].argmin())
    band = np.floor(depth / BAND)
    inside = band[pairs[0]] == band[pairs[1]]
    _, piece = connected_components(coo_array((np.ones(inside.sum()), pairs[:, inside]), shape))
    means = np.column_stack([np.bincount(piece, column) / np.bincount(piece) for column in X.T])
    return means[np.unique(np.sort(piece[pairs[:, ~inside]], axis=0), axis=1).T]
