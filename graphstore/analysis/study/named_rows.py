"""What a user's table says of each graph: its known class, or its values in any columns."""

import os
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from graphstore.analysis.study.columns import is_class_column
from graphstore.analysis.study.named_tables import (
    ID_COLUMN,
    NAME_COLUMNS,
    keyed_rows,
    open_table,
)
from graphstore.analysis.study.names import Names
from graphstore.errors import GraphstoreWarning, InputError
from graphstore.formats.context import Context, as_value, first_match, quoted
from graphstore.formats.options import FilePath, ReadOptions
from graphstore.formats.tables import Table
from graphstore.graphs.graph import Value
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow

_CLASS_COLUMNS = ("class(es|name|label)?", "label", "target", "group|series|family|category")
# Any of these may also be meant: NA is neuraminidase.
_LIKE_NO_CLASS = {"na", "n/a", "#n/a", "nan", "null", "none", "unknown", "?", "-"}


@dataclass(frozen=True)
class NamedRows:
    """`rows` holds the filled cells of each graph, by its id. `notes` are lines for the user."""

    columns: list[str]
    class_column: str | None
    rows: dict[int, dict[str, Value]]
    notes: list[str]


def known_classes(
    database: Database, dataset: DatasetRow, source: FilePath | Mapping[Any, Any]
) -> dict[int, str]:
    """The class of each graph that has one, by rising graph id.

    `source` is a CSV of `name,class`, with or without a header, or a mapping of the same.
    """
    names = Names(database, dataset)
    if isinstance(source, str | os.PathLike):
        with open_table(source, names, None, "utf-8") as table:
            place, classes = table.file.name, _classes_in(table, names)
    elif hasattr(source, "items"):
        place = "the known classes"
        given = ((key, str(value)) for key, value in source.items() if not _is_missing(value))
        classes = names.resolve(given, place)
    else:
        raise InputError("Give the known classes as the path of a CSV, or as {name: class}.")
    if not classes:
        raise InputError(f"No graph has a class in {place}. Give rows of name,class.")
    for doubt in _doubts_about(set(classes.values())):
        warnings.warn(doubt, GraphstoreWarning, stacklevel=2)
    return dict(sorted(classes.items()))


def read_named_rows(
    database: Database, dataset: DatasetRow, path: FilePath, name_column: str | None, encoding: str
) -> NamedRows:
    """A CSV with a header. Numbers become numbers, as in an import."""
    names, context = Names(database, dataset), Context(ReadOptions())
    with open_table(path, names, name_column, encoding) as table:
        place = table.file.name
        if not table.header_line:
            raise InputError(f"{place} has no header. Add a first line, such as: name,potency")
        key, rows = keyed_rows(table, names, name_column)
        context.note(f"Graphs are found by the column {key!r}.")
        others = [column for column in table.columns if column not in (key, ID_COLUMN)]
        columns = [column for column in others if any(row[column] for _, row in rows)]
        class_column = next((c for c in columns if is_class_column(dataset, c)), None)

        def value(column: str, cell: str) -> Value:
            return cell if column == class_column else as_value(table.plain_number(cell, context))

        values = ((name, {c: value(c, row[c]) for c in columns if row[c]}) for name, row in rows)
        found = names.resolve(values, place, "--name-column chooses the column of names.")
    if class_column:
        context.note(f"Classes come from {class_column!r}.")
    for column in columns:
        _note_stray_texts(column, [row[column] for row in found.values() if column in row], context)
    return NamedRows(columns, class_column, found, context.notes)


def _classes_in(table: Table, names: Names) -> dict[int, str]:
    file, hint = table.file, ""
    if table.header[0] and not first_match(
        filter(None, table.header), (*NAME_COLUMNS, *_CLASS_COLUMNS)
    ):
        # Taking an unknown name for a header would hide a mistake.
        table = Table(file, table.delimiter, table.header_line - 1, [""] * len(table.header))
        hint = "If the file has a header, call its columns name and class."
    key, rows = keyed_rows(table, names, None if any(table.header) else table.columns[0])
    others = [c for c in table.columns if c not in (key, ID_COLUMN)]
    filled = [c for c in others if any(row[c] for _, row in rows)]
    column = first_match(others, _CLASS_COLUMNS) or (filled[0] if len(filled) == 1 else None)
    if column is None:
        raise InputError(f"{file.name} has no one column of classes. Head its columns name,class.")
    given = ((name, row[column]) for name, row in rows if row[column])
    return names.resolve(given, file.name, hint)


def _doubts_about(classes: set[str]) -> list[str]:
    """Each class takes a cluster, so a slip of the pen spoils a fit."""
    spellings = defaultdict(list)
    for name in sorted(classes):
        spellings[unicodedata.normalize("NFKC", name).casefold().rstrip(". ")].append(quoted(name))
    doubts = []
    for plain, alike in spellings.items():
        if plain in _LIKE_NO_CLASS:
            doubts.append(f"{alike[0]} is taken for a class. Where there is none, leave it empty.")
        elif len(alike) > 1:
            doubts.append(f"{' and '.join(alike)} are taken for different classes.")
    return doubts


def _note_stray_texts(column: str, values: list[Value], context: Context) -> None:
    texts = [value for value in values if isinstance(value, str)]
    if 0 < 2 * len(texts) < len(values):
        context.note(
            f"In {column!r}, {len(texts):,} of {len(values):,} values stay text, such as "
            f"{quoted(texts[0])}. Means and comparisons leave them out."
        )


def _is_missing(value: Any) -> bool:
    """None, the empty text, or a table library's NaN."""
    return value is None or str(value) in ("", "<NA>") or value != value
