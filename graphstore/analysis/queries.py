"""What a store holds, as records. Nothing here loads Numba or scikit-learn."""

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from graphstore.analysis.options import check_count
from graphstore.analysis.patterns import Pattern, patterns_of
from graphstore.analysis.records import Assignment, Cluster, Iteration, from_row
from graphstore.errors import NotFoundError, OptionError
from graphstore.graphs.graph import Record
from graphstore.graphs.packed import RANGE_SIZE
from graphstore.storage import datasets, listings, nodes, runs
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.locks import live_status
from graphstore.storage.runs import RunRow


def find_dataset(database: Database, name: str | None) -> DatasetRow:
    with database.reading() as connection:
        return datasets.find_dataset(connection, name)


def find_run(database: Database, name: str | None, dataset: str | None = None) -> RunRow:
    with database.reading() as connection:
        return runs.find_run(connection, name, dataset)


def current_dataset(database: Database, dataset: DatasetRow) -> DatasetRow:
    with database.reading() as connection:
        datasets.require_stored(connection, dataset)
    return dataset


def current_run(database: Database, run: RunRow) -> RunRow:
    with database.reading() as connection:
        return runs.reread(connection, run)


def records(database: Database, dataset: DatasetRow, ids: Sequence[int]) -> Iterator[Record]:
    """No transaction stays open while the caller works."""
    for first in range(0, len(ids), RANGE_SIZE):
        with database.reading() as connection:
            part = list(datasets.read_records(connection, dataset, ids[first : first + RANGE_SIZE]))
        yield from part


def require_finished(run: RunRow) -> None:
    if run.status != runs.FINISHED:
        raise NotFoundError(
            f"Run {run.name!r} has not finished, so it has no results yet. "
            "If no process is working on it, go on with `graphstore resume`."
        )


def require_clusters(run: RunRow, cluster: int | None = None) -> None:
    """The run is finished, has clusters, and has this one."""
    if run.kind == "mine":
        raise OptionError(
            f"Run {run.name!r} mined patterns, and has no clusters. "
            "Give --run with a run of `graphstore fit`; `graphstore runs` lists them."
        )
    require_finished(run)
    count = run.clusters or 0
    if cluster is not None and not (isinstance(cluster, Integral) and cluster in range(count)):
        raise NotFoundError(
            f"Run {run.name!r} has no cluster {cluster!r}. Give one from 0 to {count - 1}."
        )


def dataset_summaries(database: Database, name: str | None = None) -> list[dict[str, Any]]:
    with database.reading() as connection:
        return listings.dataset_summaries(connection, name)


def run_summaries(database: Database, dataset: str | None = None) -> list[dict[str, Any]]:
    if dataset is not None:
        find_dataset(database, dataset)
    with database.reading() as connection:
        found = runs.all_runs(connection)
    return [run_summary(database, run) for run in found if dataset in (None, run.dataset.name)]


def run_summary(database: Database, run: RunRow) -> dict[str, Any]:
    return {
        "run": run.name,
        "dataset": run.dataset.name,
        "kind": run.kind,
        "status": live_status(database, run),
        "converged": None if run.converged is None else bool(run.converged),
        "clusters": run.clusters,
        "lambda": run.options.get("lambda_"),
        "objective": run.objective,
        "active_patterns": run.active_patterns,
        "created_at": run.created_at,
    }


def iterations(database: Database, run: RunRow) -> list[Iteration]:
    with database.reading() as connection:
        return [from_row(Iteration, row) for row in listings.iterations(connection, run)]


def clusters(database: Database, run: RunRow) -> list[Cluster]:
    require_clusters(run)
    with database.reading() as connection:
        return [from_row(Cluster, row) for row in listings.clusters(connection, run)]


def assignment_rows(
    database: Database, run: RunRow, cluster: int | None = None, limit: int | None = None
) -> list[dict[str, Any]]:
    require_clusters(run, cluster)
    check_count("limit", limit)
    with database.reading() as connection:
        return listings.assignments(connection, run, cluster, limit)


def assignments(
    database: Database, run: RunRow, cluster: int | None = None, limit: int | None = None
) -> list[Assignment]:
    return [from_row(Assignment, row) for row in assignment_rows(database, run, cluster, limit)]


def posteriors(database: Database, run: RunRow, column: str = "posterior") -> np.ndarray:
    require_clusters(run)
    with database.reading() as connection:
        return listings.posteriors(connection, run, column)


def run_patterns(
    database: Database, run: RunRow, limit: int | None = None, closed: bool = False
) -> list[Pattern]:
    """Every active or frequent pattern, by falling score or support."""
    require_finished(run)
    check_count("limit", limit)
    with database.reading() as connection:
        rows = listings.run_patterns(connection, run, limit, closed)
    return patterns_of(database, run.dataset, rows)


def leading_patterns(
    database: Database,
    run: RunRow,
    cluster: int | None = None,
    limit: int | None = None,
    closed: bool = False,
) -> list[Pattern]:
    """The first `limit` leading patterns of one cluster, or of each."""
    require_clusters(run, cluster)
    check_count("limit", limit)
    with database.reading() as connection:
        rows = listings.cluster_patterns(connection, run, cluster, limit, closed)
    return patterns_of(database, run.dataset, rows)


def find_pattern(database: Database, pattern_id: int) -> Pattern:
    with database.reading() as connection:
        dataset = datasets.find_dataset(connection, nodes.dataset_name_of(connection, pattern_id))
        rows = listings.tree_pattern(connection, pattern_id)
    return patterns_of(database, dataset, rows)[0]
