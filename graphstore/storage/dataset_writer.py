"""Writing a new dataset, one range of graphs at a time, inside one transaction."""

import json
import re
from collections import Counter, defaultdict
from itertools import count, repeat
from typing import Any

import numpy as np
from sqlalchemy import Connection, insert, update

from graphstore.errors import LimitError, OptionError
from graphstore.graphs.graph import Record, Skipped
from graphstore.graphs.packed import RANGE_SIZE, PackedGraphs, pack
from graphstore.storage import tables
from graphstore.storage.bulk import insert_columns, last_id, now
from graphstore.storage.datasets import (
    DatasetRow,
    all_datasets,
    find_dataset,
    read_labels,
    read_range,
    read_records,
)

MAX_LABELS = 8_000_000  # the miner has 23 bits for a label
_PLAIN_TOKEN = re.compile(r"[^\s,:\"]*")
_COPIES = [
    f"""INSERT INTO {table} SELECT {key} + :shift, {columns} FROM {table}
    WHERE {key} >= :first AND {key} < :first + :size"""
    for table, key, columns in (
        ("graphs", "id", ":id, name, class, vertices, edges, text, source_file, source_row"),
        ("vertices", "graph_id", "position, label, name"),
        ("edges", "graph_id", "source, target, label"),
        ("properties", "graph_id", "key, value"),
    )
]


