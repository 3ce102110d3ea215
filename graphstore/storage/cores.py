"""The stored cores of a run's clusters."""

from sqlalchemy import Connection, select

from graphstore.storage import tables
from graphstore.storage.runs import RunRow


def read_core_graphs(connection: Connection, run: RunRow) -> dict[int, str]:
    """The JSON of each cluster that has a core."""
    columns = tables.clusters.c
    query = select(columns.cluster, columns.core_graph).filter_by(run_id=run.id).order_by("cluster")
    return {cluster: text for cluster, text in connection.execute(query) if text is not None}
