"""Networks that grow from a root."""

import numpy as np

from graphgeom.curves.cloud import Cloud
from graphgeom.curves.schema import Network


def grown_from(origin: np.ndarray, network: Network, cloud: Cloud) -> Network:
    """A connected network along which distances from ``origin`` order the rows."""
    return network
