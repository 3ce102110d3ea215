"""What every RNA format comes down to: a sequence, its base pairs and the user's fields."""

import subprocess
import sys
from collections.abc import Mapping

from graphstore.errors import InputError, import_extra
from graphstore.formats import limits
from graphstore.formats.context import Context, Origin
from graphstore.graphs.graph import Record, Value
from graphstore.graphs.rna import pairs_of, stem_graph, structure_of

_GAPS = "-._~"
_BASES = frozenset("ACGUTRYSWKMBDHVNXI")
# ViennaRNA is deaf to Ctrl-C, so a sequence that takes it seconds gets a process of its own.
_MOST_BASES_IN_PROCESS = 400
_FOLD = [sys.executable, "-P", "-c", "import RNA; print(RNA.fold(input())[0])"]


def rna_record(
    sequence: str, structure: str, fields: Mapping[str, Value], origin: Origin, context: Context
) -> Record:
    """The sequence may be empty, or have an alignment's gaps. Errors give the cause alone."""
    if sequence and len(sequence) != len(structure):
        raise InputError(
            f"the sequence has {len(sequence):,} bases but the structure has {len(structure):,}"
        )
    pairs = pairs_of(structure)
    if any(gap in sequence for gap in _GAPS):
        columns = [column for column, base in enumerate(sequence) if base not in _GAPS]
        position = {column: i for i, column in enumerate(columns)}
        pairs = [(position[i], position[j]) for i, j in pairs if i in position and j in position]
        sequence = without_gaps(sequence)
        structure = structure_of(pairs, len(sequence))
    elif not set(structure) <= set(".()[]{}<>") or "<" in structure:
        structure = structure_of(pairs, len(structure))
    graph = stem_graph(pairs, rich=context.options.labels == "rich")
    fields = {**fields, "sequence": sequence}
    return context.record(graph, fields, origin, "rna", structure)


def without_gaps(sequence: str) -> str:
    return "".join(base for base in sequence if base not in _GAPS)


def folded(sequence: str, context: Context) -> str:
    """The structure of least free energy of a sequence without gaps."""
    if not context.options.fold:
        raise InputError("there is no structure. Add one, or give --fold to predict it")
    if strange := set(sequence.upper()) - _BASES:
        raise InputError(f"{min(strange)!r} is not a base, so the sequence cannot be folded")
    if len(sequence) > limits.MAX_FOLDED_BASES:
        raise InputError(
            f"the sequence is past the limit of {limits.MAX_FOLDED_BASES:,} bases for --fold. "
            "Fold it with RNAfold and import the result"
        )
    context.note("Sequences without a structure were folded with ViennaRNA (least free energy).")
    vienna = import_extra("RNA", "rna", "--fold")
    bases = sequence.upper().replace("T", "U")
    if len(bases) > _MOST_BASES_IN_PROCESS:
        try:
            return subprocess.check_output(_FOLD, input=bases, text=True).strip()
        except subprocess.CalledProcessError as error:
            raise InputError(f"ViennaRNA ended with status {error.returncode}") from error
    return str(vienna.fold(bases)[0]) if bases else ""
