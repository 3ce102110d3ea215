"""Node-link JSON, as NetworkX and D3 write it: one graph, a list of them, or one on each line.

{"graph": {"name": "a"}, "nodes": [{"id": 0, "label": "C"}], "edges": []}

It is read without NetworkX, which invents a vertex for an edge that names a missing one.
"""

import json
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, TextIO

from graphstore.errors import InputError
from graphstore.formats import exported
from graphstore.formats.attributes import AttributedGraph, Attributes
from graphstore.formats.context import Context, Origin, quoted
from graphstore.formats.files import InputFile
from graphstore.graphs.graph import Record

_STRUCTURAL_KEYS = ("nodes", "edges", "links", "graph", "directed", "multigraph")


def read_json(file: InputFile, context: Context) -> Iterator[AttributedGraph]:
    document = _parse(file.text(), file, 1)
    if isinstance(document, dict) and "nodes" not in document:
        document = document.get("graphs", document)
    if isinstance(document, list):
        for row, item in enumerate(document, 1):
            yield _graph(item, Origin(file.name, row))
    else:
        graph = _graph(document, Origin(file.name, 1))
        graph.fallback_id = file.stem
        yield graph


def read_jsonl(file: InputFile, context: Context) -> Iterator[AttributedGraph]:
    lines = ((number, line) for number, line in file.lines() if not line.isspace() and line)
    for row, (number, line) in enumerate(lines, 1):
        yield _graph(_parse(line.rstrip(), file, number), Origin(file.name, row, number))


def _parse(text: str, file: InputFile, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON ({error.msg}, column {error.colno})."
        raise file.error(first_line + error.lineno - 1, cause) from error
    except (RecursionError, ValueError) as error:
        raise file.error(
            first_line, "the JSON is nested too deep, or a number is too long."
        ) from error


def _graph(data: Any, origin: Origin) -> AttributedGraph:
    is_graph = isinstance(data, dict) and isinstance(data.get("nodes"), list)
    links = data.get("edges", data.get("links")) if is_graph else None
    if not isinstance(links, list):
        raise InputError(
            f'{origin}: expected a node-link graph, with a list "nodes" and a list "edges" or '
            '"links". networkx.node_link_data writes one.'
        )
    vertices = _vertices(data["nodes"], origin)
    edges = [_edge(link, origin) for link in links]
    if not any(isinstance(node, dict) and "id" in node for node in data["nodes"]):
        vertices, edges = _by_name(vertices, edges)
    fields = {key: value for key, value in data.items() if key not in _STRUCTURAL_KEYS}
    if isinstance(data.get("graph"), dict):
        fields |= data["graph"]
    return AttributedGraph(vertices, edges, fields, origin, data.get("directed") is True)


def _vertices(nodes: list[Any], origin: Origin) -> dict[Hashable, Attributes]:
    vertices: dict[Hashable, Attributes] = {}
    for position, node in enumerate(nodes):
        attributes = dict(node) if isinstance(node, dict) else {"id": node}
        id_ = _hashable(attributes.pop("id", position))
        if id_ in vertices:
            raise InputError(f"{origin}: the vertex {quoted(str(id_))} is listed twice.")
        vertices[id_] = attributes
    return vertices


Edges = list[tuple[Hashable, Hashable, Attributes]]


def _by_name(
    vertices: dict[Hashable, Attributes], edges: Edges
) -> tuple[dict[Hashable, Attributes], Edges]:
    """Without ids, D3's edges give either a vertex's position or its name."""
    named = {_hashable(attributes.get("name")): attributes for attributes in vertices.values()}
    if len(named) == len(vertices) and any(isinstance(source, str) for source, _, _ in edges):
        return named, edges
    return vertices, edges


def _edge(link: Any, origin: Origin) -> tuple[Hashable, Hashable, Attributes]:
    if isinstance(link, list) and len(link) == 2:
        link = {"source": link[0], "target": link[1]}
    if not (isinstance(link, dict) and "source" in link and "target" in link):
        raise InputError(f'{origin}: the edge {quoted(str(link))} needs a "source" and a "target".')
    attributes = {k: v for k, v in link.items() if k not in ("source", "target", "key")}
    return _hashable(link["source"]), _hashable(link["target"]), attributes


def _hashable(id_: Any) -> Hashable:
    return json.dumps(id_) if isinstance(id_, list | dict) else id_


def write_jsonl(records: Iterable[Record], out: TextIO) -> None:
    for record in records:
        graph, ids = record.graph, exported.vertex_ids(record.graph)
        data = {
            "directed": False,
            "multigraph": False,
            "graph": exported.fields_of(record),
            "nodes": [
                {"id": ids[i], "label": label} for i, label in enumerate(graph.vertex_labels)
            ],
            "edges": [{"source": ids[a], "target": ids[b], "label": x} for a, b, x in graph.edges],
        }
        out.write(json.dumps(data, separators=(",", ":")) + "\n")
