"""A copy of a store at one moment, as one file."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection

from graphstore.errors import OptionError, StoreError
from graphstore.storage.database import Database, driver_of

_PAGES_AT_ONCE = 4096  # Ctrl-C is heard in between


def is_taken(path: Path) -> bool:
    """A log left by an earlier file of this name would be applied to a new one."""
    return any(os.path.lexists(f"{path}{suffix}") for suffix in ("", "-wal", "-journal"))


def copy_store(database: Database, connection: Connection, path: Path) -> None:
    """Copy the connection's snapshot, as private as the store. The path gets all, or nothing."""
    if is_taken(path):
        raise OptionError(f"{path} exists, or a log of that name does. Give a new file's name.")
    source = driver_of(connection)
    source.execute("PRAGMA schema_version").fetchall()  # the first read fixes the snapshot
    try:
        with TemporaryDirectory(prefix=f"{path.name}.partial-", dir=path.parent) as folder:
            partial = Path(folder, path.name)
            with closing(sqlite3.connect(partial)) as target:
                source.backup(target, pages=_PAGES_AT_ONCE, progress=lambda *_: None)
                target.execute("PRAGMA journal_mode = WAL")  # a store in memory has none
            if not database.in_memory:
                with suppress(OSError):  # some drives have no permissions
                    partial.chmod(database.location.stat().st_mode & 0o666 | 0o600)
            partial.rename(path)
    except (OSError, sqlite3.OperationalError) as error:
        raise StoreError(
            f"Cannot write the backup {path}: {getattr(error, 'strerror', error)}. "
            "Check that its folder exists and has room, and your rights."
        ) from error
