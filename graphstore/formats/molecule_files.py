"""Molecules in .smi and SD files, and as RDKit objects."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TextIO

from graphstore.errors import InputError
from graphstore.formats.context import Context, Origin, plain_name
from graphstore.formats.files import InputFile
from graphstore.formats.molecule_stream import RawMolecule
from graphstore.formats.tables import SMILES_NAMES, column_names
from graphstore.graphs.graph import Record, Value

_SMILES_LINE = re.compile(r"(?P<smiles>\S+( \|[^|\t]*\|)?)[ ]*\t?(?P<rest>.*)", re.DOTALL)
_DATA_HEADER = re.compile(r">[^<]*<(?P<key>.*)>")
_MAX_RECORD_LINES = 1_000_000


def read_smiles(file: InputFile, context: Context) -> Iterator[RawMolecule]:
    """A SMILES on each line, then a name; tabs or a header make further columns."""
    lines = (
        (number, match)
        for number, line in file.lines()
        if (match := _SMILES_LINE.match(line.strip()))
        and (not match[0].startswith("#") or _is_header(match["smiles"]))
    )
    first = next(lines, None)
    if first is None:
        return
    names = ["name"]
    if _is_header(first[1]["smiles"]):
        rest = first[1]["rest"]
        names = column_names(rest.split("\t" if "\t" in first[1][0] else None)) if rest else names
    else:
        lines = chain([first], lines)  # type: ignore[assignment]
    for row, (number, match) in enumerate(lines, 1):
        cells = _cells(match, len(names))
        extra = [f"column {i + 2}" for i in range(len(names), len(cells))]
        fields: dict[str, Value] = dict(zip(names + extra, cells, strict=False))
        yield RawMolecule("smiles", match["smiles"], fields, Origin(file.name, row, number))


def _is_header(word: str) -> bool:
    return any(re.fullmatch(name, plain_name(word)) for name in SMILES_NAMES)


def _cells(match: re.Match[str], columns: int) -> list[str]:
    rest = match["rest"]
    cells = rest.split("\t") if "\t" in match[0] else rest.split(None, columns - 1)
    return [cell.strip() for cell in cells]


def write_smiles(records: Iterable[Record], out: TextIO) -> None:
    out.write("smiles\tname\tclass\n")
    for record in records:
        if record.kind != "molecule" or not record.text:
            raise InputError(
                "Only whole molecules have a SMILES. Export these as gspan, graphml or jsonl."
            )
        words = (" ".join((text or "").split()) for text in (record.name, record.class_name))
        out.write("\t".join([record.text, *words]).rstrip() + "\n")


def read_sdf(file: InputFile, context: Context) -> Iterator[RawMolecule]:
    for row, (number, lines) in enumerate(_sdf_records(file), 1):
        ends = [i for i, line in enumerate(lines) if line.split() == ["M", "END"]]
        if not ends:
            raise file.error(number, f"record {row} has no 'M  END' line. Is the file cut short?")
        if any(line.rstrip().endswith(("V2000", "V3000")) for line in lines[ends[0] : ends[-1]]):
            raise file.error(number + ends[0], f"no '$$$$' line ends record {row}.")
        block = _with_three_header_lines(lines[: ends[0] + 1])
        fields = {"title": block[0].strip()} | _data_fields(lines[ends[0] + 1 :])
        fields = {key: value for key, value in fields.items() if value}
        yield RawMolecule("molblock", "".join(block), dict(fields), Origin(file.name, row, number))


def _sdf_records(file: InputFile) -> Iterator[tuple[int, list[str]]]:
    start, lines = 1, list[str]()
    for number, line in chain(file.lines(), [(0, "$$$$")]):
        if line.startswith("$$$$"):
            if any(text.strip(" \t\n\x1a") for text in lines):
                yield start, lines
            start, lines = number + 1, []
        elif len(lines) >= _MAX_RECORD_LINES:
            raise file.error(start, f"no '$$$$' ends the record within {len(lines):,} lines.")
        else:
            lines.append(line)


def _with_three_header_lines(block: list[str]) -> list[str]:
    """Editors add and drop the blank lines that a mol block may begin with."""
    versions = (i for i, line in enumerate(block) if line.rstrip().endswith(("V2000", "V3000")))
    counts = next(versions, 3)
    return ["\n"] * (3 - counts) + block[max(counts - 3, 0) :]


def _data_fields(lines: list[str]) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        if header := _DATA_HEADER.match(line):
            current = values[header["key"]] = []
        else:
            current.append(line.strip())
    return {key: "\n".join(parts).strip() for key, parts in values.items()}


def from_object(mol: Any, row: int) -> RawMolecule:
    """None is what RDKit gives for a molecule that it rejects."""
    fields: dict[str, Value] = {}
    if mol is not None:
        fields = {key: mol.GetProp(key).strip() for key in mol.GetPropNames()}
        if mol.HasProp("_Name") and mol.GetProp("_Name").strip():
            fields.setdefault("title", mol.GetProp("_Name").strip())
    return RawMolecule("object", mol, fields, Origin(None, row))
