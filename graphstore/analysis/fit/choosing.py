"""`--clusters auto`: the clusters that stand out most, if they beat those of shuffled graphs."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from graphstore.analysis import queries
from graphstore.analysis.fit.design import features_of, random_stream, sample_of, with_size_limit
from graphstore.analysis.fit.options import FitOptions, default_lambda
from graphstore.analysis.fit.request import Given
from graphstore.analysis.options import as_json
from graphstore.analysis.resources import Resources
from graphstore.execution.threads import ThreadShards
from graphstore.graphs.graph import Graph
from graphstore.graphs.packed import pack
from graphstore.graphs.shuffling import shuffled
from graphstore.mining.miner import Miner, PointerBudget
from graphstore.models.choosing import best_candidate, candidates, silhouettes
from graphstore.models.mixture import support_floor
from graphstore.storage import runs
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow

_SAMPLE_SIZE = 1000
_USUAL_CLUSTERS = 10  # patterns are mined as for a fit of this many


def choose_clusters(
    database: Database, run: RunRow, given: Given, resources: Resources
) -> FitOptions:
    """Store the choice in the run's options, and every candidate's score in its summary."""
    options, dataset = FitOptions(**run.options), run.dataset
    resources.report("Choosing the number of clusters")
    ids = dataset.first_graph_id + sample_of(options, dataset.graphs, given, _SAMPLE_SIZE)
    graphs = [record.graph for record in queries.records(database, dataset, ids.tolist())]
    least = max(len(given.classes), 1)
    counts = candidates(len(graphs), least, dataset.graphs // (options.min_cluster_size or 1))
    found = _scores(graphs, options, counts, resources)
    chance = _scores(shuffled(graphs, random_stream(options, 0, 1)), options, counts, resources)
    best = best_candidate(counts, found, chance)
    options = replace(options, clusters=best or least).resolved(dataset.graphs)
    rows = [
        {"clusters": count, "score": own, "by_chance": other, "chosen": count == best}
        for count, own, other in zip(counts, found.tolist(), chance.tolist(), strict=True)
    ]
    summary = {"candidates": rows, "structure": best is not None}
    with database.writing() as connection:
        runs.update_run(connection, run, options=as_json(options), summary=summary)
    return options


def _scores(
    graphs: Sequence[Graph], options: FitOptions, counts: list[int], resources: Resources
) -> np.ndarray:
    """These graphs are mined apart from the store, whose tree is of the real graphs alone."""
    vertex = _numbers([label for graph in graphs for label in graph.vertex_labels])
    edge = _numbers([label for graph in graphs for _, _, label in graph.edges])
    packed = pack(graphs, vertex.__getitem__, edge.__getitem__)
    floor = support_floor(default_lambda(_USUAL_CLUSTERS, len(graphs)), len(graphs))
    with closing(ThreadShards(lambda _: packed, 1, resources.threads)) as shards:
        miner = Miner(shards, _NoArchive(), len(graphs), max(floor, 2), PointerBudget(1 << 28, 0))
        options = with_size_limit(options, miner, len(packed.edge_labels))
        presence = features_of(miner, options, np.arange(len(graphs))).presence
    return silhouettes(presence, counts, random_stream(options, 0, 2))


def _numbers(labels: list[str]) -> dict[str, int]:
    return {label: number for number, label in enumerate(sorted(set(labels)))}


class _NoArchive:
    def fetch(self, ids: np.ndarray) -> tuple[list[bytes], list[bytes]]:
        raise AssertionError("the shards hold every node that was built")

    def add(self, nodes: np.ndarray, ranges: Any) -> None:
        pass

    def checkpoint(self) -> None:
        pass
