"""Pictures of graphs, and of fitted models over their data. Needs the ``plot`` extra."""

from graphgeom.plotting.figures import plot, plot_stages

__all__ = ["plot", "plot_stages"]
