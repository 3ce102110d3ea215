"""What the parts of a report share, each read once."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from markupsafe import Markup

from graphstore.analysis import queries
from graphstore.analysis.describe.cores import stored_cores
from graphstore.analysis.materializing import graph_ids_of
from graphstore.analysis.patterns import Pattern
from graphstore.analysis.records import Cluster
from graphstore.drawing.pictures import draw_pattern, host_in
from graphstore.graphs.core import Core
from graphstore.graphs.graph import Record
from graphstore.report.groups import Groups, by_class, by_cluster
from graphstore.storage import datasets, report_rows
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow

_HOSTS_TRIED = 10


class Source:
    """A finished run. Graphs are given by their position in the dataset."""

    def __init__(self, database: Database, run: RunRow) -> None:
        queries.require_finished(run)
        self.database, self.run, self.dataset = database, run, run.dataset

    @cached_property
    def clusters(self) -> list[Cluster]:
        return [] if self.run.kind == "mine" else queries.clusters(self.database, self.run)

    @cached_property
    def leading(self) -> list[list[Pattern]]:
        """Each cluster's leading patterns."""
        patterns: list[list[Pattern]] = [[] for _ in self.clusters]
        for pattern in queries.leading_patterns(self.database, self.run):
            patterns[pattern.cluster or 0].append(pattern)
        return patterns

    @cached_property
    def cores(self) -> dict[int, Core]:
        return stored_cores(self.database, self.run)

    @cached_property
    def memberships(self) -> dict[str, np.ndarray]:
        with self.database.reading() as connection:
            return report_rows.memberships(connection, self.run)

    @cached_property
    def class_names(self) -> list[str | None]:
        with self.database.reading() as connection:
            return datasets.read_column(connection, self.dataset, "class")

    @cached_property
    def by_cluster(self) -> Groups | None:
        if not self.clusters:
            return None
        return by_cluster(self.clusters, self.memberships["cluster"].astype(np.int64))

    @cached_property
    def by_class(self) -> Groups | None:
        return by_class(self.class_names)

    def holders(self, pattern_id: int) -> np.ndarray:
        """The graphs that hold a pattern."""
        with self.database.reading() as connection:
            (ids,) = graph_ids_of(connection, self.dataset, [pattern_id])
        return ids - self.dataset.first_graph_id

    def records(self, graphs: Sequence[int] | np.ndarray) -> list[Record]:
        ids = [self.dataset.graph_ids[graph] for graph in graphs]
        return list(queries.records(self.database, self.dataset, ids))

    def typical(self, cluster: int, count: int) -> list[tuple[int, Record]]:
        """A cluster's most typical graphs, with their positions."""
        figures = self.memberships
        graphs = np.flatnonzero(figures["cluster"] == cluster)
        order = np.lexsort((-figures["log_ratio"][graphs], -figures["typicality"][graphs]))
        chosen = graphs[order[:count]].tolist()
        return list(zip(chosen, self.records(chosen), strict=True))

    def drawing(self, pattern: Pattern, width: int, height: int) -> Markup:
        graph, dataset = pattern._graph, self.dataset
        host = host_in(self.records([self._best_holder(pattern)])[0], graph)
        svg = draw_pattern(graph, dataset.kind, dataset.rich, size=(width, height), host=host)
        return Markup(svg)

    def _best_holder(self, pattern: Pattern) -> int:
        """The most typical member of the pattern's cluster that holds it, or else any holder."""
        holders = self.holders(pattern.pattern_id)
        if pattern.cluster is None:
            return int(holders[0])
        figures = self.memberships
        inside = figures["cluster"][holders] == pattern.cluster
        return int(holders[np.lexsort((-figures["typicality"][holders], ~inside))[0]])

    def core_drawing(self, cluster: int, width: int, height: int) -> Markup:
        core, kind = self.cores[cluster], self.dataset.kind
        typical = self.typical(cluster, _HOSTS_TRIED) if kind == "molecule" else []
        hosts = ((record, match) for _, record in typical if (match := core.match_in(record.graph)))
        shape: dict[str, Any] = {"in_ring": core.in_ring, "host": next(hosts, None)}
        return Markup(draw_pattern(core.graph, kind, core.rich, size=(width, height), **shape))
