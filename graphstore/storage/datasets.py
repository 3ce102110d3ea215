"""Finding datasets, and reading their labels and graphs."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from graphstore.errors import NotFoundError, StoreError
from graphstore.graphs.graph import Graph, Kind, Record, Value
from graphstore.graphs.packed import RANGE_SIZE, PackedGraphs, range_count
from graphstore.storage import tables
from graphstore.storage.bulk import json_list


@dataclass(frozen=True)
class DatasetRow:
    id: int
    name: str
    kind: Kind
    options: dict[str, Any]
    first_graph_id: int
    graphs: int
    vertices: int
    edges: int
    extends: str | None
    created_at: str

    @property
    def graph_ids(self) -> range:
        return range(self.first_graph_id, self.first_graph_id + self.graphs)

    @property
    def ranges(self) -> int:
        return range_count(self.graphs)

    @property
    def rich(self) -> bool:
        return bool(self.options["labels"] == "rich")


class Labels(NamedTuple):
    """A dataset's vertex labels, or its edge labels."""

    texts: list[str]  # by rank, as the tree gives them
    ranks: np.ndarray  # by number, as the graphs give them


def all_datasets(connection: Connection) -> list[DatasetRow]:
    rows = connection.execute(select(tables.datasets).order_by("id")).mappings()
    return [DatasetRow(**{**row, "options": json.loads(row["options"])}) for row in rows]


def find_dataset(connection: Connection, name: str | None) -> DatasetRow:
    """The name may be left out where there is one dataset."""
    datasets = all_datasets(connection)
    matches = [dataset for dataset in datasets if name in (None, dataset.name)]
    if len(matches) == 1:
        return matches[0]
    if not datasets:
        raise NotFoundError("The store has no dataset. Add one with: graphstore import STORE FILE")
    problem = "The store has several datasets" if name is None else f"There is no dataset {name!r}"
    names = ", ".join(repr(dataset.name) for dataset in datasets)
    raise NotFoundError(f"{problem}. Give --dataset, one of: {names}.")


def require_stored(connection: Connection, dataset: DatasetRow) -> None:
    """A deleted dataset's name may go to a later one. Its id never."""
    if all(stored.id != dataset.id for stored in all_datasets(connection)):
        raise NotFoundError(f"Dataset {dataset.name!r} has been deleted.")


def read_labels(connection: Connection, dataset: DatasetRow) -> tuple[Labels, Labels]:
    """The vertex labels and the edge labels."""

    def of(owner: str) -> Labels:
        rows = connection.exec_driver_sql(
            "SELECT text, number FROM labels WHERE dataset_id = ? AND owner = ? ORDER BY rank",
            (dataset.id, owner),
        ).all()
        return Labels([row.text for row in rows], np.argsort([row.number for row in rows]))

    return of("vertex"), of("edge")


def read_range(connection: Connection, dataset: DatasetRow, index: int) -> PackedGraphs:
    """One range of graphs, with labels by number."""
    packed = connection.exec_driver_sql(
        "SELECT packed FROM graph_ranges WHERE dataset_id = ? AND range = ?", (dataset.id, index)
    ).scalar()
    if packed is None:
        raise StoreError(f"Some graphs of {dataset.name!r} are missing. Restore a backup.")
    return PackedGraphs.from_bytes(packed)


def read_column(connection: Connection, dataset: DatasetRow, column: str) -> list[Any]:
    """One column of `graphs`, such as "name" or "class", in the dataset's order."""
    graphs, ids = tables.graphs, dataset.graph_ids
    query = select(graphs.c[column]).where(graphs.c.id.between(ids[0], ids[-1])).order_by("id")
    return list(connection.execute(query).scalars())


def find_graph(connection: Connection, dataset: DatasetRow, graph: str | int) -> int:
    """The id of a graph. A text is a name or, where no graph has that name, an id."""
    ids = dataset.graph_ids
    if isinstance(graph, str):
        query = "SELECT id FROM graphs WHERE id BETWEEN ? AND ? AND name = ?"
        named = connection.exec_driver_sql(query, (ids[0], ids[-1], graph)).scalars().all()
        if len(named) == 1:
            return int(named[0])
        if named:
            listed = ", ".join(f"id:{id_}" for id_ in named[:20]) + ", ..." * (len(named) > 20)
            raise NotFoundError(f"{len(named)} graphs are named {graph!r}. Give one of: {listed}.")
    number = str(graph).removeprefix("id:")
    if number.isdecimal() and len(number) < 20 and int(number) in ids:
        return int(number)
    raise NotFoundError(
        f"Dataset {dataset.name!r} has no graph {graph!r}. "
        f"Give a name, or an id from {ids[0]} to {ids[-1]}."
    )


def read_records(
    connection: Connection, dataset: DatasetRow, ids: Sequence[int]
) -> Iterator[Record]:
    """These graphs, in the order given."""
    vertex_texts, edge_texts = (
        [labels.texts[rank] for rank in labels.ranks] for labels in read_labels(connection, dataset)
    )
    for first in range(0, len(ids), RANGE_SIZE):
        part = ids[first : first + RANGE_SIZE]
        heads = _rows_by_graph(connection, "graphs", "id", part)
        vertices, edges, properties = (
            _rows_by_graph(connection, table, "graph_id", part)
            for table in ("vertices", "edges", "properties")
        )
        for id_ in part:
            head, names = heads[id_][0], [row[3] for row in vertices[id_]]
            graph = Graph(
                [vertex_texts[row[2]] for row in vertices[id_]],
                [(source, target, edge_texts[label]) for _, source, target, label in edges[id_]],
                names if names and names[0] is not None else None,
            )
            columns: dict[str, Value] = {key: value for _, key, value in properties[id_]}
            yield Record(
                graph,
                dataset.kind,
                name=head.name,
                class_name=head._mapping["class"],
                text=head.text,
                properties=columns,
                source_file=head.source_file,
                source_row=head.source_row,
            )


def _rows_by_graph(
    connection: Connection, table: str, key: str, ids: Sequence[int]
) -> dict[int, list[Any]]:
    query = f"SELECT * FROM {table} WHERE {key} IN (SELECT value FROM json_each(?)) ORDER BY 1, 2"
    rows = defaultdict(list)
    for row in connection.exec_driver_sql(query, (json_list(ids),)):
        rows[row[0]].append(row)
    return rows