class _Vocabulary:
    """Numbers labels as they come, and ranks them at the end."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = defaultdict(count().__next__)
        self._counts: Counter[int] = Counter()

    def begin_with(self, texts: list[str]) -> None:
        self.numbers = defaultdict(count(len(texts)).__next__, zip(texts, count()))

    def count(self, numbers: np.ndarray) -> None:
        if len(self.numbers) > MAX_LABELS:
            raise LimitError(
                f"The graphs have over {MAX_LABELS:,} different labels. "
                "Choose other attributes with --vertex-label and --edge-label."
            )
        distinct, counts = np.unique(numbers, return_counts=True)
        self._counts.update(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))

    def columns(self) -> dict[str, Any]:
        # Codes then begin at rare labels, where the fewest embeddings are.
        texts = sorted(self.numbers, key=lambda text: (self._counts[self.numbers[text]], text))
        return {
            "number": [self.numbers[text] for text in texts],
            "rank": range(len(texts)),
            "text": texts,
            "token": [_token(text) for text in texts],
        }


class DatasetWriter:
    def __init__(
        self,
        connection: Connection,
        name: str,
        extends: DatasetRow | None = None,
        name_flag: str = "--dataset",
    ) -> None:
        """The dataset begins with the graphs of the one that it `extends`."""
        if any(dataset.name == name for dataset in all_datasets(connection)):
            raise OptionError(
                f"The store already has a dataset {name!r}. Give another name with {name_flag}."
            )
        self._connection, self._name = connection, name
        self._first_id = last_id(connection, tables.graphs) + 1
        self._totals = {"graphs": 0, "vertices": 0, "edges": 0}
        row = {"name": name, "kind": "", "options": "{}", "created_at": now()}
        row |= {"extends": extends.name} if extends else {}
        self._id = connection.execute(
            insert(tables.datasets).values(first_graph_id=self._first_id, **row, **self._totals)
        ).lastrowid
        self._vocabularies = {"vertex": _Vocabulary(), "edge": _Vocabulary()}
        self._waiting: list[Record] = []
        self._kind = "graph"
        # For each file: the one id that all its graphs so far have, or None, and which they are.
        self._files: dict[str | None, tuple[str | None, int, int]] = {}
        if extends is not None:
            self._copy(extends)

    def add(self, entry: Record | Skipped) -> None:
        if isinstance(entry, Skipped):
            row = {name: getattr(entry, name) for name in entry.__slots__}
            self._connection.execute(insert(tables.skipped), {"dataset_id": self._id, **row})
            return
        self._note_name(entry, self._first_id + self._totals["graphs"] + len(self._waiting))
        self._kind = entry.kind
        self._waiting.append(entry)
        if len(self._waiting) == RANGE_SIZE:
            self._write_range()

    def finish(self, options: dict[str, Any]) -> DatasetRow:
        if self._waiting:
            self._write_range()
        for owner, vocabulary in self._vocabularies.items():
            owners = {"dataset_id": self._id, "owner": [owner] * len(vocabulary.numbers)}
            insert_columns(self._connection, tables.labels, owners | vocabulary.columns())
        for shared_id, first, last in self._files.values():
            if shared_id is not None and last > first:
                self._connection.exec_driver_sql(
                    "UPDATE graphs SET name = source_row WHERE id BETWEEN ? AND ?", (first, last)
                )
        self._connection.execute(
            update(tables.datasets)
            .filter_by(id=self._id)
            .values(kind=self._kind, options=json.dumps(options), **self._totals)
        )
        return find_dataset(self._connection, self._name)

    def _copy(self, old: DatasetRow) -> None:
        """Full ranges are copied as rows, so labels keep their numbers. The rest is added anew."""
        labels = read_labels(self._connection, old)
        for vocabulary, (texts, ranks) in zip(self._vocabularies.values(), labels, strict=True):
            vocabulary.begin_with([texts[rank] for rank in ranks])
        shift, full_ranges = self._first_id - old.first_graph_id, old.graphs // RANGE_SIZE
        for index in range(full_ranges):
            first = old.graph_ids[index * RANGE_SIZE]
            for statement in _COPIES:
                parameters = {"first": first, "size": RANGE_SIZE, "shift": shift, "id": self._id}
                self._connection.exec_driver_sql(statement, parameters)
            self._write_packed(read_range(self._connection, old, index))
        rest = old.graph_ids[full_ranges * RANGE_SIZE :]
        self._kind, self._waiting = old.kind, list(read_records(self._connection, old, rest))

    def _note_name(self, record: Record, graph_id: int) -> None:
        own_id = record.name if record.name_is_id else None
        shared_id, first, _ = self._files.get(record.source_file, (own_id, graph_id, 0))
        self._files[record.source_file] = (own_id if own_id == shared_id else None, first, graph_id)

    def _write_range(self) -> None:
        records, self._waiting = self._waiting, []
        vertex, edge = self._vocabularies.values()
        graphs = [record.graph for record in records]
        packed = pack(graphs, vertex.numbers.__getitem__, edge.numbers.__getitem__)
        ids = self._first_id + self._totals["graphs"] + np.arange(len(records))
        self._write_graphs(records, ids, packed)
        self._write_structure(records, ids, packed)
        self._write_packed(packed)

    def _write_packed(self, packed: PackedGraphs) -> None:
        self._vocabularies["vertex"].count(packed.vertex_labels)
        self._vocabularies["edge"].count(packed.edge_labels)
        row = {"range": self._totals["graphs"] // RANGE_SIZE, "packed": packed.to_bytes()}
        self._connection.execute(insert(tables.graph_ranges), {"dataset_id": self._id, **row})
        self._totals["graphs"] += packed.graph_count
        self._totals["vertices"] += len(packed.vertex_labels)
        self._totals["edges"] += len(packed.edge_labels)

    def _write_graphs(self, records: list[Record], ids: np.ndarray, packed: PackedGraphs) -> None:
        columns = {
            "id": ids,
            "dataset_id": self._id,
            "name": [record.name or str(record.source_row) for record in records],
            "class": [record.class_name for record in records],
            "vertices": np.diff(packed.vertex_start),
            "edges": np.diff(packed.edge_start),
            "text": [record.text for record in records],
            "source_file": [record.source_file for record in records],
            "source_row": [record.source_row for record in records],
        }
        insert_columns(self._connection, tables.graphs, columns)
        properties = {
            "graph_id": np.repeat(ids, [len(record.properties) for record in records]),
            "key": [key for record in records for key in record.properties],
            "value": [value for record in records for value in record.properties.values()],
        }
        insert_columns(self._connection, tables.properties, properties)

    def _write_structure(
        self, records: list[Record], ids: np.ndarray, packed: PackedGraphs
    ) -> None:
        sizes = np.diff(packed.vertex_start)
        vertices: dict[str, Any] = {
            "graph_id": np.repeat(ids, sizes),
            "position": np.arange(sizes.sum()) - np.repeat(packed.vertex_start[:-1], sizes),
            "label": packed.vertex_labels,
        }
        if any(record.graph.vertex_ids for record in records):
            vertices["name"] = [
                name
                for record in records
                for name in record.graph.vertex_ids or repeat(None, len(record.graph.vertex_labels))
            ]
        insert_columns(self._connection, tables.vertices, vertices)
        edges = {
            "graph_id": np.repeat(ids, np.diff(packed.edge_start)),
            "source": np.minimum(packed.edge_sources, packed.edge_targets),
            "target": np.maximum(packed.edge_sources, packed.edge_targets),
            "label": packed.edge_labels,
        }
        order = np.argsort(
            edges["graph_id"] << 32 | edges["source"].astype(int) << 16 | edges["target"]
        )
        insert_columns(self._connection, tables.edges, {k: v[order] for k, v in edges.items()})


def _token(label: str) -> str:
    plain = _PLAIN_TOKEN.fullmatch(label) and label.isprintable()
    return label if plain else json.dumps(label, ensure_ascii=not label.isprintable())
