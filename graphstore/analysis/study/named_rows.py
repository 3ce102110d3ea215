"""A user's table with a row for each graph, and the graphs that its names stand for."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeVar

from graphstore.analysis.study.columns import is_class_column
from graphstore.errors import InputError, NotFoundError
from graphstore.formats import tables
from graphstore.formats.context import (
    Context,
    as_value,
    choices_among,
    find_column,
    first_match,
)
from graphstore.formats.files import InputFile, find_files
from graphstore.formats.options import ReadOptions
from graphstore.formats.tables import Table
from graphstore.graphs.graph import Value
from graphstore.storage import datasets
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow

Path = str | os.PathLike[str]
Item = TypeVar("Item")

_ID_COLUMN = "graph_id"  # as the listings and views call it
_NAME_COLUMNS = (
    "(graph|compound|cmpd|cpd|molecule|mol|drug|ligand|chemical|sample|pref)?(names?)?",
    "(graph|compound|cmpd|cpd|molecule|mol|drug|ligand|chemical|sample)?(chembl|zinc|c)?id",
    "identifier|title|accession",
)
_CLASS_COLUMNS = ("class(es|name|label)?", "label", "target", "group|series|family|category")
_IDS_SHOWN = 20


@dataclass(frozen=True)
class NamedRows:
    """`rows` holds the filled cells of each graph, by its id. `notes` are lines for the user."""

    columns: list[str]
    rows: dict[int, dict[str, Value]]
    notes: list[str]


class Names:
    """Finds a dataset's graphs by name, by `id:N`, or by an id that is given as an integer."""

    def __init__(self, database: Database, dataset: DatasetRow) -> None:
        self.dataset = dataset
        self._ids: dict[str, list[int]] = defaultdict(list)
        with database.reading() as connection:
            names = datasets.read_column(connection, dataset, "name")
        for graph_id, name in zip(dataset.graph_ids, names, strict=True):
            self._ids[name.strip()].append(graph_id)

    def candidates(self, key: Any) -> list[int]:
        text = f"id:{key}" if isinstance(key, Integral) else str(key).strip()
        # A listing's CSV has a quote before a name that looks like a formula.
        if named := self._ids.get(text) or self._ids.get(text.removeprefix("'")):
            return named
        number = text.removeprefix("id:")
        is_id = number != text and number.isdecimal() and len(number) < 20
        return [int(number)] if is_id and int(number) in self.dataset.graph_ids else []

    def resolve(
        self, items: Iterable[tuple[Any, Item]], place: str, hint: str = ""
    ) -> dict[int, Item]:
        """The items by graph id, or one error that lists every key that is at fault."""
        found: dict[int, Item] = {}
        faults: dict[str, dict[str, None]] = defaultdict(dict)
        for key, item in items:
            ids = self.candidates(key)
            if not ids:
                faults["Unknown"][repr(key)] = None
            elif len(ids) > 1:
                listed = [f"id:{id_}" for id_ in ids[:_IDS_SHOWN]]
                listed += ["..."] * (len(ids) > _IDS_SHOWN)
                faults["Ambiguous"][f"{key!r} ({', '.join(listed)})"] = None
            elif found.setdefault(ids[0], item) != item:
                faults["Given twice, with different values"][repr(key)] = None
        if faults:
            raise NotFoundError(self._explain(faults, place, hint))
        return found

    def _explain(self, faults: dict[str, dict[str, None]], place: str, hint: str) -> str:
        lines = [f"Names in {place} do not fit dataset {self.dataset.name!r}; nothing was applied."]
        lines += [f"{fault} ({len(keys):,}): {', '.join(keys)}" for fault, keys in faults.items()]
        remedy = "Correct or remove these rows; id:N in place of a name gives a graph by its id."
        return "\n".join([*lines, f"{remedy} {hint}".strip()])


def known_classes(
    database: Database,
    dataset: DatasetRow,
    source: Path | Mapping[Any, Any],
    encoding: str = "utf-8",
) -> dict[int, str]:
    """The class of each graph that has one, by rising graph id.

    `source` is a CSV of `name,class`, with or without a header, or a mapping of the same.
    """
    names = Names(database, dataset)
    if isinstance(source, str | os.PathLike):
        with _opened(source, encoding) as file:
            place, classes = file.name, _classes_in(file, names)
    elif hasattr(source, "items"):
        place = "the known classes"
        given = ((key, str(value)) for key, value in source.items() if not _is_missing(value))
        classes = names.resolve(given, place)
    else:
        raise InputError("Give the known classes as the path of a CSV, or as {name: class}.")
    if not classes:
        raise InputError(f"No graph has a class in {place}. Give rows of name,class.")
    return dict(sorted(classes.items()))


def read_named_rows(
    database: Database,
    dataset: DatasetRow,
    path: Path,
    name_column: str | None = None,
    encoding: str = "utf-8",
) -> NamedRows:
    """A CSV with a header. Numbers become numbers, as in an import."""
    names, context = Names(database, dataset), Context(ReadOptions())
    with _opened(path, encoding) as file:
        table = _table_with_header(file, names, name_column) or _first_table(file, names)
        if not table.header_line:
            raise InputError(f"{file.name} has no header. Add a first line, such as: name,potency")
        key, rows = _keyed_rows(table, names, name_column)
        context.note(f"Graphs are found by the column {key!r}.")
        columns = [column for column in table.columns if column not in (key, _ID_COLUMN)]
        texts = {column for column in columns if is_class_column(dataset, column)}

        def value(column: str, cell: str) -> Value:
            return cell if column in texts else as_value(table.plain_number(cell, context))

        values = ((name, {c: value(c, row[c]) for c in columns if row[c]}) for name, row in rows)
        found = names.resolve(values, file.name, "--name-column chooses the column of names.")
    filled = {column for row in found.values() for column in row}
    return NamedRows([column for column in columns if column in filled], found, context.notes)


