"""The cores of clusters, for those who show them. Importing this does not load Numba."""

from collections.abc import Sequence

from graphstore.graphs.core import Core
from graphstore.graphs.graph import Graph, Kind
from graphstore.storage.cores import read_core_graphs
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow

__all__ = ["Core", "core_of", "stored_cores"]


def stored_cores(database: Database, run: RunRow) -> dict[int, Core]:
    """By cluster. One whose members share not even a vertex label has no entry."""
    with database.reading() as connection:
        texts = read_core_graphs(connection, run)
    return {cluster: Core.from_json(text, run.dataset.rich) for cluster, text in texts.items()}


def core_of(graphs: Sequence[Graph], kind: Kind, rich: bool) -> Core | None:
    """The largest connected subgraph found in 80% of the graphs, as for a cluster of a run."""
    from graphstore.analysis.describe.core_search import search_graphs

    return search_graphs(graphs, kind, rich)
