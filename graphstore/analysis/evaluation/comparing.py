"""A run beside other methods, on the same graphs and with as many clusters."""

import time
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from graphstore.analysis import queries
from graphstore.analysis.evaluation.classes import Classes, classes_of
from graphstore.analysis.evaluation.evaluating import NO_SCORES, run_scores
from graphstore.analysis.evaluation.material import Material
from graphstore.analysis.evaluation.methods import SIZE, Method, Task, methods_for
from graphstore.analysis.options import check_count
from graphstore.analysis.resources import Resources
from graphstore.analysis.study.columns import read_clusters
from graphstore.errors import GraphstoreWarning, OptionError
from graphstore.models.baselines import scores
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.runs import RunRow

Row = dict[str, Any]

_BLANK = {"method": None, **NO_SCORES} | dict.fromkeys(("agreement", "seconds", "note", "skipped"))
_SIZE_RIVALS = 0.9  # of the run's NMI
_SIZE_AGREES = 0.5  # ARI with the run
_LEAST_NMI = 0.1  # below it, size explains nothing, however the run does


def compare(
    database: Database,
    run: RunRow,
    *,
    methods: Sequence[str] | None = None,
    by: str | None = None,
    seed: int = 0,
    resources: Resources | None = None,
) -> list[Row]:
    """The run's row, then one for each method: its scores, or why it was `skipped`.

    `methods` are names, or their parts such as "wl"; by default, all that suit the dataset.
    """
    labels = read_clusters(database, run)
    classes = classes_of(database, run.dataset, by)
    own = _BLANK | {"method": "graphstore"} | run_scores(database, run, labels, classes)
    own["seconds"] = sum(step.seconds for step in queries.iterations(database, run)) or None
    own["note"] = f"run {run.name}"
    task = Task(Material(database, run.dataset), run.clusters or 1, classes.can_score)
    rows = _rows(task, methods, classes, seed, resources or Resources(), labels)
    for row in rows:
        if row["method"] == SIZE:
            _warn_of_size(row, own)
    return [own, *rows]


def _rows(
    task: Task,
    names: Sequence[str] | None,
    classes: Classes,
    seed: int,
    resources: Resources,
    run_labels: np.ndarray,
) -> list[Row]:
    check_count("seed", seed, least=0)
    methods = _chosen(task.material.dataset, names or ())
    rows = [_BLANK | {"method": m.name, "skipped": m.obstacle(task)} for m in methods]
    for done, (method, row) in enumerate(zip(methods, rows, strict=True)):
        if row["skipped"] is None:
            resources.report(f"Clustering with {method.name}", done, len(methods))
            labels, figures = _best_setting(method, task, classes, seed % 2**32)
            row |= figures
            row["agreement"] = scores.ari(run_labels, labels)
    return rows


def _chosen(dataset: DatasetRow, names: Sequence[str]) -> list[Method]:
    methods = methods_for(dataset.kind)

    def is_called(method: Method, name: str) -> bool:
        return set(name.strip().lower().split("-")) <= set(method.name.split("-"))

    for name in names:
        if not any(is_called(method, name) for method in methods):
            raise OptionError(
                f"There is no method {name!r} for dataset {dataset.name!r}. "
                f"Choose among {', '.join(method.name for method in methods)}."
            )
    return [m for m in methods if not names or any(is_called(m, name) for name in names)]


def _best_setting(
    method: Method, task: Task, classes: Classes, seed: int
) -> tuple[np.ndarray, Row]:
    items = method.read(task.material)
    # On one thread, or the result would depend on the machine. Duplicates make scikit-learn warn.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        began = time.perf_counter()
        inputs = method.represent(items, task)
        found = {note: method.cluster(given, task.clusters, seed) for note, given in inputs.items()}
        seconds = time.perf_counter() - began
    figures = {
        note: scores.scores(classes.numbers, *partition) if classes.can_score else NO_SCORES
        for note, partition in found.items()
    }
    best = max(figures, key=lambda note: figures[note]["roc"] or figures[note]["nmi"] or 0)
    note = f"{best}, the best of {len(found)}" if len(found) > 1 else best
    return found[best].labels, figures[best] | {"seconds": seconds, "note": note}


def _warn_of_size(size: Row, own: Row) -> None:
    if own["nmi"] is not None and size["nmi"] >= max(_SIZE_RIVALS * own["nmi"], _LEAST_NMI):
        message = (
            f"Graph size alone scores an NMI of {size['nmi']:.2f}, and the run {own['nmi']:.2f}: "
            "a good score on these classes says little about structure."
        )
    elif size["agreement"] >= _SIZE_AGREES:
        message = (
            f"Graph size alone agrees with the run at an ARI of {size['agreement']:.2f}: "
            "the clusters may differ mainly in size."
        )
    else:
        return
    warnings.warn(message, GraphstoreWarning, stacklevel=3)
