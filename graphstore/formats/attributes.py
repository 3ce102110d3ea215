"""Graphs whose vertices and edges carry attributes, and the choice of one as the label."""

import json
import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from numbers import Integral, Real
from typing import Any

from graphstore.errors import InputError
from graphstore.formats import exported, limits
from graphstore.formats.context import (
    Context,
    Origin,
    choices_among,
    find_column,
    first_match,
    plain_name,
    quoted,
)
from graphstore.formats.options import DEGREE, NO_LABEL
from graphstore.graphs.graph import Graph, Record, Value, simple_graph

Attributes = Mapping[Any, Any]

_SAMPLE_GRAPHS = 500
_MAX_GUESSED_VALUES = 32  # an attribute with no telling name and more values is no category
_LABEL_NAMES = {
    "vertex": ("(node|vertex)?labels?", "element|symbol|atom(type|symbol|icnum|icnumber)?|chem"),
    "edge": ("(edge|link)?labels?", "bond(type|order)?|order|valence|relation|interaction"),
}
_CATEGORY_NAMES = ("(node|vertex|edge)?(type|kind|category)",)
_NEVER_LABELS = ("(node|vertex|edge|shared)?(id|name|key|index)", "[xyz]|pos|position|graphics")


@dataclass
class AttributedGraph:
    vertices: dict[Hashable, Attributes]
    edges: list[tuple[Hashable, Hashable, Attributes]]
    fields: Attributes
    origin: Origin
    directed: bool = False
    fallback_id: str | None = None  # names the graph if none of its fields does
    labels_may_be_names: bool = False  # NetworkX writes a vertex's name as its GML label

    def attributes(self, part: str) -> Iterable[Attributes]:
        return self.vertices.values() if part == "vertex" else (edge[2] for edge in self.edges)


