"""Migrating a store that holds data."""

from sqlalchemy import Connection

from graphstore.errors import StoreError
from graphstore.storage import versions
from graphstore.storage.checks import broken_keys


def migrate_whole(connection: Connection) -> None:
    """All the missing migrations in one transaction, which the caller ends."""
    # With foreign keys on, rebuilding a table would delete the rows that refer to it.
    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
    connection.exec_driver_sql("PRAGMA temp_store = FILE")  # one statement may rewrite a table
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    versions.migrate(connection)
    if problems := broken_keys(connection):
        raise StoreError(problems[0])
