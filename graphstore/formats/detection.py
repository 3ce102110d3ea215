"""Tell formats apart: by content where it is unmistakable, else by name, else by likeness."""

import re

from graphstore.formats import edge_list, smiles_table
from graphstore.formats.files import InputFile
from graphstore.formats.options import ReadOptions
from graphstore.formats.pair_tables import BPSEQ_BASE, CT_BASE

_SUFFIXES = {
    "gspan": ".gspan .gsp .lg",
    "csv": ".csv .tsv .tab",
    "smiles": ".smi .smiles .ism .can .cxsmiles",
    "sdf": ".sdf .sd .mol .mdl",
    "dot-bracket": ".dbn .dot-bracket .vienna .fold .fa .fasta .fna .fas",
    "ct": ".ct",
    "bpseq": ".bpseq",
    "stockholm": ".sto .stk .sth .stockholm",
    "graphml": ".graphml",
    "gml": ".gml",
    "json": ".json",
    "jsonl": ".jsonl .ndjson",
}
_FORMAT_OF_SUFFIX = {s: name for name, suffixes in _SUFFIXES.items() for s in suffixes.split()}
_GSPAN_LINE = re.compile(r"t\s*#.*|t(\s+-?\d+)+|v\s+\d+(\s.*)?", re.IGNORECASE)
_RNA_SEQUENCE = re.compile(r"[ACGUTN]{8,}", re.IGNORECASE)
_RNA_STRUCTURE = re.compile(r"[][(){}<>.]{4,}(\s.*)?")
_SMILES_HEADER = re.compile(r"#?\s*(canonical_|isomeric_)?smiles( [^,;\t|]*)?", re.IGNORECASE)


def detect(file: InputFile, options: ReadOptions) -> str | None:
    by_name = _FORMAT_OF_SUFFIX.get(file.unpacked_path.suffix.lower())
    head = file.head()
    if by_name in ("json", "jsonl") and head:
        return "jsonl" if by_name == "jsonl" and head[0][0] != "[" else _json_flavour(head)
    if by_name == "csv":
        return _table_flavour(file, options) or "csv"
    if by_name == "smiles":
        return _smiles_flavour(file, head, options)
    if by_name is not None or not head:
        return by_name
    if by_signature := _by_signature(head):
        return by_signature
    if any("\0" in line for line in head) and file.found:
        return None
    if _SMILES_HEADER.fullmatch(head[0]):
        return "smiles"
    return _table_flavour(file, options) or _by_likeness(head)


def _by_signature(head: list[str]) -> str | None:
    content = [line for line in head if not line.startswith(("#", "%", ";", "//"))] or [""]
    if head[0].startswith("# STOCKHOLM"):
        return "stockholm"
    if head[0].startswith("<") and any("<graphml" in line for line in head):
        return "graphml"
    if re.match(r'\{\s*("|$)|\[\s*(\{|$)', head[0]):
        return _json_flavour(head)
    if any(line.endswith(("V2000", "V3000")) or line == "M  END" for line in head):
        return "sdf"
    if _GSPAN_LINE.fullmatch(content[0]):
        return "gspan"
    if re.search(r"(?m)^graph\s*\[", "\n".join(content[:5])):
        return "gml"
    if content[0].startswith(">") or any(map(_RNA_STRUCTURE.fullmatch, content[:20])):
        return "dot-bracket"
    for name, base in (("ct", CT_BASE), ("bpseq", BPSEQ_BASE)):
        if [m["index"] for line in content if (m := base.fullmatch(line))][:2] == ["1", "2"]:
            return name
    return None


def _json_flavour(head: list[str]) -> str:
    """Each is often given the other's suffix."""
    lines = [line for line in head if line.startswith("{") and '"nodes"' in line]
    return "jsonl" if len(lines) > 1 and lines[0] is head[0] else "json"


def _table_flavour(file: InputFile, options: ReadOptions) -> str | None:
    if smiles_table.has_header(file, options.smiles_column):
        return "csv"
    return "edge-list" if edge_list.find_table(file) else None


def _smiles_flavour(file: InputFile, head: list[str], options: ReadOptions) -> str:
    """A .smi file is a table if its SMILES do not come first, or commas follow them."""
    first = next((line for line in head if not line.startswith("#")), "C").split()[0]
    is_list = _SMILES_HEADER.fullmatch(first) or smiles_table.SMILES_SHAPE.fullmatch(first)
    if not is_list and ("," in first or smiles_table.has_header(file, options.smiles_column)):
        return "csv"
    return "smiles"


def _by_likeness(head: list[str]) -> str | None:
    lines = [line for line in head if not line.startswith("#")]
    if lines and all(map(_RNA_SEQUENCE.fullmatch, lines)) and re.search("[AGUT]", lines[0].upper()):
        return "dot-bracket"
    for name, separator in (("smiles", r"\s"), ("csv", "[,;\t|]")):
        cells = [re.split(separator, line)[: 1 if name == "smiles" else None] for line in lines]
        alike = sum(any(map(_is_like_smiles, row)) for row in cells)
        if 2 * alike > len(lines):
            return name
    return None


def _is_like_smiles(cell: str) -> bool:
    return len(cell) > 1 and smiles_table.SMILES_SHAPE.fullmatch(cell) is not None
