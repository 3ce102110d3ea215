"""A table with a row for each edge and a column that says which graph it is in.

graph,source,target,label,source_label,target_label
g1,a,b,double,C,O
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from graphstore.errors import InputError
from graphstore.formats import tables
from graphstore.formats.attributes import AttributedGraph
from graphstore.formats.context import (
    Context,
    Origin,
    as_value,
    find_column,
    first_match,
    is_naming_column,
    plain_name,
    quoted,
)
from graphstore.formats.files import InputFile
from graphstore.formats.tables import Table

_GRAPH = ("(graph|network)(id|index|no|number)?|gid", "(graph|network)name")
_ENDS = (
    ("source", "target"), ("from", "to"), ("src", "dst"), ("src", "tgt"), ("u", "v"),
    ("node1", "node2"), ("vertex1", "vertex2"), ("nodea", "nodeb"), ("source", "destination"),
)  # fmt: skip
_EDGE_ATTRIBUTES = ("edge.*|bond.*|label|type|weight|kind|order|relation",)


class _End(NamedTuple):
    column: str
    attributes: dict[str, str]  # from a column such as "source_label" to "label"


def find_table(file: InputFile) -> Table | None:
    return tables.find_table(file, lambda cells: int(_ends(cells) is not None))


def read(file: InputFile, context: Context) -> Iterator[AttributedGraph]:
    table = find_table(file)
    ends = _ends(table.columns) if table else None
    if table is None or ends is None:
        raise InputError(f"{file.name}: an edge list needs a header with graph, source and target.")
    graph_column = first_match(table.columns, _GRAPH)
    if graph_column is None:
        raise InputError(
            f"{file.name} lists edges but not their graphs. Add a column called graph."
        )
    rows: dict[str, list[tuple[int, dict[str, str]]]] = {}  # a graph's rows may be anywhere
    for number, cells in table.rows():
        if not cells[graph_column] or not any(cells[end.column] for end in ends):
            raise file.error(number, "the row needs a graph and at least one vertex.")
        rows.setdefault(cells[graph_column], []).append((number, cells))
    taken = {graph_column, *(c for end in ends for c in (end.column, *end.attributes))}
    others = [column for column in table.columns if column not in taken]
    of_graphs = [c for c in others if _describes_graphs(c, list(rows.values()), context)]
    layout = _Layout(table, ends, of_graphs, [c for c in others if c not in of_graphs], context)
    for row, (name, graph_rows) in enumerate(rows.items(), 1):
        graph = AttributedGraph({}, [], {"id": name}, Origin(file.name, row, graph_rows[0][0]))
        for number, cells in graph_rows:
            layout.add(graph, number, cells)
        yield graph


def _ends(columns: list[str]) -> list[_End] | None:
    for names in _ENDS:
        found = [first_match(columns, [f"{name}(id|node|vertex)?"]) for name in names]
        if found[0] and found[1]:
            return [_end(columns, found[0], names[0]), _end(columns, found[1], names[1])]
    return None


def _end(columns: list[str], column: str, prefix: str) -> _End:
    attributes = {
        other: other[len(prefix) :].lstrip(" _.-").lower() or other
        for other in columns
        if other != column
        and plain_name(other).startswith(prefix)
        and (len(prefix) > 2 or other[len(prefix) : len(prefix) + 1] in " _.-")
    }
    return _End(column, attributes)


def _describes_graphs(
    column: str, graphs: list[list[tuple[int, dict[str, str]]]], context: Context
) -> bool:
    options = context.options
    named = (options.class_column, options.name_column)
    if any(wanted and find_column([column], wanted) for wanted in named):
        return True
    if options.edge_label and find_column([column], options.edge_label):
        return False
    if is_naming_column(column) and plain_name(column) != "name":
        return True
    is_constant = all(len({cells[column] for _, cells in rows} - {""}) <= 1 for rows in graphs)
    return is_constant and not first_match([column], _EDGE_ATTRIBUTES)


class _Layout(NamedTuple):
    table: Table
    ends: list[_End]
    graph_columns: list[str]
    edge_columns: list[str]
    context: Context

    def add(self, graph: AttributedGraph, number: int, cells: dict[str, str]) -> None:
        fields = {column: self._number(cells[column]) for column in self.graph_columns}
        self._merge(graph.fields, fields, "the graph", number)
        vertices = [cells[end.column] for end in self.ends]
        for vertex, end in zip(vertices, self.ends, strict=True):
            if vertex:  # a row with one end gives a vertex and no edge
                attributes = {key: self._value(cells[c]) for c, key in end.attributes.items()}
                known = graph.vertices.setdefault(vertex, {})
                self._merge(known, attributes, f"vertex {quoted(vertex)}", number)
        if all(vertices):
            attributes = {c: self._value(cells[c]) for c in self.edge_columns if cells[c]}
            graph.edges.append((vertices[0], vertices[1], attributes))

    def _number(self, cell: str) -> str:
        return self.table.plain_number(cell, self.context)

    def _value(self, cell: str) -> Any:
        return as_value(self._number(cell))

    def _merge(self, known: Any, new: dict[str, Any], owner: str, number: int) -> None:
        for key, value in new.items():
            if value != "" and known.setdefault(key, value) != value:
                raise self.table.file.error(
                    number,
                    f"{key!r} of {owner} is {quoted(str(value))} here, but "
                    f"{quoted(str(known[key]))} on an earlier row.",
                )
