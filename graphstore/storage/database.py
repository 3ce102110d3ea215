"""Opening a store, and its transactions."""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, QueuePool, StaticPool, create_engine

from graphstore.errors import NotFoundError, StoreError
from graphstore.storage import versions
from graphstore.storage.failures import explained, failure

IN_MEMORY = ":memory:"
_READ_WAIT_SECONDS = 60  # a reader waits only while another process recovers or closes the log
_WRITE_POLL_MILLISECONDS = 200  # a writer waits as long as it takes, but hears Ctrl-C in between
_POLLS_BEFORE_NOTICE = 25
_STEPS_BETWEEN_SIGNALS = 1_000_000
_SMALLEST_PAGE = 512
_OLDEST_SQLITE = (3, 37)  # an older one takes STRICT tables for damage


class Database:
    def __init__(
        self, path: str | os.PathLike[str], *, create: bool = False, any_format: bool = False
    ) -> None:
        """`any_format` admits an older store, to be copied or upgraded."""
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise StoreError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and needs 3.37 or later. "
                "Use a Python that brings its own, such as uv's or conda's."
            )
        self.path = Path(path)
        self.in_memory = os.fspath(path) == IN_MEMORY
        self._is_gone = False
        self.location = self.path.resolve()  # whatever link or working folder led to it
        revision = None if self.in_memory else self._inspect()
        if revision is None and not (create or self.in_memory):
            raise NotFoundError(
                f"There is no store at {self.path}. Make one with: graphstore import STORE FILE"
            )
        self.revision = revision or versions.REVISIONS[-1]
        if self.revision != versions.REVISIONS[-1] and not any_format:
            raise StoreError(f"{self.path} has an older format. Run: graphstore upgrade STORE")
        pool = StaticPool(self._connect) if self.in_memory else QueuePool(self._connect, 2, -1)
        self._engine = create_engine("sqlite://", pool=pool)
        if not revision:
            with ExitStack() as on_failure:
                on_failure.callback(self.close)
                self._create()
                on_failure.pop_all()
        with self.reading() as connection:
            # Only a connection that may write, and has read, removes the log's files on closing.
            connection.exec_driver_sql("PRAGMA schema_version")

    def close(self) -> None:
        self._engine.dispose()
        self._is_gone = self.in_memory

    def remove_if_unused(self) -> None:
        """Close the store, and delete it if it has no dataset and no one else has it open."""
        with suppress(StoreError), self.alone() as connection:
            if not connection.exec_driver_sql("SELECT 1 FROM datasets").first():
                connection.exec_driver_sql("PRAGMA journal_mode = MEMORY")  # removes the log
                self.location.unlink(missing_ok=True)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One snapshot, which no writer blocks."""
        with self._connection() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self, *, wait: bool = True, sweeping: bool = False) -> Iterator[Connection]:
        """One transaction, after those of other writers. It commits if the block ends well.

        A statement keeps a copy of each page that it changes: if `sweeping`, on disk.
        """
        with self._connection() as connection:
            connection.exec_driver_sql(f"PRAGMA temp_store = {'FILE' if sweeping else 'MEMORY'}")
            # A plain BEGIN that reads first fails at once if another writer commits before it.
            self._when_free(connection, "BEGIN IMMEDIATE", wait)
            yield connection

    @contextmanager
    def alone(self) -> Iterator[Connection]:
        """The only connection to the store, outside any transaction, or a StoreError."""
        self.close()
        with closing(self), self._connection() as connection:
            connection.exec_driver_sql("PRAGMA locking_mode = EXCLUSIVE")
            self._when_free(connection, "BEGIN IMMEDIATE", wait=False)
            connection.exec_driver_sql("COMMIT")  # the lock stays until closing
            yield connection

    def shrink(self) -> None:
        """Empty the log into the file. If a reader is in the way, a later checkpoint does it."""
        with self._connection() as connection:
            self._when_free(connection, "PRAGMA wal_checkpoint(TRUNCATE)", wait=False)

    def read_only_uri(self) -> str:
        # Reading makes the log's files, which a user who may not write cannot make or remove.
        frozen = not self._is_writable() and not self._has_log()
        return f"{self.location.as_uri()}?mode=ro" + "&immutable=1" * frozen

    def _uri(self) -> str:
        if self.in_memory:
            return IN_MEMORY
        read_only = self.location.exists() and not self._is_writable()
        return self.read_only_uri() if read_only else self.location.as_uri()

    def _is_writable(self) -> bool:
        return all(os.access(path, os.W_OK) for path in (self.location, self.location.parent))

    def _has_log(self) -> bool:
        """Whether a process has the file open, or left work beside it."""
        for suffix in ("-shm", "-wal", "-journal"):
            with suppress(FileNotFoundError):
                if Path(f"{self.location}{suffix}").stat().st_size:
                    return True
        return False

    def _inspect(self) -> str | None:
        """Find the file's format without a chance of changing it."""
        try:
            size = self.location.stat().st_size
        except FileNotFoundError:
            return None
        except OSError as error:
            raise StoreError(f"{self.path} cannot be opened: {error.strerror}.") from error
        if self.location.is_dir():
            raise StoreError(f"{self.path} is a folder. A store is one file, such as study.db.")
        if size == 1:  # SQLite would take it for an empty database, and write over it
            raise failure(self.path, sqlite3.SQLITE_NOTADB)
        # A connection that may write would apply a log; one that may not would leave an empty one.
        has_log = self._has_log()
        uri = self.read_only_uri() if has_log else self._uri()
        with (
            explained(self.path),
            closing(sqlite3.connect(uri, timeout=_READ_WAIT_SECONDS, uri=True)) as connection,
        ):
            revision = versions.revision_of(connection, self.path)
        if size % _SMALLEST_PAGE and not has_log:  # SQLite misses a cut inside the last page
            raise failure(self.path, sqlite3.SQLITE_CORRUPT)
        return revision

    def _connect(self) -> Any:
        connection = sqlite3.connect(
            self._uri(),
            timeout=_READ_WAIT_SECONDS,
            uri=True,
            isolation_level=None,
            check_same_thread=False,
        )
        connection.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -65536;"
            "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 67108864;"
            "PRAGMA secure_delete = FAST"
        )
        # Python hears Ctrl-C only while it runs Python code.
        connection.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)
        return connection

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        if self._is_gone:
            raise StoreError(
                "The store in memory has been closed, and its contents are gone. "
                "Use it before closing it, or open a file."
            )
        with explained(self.path), self._engine.begin() as connection:
            yield connection

    def _create(self) -> None:
        with self._connection() as connection:
            if connection.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal":
                for setting in (
                    "journal_mode = MEMORY",  # with no journal, a kill leaves nothing to roll back
                    "auto_vacuum = FULL",  # a commit gives back the pages that it frees
                    f"application_id = {versions.APPLICATION_ID}",
                    "journal_mode = WAL",
                ):
                    self._when_free(connection, f"PRAGMA {setting}")
        with self.writing() as connection:
            versions.migrate(connection)

    def _when_free(self, connection: Connection, statement: str, wait: bool = True) -> None:
        driver = driver_of(connection)
        driver.execute(f"PRAGMA busy_timeout = {_WRITE_POLL_MILLISECONDS}")
        try:
            for polls in count():
                try:
                    driver.execute(statement).fetchall()
                    return
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or not wait:
                        raise
                if polls == _POLLS_BEFORE_NOTICE:
                    notice = "Waiting for another process to finish writing to %s."
                    logging.getLogger("graphstore").warning(notice, self.path)
        finally:
            driver.execute(f"PRAGMA busy_timeout = {_READ_WAIT_SECONDS * 1000}")


def driver_of(connection: Connection) -> sqlite3.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver
