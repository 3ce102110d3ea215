"""Saved predictions."""

from collections.abc import Iterable

from sqlalchemy import Connection, func, select

from graphstore.storage import tables
from graphstore.storage.bulk import Columns, insert_columns
from graphstore.storage.runs import RunRow

_IDENTITY = "source_file, source_row, name, coalesce(text, '')"


def save_predictions(connection: Connection, run: RunRow, batches: Iterable[Columns]) -> None:
    """A file's graph that was saved for this run before keeps only its new row."""
    last = connection.scalar(select(func.max(tables.predictions.c.id))) or 0
    for columns in batches:
        insert_columns(connection, tables.predictions, {"run_id": run.id, **columns})
    connection.exec_driver_sql(
        f"""DELETE FROM predictions WHERE run_id = ?1 AND id <= ?2 AND ({_IDENTITY}) IN (
            SELECT {_IDENTITY} FROM predictions WHERE id > ?2 AND source_file IS NOT NULL)""",
        (run.id, last),
    )


def count_predictions(connection: Connection, run: RunRow) -> int:
    query = select(func.count()).select_from(tables.predictions).filter_by(run_id=run.id)
    return connection.execute(query).scalar_one()
