"""Which format a file has, and bringing it to the current one."""

import sqlite3
from pathlib import Path

from sqlalchemy import Connection

from graphstore.errors import StoreError

APPLICATION_ID = 0x47535452
REVISIONS = ("0001",)  # every released format, oldest first; known here so as not to load Alembic
UNFINISHED = ""  # the format of a store whose making was cut short

_PACKAGE = Path(__file__).parent.parent
_IN_WHEEL = _PACKAGE / "_migrations"
MIGRATIONS = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parent / "migrations"


def revision_of(connection: sqlite3.Connection, path: Path) -> str | None:
    """The store's format, or None for a database that holds nothing yet."""
    application, tables, versioned = connection.execute(
        """SELECT (SELECT * FROM pragma_application_id), count(*),
            total(name = 'graphstore_version') FROM sqlite_schema"""
    ).fetchone()
    if application == tables == 0:
        return None
    if application != APPLICATION_ID:
        raise StoreError(
            f"{path} is another program's SQLite database, not a store. Choose another path."
        )
    if tables == 0:
        return UNFINISHED
    row = versioned and connection.execute("SELECT * FROM graphstore_version").fetchone()
    if not row:
        raise StoreError(f"{path} is damaged: it names no format. Restore it from a backup.")
    if row[0] not in REVISIONS:
        raise StoreError(
            f"{path} was written by a newer graphstore (format {row[0]}). "
            "Install that version to open it."
        )
    return str(row[0])


def migrate(connection: Connection) -> None:
    """Apply the missing migrations, inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
