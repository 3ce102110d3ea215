"""From files or objects to a stored dataset, all of it or none."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from graphstore.analysis.options import check_name
from graphstore.analysis.resources import Resources
from graphstore.formats.options import ReadOptions
from graphstore.formats.reading import Reading
from graphstore.graphs.graph import Record, Skipped
from graphstore.storage import listings
from graphstore.storage.database import Database
from graphstore.storage.dataset_writer import DatasetWriter
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.listings import Row

_REPORT_EVERY = 256
_CLASSES_SHOWN = 12


def import_dataset(
    database: Database, name: str, source: Any, options: ReadOptions, resources: Resources
) -> tuple[DatasetRow, list[str]]:
    """Returns the dataset, and the reader's notes on what it chose."""
    reading = Reading(source, options, resources.threads)
    dataset = write_dataset(database, name, reading, lambda: asdict(reading.resolved), resources)
    return dataset, reading.notes


def write_dataset(
    database: Database,
    name: str,
    entries: Iterable[Record | Skipped],
    options: Callable[[], dict[str, Any]],
    resources: Resources,
    extends: DatasetRow | None = None,
) -> DatasetRow:
    """`options` is asked at the end, when a reader knows how it labelled the graphs."""
    check_name("dataset", name)
    with database.writing() as connection:
        writer = DatasetWriter(connection, name, extends)
        for count, entry in enumerate(entries):
            if count % _REPORT_EVERY == 0:
                resources.report("Importing graphs", count)
            writer.add(entry)
        return writer.finish(options())


def name_for(paths: Sequence[str]) -> str:
    """A dataset's name: its one file's without extensions, or else its files' folder's."""
    path = Path(os.path.commonpath([Path(path).absolute() for path in paths])).resolve()
    while glob.has_magic(path.name) and not path.exists():
        path = path.parent
    name = path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
    return name if name.strip() and name.isprintable() else "graphs"


@contextmanager
def open_or_create(path: Path) -> Iterator[Database]:
    """A store that this call made does not outlast a failure that leaves it empty."""
    is_new = not os.path.lexists(path)
    with closing(Database(path, create=True)) as database:
        try:
            yield database
        except BaseException:
            if is_new:
                database.remove_if_unused()
            raise


def summarise(database: Database, dataset: DatasetRow) -> tuple[Row, list[Row]]:
    """What an import brought, and the rows that it skipped."""
    with database.reading() as connection:
        (summary,) = listings.dataset_summaries(connection, dataset.name)
        classes = listings.class_sizes(connection, dataset)[:_CLASSES_SHOWN]
        summary |= listings.graph_sizes(connection, dataset)
        summary["largest_classes"] = {row["class"]: row["size"] for row in classes}
        return summary, listings.skipped(connection, dataset)
