"""A run against known classes, and what can be said of it without any."""

import warnings
from typing import Any

import numpy as np

from graphstore.analysis import queries
from graphstore.analysis.evaluation.classes import Classes, classes_of
from graphstore.analysis.fit.request import Given
from graphstore.analysis.fit.stability import start_partitions
from graphstore.analysis.records import Cluster
from graphstore.analysis.study.columns import CLASS, read_clusters
from graphstore.errors import GraphstoreWarning
from graphstore.models.baselines import scores
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow

NO_SCORES = dict.fromkeys(("nmi", "ari", "accuracy", "roc"))


def evaluate(database: Database, run: RunRow, by: str | None = None) -> dict[str, Any]:
    """The figures of `graphstore evaluate`; None stands for one that does not apply."""
    labels, clusters = read_clusters(database, run), queries.clusters(database, run)
    classes = classes_of(database, run.dataset, by)
    known = int((classes.numbers >= 0).sum())
    return {
        "run": run.name,
        "dataset": run.dataset.name,
        "graphs": len(labels),
        "clusters": len(clusters),
        "by": classes.column if known else None,
        "classes": len(classes.names),
        "without_class": len(labels) - known,
        **run_scores(database, run, labels, classes),
        "cohesion": _mean_cohesion(clusters),
        **_stability(database, run, labels),
        "confusion": _confusion(database, run, labels, len(clusters), classes) if known else [],
    }


def run_scores(
    database: Database, run: RunRow, labels: np.ndarray, classes: Classes
) -> dict[str, Any]:
    if not classes.can_score:
        return NO_SCORES
    _warn_if_told(database, run, labels, classes)
    margin = None
    if run.clusters == len(classes.names) == 2:
        first, second = queries.posteriors(database, run, "log_ratio").T
        margin = np.subtract(first, second, out=np.zeros(len(first)), where=first != second)
    figures = scores.scores(classes.numbers, labels, margin)
    if (own := _own_classes(database, run, classes)) is not None:
        figures["accuracy"] = float((own[labels] == classes.numbers)[classes.numbers >= 0].mean())
    return figures


def _own_classes(database: Database, run: RunRow, classes: Classes) -> np.ndarray | None:
    """The latent classes of `train` need no matching: each has its class, and several share one."""
    if run.kind != "train" or classes.column != CLASS:
        return None
    number_of: dict[str | None, int] = {name: number for number, name in enumerate(classes.names)}
    return np.array(
        [number_of.get(each.class_name, -1) for each in queries.clusters(database, run)]
    )


def _warn_if_told(database: Database, run: RunRow, labels: np.ndarray, classes: Classes) -> None:
    """A score flatters a run that was given some of the answers."""
    if run.kind == "train" and classes.column == CLASS:
        message = f"Run {run.name!r} was trained on the classes, which flatters its scores."
    elif run.kind == "fit" and run.options["known"]:
        with database.reading() as connection:
            held = Given.of(connection, run).known >= 0
        message = f"--known held {held.sum():,} graphs in place, which flatters the run's scores."
        others = ~held & (classes.numbers >= 0)
        if len(np.unique(classes.numbers[others])) > 1:
            score = scores.nmi(classes.numbers[others], labels[others])
            message += f" On the other {others.sum():,} with a class, its NMI is {score:.3f}."
    else:
        return
    warnings.warn(message, GraphstoreWarning, stacklevel=4)


def _mean_cohesion(clusters: list[Cluster]) -> float | None:
    """Over graphs, so that a handful of near-duplicates counts for little."""
    measured = [(c.cohesion, c.size) for c in clusters if c.cohesion is not None and c.size]
    if not measured:
        return None
    cohesions, sizes = np.transpose(measured)
    return float(np.average(cohesions, weights=sizes))


def _stability(database: Database, run: RunRow, labels: np.ndarray) -> dict[str, Any]:
    if run.kind != "fit":
        return {"starts": None, "stability": None}
    positions, partitions = start_partitions(database, run)
    agreements = [scores.ari(labels[positions], partition) for partition in partitions]
    # A lone start is the run itself.
    stability = float(np.mean(agreements)) if len(agreements) > 1 else None
    return {"starts": len(agreements), "stability": stability}


def _confusion(
    database: Database, run: RunRow, labels: np.ndarray, clusters: int, classes: Classes
) -> list[dict[str, Any]]:
    known = classes.numbers >= 0
    table = scores.contingency(
        labels[known], classes.numbers[known], (clusters, len(classes.names))
    )
    own = _own_classes(database, run, classes)
    matches = scores.best_matching(table) if own is None else own
    return [
        {
            "cluster": cluster,
            "matched_class": classes.names[match] if match >= 0 else None,
            "counts": dict(zip(classes.names, counts, strict=True)),
        }
        for cluster, (match, counts) in enumerate(zip(matches, table.tolist(), strict=True))
    ]
