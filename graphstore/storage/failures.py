"""SQLite's errors, as causes and remedies."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from graphstore.errors import StoreError

_MAKE_ROOM = "Make room; nothing committed is lost, and `graphstore resume` goes on with a run."
_REMEDIES = {
    sqlite3.SQLITE_NOTADB: "is not a store: it is no SQLite database. The store's path comes "
    "first, as in: graphstore import study.db FILE",
    sqlite3.SQLITE_CORRUPT: "is damaged or truncated. Restore it from a backup.",
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full, its own or that of SQLITE_TMPDIR. "
    f"{_MAKE_ROOM}",
    sqlite3.SQLITE_IOERR: "cannot be written or read: the disk may be full, or a file-size limit "
    f"reached. {_MAKE_ROOM}",
    sqlite3.SQLITE_BUSY: "is held by another program. Close that, and try again.",
    sqlite3.SQLITE_READONLY: "is read-only. Copy it to a folder where you may write.",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check that its folder exists, and your rights.",
    sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY: "no longer has the dataset or run that this work was "
    "for: it has been deleted.",
}


def failure(path: Path, code: int) -> StoreError:
    return StoreError(f"{path} {_REMEDIES[code]}")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """An error without a known remedy is a bug, and passes as it is."""
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        extended = getattr(getattr(error, "orig", error), "sqlite_errorcode", 0)
        if extended == sqlite3.SQLITE_INTERRUPT:  # the driver swallowed the original
            raise KeyboardInterrupt from None
        for code in (extended, extended & 0xFF):
            if code in _REMEDIES:
                raise failure(path, code) from error
        raise
