"""Cluster labelled graphs and see the substructures that define each cluster.

The names in `__all__` are the public API. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from graphstore.errors import (
    GraphstoreError,
    GraphstoreWarning,
    InputError,
    LimitError,
    MissingExtraError,
    NotFoundError,
    OptionError,
    StoreError,
)
from graphstore.version import __version__

if TYPE_CHECKING:
    from graphstore.analysis.patterns import Pattern
    from graphstore.analysis.records import Assignment, Cluster, Iteration
    from graphstore.api.dataset import Dataset
    from graphstore.api.run import Run
    from graphstore.api.store import Store, open
    from graphstore.estimators.graph_mixture import GraphMixture
    from graphstore.estimators.latent_classifier import LatentClassClassifier
    from graphstore.estimators.latent_clustering import DiscriminativeClustering

__all__ = [
    "Assignment",
    "Cluster",
    "Dataset",
    "DiscriminativeClustering",
    "GraphMixture",
    "GraphstoreError",
    "GraphstoreWarning",
    "InputError",
    "Iteration",
    "LatentClassClassifier",
    "LimitError",
    "MissingExtraError",
    "NotFoundError",
    "OptionError",
    "Pattern",
    "Run",
    "Store",
    "StoreError",
    "__version__",
    "open",
]

_MODULES = {
    "Assignment": "analysis.records",
    "Cluster": "analysis.records",
    "Dataset": "api.dataset",
    "DiscriminativeClustering": "estimators.latent_clustering",
    "GraphMixture": "estimators.graph_mixture",
    "Iteration": "analysis.records",
    "LatentClassClassifier": "estimators.latent_classifier",
    "Pattern": "analysis.patterns",
    "Run": "api.run",
    "Store": "api.store",
    "open": "api.store",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that the command line starts without numba or scikit-learn."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
