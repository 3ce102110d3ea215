"""Whether a store is sound. Each stage relies on those before it, and so runs only if they pass."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from graphstore.analysis.resources import Resources
from graphstore.analysis.states import decode_state
from graphstore.analysis.upkeep.packed_check import packed_faults
from graphstore.analysis.upkeep.tree_check import tree_faults
from graphstore.errors import StoreError
from graphstore.storage import checks, datasets, runs
from graphstore.storage.database import IN_MEMORY, Database
from graphstore.storage.runs import RunRow


def check_store(database: Database, resources: Resources) -> list[str]:
    """The store's problems, as sentences. It reads one snapshot, and writes nothing."""
    problems = []
    with database.reading() as connection:
        try:
            for problem in _problems(connection, resources):
                problems.append(problem)
        except (DBAPIError, sqlite3.Error, ValueError) as error:  # the last for text and JSON
            cause = getattr(error, "orig", error)
            if getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
                raise
            problems.append(f"The store cannot be read to its end: {cause}")
        connection.rollback()  # after damage, even an empty commit fails
    return problems


def _problems(connection: Connection, resources: Resources) -> Iterator[str]:
    resources.report("Checking the file")
    if faults := (
        checks.file_faults(connection) or _missing(connection) or checks.broken_keys(connection)
    ):
        yield from faults
        return
    for dataset in datasets.all_datasets(connection):
        faults = (
            checks.dataset_faults(connection, dataset)
            or packed_faults(connection, dataset, resources)
            or tree_faults(connection, dataset, resources)
        )
        yield from (f"Dataset {dataset.name!r}: {fault}." for fault in faults)
    for run in runs.all_runs(connection):
        faults = [*checks.run_faults(connection, run), *_state_faults(connection, run)]
        yield from (f"Run {run.name!r}: {fault}." for fault in faults)


def _missing(connection: Connection) -> list[str]:
    with closing(Database(IN_MEMORY)) as new, new.reading() as model:
        missing = checks.schema_of(model) - checks.schema_of(connection)
    return [f"The {type_} {name} is missing." for type_, name in sorted(missing)]


def _state_faults(connection: Connection, run: RunRow) -> Iterator[str]:
    for name, state in checks.saved_states(connection, run):
        try:
            arrays = decode_state(state)
        except StoreError:
            yield f"{name} is damaged"
            continue
        patterns = arrays["patterns"].tolist() if "patterns" in arrays else []
        if not checks.are_nodes(connection, run.dataset, patterns):
            yield f"{name} names patterns that its dataset lacks"
