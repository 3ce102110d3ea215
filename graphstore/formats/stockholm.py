"""Stockholm alignments, through Biopython: a graph for each sequence."""

import io
from collections.abc import Iterator
from typing import Any

from graphstore.errors import InputError, import_extra
from graphstore.formats.context import Context, Origin, quoted
from graphstore.formats.files import InputFile
from graphstore.formats.rna_records import folded, rna_record, without_gaps
from graphstore.graphs.graph import Record, Value


def read(file: InputFile, context: Context) -> Iterator[Record]:
    row = 0
    for number, lines in _alignment_texts(file):
        alignment = _parse(lines, file, number)
        ids = (line.split()[2:] for line in lines if line.split()[:2] == ["#=GF", "ID"])
        family = " ".join(next(ids, []))
        consensus = alignment.column_annotations.get("secondary_structure")
        for entry in alignment:
            row += 1
            try:
                record = _record(entry, consensus, family, Origin(file.name, row), context)
            except InputError as error:
                raise file.error(number, f"in record {quoted(entry.id)}, {error}.") from None
            yield record


def _alignment_texts(file: InputFile) -> Iterator[tuple[int, list[str]]]:
    start, lines = 0, list[str]()
    for number, line in file.lines():
        # Biopython splits at spaces only.
        if line := " ".join(line.split()):
            start = start if lines else number
            lines.append(line)
        if line == "//":
            yield start, lines
            lines = []
    if not all(line.startswith("#") and "STOCKHOLM" not in line for line in lines):
        raise file.error(start, "no '//' line ends this alignment. Is the file cut short?")


def _parse(lines: list[str], file: InputFile, number: int) -> Any:
    align_io = import_extra("Bio.AlignIO", "rna", "Reading Stockholm files")
    try:
        return align_io.read(io.StringIO("\n".join(lines) + "\n"), "stockholm")
    except (ValueError, TypeError, KeyError, IndexError, AssertionError) as error:
        cause = " ".join(str(error).split())[:120]
        raise file.error(number, f"this alignment is not valid Stockholm ({cause}).") from error


def _record(
    entry: Any, consensus: str | None, family: str, origin: Origin, context: Context
) -> Record:
    sequence = str(entry.seq)
    structure = entry.letter_annotations.get("secondary_structure")
    if not structure and consensus:
        structure = consensus
        context.note("Each sequence takes the pairs of SS_cons in which it has no gap.")
    elif not structure:
        sequence = without_gaps(sequence)
        structure = folded(sequence, context)
    description = entry.description if entry.description != entry.id else ""
    fields: dict[str, Value] = {"id": entry.id, "family": family, "description": description}
    return rna_record(sequence, structure, fields, origin, context)
