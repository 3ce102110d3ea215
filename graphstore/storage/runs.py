"""Runs: their rows, their starts and iterations, and their results."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update
from sqlalchemy.dialects.sqlite import insert as upsert

from graphstore.errors import NotFoundError, OptionError
from graphstore.storage import tables
from graphstore.storage.bulk import Columns, insert_columns, now
from graphstore.storage.datasets import DatasetRow, all_datasets, find_dataset

RUNNING, INTERRUPTED, FAILED, FINISHED = "running", "interrupted", "failed", "finished"

_JSON_COLUMNS = ("options", "summary")
_RESULTS = (
    "clusters",
    "run_patterns",
    "parameters",
    "cluster_patterns",
    "assignments",
    "posteriors",
)


@dataclass(frozen=True)
class RunRow:
    id: int
    dataset: DatasetRow
    name: str
    kind: str
    status: str
    options: dict[str, Any]
    version: str
    converged: int | None
    clusters: int | None
    objective: float | None
    active_patterns: int | None
    winning_start: int | None
    summary: dict[str, Any]
    created_at: str


@dataclass(frozen=True)
class StartRow:
    """Where one start stands after its latest iteration."""

    start: int
    kind: str
    graphs: int
    iterations: int
    objective: float
    converged: bool
    state: bytes

    def is_over(self, max_iterations: int) -> bool:
        return bool(self.converged or self.iterations >= max_iterations)


def all_runs(connection: Connection) -> list[RunRow]:
    datasets = {dataset.id: dataset for dataset in all_datasets(connection)}
    runs = []
    for stored in connection.execute(select(tables.runs).order_by("id")).mappings():
        row = {**stored, **{column: json.loads(stored[column]) for column in _JSON_COLUMNS}}
        runs.append(RunRow(dataset=datasets[row.pop("dataset_id")], **row))
    return runs


def find_run(connection: Connection, name: str | None, dataset: str | None = None) -> RunRow:
    """Without a name, the latest run, unless the runs span several datasets."""
    runs = all_runs(connection)
    if dataset is not None:
        wanted = find_dataset(connection, dataset)
        runs = [run for run in runs if run.dataset.id == wanted.id]
    matches = [run for run in runs if name in (None, run.name)]
    if len({run.dataset.id for run in matches}) == 1:
        return matches[-1]
    problem = "The runs span several datasets" if matches else "There is no run"
    problem += f" {name!r}" * (name is not None) + f" on {dataset!r}" * (dataset is not None)
    if not runs:
        raise NotFoundError(f"{problem}. Make one with: graphstore fit STORE --clusters K")
    names = ", ".join(repr(run.name) for run in runs[-20:])
    raise NotFoundError(f"{problem}. Give --run, one of: {names}.")


def reread(connection: Connection, run: RunRow) -> RunRow:
    """By id, since a later run may take the name of a deleted one."""
    for stored in all_runs(connection):
        if stored.id == run.id:
            return stored
    raise NotFoundError(f"Run {run.name!r} has been deleted.")


def insert_run(
    connection: Connection,
    dataset: DatasetRow,
    name: str | None,
    kind: str,
    options: Mapping[str, Any],
    version: str,
) -> RunRow:
    require_free_name(connection, name)
    taken = set(connection.scalars(select(tables.runs.c.name)))
    name = name or next(free for n in count(1) if (free := f"{kind}-{n}") not in taken)
    row = {"name": name, "kind": kind, "status": RUNNING, "version": version, "created_at": now()}
    row |= {"options": json.dumps(options), "summary": "{}"}
    connection.execute(insert(tables.runs).values(dataset_id=dataset.id, **row))
    return find_run(connection, name)


def require_free_name(connection: Connection, name: str | None) -> None:
    if connection.scalar(select(tables.runs.c.id).filter_by(name=name)) is not None:
        raise OptionError(
            f"The store already has a run {name!r}. Give another --name, "
            "or go on with that run by `graphstore resume`."
        )


def update_run(connection: Connection, run: RunRow, **values: Any) -> None:
    values |= {column: json.dumps(values[column]) for column in _JSON_COLUMNS if column in values}
    connection.execute(update(tables.runs).filter_by(id=run.id).values(values))


def update_cluster(connection: Connection, run: RunRow, cluster: int, **values: Any) -> None:
    chosen = update(tables.clusters).filter_by(run_id=run.id, cluster=cluster)
    connection.execute(chosen.values(values))


def read_starts(connection: Connection, run: RunRow) -> dict[int, StartRow]:
    columns = (column for column in tables.starts.c if column.name != "run_id")
    rows = connection.execute(select(*columns).filter_by(run_id=run.id)).mappings()
    return {row["start"]: StartRow(**row) for row in rows}


def record_iteration(connection: Connection, run: RunRow, start: StartRow, **figures: Any) -> None:
    # Replacing the start's row would delete its iterations with it.
    replace = upsert(tables.starts).on_conflict_do_update(["run_id", "start"], set_=vars(start))
    connection.execute(replace.values(run_id=run.id, **vars(start)))
    figures |= {"start": start.start, "iteration": start.iterations, "objective": start.objective}
    connection.execute(insert(tables.iterations), {"run_id": run.id, **figures})


def credit_nodes(connection: Connection, run: RunRow, start: StartRow, created: int) -> None:
    """Count nodes that were made after a start's last iteration in that iteration."""
    last = {"run_id": run.id, "start": start.start, "iteration": start.iterations}
    total = tables.iterations.c.nodes_created + created
    connection.execute(update(tables.iterations).filter_by(**last).values(nodes_created=total))


def delete_starts(connection: Connection, run: RunRow, numbers: list[int]) -> None:
    starts = tables.starts
    connection.execute(delete(starts).filter_by(run_id=run.id).where(starts.c.start.in_(numbers)))


def write_arrays(connection: Connection, run: RunRow, name: str, arrays: bytes) -> None:
    """Keep what a run needs beyond its rows, in place of what had this name."""
    row = {"run_id": run.id, "name": name, "arrays": arrays}
    connection.execute(insert(tables.run_arrays).prefix_with("OR REPLACE"), row)


def read_arrays(connection: Connection, run: RunRow, name: str) -> bytes | None:
    query = select(tables.run_arrays.c.arrays).filter_by(run_id=run.id, name=name)
    return connection.scalar(query)


def delete_arrays(connection: Connection, run: RunRow, name: str) -> None:
    connection.execute(delete(tables.run_arrays).filter_by(run_id=run.id, name=name))


def delete_results(connection: Connection, run: RunRow) -> None:
    for table in _RESULTS:
        connection.execute(delete(tables.metadata.tables[table]).filter_by(run_id=run.id))


def insert_results(connection: Connection, run: RunRow, results: Mapping[str, Columns]) -> None:
    """`results` holds the columns of each table, by the table's name."""
    for table, columns in results.items():
        insert_columns(connection, tables.metadata.tables[table], {"run_id": run.id, **columns})
