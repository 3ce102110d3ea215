"""What an input may not exceed. docs/formats.md states each limit."""

from graphstore.errors import InputError
from graphstore.graphs.graph import MAX_VERTICES

MAX_EDGES = 2_000_000
MAX_LABEL_CHARACTERS = 1_000
MAX_LINE_CHARACTERS = 2**26
MAX_DOCUMENT_CHARACTERS = 2**29  # GML and JSON are parsed whole
MAX_SMILES_CHARACTERS = 20_000
MAX_MOLECULE_ATOMS = 5_000
MAX_FOLDED_BASES = 5_000  # folding takes cubic time

# Real graph files shrink 5 to 50 times; only a run of one repeated line shrinks far more.
MAX_UNPACKED_RATIO = 250
ALWAYS_UNPACKED_BYTES = 2**25


def check_size(vertices: int, edges: int, place: str) -> None:
    if vertices > MAX_VERTICES or edges > MAX_EDGES:
        what = f"{MAX_VERTICES:,} vertices" if vertices > MAX_VERTICES else f"{MAX_EDGES:,} edges"
        raise InputError(
            f"{place}: the graph is past the limit of {what}. graphstore clusters many small "
            "graphs: split this one, for example into neighbourhoods."
        )


def check_label(label: str, place: str) -> None:
    if len(label) > MAX_LABEL_CHARACTERS:
        raise InputError(
            f"{place}: the label {label[:20]!r}... is past the limit of "
            f"{MAX_LABEL_CHARACTERS:,} characters. Use shorter labels."
        )
