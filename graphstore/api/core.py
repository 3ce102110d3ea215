"""A cluster's core as users see it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from graphstore.analysis import queries
from graphstore.analysis.describe.cores import stored_cores
from graphstore.analysis.one_graph import host_of
from graphstore.analysis.records import Attached
from graphstore.graphs import core
from graphstore.graphs.graph import Record
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow

if TYPE_CHECKING:
    import networkx as nx


class _OfRun(Attached):
    _shape: core.Core
    _run: RunRow
    _database: Database


@dataclass(frozen=True, kw_only=True)
class Core(_OfRun):
    """The largest connected subgraph found in most of a cluster: in the share `frequency` of it."""

    cluster: int
    text: str
    smarts: str | None
    vertices: int
    edges: int
    frequency: float

    def to_networkx(self) -> "nx.Graph":
        """Labels are in the attribute "label"."""
        from graphstore.formats.writing import to_networkx

        return to_networkx(Record(self._shape.graph, name=self.text))

    def match(self, graph: "str | int | nx.Graph") -> tuple[Any, ...] | None:
        """One match of the core in a graph, as `Pattern.embeddings` gives them, or None."""
        host, ids = host_of(self._database, self._current.dataset, graph)
        match = self._shape.match_in(host)
        return match and tuple(ids[vertex] for vertex in match)

    def to_svg(self, width: int = 300, height: int = 220) -> str:
        """A drawing, in a frame of this many pixels."""
        from graphstore.report.source import Source

        return str(Source(self._database, self._current).core_drawing(self.cluster, width, height))

    def _repr_svg_(self) -> str:
        return self.to_svg()

    @property
    def _current(self) -> RunRow:
        return queries.current_run(self._database, self._run)

    @classmethod
    def _of(cls, database: Database, run: RunRow, cluster: int) -> Self | None:
        queries.require_clusters(run, cluster)
        row = queries.clusters(database, run)[cluster]
        if row.core is None or row.core_frequency is None:
            return None
        shape = stored_cores(database, run)[cluster]
        return cls(
            cluster=row.cluster,
            text=row.core,
            smarts=row.core_smarts,
            vertices=len(shape.graph.vertex_labels),
            edges=len(shape.graph.edges),
            frequency=row.core_frequency,
        )._with(_shape=shape, _run=run, _database=database)
