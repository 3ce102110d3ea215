"""How the clusters of two runs correspond, and which graphs moved."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphstore.analysis import queries
from graphstore.analysis.records import Cluster
from graphstore.analysis.study.columns import read_clusters
from graphstore.errors import OptionError
from graphstore.models.baselines.scores import ari, best_matching, contingency, nmi
from graphstore.storage import columns
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow

Row = dict[str, Any]
MOVED_COLUMNS = ("name", "graph_id_a", "graph_id_b", "cluster_a", "cluster_b")


@dataclass(frozen=True)
class Difference:
    """`summary` ends in `clusters`, a row for each pair of matched clusters and each other one.

    `moved` lists the graphs whose cluster in the second run is not the match of their first.
    """

    summary: Row
    moved: list[Row]


def diff(database: Database, a: RunRow, b: RunRow) -> Difference:
    """Runs on different datasets are compared on the graphs that both have."""
    labels_a, labels_b = read_clusters(database, a), read_clusters(database, b)
    names, in_a, in_b = _shared_graphs(database, a, b)
    first, second = labels_a[in_a], labels_b[in_b]
    clusters_a, clusters_b = queries.clusters(database, a), queries.clusters(database, b)
    table = contingency(first, second, (len(clusters_a), len(clusters_b)))
    match = best_matching(table)
    moved = []
    for i in np.flatnonzero(match[first] != second):
        ids = a.dataset.graph_ids[in_a[i]], b.dataset.graph_ids[in_b[i]]
        values = (names[in_a[i]], *ids, int(first[i]), int(second[i]))
        moved.append(dict(zip(MOVED_COLUMNS, values, strict=True)))
    summary = {
        "run_a": a.name,
        "run_b": b.name,
        "shared_graphs": len(in_a),
        "only_in_a": len(labels_a) - len(in_a),
        "only_in_b": len(labels_b) - len(in_b),
        "ari": ari(first, second),
        "nmi": nmi(first, second),
        "moved": len(moved),
        "clusters": _correspondence(table, match, clusters_a, clusters_b),
    }
    return Difference(summary, moved)


def _correspondence(
    table: np.ndarray, match: np.ndarray, clusters_a: list[Cluster], clusters_b: list[Cluster]
) -> list[Row]:
    pairs: list[tuple[Cluster | None, Cluster | None]] = [
        (a, clusters_b[b] if b >= 0 else None) for a, b in zip(clusters_a, match, strict=True)
    ]
    pairs += [(None, b) for b in clusters_b if b.cluster not in match]
    rows = []
    for a, b in pairs:
        row: Row = {
            f"{field}_{side}": getattr(cluster, field, None)
            for side, cluster in (("a", a), ("b", b))
            for field in ("cluster", "name", "size")
        }
        row["stayed"] = int(table[a.cluster, b.cluster]) if a and b else 0
        row["new"] = b.size - int(table[:, b.cluster].sum()) if b else 0
        row["left_for"] = _others(table[a.cluster], b) if a else {}
        row["came_from"] = _others(table[:, b.cluster], a) if b else {}
        rows.append(row)
    return rows


def _others(counts: np.ndarray, match: Cluster | None) -> dict[int, int]:
    """The graphs in each cluster but the match, most first."""
    order = np.argsort(-counts, kind="stable").tolist()
    return {k: int(counts[k]) for k in order if counts[k] and not (match and k == match.cluster)}


def _shared_graphs(
    database: Database, a: RunRow, b: RunRow
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The names in the first dataset, and the positions of the shared graphs in each."""
    with database.reading() as connection:
        graphs_a = columns.read_identities(connection, a.dataset)
        same = a.dataset.id == b.dataset.id
        graphs_b = graphs_a if same else columns.read_identities(connection, b.dataset)
    pairs: dict[int, int] = {}
    # A copy agrees in everything. A graph that was imported again may come from another file.
    _pair_up(pairs, graphs_a, graphs_b, tuple)
    _pair_up(pairs, graphs_a, graphs_b, lambda g: (g.name, g.vertices, g.edges, g.text, g.shape))
    if not pairs:
        raise OptionError(
            f"Datasets {a.dataset.name!r} and {b.dataset.name!r} have no graph in common. "
            "Give runs on one dataset, or on a dataset and its subset or extension."
        )
    in_a, in_b = np.array(sorted(pairs.items())).T
    return [graph.name for graph in graphs_a], in_a, in_b


def _pair_up(
    pairs: dict[int, int], graphs_a: list[Any], graphs_b: list[Any], key: Callable[[Any], Hashable]
) -> None:
    """Pair the graphs that are still free and have equal keys, in their order."""
    taken = set(pairs.values())
    free: dict[Hashable, deque[int]] = defaultdict(deque)
    for position, graph in enumerate(graphs_b):
        if position not in taken:
            free[key(graph)].append(position)
    for position, graph in enumerate(graphs_a):
        if position not in pairs and (equal := free.get(key(graph))):
            pairs[position] = equal.popleft()
