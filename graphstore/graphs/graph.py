"""The labelled graph, and what an import knows about one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["molecule", "rna", "graph"]
Edge = tuple[int, int, str]
Value = str | int | float

# The miner keeps a vertex's position in 16 bits.
MAX_VERTICES = 65_535


@dataclass(slots=True)
class Graph:
    """A simple undirected graph with text labels.

    Edges hold positions in `vertex_labels`, each pair once and never a loop. `vertex_ids` are
    the user's own names for the vertices; None stands for "0", "1", and so on.
    """

    vertex_labels: Sequence[str]
    edges: Sequence[Edge]
    vertex_ids: Sequence[str] | None = None


@dataclass(slots=True)
class Record:
    """A graph with the user's words about it.

    `text` is the SMILES of a molecule, whose atoms RDKit numbers as the vertices are, or the
    dot-bracket structure of an RNA. A graph without a name is called by its `source_row`, and
    so are all those of a file whose names are ids (`name_is_id`) and are all the same.
    """

    graph: Graph
    kind: Kind = "graph"
    name: str | None = None
    name_is_id: bool = False
    class_name: str | None = None
    text: str | None = None
    properties: dict[str, Value] = field(default_factory=dict)
    source_file: str | None = None
    source_row: int = 0


@dataclass(slots=True)
class Skipped:
    """An entry of a file that gave no graph, such as a molecule that RDKit rejects."""

    source_file: str | None
    source_row: int
    text: str
    reason: str


def simple_graph(
    vertex_labels: Sequence[str], edges: Iterable[Edge], vertex_ids: Sequence[str] | None = None
) -> Graph:
    """Fold loops into their vertex's label, and parallel edges into one with all their labels.

    An edge that is repeated with the same label, in either direction, is one edge.
    """
    labels_by_pair: dict[tuple[int, int], set[str]] = {}
    for source, target, label in edges:
        pair = (source, target) if source <= target else (target, source)
        labels_by_pair.setdefault(pair, set()).add(label)
    folded = list(vertex_labels)
    simple = []
    for (source, target), labels in labels_by_pair.items():
        label = "|".join(sorted(labels))
        if source == target:
            folded[source] += f"+loop({label})"
        else:
            simple.append((source, target, label))
    return Graph(folded, simple, vertex_ids)
