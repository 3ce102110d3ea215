"""GraphML, with any number of graphs in a file, read and written one graph at a time."""

import re
import shutil
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TextIO
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

from graphstore.errors import InputError
from graphstore.formats import exported, limits
from graphstore.formats.attributes import AttributedGraph
from graphstore.formats.context import Context, Origin, quoted
from graphstore.formats.files import InputFile
from graphstore.graphs.graph import Record

_NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read(file: InputFile, context: Context) -> Iterator[AttributedGraph]:
    graphs = (
        _graph(root, element, Origin(file.name, row))
        for row, (root, element) in enumerate(_graph_elements(file), 1)
    )
    first = list(islice(graphs, 2))
    if len(first) == 1 and first[0].fallback_id in (None, "G"):  # most writers' stock id
        first[0].fallback_id = file.stem
    yield from chain(first, graphs)


def _graph_elements(file: InputFile) -> Iterator[tuple[ElementTree.Element, ElementTree.Element]]:
    """Each top-level graph, with the root that holds the keys."""
    path: list[ElementTree.Element] = []
    counts: Counter[str] = Counter()
    node, edge = _tag("node"), _tag("edge")
    for event, element in _events(file):
        if event == "start":
            if not element.tag.startswith("{"):
                element.tag = _tag(element.tag)
            path.append(element)
            counts[element.tag] += 1
            limits.check_size(counts[node], counts[edge] // 2, file.name)
            continue
        path.pop()
        if len(path) == 1 and element.tag == _tag("graph"):
            yield path[0], element
            path[0].remove(element)
            counts.clear()


def _events(file: InputFile) -> Iterator[tuple[str, ElementTree.Element]]:
    with file.open() as stream:  # as bytes: XML declares its own encoding
        try:
            yield from ElementTree.iterparse(stream, events=("start", "end"))
        except InputError:
            raise
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise InputError(f"{file.name} is not valid XML: {error}.") from error


def _tag(name: str) -> str:
    return f"{{{_NAMESPACE}}}{name}"


def _graph(
    root: ElementTree.Element, element: ElementTree.Element, origin: Origin
) -> AttributedGraph:
    from networkx.readwrite.graphml import GraphMLReader

    from graphstore.formats.networkx_graphs import PARSE_ERRORS, from_networkx

    _check_vertices(element, origin)
    keys = ElementTree.Element(root.tag)
    keys.extend(root.iterfind(_tag("key")))
    for key in keys:
        if "yfiles.type" not in key.attrib:
            key.attrib.setdefault("attr.name", key.get("id", ""))
    for edge in element.iter(_tag("edge")):
        edge.attrib.pop("id", None)  # parallel edges with one id would replace each other
    reader = GraphMLReader(force_multigraph=True)
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = reader.make_graph(element, *reader.find_graphml_keys(keys))
    except PARSE_ERRORS as error:
        raise InputError(f"{origin}: not valid GraphML ({str(error)[:200]}).") from error
    graph = from_networkx(parsed, origin)
    graph.fallback_id = element.get("id")
    return graph


def _check_vertices(element: ElementTree.Element, origin: Origin) -> None:
    """NetworkX would merge repeated vertices and invent missing ones."""
    declared = set()
    for vertex in element.iter(_tag("node")):
        if vertex.get("id") is None or vertex.get("id") in declared:
            raise InputError(
                f"{origin}: the vertex id {vertex.get('id')!r} is missing or repeated."
            )
        declared.add(vertex.get("id"))
        if vertex.find(_tag("graph")) is not None and vertex.get("yfiles.foldertype") != "group":
            raise InputError(f"{origin}: a vertex holds a nested graph. Flatten it first.")
    for edge in element.iter(_tag("edge")):
        for end in (edge.get("source"), edge.get("target")):
            if end not in declared:
                raise InputError(
                    f"{origin}: an edge names vertex {quoted(str(end))}, which is not listed."
                )


def write(records: Iterable[Record], out: TextIO) -> None:
    keys: dict[tuple[str, str], str] = {}
    # Keys precede the graphs, but are known only after the last of them.
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as body:
        for record in records:
            body.write(_checked("".join(_graph_lines(record, keys))))
        out.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="{_NAMESPACE}">\n')
        for part in ("node", "edge"):
            out.write(f'<key id="{part}" for="{part}" attr.name="label" attr.type="string"/>\n')
        for (name, type_), id_ in keys.items():
            name = _checked(quoteattr(name))
            out.write(f'<key id="{id_}" for="graph" attr.name={name} attr.type="{type_}"/>\n')
        body.seek(0)
        shutil.copyfileobj(body, out)
    out.write("</graphml>\n")


def _graph_lines(record: Record, keys: dict[tuple[str, str], str]) -> Iterator[str]:
    yield '<graph edgedefault="undirected">\n'
    for name, value in exported.fields_of(record).items():
        type_ = {int: "long", float: "double"}.get(type(value), "string")
        yield f" {_data(keys.setdefault((name, type_), f'g{len(keys)}'), str(value))}\n"
    ids = [quoteattr(id_) for id_ in exported.vertex_ids(record.graph)]
    for id_, label in zip(ids, record.graph.vertex_labels, strict=True):
        yield f" <node id={id_}>{_data('node', label)}</node>\n"
    for a, b, label in record.graph.edges:
        yield f" <edge source={ids[a]} target={ids[b]}>{_data('edge', label)}</edge>\n"
    yield "</graph>\n"


def _data(key: str, text: str) -> str:
    text = escape(text, {"\r": "&#13;"})
    return f'<data key="{key}">{text}</data>'


def _checked(xml: str) -> str:
    if character := _NOT_XML.search(xml):
        raise InputError(
            f"GraphML cannot hold the character {character[0]!r}. Export to JSON lines."
        )
    return xml
