"""Dot-bracket files, RNAfold's output and FASTA.

>hairpin
GGGAAACCC
(((...))) (-1.20)
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from graphstore.errors import InputError
from graphstore.formats.context import Context, Origin, quoted
from graphstore.formats.files import InputFile
from graphstore.formats.rna_records import folded, rna_record, without_gaps
from graphstore.graphs.graph import Record, Value

_SEQUENCE = re.compile(r"(?P<bases>[A-Za-z&~-][A-Za-z&~ \t-]*)\*?([ \t]-?\d[-\d. \t]*)?")
_ALIGNED_SEQUENCE = re.compile(r"(?=.*[A-Za-z])(?P<bases>[A-Za-z._~-]+)")
_STRUCTURE = re.compile(r"(?P<symbols>[][(){}<>.,_:~|&A-Za-z-]+?)(?P<rest>\s.*|\(\s*-?\d.*)?")
_BRACKETS_ONLY = re.compile(r"[][(){}<>.,_:~-]+(\s.*)?")
_ENERGY = re.compile(r"\s*\(?\s*(?P<energy>[-+]?\d+\.\d+)")
_REMARKS = ("#", ";", "frequency of mfe", "free energy of ensemble", "minimum free energy")


@dataclass
class _Draft:
    line: int
    title: str | None = None
    sequence: list[str] = field(default_factory=list)
    structure: list[str] = field(default_factory=list)
    bases: int = 0
    symbols: int = 0
    open_brackets: int = 0
    energy: str | None = None

    @property
    def awaits_structure(self) -> bool:
        return 0 < self.symbols < self.bases

    @property
    def is_whole(self) -> bool:
        """Whether further lines belong to something else. Under a title they may be wrapped."""
        balanced = self.symbols > 0 and self.symbols >= self.bases and self.open_brackets == 0
        return self.energy is not None or (balanced and self.title is None)

    def add_bases(self, bases: str) -> None:
        self.sequence.append("".join(bases.split()))
        self.bases += len(self.sequence[-1])

    def add_symbols(self, symbols: str, rest: str) -> None:
        self.structure.append(symbols)
        self.symbols += len(symbols)
        self.open_brackets += sum(map(symbols.count, "([{<")) - sum(map(symbols.count, ")]}>"))
        if energy := _ENERGY.match(rest):
            self.energy = energy["energy"]


def read(file: InputFile, context: Context) -> Iterator[Record]:
    for row, draft in enumerate(_drafts(file, context), 1):
        try:
            record = _record(draft, Origin(file.name, row), context)
        except InputError as error:
            name = quoted(draft.title.split()[0]) if draft.title else row
            raise file.error(draft.line, f"in record {name}, {error}.") from None
        yield record


def _drafts(file: InputFile, context: Context) -> Iterator[_Draft]:
    draft = None
    for number, line in file.lines():
        line = line.strip()
        title = _title(line, draft)
        if title is None and (not line or line.startswith(_REMARKS)):
            continue
        bases = None if title is not None else _bases(line, draft)
        if draft is None or title is not None or (draft.is_whole and (bases or not draft.bases)):
            if draft is not None:
                yield draft
            draft = _Draft(number, title)
        if bases:
            draft.add_bases(bases)
        elif title is None and not _add_structure(draft, line, context):
            raise file.error(number, f"expected a sequence or a structure, not {quoted(line)}.")
    if draft is not None:
        yield draft


def _title(line: str, draft: _Draft | None) -> str | None:
    if line.startswith("#Name:"):  # bpRNA
        return line.removeprefix("#Name:").strip()
    # A wrapped structure may begin with the bracket ">".
    is_structure = draft is not None and draft.open_brackets > 0 and _BRACKETS_ONLY.fullmatch(line)
    return line[1:].strip() if line.startswith(">") and not is_structure else None


def _bases(line: str, draft: _Draft | None) -> str | None:
    if draft is not None and draft.awaits_structure and draft.energy is None:
        return None  # letters here are a pseudoknot's
    match = _SEQUENCE.fullmatch(line)
    if match is None and draft is not None and not draft.symbols and len(line) != draft.bases:
        match = _ALIGNED_SEQUENCE.fullmatch(line)
    return match["bases"] if match else None


def _add_structure(draft: _Draft, line: str, context: Context) -> bool:
    match = _STRUCTURE.fullmatch(line)
    if match is None:
        return False
    if 0 < draft.bases == draft.symbols == len(match["symbols"]):
        context.note("Where a sequence has several structures, the first one is used.")
    else:
        draft.add_symbols(match["symbols"], match["rest"] or "")
    return True


def _record(draft: _Draft, origin: Origin, context: Context) -> Record:
    sequence, structure = "".join(draft.sequence), "".join(draft.structure)
    if "&" in sequence or "&" in structure:
        raise InputError("'&' joins several strands, and only single strands are read")
    if not sequence and not structure:
        raise InputError("there is neither a sequence nor a structure")
    if not structure:
        sequence = without_gaps(sequence)
        structure = folded(sequence, context)
    words = (draft.title or "").split(None, 1)
    fields: dict[str, Value] = dict(zip(("id", "description"), words, strict=False))
    if draft.energy is not None:
        fields["energy"] = draft.energy
    return rna_record(sequence, structure, fields, origin, context)
