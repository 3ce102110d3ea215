"""One graph that a user names or gives, in the labels of a dataset."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from graphstore.errors import OptionError
from graphstore.formats.options import ReadOptions
from graphstore.graphs.graph import Graph, Record
from graphstore.storage import datasets
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow


def find_record(database: Database, dataset: DatasetRow, graph: str | int) -> Record:
    with database.reading() as connection:
        datasets.require_stored(connection, dataset)
        graph_id = datasets.find_graph(connection, dataset, graph)
        return next(datasets.read_records(connection, dataset, [graph_id]))


def host_of(database: Database, dataset: DatasetRow, graph: Any) -> tuple[Graph, Sequence[Any]]:
    """A graph to look for matches in, labelled as the dataset is, and the user's vertex ids."""
    if isinstance(graph, str | Integral):
        host = find_record(database, dataset, graph).graph  # type: ignore[arg-type]
        return host, host.vertex_ids or [str(v) for v in range(len(host.vertex_labels))]
    if not hasattr(graph, "adj"):
        raise OptionError(
            f"Cannot look for matches in a {type(graph).__name__}. Give a graph's name or id, or "
            "a NetworkX graph. For an RDKit molecule, use `smarts`."
        )
    from graphstore.analysis.new_graphs import Labelling

    labelling = Labelling(dataset.kind, ReadOptions(**dataset.options))
    (record,) = labelling.read([graph], ReadOptions(), jobs=1)
    assert isinstance(record, Record)  # only molecules are skipped
    return record.graph, list(graph)