def _classes_in(file: InputFile, names: Names) -> dict[int, str]:
    table = _table_with_header(file, names, None) or _first_table(file, names)
    hint = ""
    if not first_match(table.header, (*_NAME_COLUMNS, *_CLASS_COLUMNS)):
        # Taking an unknown name for a header would hide a mistake.
        table = Table(
            file, table.delimiter, max(table.header_line - 1, 0), [""] * len(table.header)
        )
        hint = "If the file has a header, call its columns name and class."
    key, rows = _keyed_rows(table, names, None if any(table.header) else table.columns[0])
    others = [c for c in table.columns if c not in (key, _ID_COLUMN)]
    filled = [c for c in others if any(row[c] for _, row in rows)]
    column = first_match(others, _CLASS_COLUMNS) or (filled[0] if len(filled) == 1 else None)
    if column is None:
        raise InputError(f"{file.name} has no one column of classes. Give rows of name,class.")
    return names.resolve(
        ((name, row[column]) for name, row in rows if row[column]), file.name, hint
    )


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[InputFile]:
    with ExitStack() as archives:
        files = find_files(os.fspath(path), ReadOptions(encoding=encoding).encoding, archives)
        if len(files) != 1:
            raise InputError(f"{os.fspath(path)} stands for {len(files)} files. Give one CSV file.")
        yield files[0]


def _name_columns(columns: list[str], dataset: DatasetRow) -> list[str]:
    own = find_column(columns, dataset.options.get("name_column") or "\0")
    return [c for c in columns if c == own or (c.strip("#-_ ") and first_match([c], _NAME_COLUMNS))]


def _table_with_header(file: InputFile, names: Names, wanted: str | None) -> Table | None:
    """The table under a header that has a column of names."""

    def score(cells: list[str]) -> int:
        if wanted is not None:
            return int(find_column(cells, wanted) is not None)
        is_data = any(names.candidates(cell) for cell in cells if not cell.isdecimal())
        return int(len(cells) > 1 and bool(_name_columns(cells, names.dataset)) and not is_data)

    table = tables.find_table(file, score)
    if table is None or wanted is not None:
        return table
    above = [
        cells for line, cells in tables.samples(file)[table.delimiter] if line < table.header_line
    ]
    return None if any(names.candidates(cells[0]) for cells in above) else table


def _first_table(file: InputFile, names: Names) -> Table:
    """The table under the first full row, or with no header if that row begins with a name."""
    samples = tables.samples(file)

    def fit(delimiter: str) -> tuple[int, int]:
        split = [cells for _, cells in samples[delimiter] if len(cells) > 1]
        return sum(any(map(names.candidates, cells)) for cells in split), len(split)

    delimiter = max(samples, key=fit)
    rows = [(line, cells) for line, cells in samples[delimiter] if sum(map(bool, cells)) > 1]
    if not rows:
        raise InputError(f"{file.name} has no rows of a name and a value. Save it as CSV.")
    line, header = rows[0]
    if names.candidates(header[0]):
        return Table(file, delimiter, 0, [""] * max(len(cells) for _, cells in rows))
    return Table(file, delimiter, line, header)


def _keyed_rows(
    table: Table, names: Names, wanted: str | None
) -> tuple[str, list[tuple[str, dict[str, str]]]]:
    """The column that names the graphs, and each row with its name."""
    rows = [row for _, row in table.rows()]
    key = find_column(table.columns, wanted) if wanted else _key_column(table, rows, names)
    if key is None:
        raise InputError(
            f"{table.file.name} has no column {wanted!r}. {choices_among(table.columns)}"
        )

    def name_of(row: dict[str, str]) -> str:
        by_id = f"id:{row.get(_ID_COLUMN, '').removeprefix('id:')}"
        if key == _ID_COLUMN and wanted is None:
            return by_id
        ids = names.candidates(row[key])
        settles = len(ids) > 1 and any(id_ in ids for id_ in names.candidates(by_id))
        return by_id if settles else row[key]

    return key, [(name_of(row), row) for row in rows]


def _key_column(table: Table, rows: list[dict[str, str]], names: Names) -> str:
    """Of the columns whose headers suggest names, the one that names the most graphs."""

    def matches(column: str) -> int:
        return sum(bool(names.candidates(cell)) for cell in {row[column] for row in rows})

    columns = [column for column in table.columns if column != _ID_COLUMN]
    suggested = _name_columns(columns, names.dataset)
    if any(map(matches, suggested)):
        return max(suggested, key=matches)
    if _ID_COLUMN in table.columns:
        return _ID_COLUMN
    # Any column of small numbers would match graphs that are named by row.
    wordy = [c for c in columns if not all(isinstance(as_value(r[c] or "0"), int) for r in rows)]
    return max([(suggested or columns)[0], *wordy], key=matches)


def _is_missing(value: Any) -> bool:
    """None, the empty text, or a table library's NaN."""
    return value is None or str(value) in ("", "<NA>") or value != value
