"""Moving many rows between arrays and tables."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

import numpy as np
from sqlalchemy import Connection, Table

Columns = Mapping[str, Any]  # for each column an array, a list, or one integer for all rows

# One statement with many rows is several times faster than one statement for each.
_ROWS_PER_STATEMENT = 200
_ROWS_PER_CALL = 500 * _ROWS_PER_STATEMENT


def insert_columns(
    connection: Connection, table: Table, columns: Columns, *, keep_old: bool = False
) -> None:
    """`keep_old` leaves out the rows whose key is there already."""
    varying = {name: values for name, values in columns.items() if not isinstance(values, int)}
    names = ", ".join(f'"{table.c[name].name}"' for name in columns)
    row = ", ".join("?" if name in varying else f"{columns[name]:d}" for name in columns)

    def statement(rows: int) -> str:
        verb = "INSERT OR IGNORE" if keep_old else "INSERT"
        return f"{verb} INTO {table.name} ({names}) VALUES " + ", ".join([f"({row})"] * rows)

    width, length = len(varying), len(next(iter(varying.values())))
    for first in range(0, length, _ROWS_PER_CALL):
        flat: list[Any] = [None] * (width * min(_ROWS_PER_CALL, length - first))
        for index, values in enumerate(varying.values()):
            part = values[first : first + _ROWS_PER_CALL]
            # The driver would bind NumPy's scalars as blobs.
            flat[index::width] = part.tolist() if isinstance(part, np.ndarray) else part
        size = width * _ROWS_PER_STATEMENT
        groups = [tuple(flat[start : start + size]) for start in range(0, len(flat), size)]
        last = groups.pop()
        if groups:
            connection.exec_driver_sql(statement(_ROWS_PER_STATEMENT), groups)
        connection.exec_driver_sql(statement(len(last) // width), last)


def last_id(connection: Connection, table: Table) -> int:
    """The largest that the table has ever had: no id is given twice, since users keep them."""
    query = "SELECT seq FROM sqlite_sequence WHERE name = ?"
    return connection.exec_driver_sql(query, (table.name,)).scalar() or 0


def select_columns(
    connection: Connection, query: str, parameters: tuple[Any, ...], dtype: Any = np.int64
) -> dict[str, np.ndarray]:
    """The columns of a query whose values are all numbers."""
    result = connection.exec_driver_sql(query, parameters)
    names = list(result.keys())
    cursor: Any = result.cursor
    rows = np.fromiter(cursor, [(name, dtype) for name in names])
    result.close()
    return {name: rows[name].copy() for name in names}


def json_list(ids: Iterable[int]) -> str:
    """Any number of ids as one parameter, for `IN (SELECT value FROM json_each(?))`."""
    return json.dumps([int(id_) for id_ in ids])


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S")
