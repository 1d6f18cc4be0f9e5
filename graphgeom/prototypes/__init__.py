"""Shrinking a labelled training set to a few prototypes."""

from graphgeom.prototypes.borders import border_nodes
from graphgeom.prototypes.classifier import PrototypeClassifier
from graphgeom.prototypes.cnn import CNN
from graphgeom.prototypes.enn import ENN
from graphgeom.prototypes.forests import binary_forest, prim_forest
from graphgeom.prototypes.generators import BNNT, TwoNMST
from graphgeom.prototypes.margin import margin_search
from graphgeom.prototypes.psc import PSC
from graphgeom.prototypes.pscure import PSCURE
from graphgeom.prototypes.refining import refine_prototypes
from graphgeom.prototypes.selector import PrototypeSelector
from graphgeom.prototypes.trknn import TRKNN, chain_fronts
from graphgeom.prototypes.voting import outvoted_nodes

__all__ = [
    "BNNT",
    "CNN",
    "ENN",
    "PSC",
    "PSCURE",
    "TRKNN",
    "PrototypeClassifier",
    "PrototypeSelector",
    "TwoNMST",
    "binary_forest",
    "border_nodes",
    "chain_fronts",
    "margin_search",
    "outvoted_nodes",
    "prim_forest",
    "refine_prototypes",
]
