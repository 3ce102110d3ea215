"""CT and BPSEQ: a line for each base, with the number of its partner or 0.

CT:    9 ENERGY = -1.2 hairpin    BPSEQ:    1 G 9
       1 G 0 2 9 1                          2 G 8
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from graphstore.errors import InputError
from graphstore.formats.context import Context, Origin, quoted
from graphstore.formats.files import InputFile
from graphstore.formats.rna_records import rna_record
from graphstore.graphs.graph import Record, Value
from graphstore.graphs.rna import structure_of

_INDEX_AND_BASE = r"(?P<index>\d{1,9})\s+(?P<base>[^\s\d])\s+"
CT_BASE = re.compile(_INDEX_AND_BASE + r"\d+\s+\d+\s+(?P<partner>\d{1,9})(\s+-?\d+.*)?")
BPSEQ_BASE = re.compile(_INDEX_AND_BASE + r"(?P<partner>\d{1,9})")
_CT_TITLE = re.compile(
    r"(?P<length>\d{1,9})(\s+(energy|dG)\s*=\s*(?P<energy>\S+)(\s+\[initially[^]]*])?)?"
    r"(\s+(?P<name>.*))?",
    re.IGNORECASE,
)


@dataclass
class _Draft:
    line: int
    fields: dict[str, Value]
    length: int | None = None
    bases: list[str] = field(default_factory=list)
    partners: list[int] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    def add(self, match: re.Match[str], file: InputFile, number: int) -> None:
        if int(match["index"]) != len(self.bases) + 1:
            raise file.error(number, f"expected base {len(self.bases) + 1}, not {match['index']}.")
        self.bases.append(match["base"])
        self.partners.append(int(match["partner"]))
        self.lines.append(number)


def read_ct(file: InputFile, context: Context) -> Iterator[Record]:
    for row, draft in enumerate(_ct_drafts(file), 1):
        yield _record(draft, file, row, context)


def read_bpseq(file: InputFile, context: Context) -> Iterator[Record]:
    for row, draft in enumerate(_bpseq_drafts(file), 1):
        yield _record(draft, file, row, context)


def _ct_drafts(file: InputFile) -> Iterator[_Draft]:
    draft = None
    for number, line in file.lines():
        line = line.strip()
        if not line or line.startswith(("#", ";")):
            continue
        base = CT_BASE.fullmatch(line)
        if draft is not None:
            if base is None:
                raise file.error(number, f"expected the six columns of a base, not {quoted(line)}.")
            draft.add(base, file, number)
        elif base is None and (title := _CT_TITLE.fullmatch(line)):
            fields = {"id": title["name"] or "", "energy": title["energy"] or ""}
            draft = _Draft(number, dict(fields), int(title["length"]))
        elif base is not None or not re.match(r"[\w ]+:|Citation", line):
            raise file.error(number, f"expected a title with the length, not {quoted(line)}.")
        if draft is not None and len(draft.bases) == draft.length:
            yield draft
            draft = None
    if draft is not None:
        raise file.error(
            draft.line, f"the title promises {draft.length} bases, but {len(draft.bases)} follow."
        )


def _bpseq_drafts(file: InputFile) -> Iterator[_Draft]:
    draft = None
    fields: dict[str, Value] = {}
    for number, line in file.lines():
        line = line.strip()
        if base := BPSEQ_BASE.fullmatch(line):
            if draft is None or base["index"] == "1":
                if draft is not None:
                    yield draft
                draft, fields = _Draft(number, fields), {}
            draft.add(base, file, number)
        elif line[:1].isdecimal():
            raise file.error(
                number, f"expected a number, a base and a partner, not {quoted(line)}."
            )
        elif remark := re.fullmatch(r"#?\s*([\w ]{1,40}):\s+(.+)", line):
            fields[remark[1]] = remark[2]
    if draft is not None:
        yield draft


def _record(draft: _Draft, file: InputFile, row: int, context: Context) -> Record:
    partners = draft.partners
    for base, (partner, number) in enumerate(zip(partners, draft.lines, strict=True), 1):
        if partner and (partner == base or partners[partner - 1 : partner] != [base]):
            raise file.error(
                number, f"base {base} pairs with base {partner}, which does not pair with it."
            )
    pairs = [(i, partner - 1) for i, partner in enumerate(partners) if partner - 1 > i]
    fields = draft.fields | {"id": draft.fields.get("id") or file.stem}
    try:
        structure = structure_of(pairs, len(partners))
        return rna_record("".join(draft.bases), structure, fields, Origin(file.name, row), context)
    except InputError as error:
        raise file.error(draft.line, f"{error}.") from None
