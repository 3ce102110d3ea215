"""Format version 1: the tables and the views."""

from alembic import op

revision = "0001"
down_revision = None

_OF_DATASET = "dataset_id INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE"
_OF_GRAPH = "graph_id INTEGER NOT NULL REFERENCES graphs ON DELETE CASCADE"
_OF_RUN = "run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE"

# A run's rows name graphs and nodes without a foreign key: both go only with their dataset, and
# so with the run, and a key would need a second index on the largest tables.
_TABLES = f"""
CREATE TABLE datasets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    options TEXT NOT NULL, -- JSON: how its graphs were labelled
    first_graph_id INTEGER NOT NULL, -- its graphs' ids follow without a gap
    graphs INTEGER NOT NULL,
    vertices INTEGER NOT NULL,
    edges INTEGER NOT NULL,
    extends TEXT, -- the dataset whose graphs are its first ones
    created_at TEXT NOT NULL
) STRICT;

CREATE TABLE labels (
    {_OF_DATASET},
    owner TEXT NOT NULL CONSTRAINT label_owner CHECK (owner IN ('vertex', 'edge')),
    number INTEGER NOT NULL, -- as vertices, edges and graph_ranges give it
    rank INTEGER NOT NULL, -- as nodes give it: rarest first
    text TEXT NOT NULL,
    token TEXT NOT NULL, -- the text, quoted where a code needs it
    PRIMARY KEY (dataset_id, owner, rank),
    UNIQUE (dataset_id, owner, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE graphs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    {_OF_DATASET},
    name TEXT NOT NULL,
    class TEXT,
    vertices INTEGER NOT NULL,
    edges INTEGER NOT NULL,
    text TEXT,
    source_file TEXT,
    source_row INTEGER NOT NULL
) STRICT;

CREATE TABLE vertices (
    {_OF_GRAPH},
    position INTEGER NOT NULL,
    label INTEGER NOT NULL,
    name TEXT, -- the user's id, where it is not the position
    PRIMARY KEY (graph_id, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE edges (
    {_OF_GRAPH},
    source INTEGER NOT NULL,
    target INTEGER NOT NULL,
    label INTEGER NOT NULL,
    PRIMARY KEY (graph_id, source, target)
) STRICT, WITHOUT ROWID;

CREATE TABLE properties (
    {_OF_GRAPH},
    key TEXT NOT NULL,
    value ANY,
    PRIMARY KEY (graph_id, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE skipped (
    {_OF_DATASET},
    source_file TEXT,
    source_row INTEGER NOT NULL,
    text TEXT NOT NULL,
    reason TEXT NOT NULL
) STRICT;

CREATE TABLE graph_ranges (
    {_OF_DATASET},
    range INTEGER NOT NULL,
    packed BLOB NOT NULL,
    PRIMARY KEY (dataset_id, range)
) STRICT;

CREATE TABLE nodes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    {_OF_DATASET},
    parent_id INTEGER REFERENCES nodes, -- NULL for a single vertex
    source INTEGER NOT NULL,
    target INTEGER NOT NULL,
    source_label INTEGER NOT NULL,
    edge_label INTEGER NOT NULL,
    target_label INTEGER NOT NULL,
    vertices INTEGER NOT NULL,
    edges INTEGER NOT NULL,
    support INTEGER NOT NULL,
    embeddings INTEGER NOT NULL,
    -- Every child by such an edge with at least this support is stored. 0: none was looked for.
    forward_floor INTEGER NOT NULL,
    backward_floor INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX nodes_by_parent ON nodes (parent_id, source, target, edge_label, target_label);
CREATE UNIQUE INDEX nodes_without_parent ON nodes (dataset_id, target_label)
    WHERE parent_id IS NULL;

CREATE TABLE node_arrays (
    node_id INTEGER PRIMARY KEY REFERENCES nodes ON DELETE CASCADE,
    checksum INTEGER NOT NULL,
    occurrences BLOB NOT NULL,
    pointers BLOB NOT NULL
) STRICT;

CREATE TABLE materialized (
    pattern_id INTEGER PRIMARY KEY REFERENCES nodes ON DELETE CASCADE
) STRICT;

CREATE TABLE occurrences (
    pattern_id INTEGER NOT NULL REFERENCES materialized ON DELETE CASCADE,
    graph_id INTEGER NOT NULL,
    PRIMARY KEY (pattern_id, graph_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    {_OF_DATASET},
    name TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    options TEXT NOT NULL, -- JSON
    version TEXT NOT NULL,
    converged INTEGER,
    clusters INTEGER,
    objective REAL,
    active_patterns INTEGER,
    winning_start INTEGER,
    summary TEXT NOT NULL, -- JSON: the figures that only this kind of run has
    created_at TEXT NOT NULL
) STRICT;

CREATE TABLE starts (
    {_OF_RUN},
    start INTEGER NOT NULL,
    kind TEXT NOT NULL,
    graphs INTEGER NOT NULL,
    iterations INTEGER NOT NULL,
    objective REAL NOT NULL,
    converged INTEGER NOT NULL,
    state BLOB NOT NULL, -- NumPy's .npz, without pickles
    PRIMARY KEY (run_id, start)
) STRICT;

CREATE TABLE run_arrays (
    {_OF_RUN},
    name TEXT NOT NULL,
    arrays BLOB NOT NULL, -- as the state of a start
    PRIMARY KEY (run_id, name)
) STRICT;

CREATE TABLE iterations (
    run_id INTEGER NOT NULL,
    start INTEGER NOT NULL,
    iteration INTEGER NOT NULL,
    objective REAL NOT NULL,
    active_patterns INTEGER NOT NULL,
    nodes_visited INTEGER NOT NULL,
    nodes_created INTEGER NOT NULL,
    seconds REAL NOT NULL,
    PRIMARY KEY (run_id, start, iteration),
    FOREIGN KEY (run_id, start) REFERENCES starts ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

CREATE TABLE clusters (
    {_OF_RUN},
    cluster INTEGER NOT NULL,
    name TEXT,
    class TEXT,
    size INTEGER NOT NULL,
    mixing_weight REAL,
    cohesion REAL,
    diffuse INTEGER,
    core TEXT,
    core_smarts TEXT,
    core_graph TEXT, -- JSON
    core_frequency REAL,
    PRIMARY KEY (run_id, cluster)
) STRICT, WITHOUT ROWID;

CREATE TABLE run_patterns (
    {_OF_RUN},
    position INTEGER NOT NULL, -- by size, then by DFS code
    pattern_id INTEGER NOT NULL,
    score REAL,
    weight REAL,
    closed INTEGER,
    PRIMARY KEY (run_id, pattern_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE parameters (
    {_OF_RUN},
    pattern_id INTEGER NOT NULL,
    cluster INTEGER NOT NULL,
    eta REAL NOT NULL,
    eta0 REAL NOT NULL,
    theta REAL NOT NULL,
    theta0 REAL NOT NULL,
    PRIMARY KEY (run_id, pattern_id, cluster)
) STRICT, WITHOUT ROWID;

CREATE TABLE cluster_patterns (
    {_OF_RUN},
    cluster INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    pattern_id INTEGER NOT NULL,
    frequency_inside REAL NOT NULL,
    frequency_outside REAL NOT NULL,
    PRIMARY KEY (run_id, cluster, rank)
) STRICT, WITHOUT ROWID;

CREATE TABLE assignments (
    {_OF_RUN},
    graph_id INTEGER NOT NULL,
    cluster INTEGER NOT NULL,
    posterior REAL NOT NULL,
    typicality REAL,
    novel INTEGER,
    PRIMARY KEY (run_id, graph_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE posteriors (
    {_OF_RUN},
    graph_id INTEGER NOT NULL,
    cluster INTEGER NOT NULL,
    posterior REAL NOT NULL,
    log_ratio REAL NOT NULL,
    PRIMARY KEY (run_id, graph_id, cluster)
) STRICT, WITHOUT ROWID;

CREATE TABLE predictions (
    id INTEGER PRIMARY KEY,
    {_OF_RUN},
    name TEXT NOT NULL,
    class TEXT,
    cluster INTEGER NOT NULL,
    posterior REAL NOT NULL,
    typicality REAL,
    novel INTEGER,
    predicted_class TEXT,
    class_probability REAL,
    text TEXT,
    source_file TEXT,
    source_row INTEGER NOT NULL
) STRICT
"""


