"""NetworkX graphs, and GML, which NetworkX parses."""

import re
from collections.abc import Iterator

import networkx as nx

from graphstore.errors import InputError
from graphstore.formats import limits
from graphstore.formats.attributes import AttributedGraph
from graphstore.formats.context import Context, Origin
from graphstore.formats.files import InputFile

# What NetworkX's parsers raise on text that is not what they expect.
PARSE_ERRORS = (
    nx.NetworkXException, ValueError, TypeError, LookupError, AttributeError, RecursionError,
    OverflowError,
)  # fmt: skip


def from_networkx(graph: nx.Graph, origin: Origin) -> AttributedGraph:
    fields = dict(graph.graph)
    # GraphML's defaults, where NetworkX leaves them.
    vertex_default, edge_default = (
        default if isinstance(default := fields.pop(key, None), dict) else {}
        for key in ("node_default", "edge_default")
    )
    return AttributedGraph(
        {vertex: vertex_default | data for vertex, data in graph.nodes(data=True)},
        [(source, target, edge_default | data) for source, target, data in graph.edges(data=True)],
        fields,
        origin,
        graph.is_directed(),
    )


def read_gml(file: InputFile, context: Context) -> Iterator[AttributedGraph]:
    text = file.text()
    vertices, edges = (len(re.findall(rf"\b{part}\s*\[", text)) for part in ("node", "edge"))
    limits.check_size(vertices, edges // 2, file.name)  # before the slow parser
    if not re.search(r"\bmultigraph\s+1", text):  # or NetworkX refuses an edge that is repeated
        text = re.sub(r"\bmultigraph\s+0", "", text)
        text = re.sub(r"(?m)^([ \t]*graph\s*\[)", r"\1 multigraph 1 ", text, count=1)
    try:
        parsed = nx.parse_gml(text, label=None)
    except PARSE_ERRORS as error:
        cause = re.sub(r"at \((\d+), \d+\)", r"on line \1", str(error)[-200:])
        raise InputError(f"{file.name} is not valid GML: {cause}.") from error
    graph = from_networkx(parsed, Origin(file.name, 1))
    graph.fallback_id, graph.labels_may_be_names = file.stem, True
    yield graph
