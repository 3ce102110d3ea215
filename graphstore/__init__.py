"""Cluster labelled graphs and see the substructures that define each cluster.

The names in `__all__` are the public API. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from graphstore.errors import (
    DaskError,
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
    from graphstore.analysis.explaining import Explanation, Reason
    from graphstore.analysis.exporting import Exported
    from graphstore.analysis.patterns import Pattern
    from graphstore.analysis.predicting import Prediction
    from graphstore.analysis.records import Assignment, Cluster, Iteration
    from graphstore.analysis.sql import QueryResult
    from graphstore.api.core import Core
    from graphstore.api.dataset import Dataset
    from graphstore.api.records import (
        Annotation,
        ClusterMatch,
        ColumnSummary,
        ConfusionRow,
        DatasetSummary,
        Difference,
        Evaluation,
        MethodScore,
        Move,
        SkippedRow,
    )
    from graphstore.api.run import Run
    from graphstore.api.store import Store, open, upgrade
    from graphstore.estimators.graph_mixture import GraphMixture
    from graphstore.estimators.latent_classifier import LatentClassClassifier
    from graphstore.estimators.latent_clustering import DiscriminativeClustering

__all__ = [
    "Annotation",
    "Assignment",
    "Cluster",
    "ClusterMatch",
    "ColumnSummary",
    "ConfusionRow",
    "Core",
    "DaskError",
    "Dataset",
    "DatasetSummary",
    "Difference",
    "DiscriminativeClustering",
    "Evaluation",
    "Explanation",
    "Exported",
    "GraphMixture",
    "GraphstoreError",
    "GraphstoreWarning",
    "InputError",
    "Iteration",
    "LatentClassClassifier",
    "LimitError",
    "MethodScore",
    "MissingExtraError",
    "Move",
    "NotFoundError",
    "OptionError",
    "Pattern",
    "Prediction",
    "QueryResult",
    "Reason",
    "Run",
    "SkippedRow",
    "Store",
    "StoreError",
    "__version__",
    "open",
    "upgrade",
]

_NAMES_IN = {
    "analysis.explaining": ["Explanation", "Reason"],
    "analysis.exporting": ["Exported"],
    "analysis.patterns": ["Pattern"],
    "analysis.predicting": ["Prediction"],
    "analysis.records": ["Assignment", "Cluster", "Iteration"],
    "analysis.sql": ["QueryResult"],
    "api.core": ["Core"],
    "api.dataset": ["Dataset"],
    "api.records": [
        "Annotation",
        "ClusterMatch",
        "ColumnSummary",
        "ConfusionRow",
        "DatasetSummary",
        "Difference",
        "Evaluation",
        "MethodScore",
        "Move",
        "SkippedRow",
    ],
    "api.run": ["Run"],
    "api.store": ["Store", "open", "upgrade"],
    "estimators.graph_mixture": ["GraphMixture"],
    "estimators.latent_classifier": ["LatentClassClassifier"],
    "estimators.latent_clustering": ["DiscriminativeClustering"],
}


def __getattr__(name: str) -> object:
    """Import on first use, so that the command line starts without numba or scikit-learn."""
    for module, names in _NAMES_IN.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
