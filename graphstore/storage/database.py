"""Opening a store, and its transactions."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, QueuePool, StaticPool, create_engine
from sqlalchemy.exc import DBAPIError

from graphstore.errors import NotFoundError, StoreError
from graphstore.storage import versions

IN_MEMORY = ":memory:"
_READ_WAIT_SECONDS = 60  # a reader waits only while another process recovers or closes the log
_WRITE_POLL_MILLISECONDS = 200  # a writer waits as long as it takes, but hears Ctrl-C in between

_REMEDIES = {
    sqlite3.SQLITE_NOTADB: "is not a store: it is no SQLite database. The store's path comes "
    "first, as in: graphstore import study.db FILE",
    sqlite3.SQLITE_CORRUPT: "is damaged or truncated. Restore it from a backup.",
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Make room; nothing committed is lost, "
    "and `graphstore resume` goes on with a run.",
    sqlite3.SQLITE_IOERR: "cannot be written or read: the disk may be full, or a file-size limit "
    "reached. Make room; nothing committed is lost, and `graphstore resume` goes on with a run.",
    sqlite3.SQLITE_BUSY: "is held by another program. Close that, and try again.",
    sqlite3.SQLITE_READONLY: "is read-only. Copy it to a folder where you may write.",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check that its folder exists, and your rights.",
}


class Database:
    def __init__(self, path: str | os.PathLike[str], *, create: bool = False) -> None:
        self.path = Path(path)
        self.in_memory = os.fspath(path) == IN_MEMORY
        self.location = self.path.resolve()  # whatever link or working folder led to it
        with self._explained():
            revision = None if self.in_memory else self._inspect(create)
        pool = StaticPool(self._connect) if self.in_memory else QueuePool(self._connect, 2, -1)
        self._engine = create_engine("sqlite://", pool=pool)
        if revision is None:
            self._create()
        with self.reading() as connection:
            # Only a connection that may write, and has read, removes the log's files on closing.
            connection.exec_driver_sql("PRAGMA schema_version")

    def close(self) -> None:
        self._engine.dispose()

    def remove_if_unused(self) -> None:
        """Close the store, and delete it if it has no dataset and no one else has it open."""
        self.close()
        with suppress(sqlite3.Error), closing(self._connect()) as connection:
            # Leaving WAL takes the only connection; the lock is then held until closing.
            connection.executescript("PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE")
            if not connection.execute("SELECT 1 FROM datasets").fetchone():
                connection.execute("PRAGMA journal_mode = MEMORY")
                self.location.unlink(missing_ok=True)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One snapshot, which no writer blocks."""
        with self._explained(), self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self, *, wait: bool = True) -> Iterator[Connection]:
        """One transaction, after those of other writers. It commits if the block ends well."""
        with self._explained(), self._engine.begin() as connection:
            # A plain BEGIN that reads first fails at once if another writer commits before it.
            _when_free(driver_of(connection), "BEGIN IMMEDIATE", wait)
            yield connection

    def read_only_uri(self) -> str:
        # SQLite cannot make its index of the log in a folder that is closed to writing.
        frozen = not os.access(self.location.parent, os.W_OK)
        frozen = frozen and not Path(f"{self.location}-shm").exists()
        return f"{self.location.as_uri()}?mode=ro" + "&immutable=1" * frozen

    def _inspect(self, create: bool) -> str | None:
        """Find the file's format without a chance of changing it."""
        if self.location.is_dir():
            raise StoreError(f"{self.path} is a folder. A store is one file, such as study.db.")
        revision = None
        if self.location.exists():
            uri = self.read_only_uri()
            with closing(sqlite3.connect(uri, uri=True, timeout=_READ_WAIT_SECONDS)) as connection:
                revision = versions.revision_of(connection, self.path)
        if revision is None and not create:
            raise NotFoundError(
                f"There is no store at {self.path}. Make one with: graphstore import STORE FILE"
            )
        if revision not in (None, versions.REVISIONS[-1]):
            raise StoreError(f"{self.path} has an older format. Run: graphstore upgrade STORE")
        return revision

    def _connect(self) -> Any:
        uri = IN_MEMORY if self.in_memory else self.location.as_uri()
        writable = all(os.access(path, os.W_OK) for path in (self.location, self.location.parent))
        if not self.in_memory and self.location.exists() and not writable:
            uri = self.read_only_uri()
        connection = sqlite3.connect(
            uri, _READ_WAIT_SECONDS, uri=True, isolation_level=None, check_same_thread=False
        )
        connection.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -65536;"
            "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 67108864"
        )
        return connection

    def _create(self) -> None:
        with self._explained(), self._engine.connect() as connection:
            driver = driver_of(connection)
            if driver.execute("PRAGMA journal_mode").fetchone() != ("wal",):
                # With no journal file on the way to WAL, a kill leaves nothing to roll back.
                driver.execute("PRAGMA journal_mode = MEMORY")
                _when_free(driver, "PRAGMA journal_mode = WAL")
        with self.writing() as connection:
            versions.migrate(connection)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = getattr(error, "orig", error)
            remedy = _REMEDIES.get(getattr(cause, "sqlite_errorcode", 0) & 0xFF)
            if remedy is None:
                raise
            raise StoreError(f"{self.path} {remedy}") from error


def driver_of(connection: Connection) -> sqlite3.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver


def _when_free(driver: sqlite3.Connection, statement: str, wait: bool = True) -> None:
    driver.execute(f"PRAGMA busy_timeout = {_WRITE_POLL_MILLISECONDS}")
    while True:
        try:
            driver.execute(statement)
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or not wait:
                raise
    driver.execute(f"PRAGMA busy_timeout = {_READ_WAIT_SECONDS * 1000}")