def label(graphs: Iterator[AttributedGraph], context: Context) -> Iterator[Record]:
    """Choose the label attributes from the first graphs, and apply them to all."""
    sample = list(islice(graphs, _SAMPLE_GRAPHS))
    choices = [_Choice(part, sample, context) for part in ("vertex", "edge")]
    restorer = exported.Restorer(context)
    for given in chain(sample, graphs):
        limits.check_size(len(given.vertices), len(given.edges) // 2, str(given.origin))
        if given.directed:
            context.note("The input is directed; the directions of its edges are dropped.")
        fields = {str(key): _field(value) for key, value in given.fields.items()}
        if exported.is_exported(fields):
            labels = [choice.exported_labels(given) for choice in choices]
            yield restorer.record(_graph(given, *labels), fields, given.origin)
            continue
        graph = _graph(given, *(choice.labels(given) for choice in choices))
        if given.labels_may_be_names and choices[0].key != "label" and _has_distinct_labels(given):
            graph.vertex_ids = [_text(vertex["label"]) for vertex in given.vertices.values()]
        record = context.record(graph, fields, given.origin)
        if record.name is None and given.fallback_id is not None:
            record.name, record.name_is_id = given.fallback_id, True
        yield record
    for choice in choices:
        choice.finish()
    restorer.finish()


def _graph(given: AttributedGraph, vertex_labels: list[str], edge_labels: list[str]) -> Graph:
    position = {vertex: i for i, vertex in enumerate(given.vertices)}
    edges = []
    for (source, target, _), edge_label in zip(given.edges, edge_labels, strict=True):
        if source not in position or target not in position:
            missing = quoted(str(target if source in position else source))
            raise InputError(
                f"{given.origin}: an edge names vertex {missing}, which is not listed."
            )
        edges.append((position[source], position[target], edge_label))
    return simple_graph(vertex_labels, edges, [_valid(str(vertex)) for vertex in position])


class _Choice:
    """The attribute that labels vertices, or edges."""

    def __init__(self, part: str, sample: list[AttributedGraph], context: Context) -> None:
        self.part = part
        self._context = context
        self._option = f"--{part}-label"
        self._wanted: str | None = getattr(context.resolved, f"{part}_label")
        self._seen: dict[Any, None] = {}
        self._items = self._missing = 0
        if self._wanted is None:
            sample = [graph for graph in sample if not exported.is_exported(graph.fields)]
        values = _values_by_key(a for graph in sample for a in graph.attributes(part))
        self._continuous = [key for key in values if any(map(_is_continuous, values[key]))]
        self.key: str | None = None
        if self._wanted is None:
            self.key = self._guess(values, sample)
        elif self._wanted not in (NO_LABEL, DEGREE):
            self.key = find_column(values, self._wanted) or self._wanted

    def labels(self, graph: AttributedGraph) -> list[str]:
        labels = []
        for attributes in graph.attributes(self.part):
            self._seen.update(dict.fromkeys(attributes))
            value = attributes.get(self.key)
            self._missing += value is None
            labels.append(_text(value))
        self._items += len(labels)
        return labels

    def exported_labels(self, graph: AttributedGraph) -> list[str]:
        """The labels that were written, unless the user names an attribute that is there too."""
        items = list(graph.attributes(self.part))
        if self._wanted is not None and any(self.key in attributes for attributes in items):
            return self.labels(graph)
        return [_text(attributes.get("label")) for attributes in items]

    def finish(self) -> None:
        if not self._items:
            return
        seen = [str(key) for key in self._seen]
        if self.key is not None and self.key not in seen:
            raise InputError(
                f"No {self.part} has the attribute {self.key!r} that {self._option} names. "
                + choices_among(seen)
            )
        if self._wanted is None:
            self._context.choices[f"{self.part}_label"] = self.key or NO_LABEL
        for line in self._notes([key for key in seen if key != self.key]):
            self._context.note(line)

    def _notes(self, unused: list[str]) -> Iterator[str]:
        title = self.part.capitalize()
        if self.key is not None and self._wanted is None:
            yield f"{title} labels come from {self.key!r}."
        if self.key in self._continuous:
            yield f"{self.key!r} is continuous: each value is a label. Consider binning it."
        if self.key is not None and self._missing:
            yield f"{title} labels are empty where {self.key!r} is missing ({self._missing:,})."
        if continuous := [key for key in unused if key in self._continuous]:
            yield f"Continuous {self.part} attributes are not used: {_listed(continuous)}."
        others = [key for key in unused if key not in self._continuous]
        if others and self._wanted is None:
            yield f"{title} attributes that {self._option} could choose: {_listed(others)}."

    def _guess(self, values: dict[str, list[Any]], sample: list[AttributedGraph]) -> str | None:
        keys = [
            k for k in values if k not in self._continuous and not first_match([k], _NEVER_LABELS)
        ]
        if self.part == "vertex" and "label" in keys and _labels_are_names(sample, len(keys) > 1):
            keys.remove("label")
        if named := first_match(keys, _LABEL_NAMES[self.part] + _CATEGORY_NAMES):
            return named
        keys = [key for key in keys if _is_category(key, values[key])]
        return keys[0] if len(keys) == 1 else None


def _values_by_key(items: Iterable[Attributes]) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = {}
    for attributes in items:
        for key, value in attributes.items():
            if isinstance(key, str) and value is not None:
                values.setdefault(key, []).append(value)
    return values


def _is_category(key: str, values: list[Any]) -> bool:
    distinct = len(set(map(_text, values)))
    is_id = plain_name(key).endswith("name") or key.lower().endswith("_id")
    return (
        distinct <= _MAX_GUESSED_VALUES and (distinct < len(values) or distinct < 8) and not is_id
    )


def _has_distinct_labels(graph: AttributedGraph) -> bool:
    labels = {_text(vertex.get("label")) for vertex in graph.vertices.values()}
    return len(labels - {""}) == len(graph.vertices)


def _labels_are_names(sample: list[AttributedGraph], has_other_attributes: bool) -> bool:
    if not all(graph.labels_may_be_names and _has_distinct_labels(graph) for graph in sample):
        return False
    labels = (_text(a["label"]) for graph in sample for a in graph.vertices.values())
    return has_other_attributes or all(map(str.isdecimal, labels))


def _listed(keys: list[str]) -> str:
    return ", ".join(map(quoted, keys[:10])) + (", ..." if len(keys) > 10 else "")


def _plain(value: Any) -> Any:
    """NumPy's scalars and arrays as Python's."""
    return value.tolist() if hasattr(value, "tolist") else value


def _is_continuous(value: Any) -> bool:
    value = _plain(value)
    if isinstance(value, list | tuple):
        return any(map(_is_continuous, value))
    return isinstance(value, float) and math.isfinite(value) and not value.is_integer()


def _text(value: Any) -> str:
    """A label that is the same whichever format held it: 2, 2.0 and "2" are one."""
    value = _plain(value)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | tuple):
        return ",".join(map(_text, value))
    if isinstance(value, set | frozenset):
        return ",".join(sorted(map(_text, value)))
    return _valid(str(int(value) if isinstance(value, float) and value.is_integer() else value))


def _field(value: Any) -> Value:
    value = _plain(value)
    if isinstance(value, Integral) and abs(int(value)) < 2**63:
        return int(value)
    if isinstance(value, Real) and not isinstance(value, Integral):
        return float(value) if math.isfinite(value) else ""
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, default=str, skipkeys=True)
    return "" if value is None else _valid(str(value))


def _valid(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no file or database holds."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
