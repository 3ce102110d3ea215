"""gSpan and Gaston text.

t # 0 active
v 0 C
v 1 O
e 0 1 double
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TextIO

from graphstore.errors import InputError
from graphstore.formats import limits
from graphstore.formats.context import Context, Origin, quoted
from graphstore.formats.files import InputFile
from graphstore.graphs.graph import MAX_VERTICES, Graph, Record, Value, simple_graph

# Comments, and what miners add to the patterns that they print.
_IGNORED = ("#", "%", "//", "x ", "x:", "parent ", "support:", "where:", "---")


@dataclass
class _Draft:
    line: int
    fields: dict[str, Value]
    positions: dict[str, int] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    edges: list[tuple[str, str, str, int]] = field(default_factory=list)


def read(file: InputFile, context: Context) -> Iterator[Record]:
    drafts = (d for d in _drafts(file) if d.labels or d.edges or d.fields.get("id") != "-1")
    for row, draft in enumerate(drafts, 1):
        yield context.record(_graph(draft, file), draft.fields, Origin(file.name, row))


def _drafts(file: InputFile) -> Iterator[_Draft]:
    draft = None
    for number, line in file.lines():
        words = line.split()
        tag = words[0].lower() if words else ""
        if tag in ("v", "e"):
            draft = draft or _Draft(number, {})  # a file of one graph may lack the t line
            _add(draft, tag, words, file, number)
        elif tag == "t" or tag.startswith("t#"):
            if draft is not None:
                yield draft
            draft = _Draft(number, _fields(line.strip()[1:].lstrip().removeprefix("#").split()))
        elif words and not (" ".join(words).lower() + " ").startswith(_IGNORED):
            raise file.error(number, f"expected a t, v or e line, not {quoted(line)}.")
    if draft is not None:
        yield draft


def _add(draft: _Draft, tag: str, words: list[str], file: InputFile, number: int) -> None:
    if tag == "e":
        if len(words) < 3:
            raise file.error(number, "an edge needs two vertices: e FROM TO LABEL.")
        draft.edges.append((words[1], words[2], " ".join(words[3:]), number))
    elif len(words) < 2:
        raise file.error(number, "a vertex needs an id: v ID LABEL.")
    elif words[1] in draft.positions:
        raise file.error(
            number, f"vertex {words[1]} is declared twice in one graph. Is a t line missing?"
        )
    else:
        draft.positions[words[1]] = len(draft.labels)
        draft.labels.append(" ".join(words[2:]))
    # An edge may be listed both ways.
    if len(draft.labels) > MAX_VERTICES or len(draft.edges) > 2 * limits.MAX_EDGES:
        limits.check_size(len(draft.labels), len(draft.edges), f"{file.name}, line {draft.line}")


def _fields(words: list[str]) -> dict[str, Value]:
    """The words after "t #": an id, a class, a comment, and "* SUPPORT"."""
    support: dict[str, Value] = {}
    if len(words) >= 3 and words[-2] == "*":
        words, support = words[:-2], {"support": words[-1]}
    values = [*words[:2], " ".join(words[2:])]
    return {k: v for k, v in zip(("id", "class", "comment"), values, strict=False) if v} | support


def _graph(draft: _Draft, file: InputFile) -> Graph:
    positions = draft.positions
    edges = []
    for source, target, label, number in draft.edges:
        if source not in positions or target not in positions:
            missing = target if source in positions else source
            raise file.error(
                number, f"the edge names vertex {missing}, for which its graph has no v line."
            )
        edges.append((positions[source], positions[target], label))
    return simple_graph(draft.labels, edges, list(positions))


def write(records: Iterable[Record], out: TextIO) -> None:
    for index, record in enumerate(records):
        graph = record.graph
        lines = [_title(record, index)]
        lines += [f"v {i}{_label(label)}" for i, label in enumerate(graph.vertex_labels)]
        lines += [f"e {source} {target}{_label(label)}" for source, target, label in graph.edges]
        out.write("".join(lines))


def _title(record: Record, index: int) -> str:
    name = "_".join((record.name or "").split())
    words = ["t #", name if name not in ("", "-1") else str(index)]
    if record.class_name:
        words.append("_".join(record.class_name.split()))
    if isinstance(support := record.properties.get("support"), int):
        words.append(f"* {support}")
    return " ".join(words) + "\n"


@lru_cache(maxsize=2**14)
def _label(label: str) -> str:
    """The end of a v or e line."""
    if " ".join(label.split()) != label:
        raise InputError(
            f"gSpan text cannot hold the white space in the label {label!r}. "
            "Export to JSON lines or GraphML."
        )
    return f" {label}\n" if label else "\n"
