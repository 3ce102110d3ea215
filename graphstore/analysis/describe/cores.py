"""The cores of clusters, for those who show them. Importing this does not load Numba."""

from graphstore.graphs.core import Core
from graphstore.storage.cores import read_core_graphs
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow


def stored_cores(database: Database, run: RunRow) -> dict[int, Core]:
    """By cluster. One whose members share not even a vertex label has no entry."""
    with database.reading() as connection:
        texts = read_core_graphs(connection, run)
    return {cluster: Core.from_json(text, run.dataset.rich) for cluster, text in texts.items()}
