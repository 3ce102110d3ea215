"""Deleting runs and datasets. Foreign keys take along the rows that belong to them."""

from sqlalchemy import Connection, Table, delete, select, update

from graphstore.errors import NotFoundError
from graphstore.storage import tables
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.runs import RunRow


def delete_run_rows(connection: Connection, run: RunRow) -> None:
    _delete(connection, tables.runs, run)


def delete_dataset_rows(connection: Connection, dataset: DatasetRow) -> None:
    """Those that extend it still begin with the graphs of the one that it extended."""
    table = tables.datasets
    base = connection.scalar(select(table.c.extends).filter_by(id=dataset.id))
    _delete(connection, table, dataset)
    connection.execute(update(table).filter_by(extends=dataset.name).values(extends=base))


def bytes_in_use(connection: Connection) -> int:
    query = """SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    return int(connection.exec_driver_sql(query).scalar_one())


def _delete(connection: Connection, table: Table, row: RunRow | DatasetRow) -> None:
    if not connection.execute(delete(table).filter_by(id=row.id)).rowcount:
        raise NotFoundError(f"{row.name!r} has been deleted already.")
