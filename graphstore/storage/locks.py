"""Who drives a run. The system frees a killed process's lock, so no timeout is needed.

A lock file is taken, and removed, only inside a write transaction. Otherwise one process could
lock a file that has just been removed, and a second the new file of the same name.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import select

from graphstore.errors import StoreError
from graphstore.storage import tables
from graphstore.storage.database import Database
from graphstore.storage.runs import INTERRUPTED, RUNNING, RunRow

# A listing holds a lock for an instant, to see whether it is free.
_PATIENCE_SECONDS = 1.0
_GLANCE_SECONDS = 0.1


@contextmanager
def run_lock(database: Database, run: RunRow) -> Iterator[None]:
    """Enter it inside a write transaction, and leave it after that has ended."""
    if database.in_memory:
        yield
        return
    lock = _take(database, run)
    try:
        yield
    finally:
        try:
            # A file that stays behind does no harm, so it is not worth a wait.
            with suppress(StoreError, OSError), database.writing(wait=False):
                _path(database, run).unlink()
        finally:
            lock.release()


def require_idle(database: Database, run: RunRow) -> None:
    """Inside a write transaction: no process drives the run, and none can before the commit."""
    if not database.in_memory and _path(database, run).exists():
        _take(database, run).release()
        with suppress(OSError):
            _path(database, run).unlink()


def live_status(database: Database, run: RunRow) -> str:
    """The recorded status, unless it says "running" and no process is."""
    if run.status != RUNNING or database.in_memory:
        return run.status
    if (path := _path(database, run)).exists():
        try:
            with FileLock(path).acquire(_GLANCE_SECONDS, poll_interval=_GLANCE_SECONDS / 10):
                pass
        except OSError:  # held, or closed to this user: the record is all there is to go by
            return RUNNING
    with database.reading() as connection:  # it may have ended since its row was read
        status = connection.scalar(select(tables.runs.c.status).filter_by(id=run.id))
    return INTERRUPTED if status in (RUNNING, None) else str(status)


def _take(database: Database, run: RunRow) -> FileLock:
    lock = FileLock(_path(database, run))
    try:
        lock.acquire(timeout=_PATIENCE_SECONDS)
    except Timeout:
        raise StoreError(
            f"Another process is working on run {run.name!r}. Wait for it, or stop it first."
        ) from None
    except OSError as error:
        raise StoreError(
            f"Cannot write beside {database.path}: {error.strerror}. "
            "Copy the store to a folder where you may write."
        ) from error
    return lock


def _path(database: Database, run: RunRow) -> Path:
    return Path(f"{database.location}-run{run.id}.lock")
