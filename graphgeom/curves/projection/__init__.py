"""Finished curves: positions on them, roots, lineages and exports."""
