"""The graph attributes with which GraphML and JSON lines carry a whole record."""

from collections.abc import Mapping
from typing import Any, cast, get_args

from graphstore.errors import InputError
from graphstore.formats.context import Context, Origin
from graphstore.graphs.chemistry import parse_rich_atom_label
from graphstore.graphs.graph import Graph, Kind, Record, Value
from graphstore.graphs.rna import pairs_of, stem_graph

_KIND = "graphstore_kind"
_TEXT = "graphstore_text"
_ESCAPE = "graphstore_property_"  # for a property that is called like one of the others


def fields_of(record: Record) -> dict[str, Value]:
    own = {"name": record.name, "class": record.class_name, _KIND: record.kind, _TEXT: record.text}
    return {key: value for key, value in own.items() if value is not None} | {
        _ESCAPE + key if key in own or key.startswith(_ESCAPE) else key: value
        for key, value in record.properties.items()
    }


def vertex_ids(graph: Graph) -> list[str]:
    ids = graph.vertex_ids
    if ids is None or len(set(ids)) < len(ids):
        return [str(position) for position in range(len(graph.vertex_labels))]
    return list(ids)


def is_exported(fields: Mapping[Any, Any]) -> bool:
    return isinstance(fields.get(_KIND), str) and fields[_KIND] in get_args(Kind)


class Restorer:
    """Turns exported graphs back into records, with no guessing and no RDKit."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._styles: set[str] = set()

    def record(self, graph: Graph, fields: dict[str, Value], origin: Origin) -> Record:
        kind = cast(Kind, fields.pop(_KIND))
        text = str(fields.pop(_TEXT, "")) or None
        try:
            graph = self._restyled(graph, kind, text)
        except ValueError as error:
            raise InputError(f"{origin}: marked as {kind}, but {error}.") from None
        options = self._context.options
        record = Record(graph, kind, text=text, source_file=origin.file, source_row=origin.row)
        if options.name_column or options.class_column:
            record = self._context.record(graph, fields, origin, kind, text)
        name, class_name = (str(fields.pop(key, "")) or None for key in ("name", "class"))
        if not options.name_column:
            record.name, record.name_is_id = name, False
        if not options.class_column:
            record.class_name = class_name
        record.properties = {k.removeprefix(_ESCAPE): v for k, v in fields.items() if v != ""}
        return record

    def finish(self) -> None:
        if self._styles == {"plain"} and self._context.options.labels == "rich":
            self._context.choices["labels"] = "plain"
            self._context.note("The graphs were exported with plain labels, and keep them.")

    def _restyled(self, graph: Graph, kind: Kind, text: str | None) -> Graph:
        """Rich labels can be made plain."""
        if kind == "molecule":
            elements = [parse_rich_atom_label(label).element for label in graph.vertex_labels]
            plain = Graph(elements, graph.edges, graph.vertex_ids)
        elif kind == "rna" and text is not None:
            plain = stem_graph(pairs_of(text), rich=False)
        else:
            return graph
        if graph.vertex_labels:
            self._styles.add("plain" if plain.vertex_labels == graph.vertex_labels else "rich")
        return plain if self._context.options.labels == "plain" else graph
