"""CSV and TSV with a column of SMILES."""

import re
from collections.abc import Iterator
from functools import partial

from graphstore.errors import InputError
from graphstore.formats import molecules, tables
from graphstore.formats.context import (
    Context,
    MissingColumnError,
    Origin,
    choices_among,
    find_column,
    first_match,
    plain_name,
)
from graphstore.formats.files import InputFile
from graphstore.formats.molecule_stream import RawMolecule
from graphstore.formats.tables import SMILES_NAMES, Row, Table

# What SMILES looks like, for telling formats and columns apart without RDKit.
SMILES_SHAPE = re.compile(
    r"(?=[^-=#$:/\\().%\d<>])(\[[^][\s]+]|Cl|Br|[BCNOPSFIbcnops*\d=#$:/\\().%<>-])+"
)
_MENTION = re.compile(r"(?i)[^,;\t|]*smiles[^,;\t|]*")  # in one cell, not in an unsplit row


def has_header(file: InputFile, wanted: str | None) -> bool:
    return tables.find_table(file, partial(_header_score, wanted)) is not None


def read(file: InputFile, context: Context) -> Iterator[RawMolecule]:
    table, smiles_column = _table(file, context)
    context.require_columns(file.name, table.columns)
    others = [column for column in table.columns if column != smiles_column]
    properties = context.property_columns(others)
    for row, (number, cells) in enumerate(table.rows(), 1):
        smiles = cells.pop(smiles_column)
        for column in properties:
            cells[column] = table.plain_number(cells[column], context)
        yield RawMolecule("smiles", smiles, cells, Origin(file.name, row, number))


def _table(file: InputFile, context: Context) -> tuple[Table, str]:
    wanted = context.options.smiles_column
    table = tables.find_table(file, partial(_header_score, wanted))
    if table is not None:
        return table, _named_column(table, context)
    samples = tables.samples(file)
    delimiter = max(samples, key=lambda d: sum(len(cells) > 1 for _, cells in samples[d]))
    rows = samples[delimiter]
    positions = [] if wanted else _columns_of_smiles(rows)
    if len(positions) != 1:
        problem = f"no column {wanted!r}" if wanted else "no one column that is plainly SMILES"
        columns = max((cells for _, cells in rows[:5]), key=len, default=[])
        message = (
            f"{file.name} has {problem}. Give --smiles-column or, for an edge list, name the "
            f"columns graph, source and target. {choices_among(columns)}"
        )
        raise MissingColumnError(message, wanted) if wanted else InputError(message)
    table = _table_around(file, delimiter, rows, positions[0])
    context.note(f"SMILES come from {table.columns[positions[0]]!r}.")
    return table, table.columns[positions[0]]


def _header_score(wanted: str | None, cells: list[str]) -> int:
    if wanted is not None:
        return int(find_column(cells, wanted) is not None)
    if first_match(cells, SMILES_NAMES):
        return 2
    if any(len(cell) > 2 and SMILES_SHAPE.fullmatch(cell) for cell in cells):
        return 0  # a molecule's row that happens to hold the word
    return int(any(len(cell) < 60 and _MENTION.fullmatch(cell) for cell in cells))


def _named_column(table: Table, context: Context) -> str:
    columns, wanted = table.columns, context.options.smiles_column
    if wanted is not None:
        return find_column(columns, wanted) or wanted
    candidates = [column for column in columns if "smiles" in plain_name(column)]
    best = first_match(columns, SMILES_NAMES)
    if best is None and len(candidates) > 1:
        raise InputError(
            f"{table.file.name} has several SMILES columns: give --smiles-column. "
            + choices_among(candidates)
        )
    if len(candidates) > 1:
        context.note(f"SMILES come from {best!r}; --smiles-column chooses another column.")
    return best or candidates[0]


def _is_smiles(cells: list[str], position: int) -> bool:
    cell = cells[position] if position < len(cells) else ""
    return SMILES_SHAPE.fullmatch(cell) is not None and molecules.is_smiles(cell)


def _columns_of_smiles(rows: list[Row]) -> list[int]:
    """Columns in which most cells are molecules, and not all of them as short as "N" or "CI"."""
    return [
        position
        for position in range(max((len(cells) for _, cells in rows), default=0))
        if 2 * len(good := [c[position] for _, c in rows if _is_smiles(c, position)]) >= len(rows)
        and any(len(smiles) > 2 for smiles in good)
    ]


def _table_around(file: InputFile, delimiter: str, rows: list[Row], position: int) -> Table:
    """The header is the last row above the molecules that could not be a faulty molecule."""
    first = next(i for i, (_, cells) in enumerate(rows) if _is_smiles(cells, position))
    for number, cells in reversed(rows[:first]):
        if position < len(cells) and not SMILES_SHAPE.fullmatch(cells[position]):
            return Table(file, delimiter, number, cells)
    return Table(file, delimiter, 0, [""] * max(len(cells) for _, cells in rows))
