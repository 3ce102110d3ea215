"""Cluster labelled graphs and see the substructures that define each cluster."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphstore.estimators.latent_classifier import LatentClassClassifier
    from graphstore.estimators.latent_clustering import DiscriminativeClustering

__all__ = ["DiscriminativeClustering", "LatentClassClassifier"]

_MODULES = {
    "DiscriminativeClustering": "estimators.latent_clustering",
    "LatentClassClassifier": "estimators.latent_classifier",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that the command line starts without numba or scikit-learn."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
