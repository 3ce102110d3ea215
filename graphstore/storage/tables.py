"""The tables as statements need them. Types, keys and views are in the migrations alone."""

from sqlalchemy import Column, MetaData, Table

metadata = MetaData()


def _table(name: str, columns: str) -> Table:
    return Table(name, metadata, *(Column(column) for column in columns.split()))


datasets = _table(
    "datasets", "id name kind options first_graph_id graphs vertices edges extends created_at"
)
labels = _table("labels", "dataset_id owner number rank text token")
graphs = _table("graphs", "id dataset_id name class vertices edges text source_file source_row")
vertices = _table("vertices", "graph_id position label name")
edges = _table("edges", "graph_id source target label")
properties = _table("properties", "graph_id key value")
skipped = _table("skipped", "dataset_id source_file source_row text reason")
graph_ranges = _table("graph_ranges", "dataset_id range packed")

nodes = _table(
    "nodes",
    """id dataset_id parent_id source target source_label edge_label target_label vertices edges
    support embeddings forward_floor backward_floor""",
)
node_arrays = _table("node_arrays", "node_id checksum occurrences pointers")
materialized = _table("materialized", "pattern_id")
occurrences = _table("occurrences", "pattern_id graph_id")

runs = _table(
    "runs",
    """id dataset_id name kind status options version converged clusters objective active_patterns
    winning_start summary created_at""",
)
starts = _table("starts", "run_id start kind graphs iterations objective converged state")
run_arrays = _table("run_arrays", "run_id name arrays")
iterations = _table(
    "iterations",
    "run_id start iteration objective active_patterns nodes_visited nodes_created seconds",
)
clusters = _table(
    "clusters",
    """run_id cluster name class size mixing_weight cohesion diffuse core core_smarts core_graph
    core_frequency""",
)
run_patterns = _table("run_patterns", "run_id position pattern_id score weight closed")
parameters = _table("parameters", "run_id pattern_id cluster eta eta0 theta theta0")
cluster_patterns = _table(
    "cluster_patterns", "run_id cluster rank pattern_id frequency_inside frequency_outside"
)
assignments = _table("assignments", "run_id graph_id cluster posterior typicality novel")
posteriors = _table("posteriors", "run_id graph_id cluster posterior log_ratio")
predictions = _table(
    "predictions",
    """id run_id name class cluster posterior typicality novel predicted_class class_probability
    text source_file source_row""",
)
