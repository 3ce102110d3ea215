"""What a browser of the store needs to know: a connection, the views and some queries."""

import sqlite3
from typing import NamedTuple

from graphstore.storage import read_only
from graphstore.storage.database import Database

_SCHEMA_PRAGMAS = {
    *("database_list", "foreign_key_list", "index_info", "index_list", "index_xinfo"),
    *("schema_version", "table_info", "table_list", "table_xinfo"),
}

VIEWS = {
    "v_runs": "Every run, with its status and options.",
    "v_clusters": "Each cluster's size, cohesion and core.",
    "v_cluster_patterns": "The leading patterns of each cluster, and how often they occur.",
    "v_assignments": "The cluster of each graph.",
    "v_patterns": "Every active pattern of a fit, and every frequent one of a mine run.",
    "v_graphs": "The graphs of every dataset.",
    "v_properties": "The other columns that came with the graphs.",
    "v_predictions": "New graphs, as saved by predict --save.",
    "v_posteriors": "A row for every graph and cluster.",
    "v_parameters": "The model's parameters, by pattern and cluster.",
    "v_iterations": "Every step of every start.",
    "v_occurrences": "The graphs that hold each materialized pattern.",
    "v_datasets": "Every dataset, with its size.",
    "v_vertices": "The vertices of every graph.",
    "v_edges": "The edges of every graph.",
    "v_skipped": "The entries that an import left out, and why.",
    "v_tree": "Every stored pattern, with its parent.",
}

RUNS = """SELECT runs.name AS run, datasets.name AS dataset, runs.kind, status, clusters
    FROM runs JOIN datasets ON datasets.id = dataset_id ORDER BY runs.id DESC LIMIT 20"""

# An empty :run stands for the latest one with clusters.
_RUN = """run = coalesce(nullif(:run, ''), (
    SELECT name FROM runs WHERE status = 'finished' AND clusters ORDER BY id DESC))"""
_CLUSTER = "cluster = coalesce(nullif(:cluster, ''), 0) + 0"
_PATTERN = """coalesce(nullif(:pattern_id, '') + 0, (
    SELECT pattern_id FROM run_patterns ORDER BY run_id DESC, score DESC))"""


class SavedQuery(NamedTuple):
    title: str
    description: str
    sql: str


QUERIES = {
    "leading_patterns": SavedQuery(
        "What defines each cluster",
        "The first three leading patterns. Leave run empty for the latest.",
        f"""SELECT cluster, rank, pattern_id, round(frequency_inside, 2) AS inside,
    round(frequency_outside, 2) AS outside, lacking
FROM v_cluster_patterns
WHERE rank <= 3 AND {_RUN}
ORDER BY cluster, rank""",
    ),
    "typical_members": SavedQuery(
        "Typical members of a cluster",
        "With its first leading pattern marked. Leave cluster empty for the largest.",
        f"""SELECT graph_id, name, class, round(typicality, 3) AS typicality, (
    SELECT pattern_id FROM v_cluster_patterns AS p
    WHERE p.run = a.run AND p.cluster = a.cluster AND NOT lacking ORDER BY rank) AS pattern_id
FROM v_assignments AS a
WHERE {_CLUSTER} AND {_RUN}
ORDER BY a.typicality DESC, posterior DESC, graph_id LIMIT 50""",
    ),
    "uncertain_graphs": SavedQuery(
        "Graphs between clusters",
        "Those whose cluster is least certain.",
        f"""SELECT graph_id, name, class, cluster, round(posterior, 3) AS posterior
FROM v_assignments AS a
WHERE {_RUN}
ORDER BY a.posterior, graph_id LIMIT 50""",
    ),
    "classes_by_cluster": SavedQuery(
        "Classes by cluster",
        "How many graphs of each known class each cluster has.",
        f"""SELECT cluster, class, count(*) AS graphs
FROM v_assignments
WHERE {_RUN}
GROUP BY cluster, class ORDER BY cluster, graphs DESC""",
    ),
    "properties_by_cluster": SavedQuery(
        "Properties by cluster",
        "The mean and range of each numeric column.",
        f"""SELECT key, cluster, count(*) AS graphs, avg(value) AS mean,
    min(value) AS least, max(value) AS most
FROM v_assignments JOIN v_properties USING (graph_id)
WHERE typeof(value) IN ('integer', 'real') AND {_RUN}
GROUP BY key, cluster""",
    ),
    "graphs_with_pattern": SavedQuery(
        "Graphs that hold a pattern",
        "For any pattern id, materialized or not, with the match marked.",
        f"""WITH chosen (pattern_id) AS (SELECT {_PATTERN})
SELECT graph_id, name, class, pattern_id, embeddings(pattern_id, graph_id, 1) AS first_match
FROM chosen, json_each(occurrences(pattern_id)) CROSS JOIN v_graphs ON graph_id = value
LIMIT 100""",
    ),
    "find_graph": SavedQuery(
        "Find a graph",
        "By a part of its name, SMILES or structure.",
        """SELECT graph_id, dataset, name, class, text
FROM v_graphs
WHERE instr(lower(name), lower(:text)) OR instr(text, :text)
LIMIT 50""",
    ),
}


def connect(database: Database) -> sqlite3.Connection:
    """A connection that can select, and can also ask about the schema."""

    def authorize(action: int, name: str | None, *_: object) -> int:
        asks = action == sqlite3.SQLITE_PRAGMA and (name or "").lower() in _SCHEMA_PRAGMAS
        return sqlite3.SQLITE_OK if asks or action in read_only.READING else sqlite3.SQLITE_DENY

    connection = read_only.connect(database)
    connection.set_authorizer(authorize)
    return connection
