"""Backups, and upgrades, which begin with one."""

from contextlib import closing
from itertools import count
from pathlib import Path

from graphstore.errors import StoreError
from graphstore.formats.options import FilePath
from graphstore.storage import versions
from graphstore.storage.copying import copy_store, is_taken
from graphstore.storage.database import Database
from graphstore.storage.failures import explained
from graphstore.storage.upgrading import migrate_whole


def backup_store(database: Database, path: FilePath) -> Path:
    """Copy the store as it stands to a new file, while others go on writing."""
    with database.reading() as connection:
        copy_store(database, connection, Path(path))
    return Path(path)


def upgrade_store(path: FilePath) -> Path | None:
    """Bring a store to the current format, or leave it as it was.

    Returns the backup, or None if the format was current.
    """
    with closing(Database(path, any_format=True)) as database:
        if database.revision == versions.REVISIONS[-1]:
            return None
        # An older graphstore that had the store open would go on writing the older format.
        with database.alone() as connection:
            backup = _backup_path(database)
            copy_store(database, connection, backup)
            try:
                with explained(database.path):
                    migrate_whole(connection)
            except Exception as error:
                raise StoreError(
                    f"The upgrade failed, and {database.path} is as it was, with a backup in "
                    f"{backup}. The cause: {getattr(error, 'orig', error)}"
                ) from error
    return backup


def _backup_path(database: Database) -> Path:
    stem = f"{database.path.stem}-format-{database.revision}"
    paths = (database.path.with_stem(f"{stem}-{n}" if n > 1 else stem) for n in count(1))
    return next(path for path in paths if not is_taken(path))
