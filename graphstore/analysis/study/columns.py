"""A column of a dataset, by the name that the user knows it under."""

from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from graphstore.analysis.queries import require_clusters
from graphstore.errors import NotFoundError
from graphstore.formats.context import find_column, first_match, quoted
from graphstore.graphs.graph import Value
from graphstore.storage import columns, datasets
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.runs import RunRow

CLASS = "class"
_OF_EVERY_GRAPH = (CLASS, "name", "vertices", "edges", "source_file")
_TAKEN_FOR_CLASS = ("(class|graph)?label|classname|target",)  # by an import, when it is not told


class Column(NamedTuple):
    name: str
    values: list[Value | None]  # in the dataset's order


def read_column(database: Database, dataset: DatasetRow, wanted: str) -> Column:
    """A property, the class (also under its name in the file), or a size. Case is ignored."""
    with database.reading() as connection:
        keys = columns.property_keys(connection, dataset)
        if key := find_column(keys, wanted):
            return Column(key, columns.read_property(connection, dataset, key))
        if own := find_column(_OF_EVERY_GRAPH, wanted):
            return Column(own, datasets.read_column(connection, dataset, own))
        if classes := _classes_called(connection, dataset, wanted):
            return Column(CLASS, classes)
    choices = ", ".join(map(quoted, [*keys[:40], *_OF_EVERY_GRAPH]))
    raise NotFoundError(
        f"Dataset {dataset.name!r} has no column {wanted!r}. Choose among {choices}, "
        "or add it with `graphstore annotate`."
    )


def read_classes(database: Database, dataset: DatasetRow) -> Column:
    with database.reading() as connection:
        return Column(CLASS, datasets.read_column(connection, dataset, CLASS))


def read_clusters(database: Database, run: RunRow) -> np.ndarray:
    require_clusters(run)
    with database.reading() as connection:
        return columns.read_clusters(connection, run)


def is_class_column(dataset: DatasetRow, name: str) -> bool:
    """Whether this is "class", or the column that the import was told to take classes from."""
    return find_column([CLASS, dataset.options.get("class_column") or CLASS], name) is not None


def _classes_called(connection: Connection, dataset: DatasetRow, name: str) -> list[Value | None]:
    is_guessed = not dataset.options.get("class_column") and first_match([name], _TAKEN_FOR_CLASS)
    if not (is_guessed or is_class_column(dataset, name)):
        return []
    classes = datasets.read_column(connection, dataset, CLASS)
    return classes if any(classes) else []