def _label(column: str, owner: str, key: str, of: str) -> str:
    """The text or token of a label that a row gives by its number or rank."""
    table = of.split(".")[0]
    return f"""(SELECT {column} FROM labels WHERE labels.dataset_id = {table}.dataset_id
        AND owner = '{owner}' AND {key} = {of})"""


def _code(pattern_id: str) -> str:
    """A DFS code such as `0:C -single- 1:N, 1 -double- 2:O`, built from its last edge up."""
    vertex = f"step.target || ':' || {_label('token', 'vertex', 'rank', 'step.target_label')}"
    edge = _label("token", "edge", "rank", "step.edge_label")
    return f"""(
    WITH RECURSIVE path (id, code) AS (
        SELECT {pattern_id}, ''
        UNION ALL
        SELECT step.parent_id, CASE WHEN step.edges = 0 THEN {vertex} ELSE
            iif(step.edges = 1, '', ', ' || step.source) || ' -' || {edge} || '- '
            || iif(step.target > step.source, {vertex}, step.target) END || path.code
        FROM path JOIN nodes AS step ON step.id = path.id
    ) SELECT code FROM path WHERE id IS NULL)"""


_VIEWS = f"""
CREATE VIEW v_datasets AS
SELECT name AS dataset, kind, graphs, vertices, edges,
    (SELECT count(*) FROM labels WHERE dataset_id = d.id AND owner = 'vertex') AS vertex_labels,
    (SELECT count(*) FROM labels WHERE dataset_id = d.id AND owner = 'edge') AS edge_labels,
    (SELECT count(DISTINCT class) FROM graphs
        WHERE id BETWEEN d.first_graph_id AND d.first_graph_id + d.graphs - 1) AS classes,
    (SELECT count(*) FROM skipped WHERE dataset_id = d.id) AS skipped
FROM datasets AS d;

CREATE VIEW v_graphs AS
SELECT d.name AS dataset, g.id AS graph_id, g.name, g.class, g.vertices, g.edges, g.text,
    g.source_file, g.source_row
FROM graphs AS g JOIN datasets AS d ON d.id = g.dataset_id;

CREATE VIEW v_vertices AS
SELECT v.graph_id, v.position, coalesce(v.name, CAST(v.position AS TEXT)) AS vertex,
    (SELECT text FROM labels
        WHERE dataset_id = g.dataset_id AND owner = 'vertex' AND number = v.label) AS label
FROM vertices AS v JOIN graphs AS g ON g.id = v.graph_id;

CREATE VIEW v_edges AS
SELECT e.graph_id, e.source, e.target,
    (SELECT text FROM labels
        WHERE dataset_id = g.dataset_id AND owner = 'edge' AND number = e.label) AS label
FROM edges AS e JOIN graphs AS g ON g.id = e.graph_id;

CREATE VIEW v_properties AS SELECT graph_id, key, value FROM properties;

CREATE VIEW v_skipped AS
SELECT d.name AS dataset, s.source_file, s.source_row, s.text, s.reason
FROM skipped AS s JOIN datasets AS d ON d.id = s.dataset_id;

CREATE VIEW v_runs AS
SELECT r.name AS run, d.name AS dataset, r.kind, r.status, r.converged, r.clusters,
    json_extract(r.options, '$.lambda_') AS lambda, r.objective, r.active_patterns,
    r.winning_start, r.options, r.summary, r.version, r.created_at
FROM runs AS r JOIN datasets AS d ON d.id = r.dataset_id;

CREATE VIEW v_iterations AS
SELECT r.name AS run, i.start, i.iteration, i.objective, i.active_patterns, i.nodes_visited,
    i.nodes_created, i.seconds, s.kind AS init, s.graphs, i.start IS r.winning_start AS won
FROM iterations AS i JOIN starts AS s USING (run_id, start) JOIN runs AS r ON r.id = i.run_id;

CREATE VIEW v_clusters AS
SELECT r.name AS run, c.cluster, c.name, c.size, c.cohesion, c.diffuse, c.core, c.core_smarts,
    c.core_frequency, c.class, c.mixing_weight
FROM clusters AS c JOIN runs AS r ON r.id = c.run_id;

CREATE VIEW v_cluster_patterns AS
SELECT r.name AS run, p.cluster, p.rank, p.pattern_id, {_code("p.pattern_id")} AS code,
    p.frequency_inside, p.frequency_outside, p.frequency_inside < p.frequency_outside AS lacking
FROM cluster_patterns AS p JOIN runs AS r ON r.id = p.run_id;

CREATE VIEW v_assignments AS
SELECT r.name AS run, a.graph_id, g.name, g.class, a.cluster, a.posterior, a.typicality, a.novel
FROM assignments AS a JOIN runs AS r ON r.id = a.run_id JOIN graphs AS g ON g.id = a.graph_id;

CREATE VIEW v_predictions AS
SELECT r.name AS run, NULL AS graph_id, p.name, p.class, p.cluster, p.posterior, p.typicality,
    p.novel, p.predicted_class, p.class_probability, p.text, p.source_file, p.source_row
FROM predictions AS p JOIN runs AS r ON r.id = p.run_id;

CREATE VIEW v_posteriors AS
SELECT r.name AS run, p.graph_id, p.cluster, p.posterior, p.log_ratio
FROM posteriors AS p JOIN runs AS r ON r.id = p.run_id;

CREATE VIEW v_patterns AS
SELECT r.name AS run, p.pattern_id, {_code("p.pattern_id")} AS code, n.vertices, n.edges,
    n.support, p.score, p.closed,
    EXISTS (SELECT 1 FROM materialized AS m WHERE m.pattern_id = p.pattern_id) AS materialized,
    p.weight
FROM run_patterns AS p JOIN runs AS r ON r.id = p.run_id JOIN nodes AS n ON n.id = p.pattern_id;

CREATE VIEW v_parameters AS
SELECT r.name AS run, p.pattern_id, p.cluster, p.eta, p.eta0, p.theta, p.theta0, w.weight
FROM parameters AS p JOIN runs AS r ON r.id = p.run_id
    JOIN run_patterns AS w USING (run_id, pattern_id);

CREATE VIEW v_occurrences AS SELECT pattern_id, graph_id FROM occurrences;

CREATE VIEW v_tree AS
SELECT d.name AS dataset, n.id AS pattern_id, n.parent_id, n.source, n.target,
    {_label("text", "vertex", "rank", "n.source_label")} AS source_label,
    iif(n.edges = 0, NULL, {_label("text", "edge", "rank", "n.edge_label")}) AS edge_label,
    {_label("text", "vertex", "rank", "n.target_label")} AS target_label,
    n.support, n.embeddings, n.vertices, n.edges, {_code("n.id")} AS code
FROM nodes AS n JOIN datasets AS d ON d.id = n.dataset_id
"""


def upgrade() -> None:
    op.execute("PRAGMA application_id = 0x47535452")  # "GSTR"
    for statement in f"{_TABLES};{_VIEWS}".split(";\n"):
        op.get_bind().exec_driver_sql(statement)
