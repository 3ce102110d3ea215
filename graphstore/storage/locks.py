"""Who drives a run. The system frees a killed process's lock, so no timeout is needed."""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from graphstore.errors import StoreError
from graphstore.storage.database import Database
from graphstore.storage.runs import INTERRUPTED, RUNNING, RunRow

_PATIENCE_SECONDS = 1.0  # a listing takes the lock for an instant, to see whether it is free


class RunLock:
    """Held from its creation until `release`."""

    def __init__(self, database: Database, run: RunRow) -> None:
        self._lock = None if database.in_memory else FileLock(_path(database, run))
        try:
            if self._lock:
                self._lock.acquire(timeout=_PATIENCE_SECONDS)
        except Timeout:
            raise StoreError(
                f"Another process is working on run {run.name!r}. Wait for it, or stop it first."
            ) from None
        except OSError as error:
            raise StoreError(
                f"Cannot write beside {database.path}: {error.strerror}. "
                "Copy the store to a folder where you may write."
            ) from error

    def release(self) -> None:
        if self._lock:
            with suppress(OSError):
                Path(self._lock.lock_file).unlink()
            self._lock.release()


def live_status(database: Database, run: RunRow) -> str:
    """The recorded status, unless it says "running" and no process is."""
    if run.status != RUNNING or database.in_memory:
        return run.status
    path = _path(database, run)
    if not path.exists():
        return INTERRUPTED
    try:
        with FileLock(path, blocking=False):
            return INTERRUPTED
    except OSError:  # held, or closed to this user: the record is all there is to go by
        return RUNNING


def _path(database: Database, run: RunRow) -> Path:
    return Path(f"{database.location}-run{run.id}.lock")
