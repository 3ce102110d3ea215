"""CSV and TSV as spreadsheets save them: finding the delimiter and the header, and giving rows."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from graphstore.formats.context import Context, as_value, quoted
from graphstore.formats.files import InputFile

SMILES_NAMES = ("smiles?", "(canonical|isomeric|canon|std|standard)smiles", "smi|cxsmiles")
_DELIMITERS = ",\t;|"
_SAMPLE_ROWS = 60
_AMBIGUOUS_NUMBER = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_NUMBER_WITH_MARK = {
    mark: re.compile(
        rf"[-+]?(0|[1-9][0-9]*|[1-9][0-9]{{0,2}}([{groups}][0-9]{{3}})+)"
        rf"(?P<fraction>[{mark}][0-9]+([eE][-+]?[0-9]+)?)?"
    )
    for mark, groups in ((".", ",\xa0\u202f"), (",", ".\xa0\u202f"))
}
_PADDING_AFTER_QUOTE = {d: re.compile(f'" +(?={re.escape(d)}|$)') for d in _DELIMITERS}

Row = tuple[int, list[str]]  # the line on which it ends, and its stripped cells


@dataclass(frozen=True)
class Table:
    file: InputFile
    delimiter: str
    header_line: int  # rows start below it
    header: list[str]

    @property
    def columns(self) -> list[str]:
        return column_names(self.header)

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row that is not empty, with its line."""
        columns = self.columns
        for number, cells in _parse(self.file, self.delimiter, self.header_line):
            if cells == self.header:  # tables that were joined end to end
                continue
            if any(cells[len(columns) :]):
                raise self.file.error(
                    number,
                    f"the row has {len(cells)} cells, but the header has {len(columns)}. "
                    f"Put quotes around any cell that holds {self.delimiter!r}.",
                )
            cells += [""] * (len(columns) - len(cells))
            yield number, dict(zip(columns, cells, strict=False))

    def plain_number(self, cell: str, context: Context) -> str:
        """A number without thousands marks and with a decimal point; other text as it is."""
        if cell.isalnum():
            return cell
        if cell.startswith("\N{MINUS SIGN}") and cell[1:2].isdecimal():
            signed = self.plain_number(f"-{cell[1:]}", context)
            return cell if isinstance(as_value(signed), str) else signed
        mark = self._decimal_mark
        if mark is None and "," in cell and _AMBIGUOUS_NUMBER.fullmatch(cell):
            context.note(
                f"{self.file.name}: values like 1,234 may hold a decimal or a thousands mark, "
                "and stay text. Write them as 1.234 or 1234 to make them numbers."
            )
            return cell
        if mark == "," and _AMBIGUOUS_NUMBER.fullmatch(cell):
            context.note(f"{self.file.name} has decimal commas, so 1.234 is read as 1234.")
        for tried in mark or ("." if self.delimiter == "," else ".,"):
            if _NUMBER_WITH_MARK[tried].fullmatch(cell):
                return re.sub(rf"[^-+eE0-9{tried}]", "", cell).replace(",", ".")
        return cell

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The mark of the first rows' numbers, where those leave no doubt.

        A comma counts only beside semicolons: elsewhere "1,2" is as likely a list.
        """
        rows = samples(self.file)[self.delimiter]
        cells = [c for _, row in rows for c in row if not _AMBIGUOUS_NUMBER.fullmatch(c)]
        marks = [
            mark
            for mark, number in _NUMBER_WITH_MARK.items()
            if any(match["fraction"] for match in map(number.fullmatch, cells) if match)
        ]
        return marks[0] if marks == ["."] or (marks == [","] and self.delimiter == ";") else None


def column_names(header: list[str]) -> list[str]:
    """A distinct name for every column."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = cell.strip() or f"column {position}"
        while name in names:
            name = f"{name} ({position})"
        names[name] = None
    return list(names)


def samples(file: InputFile) -> dict[str, list[Row]]:
    """The first rows under each possible delimiter."""
    lines = [line for _, line in islice(file.lines(), 5 * _SAMPLE_ROWS)]
    found: dict[str, list[Row]] = {}
    for delimiter in _DELIMITERS:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        found[delimiter] = []
        try:
            for cells in islice(filter(lambda cells: "".join(cells).strip(), reader), _SAMPLE_ROWS):
                found[delimiter].append((reader.line_num, [cell.strip() for cell in cells]))
        except csv.Error:  # the rows so far will do; reading the table names the line
            continue
    return found


def find_table(file: InputFile, score: Callable[[list[str]], int]) -> Table | None:
    """The table under the header that scores highest, if any scores above 0.

    A title above the header, or the header under a wrong delimiter, has fewer cells.
    """
    candidates = [
        ((points, sum(map(bool, cells)), -number), Table(file, delimiter, number, cells))
        for delimiter, rows in samples(file).items()
        for number, cells in rows
        if (points := score(cells))
    ]
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def _parse(file: InputFile, delimiter: str, skipped_lines: int) -> Iterator[Row]:
    padding = _PADDING_AFTER_QUOTE[delimiter]
    lines = (
        padding.sub('"', line) if '" ' in line else line
        for _, line in islice(file.lines(), skipped_lines, None)
    )
    # Strict, or a stray quote would swallow the rows below it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = skipped_lines
    try:
        for cells in reader:
            number = skipped_lines + reader.line_num
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield number, cells
    except csv.Error as error:
        raise file.error(
            number + 1, f"the row is not valid CSV: {quoted(str(error))}. Check its quotes."
        ) from error
