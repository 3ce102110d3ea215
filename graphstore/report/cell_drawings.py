"""The drawings in the browser's table cells, found by the ids that a row gives."""

from graphstore.analysis import queries
from graphstore.analysis.one_graph import find_record
from graphstore.drawing.pictures import draw_graph, draw_match
from graphstore.errors import NotFoundError
from graphstore.graphs.matching import matches
from graphstore.report.source import Source
from graphstore.storage import datasets
from graphstore.storage.database import Database


def pattern(database: Database, pattern_id: int) -> str:
    return queries.find_pattern(database, pattern_id).to_svg()


def graph(database: Database, graph_id: int, pattern_id: int) -> str:
    """With the pattern marked, if its id is not 0 and the graph holds it."""
    with database.reading() as connection:
        owners = [one for one in datasets.all_datasets(connection) if graph_id in one.graph_ids]
    if not owners:
        raise NotFoundError(f"There is no graph {graph_id}.")
    record = find_record(database, owners[0], graph_id)
    if pattern_id:
        marked = queries.find_pattern(database, pattern_id)._graph
        if match := next(matches(marked, record.graph), None):
            return draw_match(record, marked, match)
    return draw_graph(record.graph, record.kind, record.text)


def core(database: Database, run_name: str, cluster: int) -> str:
    run = queries.find_run(database, run_name)
    source = Source(database, run)
    if cluster not in source.cores:
        raise NotFoundError(f"Run {run.name!r} has no core for cluster {cluster}.")
    return source.core_drawing(cluster, 220, 150)
