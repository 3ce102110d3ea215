"""Describing and saving clusters, whichever model found them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection

from graphstore.analysis.describe.closed import closed_among, closed_within
from graphstore.analysis.describe.graph_sets import StoredGraphs
from graphstore.analysis.describe.leading import leading_patterns
from graphstore.analysis.describe.members import describe_members
from graphstore.analysis.describe.typicality import PROFILE
from graphstore.analysis.kept_names import restore_names
from graphstore.analysis.materializing import materialize, materialize_if_cheap
from graphstore.analysis.stored_tree import StoredTree
from graphstore.mining.records import Limits
from graphstore.mining.search import Budget
from graphstore.storage import runs
from graphstore.storage.runs import RunRow

_POSTERIORS_AT_ONCE = 1_000_000


class Clustering(NamedTuple):
    """A model's result, with its clusters in their final order."""

    posteriors: np.ndarray  # (n, c)
    log_ratios: np.ndarray  # (n, c)
    patterns: np.ndarray  # nodes, in an order that does not depend on what the tree held
    pattern_columns: dict[str, Any]  # more columns of `run_patterns`
    cluster_columns: dict[str, Any]  # more columns of `clusters`


def cluster_order(posteriors: np.ndarray) -> np.ndarray:
    """The clusters by falling size. Those of equal size go by their first graph."""
    members, count = posteriors.argmax(axis=1), posteriors.shape[1]
    first_graph = np.full(count, len(members))
    np.minimum.at(first_graph, members, np.arange(len(members)))
    return np.lexsort((first_graph, -np.bincount(members, minlength=count)))


@contextmanager
def save_clustering(run: RunRow, tree: StoredTree, clustering: Clustering) -> Iterator[Connection]:
    """Finish a run, in one transaction to which the caller adds its model's own rows."""
    members, count = clustering.posteriors.argmax(axis=1), clustering.posteriors.shape[1]
    graphs = StoredGraphs(tree.database, run.dataset, tree.resources.threads)
    sample = graphs.sample(members, count)
    described = describe_members(run.dataset, graphs, sample, members)
    largest = closed_among(tree.miner, clustering.patterns)
    leading = leading_patterns(tree.miner, clustering.patterns[largest], sample, members)
    closed = _closed(run, tree, clustering, largest)
    results: dict[str, Any] = {}
    sizes = np.bincount(members, minlength=count)
    results["clusters"] = {"cluster": np.arange(count), "size": sizes, **clustering.cluster_columns}
    results["clusters"] |= described.cluster_columns
    results["assignments"] = {
        "graph_id": np.array(run.dataset.graph_ids),
        "cluster": members,
        "posterior": clustering.posteriors.max(axis=1),
        **described.assignment_columns,
    }
    with tree.database.writing() as connection:
        tree.save(connection)
        ids = tree.ids_of(clustering.patterns)
        leading["pattern_id"] = tree.ids_of(leading["pattern_id"])
        positions = {"position": np.arange(len(ids)), "pattern_id": ids, "closed": closed}
        results |= {
            "cluster_patterns": leading,
            "run_patterns": positions | clustering.pattern_columns,
        }
        runs.insert_results(connection, run, results)
        _insert_posteriors(connection, run, clustering)
        restore_names(connection, run, members, count)
        runs.write_arrays(connection, run, PROFILE, described.profile.to_bytes())
        supports = tree.miner.tree.nodes["support"][clustering.patterns]
        materialize_if_cheap(connection, run.dataset, ids, supports)
        materialize(connection, run.dataset, leading["pattern_id"])
        runs.update_run(
            connection, run, status=runs.FINISHED, clusters=count, active_patterns=len(ids)
        )
        yield connection


def _closed(
    run: RunRow, tree: StoredTree, clustering: Clustering, largest: np.ndarray
) -> np.ndarray:
    """Which patterns are closed, of those that are the largest of the run in their graphs.

    A weighted search finds all the patterns of a set of graphs or none, so it leaves no doubt.
    A model may have picked its voters in any way: they are held against every frequent pattern.
    """
    with tree.database.reading() as connection:
        options = runs.find_run(connection, run.name).options  # now with the size limit
    doubtful = largest & (clustering.pattern_columns["weight"] > 0)
    if options.get("preset") == "paper" or not doubtful.any():
        return largest
    voters, closed = clustering.patterns[doubtful], largest.copy()
    limits = Limits.of(
        options["max_edges"], options.get("max_vertices"), options.get("trees", False)
    )
    edges = int(tree.miner.tree.nodes["edges"][voters].max()) + 1
    limits = limits._replace(max_edges=min(limits.max_edges, edges))
    closed[doubtful] = closed_within(tree.miner, voters, limits, Budget(options["max_work"]))
    return closed


def _insert_posteriors(connection: Connection, run: RunRow, clustering: Clustering) -> None:
    """In blocks: as whole columns, they would take twice the memory of the model's result."""
    graphs, count = clustering.posteriors.shape
    step = _POSTERIORS_AT_ONCE // count
    for first in range(0, graphs, step):
        part = slice(first, first + step)
        graph_ids = run.dataset.graph_ids[part]
        columns = {
            "graph_id": np.repeat(graph_ids, count),
            "cluster": np.tile(np.arange(count), len(graph_ids)),
            "posterior": clustering.posteriors[part].ravel(),
            "log_ratio": clustering.log_ratios[part].ravel(),
        }
        runs.insert_results(connection, run, {"posteriors": columns})
