"""Which line of a user's CSV is the header, and which column names the graphs.

`formats.tables` reads the file. What is added here is that the dataset's names settle both.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from graphstore.analysis.study.names import Names
from graphstore.errors import InputError
from graphstore.formats import tables
from graphstore.formats.context import as_value, choices_among, find_column, first_match
from graphstore.formats.files import InputFile, find_files
from graphstore.formats.options import FilePath, ReadOptions
from graphstore.formats.tables import Table

NamedRow = tuple[str, dict[str, str]]

ID_COLUMN = "graph_id"  # as the listings and views call it
NAME_COLUMNS = (
    "(graph|compound|cmpd|cpd|molecule|mol|drug|ligand|chemical|sample|pref)?(names?)?",
    "(graph|compound|cmpd|cpd|molecule|mol|drug|ligand|chemical|sample)?(chembl|zinc|c)?id",
    "identifier|title|accession",
)


@contextmanager
def open_table(path: FilePath, names: Names, wanted: str | None, encoding: str) -> Iterator[Table]:
    """`wanted` is the column of names, if the user gave it. Without a header, its line is 0."""
    with ExitStack() as archives:
        files = find_files(os.fspath(path), ReadOptions(encoding=encoding).encoding, archives)
        if len(files) != 1:
            raise InputError(f"{os.fspath(path)} stands for {len(files)} files. Give one CSV file.")
        yield _table_with_header(files[0], names, wanted) or _first_table(files[0], names)


def keyed_rows(table: Table, names: Names, wanted: str | None) -> tuple[str, list[NamedRow]]:
    """The column that names the graphs, and each row with its name."""
    rows = [row for _, row in table.rows()]
    key = find_column(table.columns, wanted) if wanted else _key_column(table, rows, names)
    if key is None:
        raise InputError(
            f"{table.file.name} has no column {wanted!r}. {choices_among(table.columns)}"
        )

    def name_of(row: dict[str, str]) -> str:
        by_id = f"id:{row.get(ID_COLUMN, '').removeprefix('id:')}"
        if key == ID_COLUMN and wanted is None:
            return by_id
        ids = names.candidates(row[key])
        settles = len(ids) > 1 and any(id_ in ids for id_ in names.candidates(by_id))
        return by_id if settles else row[key]

    return key, [(name_of(row), row) for row in rows]


def _name_columns(columns: list[str], names: Names) -> list[str]:
    own = find_column(columns, names.dataset.options.get("name_column") or "\0")
    return [c for c in columns if c == own or (c.strip("#-_ ") and first_match([c], NAME_COLUMNS))]


def _table_with_header(file: InputFile, names: Names, wanted: str | None) -> Table | None:
    """The table under a header that has a column of names."""
    if wanted is not None:
        return tables.find_table(file, lambda cells: int(find_column(cells, wanted) is not None))

    def is_header(cells: list[str]) -> bool:
        # A later column may be headed by a number, such as a dose, that also names a graph.
        suspects = [cells[0], *(cell for cell in cells if not cell.isdecimal())]
        is_data = any(map(names.candidates, suspects))
        return len(cells) > 1 and bool(_name_columns(cells, names)) and not is_data

    table = tables.find_table(file, is_header)
    if table is None:
        return None
    above = [row for line, row in tables.samples(file)[table.delimiter] if line < table.header_line]
    return None if any(names.candidates(row[0]) for row in above) else table


def _first_table(file: InputFile, names: Names) -> Table:
    """The table under the first full row, or with no header if that row begins with a name."""
    samples = tables.samples(file)

    def fit(delimiter: str) -> tuple[int, int]:
        split = [cells for _, cells in samples[delimiter] if len(cells) > 1]
        return sum(any(map(names.candidates, cells)) for cells in split), len(split)

    delimiter = max(samples, key=fit)
    rows = [(line, cells) for line, cells in samples[delimiter] if _is_full(cells)]
    if not rows:
        raise InputError(f"{file.name} has no rows of a name and a value. Save it as CSV.")
    line, header = rows[0]
    if names.candidates(header[0]):
        return Table(file, delimiter, 0, [""] * max(len(cells) for _, cells in rows))
    return Table(file, delimiter, line, header)


def _is_full(cells: list[str]) -> bool:
    """A title has one cell. So may a header, as pandas leaves that of an index empty."""
    return sum(map(bool, cells)) > 1 or (len(cells) == 2 and bool(cells[1]))


def _key_column(table: Table, rows: list[dict[str, str]], names: Names) -> str:
    """Of the columns whose headers suggest names, the one that names the most graphs."""

    def matches(column: str) -> int:
        return sum(bool(names.candidates(cell)) for cell in {row[column] for row in rows})

    columns = [column for column in table.columns if column != ID_COLUMN]
    suggested = _name_columns(columns, names)
    if any(map(matches, suggested)):
        return max(suggested, key=matches)
    if ID_COLUMN in table.columns:
        return ID_COLUMN
    # Any column of small numbers would match graphs that are named by row.
    wordy = [c for c in columns if not all(isinstance(as_value(r[c] or "0"), int) for r in rows)]
    return max([(suggested or columns)[0], *wordy], key=matches)
