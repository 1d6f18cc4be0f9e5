"""Find the shape of a point cloud through graphs."""

from graphgeom import clustering, curves, datasets, graphs, prototypes, unrolling
from graphgeom.clustering import *  # noqa: F403
from graphgeom.curves import *  # noqa: F403
from graphgeom.graphs import *  # noqa: F403
from graphgeom.plotting import plot, plot_stages
from graphgeom.prototypes import *  # noqa: F403
from graphgeom.unrolling import *  # noqa: F403

__all__ = ["datasets", "plot", "plot_stages"]
__all__ += clustering.__all__
__all__ += curves.__all__
__all__ += graphs.__all__
__all__ += prototypes.__all__
__all__ += unrolling.__all__
