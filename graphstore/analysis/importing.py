"""From files or objects to a stored dataset, all of it or none."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

from graphstore.analysis.options import check_name
from graphstore.analysis.resources import Resources
from graphstore.formats.options import ReadOptions
from graphstore.formats.reading import Reading
from graphstore.graphs.graph import Record, Skipped
from graphstore.storage.database import Database
from graphstore.storage.dataset_writer import DatasetWriter
from graphstore.storage.datasets import DatasetRow

_REPORT_EVERY = 256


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
    extends: str | None = None,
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
