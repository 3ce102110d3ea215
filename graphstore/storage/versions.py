"""Which format a file has, and bringing it to the current one."""

import sqlite3
from pathlib import Path

from sqlalchemy import Connection

from graphstore.errors import StoreError

APPLICATION_ID = 0x47535452
REVISIONS = ("0001",)  # every released format, oldest first; known here so as not to load Alembic


def revision_of(connection: sqlite3.Connection, path: Path) -> str | None:
    """The store's format, or None for a database that holds nothing yet."""
    application, tables = connection.execute(
        "SELECT application_id, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id"
    ).fetchone()
    if application == tables == 0:
        return None
    if application != APPLICATION_ID:
        raise StoreError(
            f"{path} is another program's SQLite database, not a store. Choose another path."
        )
    (revision,) = connection.execute("SELECT max(version_num) FROM graphstore_version").fetchone()
    if revision not in REVISIONS:
        raise StoreError(
            f"{path} was written by a newer graphstore (format {revision}). "
            "Install that version to open it."
        )
    return str(revision)


def migrate(connection: Connection) -> None:
    """Apply the missing migrations, inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    package = Path(__file__).parent.parent
    scripts = package / "_migrations"  # in a wheel; a checkout has them beside the package
    if not scripts.is_dir():
        scripts = package.parent / "migrations"
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    command.upgrade(config, "head")
