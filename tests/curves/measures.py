"""Comparing fitted curves with the truth."""

import math

import networkx as nx
import numpy as np

import graphgeom as gg


def topology(G):
    """The numbers of components, loops and free ends."""
    parts = nx.number_connected_components(G)
    return parts, G.number_of_edges() - len(G) + parts, sum(d == 1 for _, d in G.degree)


def error(fit, truth):
    """The mean distance from each graph's nodes to the other graph."""
    there, back = (
        gg.PrincipalCurves.from_graph(b).project(gg.to_arrays(a).positions).distance.mean()
        for a, b in ((fit, truth), (truth, fit))
    )
    return (there + back) / 2


def arc(n_rows, centre=(0, 0), radius=1.0, turns=(0, 0.5), noise=0.03, seed=0):
    rng = np.random.default_rng(seed)
    angle = 2 * np.pi * rng.uniform(*turns, n_rows)
    return centre + radius * np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, noise, (n_rows, 2))


def along(line, shares):
    """The points at these shares of a polyline's length."""
    reach = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    return np.column_stack([np.interp(shares * reach[-1], reach, column) for column in line.T])


def polylines(lines):
    """A graph of polylines, which are joined wherever they share a vertex."""
    G = nx.Graph()
    for line in lines:
        nx.add_path(G, map(tuple, np.array(line, float).tolist()))
    nx.set_node_attributes(G, {node: node for node in G}, "pos")
    nx.set_edge_attributes(G, {edge: math.dist(*edge) for edge in G.edges}, "weight")
    return nx.convert_node_labels_to_integers(G)
