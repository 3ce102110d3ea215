"""From what a user asks for to stored runs: known classes, warm starts and paths over lambda."""

import os
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection

from graphstore.analysis import driving, queries
from graphstore.analysis.fit.options import AUTO, FitOptions
from graphstore.analysis.resources import Resources
from graphstore.analysis.states import decode_state, encode_state
from graphstore.errors import OptionError
from graphstore.storage import datasets, runs
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.runs import RunRow

DESIGN, _GIVEN = "design", "given"  # the names of a run's stored arrays
_PATH_COLUMNS = ("run", "lambda", "clusters", "converged", "objective", "active_patterns")
_NONE = np.empty(0, np.int32)


class Given(NamedTuple):
    """What a fit is told beforehand. The run keeps a copy, and so outlives the sources.

    The first three have a cluster for each graph, or -1, and are empty where nothing was given.
    """

    known: np.ndarray = _NONE
    warm: np.ndarray = _NONE
    guide: np.ndarray = _NONE  # the partition to which the old run fitted its weights
    names: np.ndarray = np.empty(0, str)  # of the first clusters; "" for none
    classes: np.ndarray = np.empty(0, str)

    @classmethod
    def of(cls, connection: Connection, run: RunRow) -> "Given":
        stored = runs.read_arrays(connection, run, _GIVEN)
        return cls() if stored is None else cls(**decode_state(stored))


def fit(
    database: Database,
    dataset: DatasetRow,
    name: str | None,
    options: FitOptions,
    resources: Resources,
    known: Any = None,
) -> RunRow:
    """`known` is the path of a CSV of names and classes, or a mapping of the same."""
    given = Given()
    if options.warm_start is not None:
        options, given = _from_warm_start(database, dataset, options)
    if known is not None:
        options, given = _with_known(database, dataset, options, given, known)
    arrays = {_GIVEN: encode_state(given._asdict())} if len(given.names) else {}
    resolved = options.resolved(dataset.graphs)
    return driving.begin(database, dataset, name, "fit", resolved, resources, arrays)


def fit_path(
    database: Database,
    dataset: DatasetRow,
    name: str | None,
    options: FitOptions,
    resources: Resources,
    known: Any,
    lambdas: str,
) -> list[dict[str, Any]]:
    """A run for each lambda, from the largest down, so that each adds to the last one's tree."""
    if options.lambda_ is not None:
        raise OptionError("--lambda-path does not go with --lambda. Drop one.")
    try:
        values = sorted(set(map(float, lambdas.split(","))), reverse=True)
    except ValueError:
        raise OptionError(f"--lambda-path must be like 0.02,0.01, not {lambdas!r}.") from None
    steps = [replace(options, lambda_=value) for value in values]
    names = [None if name is None else f"{name}-{value!r}" for value in values]
    with database.reading() as connection:
        for wanted in filter(None, names):
            runs.require_free_name(connection, wanted)
    rows = []
    for step, step_name in zip(steps, names, strict=True):
        run = fit(database, dataset, step_name, step, resources, known)
        summary = queries.run_summary(database, run)
        created = sum(each.nodes_created for each in queries.iterations(database, run))
        more = {"max_edges": run.options["max_edges"], "nodes_created": created}
        rows.append({key: summary[key] for key in _PATH_COLUMNS} | more)
    return rows


def _from_warm_start(
    database: Database, dataset: DatasetRow, options: FitOptions
) -> tuple[FitOptions, Given]:
    old = queries.find_run(database, options.warm_start)
    clusters = queries.clusters(database, old)
    if not _is_or_extends(database, dataset, old.dataset):
        raise OptionError(
            f"Run {old.name!r} is on {old.dataset.name!r}, which {dataset.name!r} does not extend. "
            "Make the new dataset with `graphstore import --extend`."
        )
    if options.clusters not in (None, len(clusters)):
        raise OptionError(f"Run {old.name!r} has {len(clusters)} clusters. Drop --clusters.")
    warm = np.full(dataset.graphs, -1, np.int32)
    warm[: old.dataset.graphs] = queries.posteriors(database, old).argmax(axis=1)
    inherited = ("lambda_", "max_edges", "max_vertices", "trees", "preset") * (old.kind == "fit")
    asked = {key: getattr(options, key) for key in inherited}
    missing = {key: old.options[key] for key, own in asked.items() if own is None or own is False}
    names = np.array([cluster.name or "" for cluster in clusters])
    given = Given(warm=warm, guide=_guide_of(database, old, dataset.graphs), names=names)
    return replace(options, clusters=len(clusters), **missing), given


def _guide_of(database: Database, old: RunRow, graphs: int) -> np.ndarray:
    """Weights fitted to where the old run ended would be another model, and move its clusters."""
    if old.kind != "fit" or old.options["series"] or old.options["init"] not in (AUTO, None):
        return _NONE
    with database.reading() as connection:
        earlier = Given.of(connection, old).guide
        design = decode_state(runs.read_arrays(connection, old, DESIGN) or b"")
    guide = np.full(graphs, -1, np.int32)
    if len(earlier):
        guide[: len(earlier)] = earlier
    else:
        guide[design["sample"]] = design["partitions"][0]
    return guide


def _is_or_extends(database: Database, dataset: DatasetRow, other: DatasetRow) -> bool:
    with database.reading() as connection:
        by_name = {row.name: row for row in datasets.all_datasets(connection)}
    base = by_name.get(dataset.name)
    while base is not None and base.id > other.id:
        base = by_name.get(base.extends or "")
    return base is not None and base.id == other.id


def _with_known(
    database: Database, dataset: DatasetRow, options: FitOptions, given: Given, source: Any
) -> tuple[FitOptions, Given]:
    """The classes take the first clusters, in the order of their names."""
    from graphstore.analysis.study.named_rows import known_classes

    by_graph = known_classes(database, dataset, source)
    classes, numbers = np.unique(list(by_graph.values()), return_inverse=True)
    clusters = len(classes) if options.clusters is None else options.clusters
    if clusters != AUTO and clusters < len(classes):
        remedy = f"Give --clusters {len(classes)} or more."
        if options.warm_start is not None:
            remedy = f"Run {options.warm_start!r} has {clusters}, so drop --warm-start."
        raise OptionError(
            f"There are {len(classes)} known classes, and each needs a cluster. {remedy}"
        )
    known = np.full(dataset.graphs, -1, np.int32)
    known[np.array(list(by_graph)) - dataset.first_graph_id] = numbers
    given = given._replace(known=known, classes=classes)
    origin = os.fspath(source) if isinstance(source, str | os.PathLike) else "(a mapping)"
    return replace(options, clusters=clusters, known=origin), _named_by_class(given, classes)


def _named_by_class(given: Given, classes: np.ndarray) -> Given:
    """A warm start's clusters are renumbered to suit the classes, and keep their own names."""
    if not len(given.warm):
        return given._replace(names=classes)
    from graphstore.models.known import matching

    numbers = matching(given.warm, given.known, len(given.names))
    names = given.names[np.argsort(numbers)].tolist()
    names[: len(classes)] = [old or new for old, new in zip(names, classes, strict=False)]
    warm = np.where(given.warm < 0, -1, numbers[given.warm])
    return given._replace(warm=warm, names=np.array(names))
