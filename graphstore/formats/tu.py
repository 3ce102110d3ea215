"""TU datasets: NAME_A.txt lists the edges of all graphs, NAME_graph_indicator.txt the graph of
each vertex, and optional files give one label per vertex, edge or graph."""

import re
import sys
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping

from graphstore.errors import InputError
from graphstore.formats import limits
from graphstore.formats.context import Context, Origin, quoted
from graphstore.formats.files import InputFile
from graphstore.graphs.graph import Record, Value, simple_graph

PART = re.compile(
    r"(?P<dataset>.*)_(?P<part>A|graph_indicator|(node|edge|graph)_(labels|attributes))"
    r"\.txt(\.gz)?",
    re.IGNORECASE,
)
_CELL = re.compile(r'[^\s,;"]+')
Parts = Mapping[str, InputFile]  # by the part's name in lower case


def read(dataset: str, parts: Parts, context: Context) -> Iterator[Record]:
    for part in ("A", "graph_indicator"):
        if part.lower() not in parts:
            raise InputError(f"{dataset}_{part}.txt is missing, and a TU dataset needs it.")
    for part in ("node_attributes", "edge_attributes"):
        if part in parts:
            context.note(f"The continuous attributes in {parts[part].name} are not used.")
    graph_of = array("q", (n for _, (n,) in _numbers(parts["graph_indicator"], 1)))
    members = _members(graph_of, parts["graph_indicator"])
    ends, edges_of = _edges(parts["a"], graph_of)
    vertex_labels = _labels(parts.get("node_labels"), len(graph_of), "vertices")
    edge_labels = _labels(parts.get("edge_labels"), len(ends) // 2, "edges")
    for row, (graph_id, fields) in enumerate(_graph_fields(parts, sorted(members)).items(), 1):
        position = {vertex: i for i, vertex in enumerate(members.get(graph_id, ()))}
        edges = [
            (position[ends[2 * e]], position[ends[2 * e + 1]], edge_labels[e])
            for e in edges_of.get(graph_id, ())
        ]
        if {(a, b) for a, b, _ in edges} != {(b, a) for a, b, _ in edges}:
            context.note("Edges that are listed in one direction only are read as undirected.")
        labels = [vertex_labels[vertex] for vertex in position]
        graph = simple_graph(labels, edges, [str(vertex + 1) for vertex in position])
        yield context.record(graph, fields, Origin(dataset, row))


def _cells(file: InputFile) -> Iterator[tuple[int, list[str]]]:
    for number, line in file.lines():
        if cells := _CELL.findall(line):
            yield number, cells


def _numbers(file: InputFile, count: int) -> Iterator[tuple[int, list[int]]]:
    for number, cells in _cells(file):
        try:
            values = list(map(_whole_number, cells))
        except ValueError:
            values = []
        if len(values) != count:
            expected = "two vertex numbers" if count == 2 else "a graph number"
            raise file.error(number, f"expected {expected}, not {quoted(' '.join(cells))}.")
        yield number, values


def _whole_number(cell: str) -> int:
    value = float(cell)  # numpy.savetxt writes 1 as 1.000000000000000000e+00
    if not (value.is_integer() and 0 <= value < 2**53):
        raise ValueError(cell)
    return int(value)


def _members(graph_of: "array[int]", file: InputFile) -> dict[int, "array[int]"]:
    members: dict[int, array[int]] = defaultdict(lambda: array("q"))
    for vertex, graph_id in enumerate(graph_of):
        members[graph_id].append(vertex)
    for graph_id, vertices in members.items():
        limits.check_size(len(vertices), 0, f"{file.name}, graph {graph_id}")
    return members


def _edges(file: InputFile, graph_of: "array[int]") -> tuple["array[int]", dict[int, "array[int]"]]:
    """Both ends of every edge, from 0, and each graph's edges, which may lie apart."""
    ends = array("q")
    edges_of: dict[int, array[int]] = defaultdict(lambda: array("q"))
    for edge, (number, pair) in enumerate(_numbers(file, 2)):
        for vertex in pair:
            if not 1 <= vertex <= len(graph_of):
                raise file.error(
                    number,
                    f"there is no vertex {vertex}: the graph indicator lists 1 to {len(graph_of)}.",
                )
            ends.append(vertex - 1)
        first, second = graph_of[pair[0] - 1], graph_of[pair[1] - 1]
        if first != second:
            raise file.error(
                number,
                f"the edge {pair[0]}, {pair[1]} joins two graphs, {first} and {second}. "
                "Vertex numbers must run on through all graphs, and not restart in each.",
            )
        edges_of[first].append(edge)
    return ends, edges_of


def _rows(file: InputFile) -> list[str]:
    """Several columns form one label."""
    return [sys.intern(",".join(cells)) for _, cells in _cells(file)]


def _labels(file: InputFile | None, count: int, things: str) -> list[str]:
    labels = [""] * count if file is None else _rows(file)
    if file is not None and len(labels) != count:
        raise InputError(
            f"{file.name} has {len(labels):,} lines for {count:,} {things}. "
            "It needs one for each, and no header."
        )
    return labels


def _graph_fields(parts: Parts, graph_ids: list[int]) -> dict[int, dict[str, Value]]:
    files = {"class": parts.get("graph_labels"), "attributes": parts.get("graph_attributes")}
    given = {key: file for key, file in files.items() if file is not None}
    # A graph without vertices shows as a gap in the indicator, but has its line in these files.
    if given and graph_ids and graph_ids[0] > 0:
        lines = len(_rows(next(iter(given.values()))))
        if lines == graph_ids[-1]:
            graph_ids = list(range(1, lines + 1))
    columns = {key: _labels(file, len(graph_ids), "graphs") for key, file in given.items()}
    return {
        graph_id: {"id": str(graph_id), **{key: values[i] for key, values in columns.items()}}
        for i, graph_id in enumerate(graph_ids)
    }
