"""Patterns as users see them: in their own labels, with their graphs and matches."""

from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from graphstore.analysis.materializing import graph_ids_of
from graphstore.analysis.one_graph import find_record, host_of
from graphstore.analysis.options import check_count
from graphstore.analysis.records import Attached
from graphstore.graphs.code import code_graph
from graphstore.graphs.graph import Graph, Record
from graphstore.graphs.matching import matches
from graphstore.graphs.notation import pattern_text, smarts
from graphstore.storage import datasets, nodes
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow

if TYPE_CHECKING:
    import networkx as nx


class _OfDataset(Attached):
    _graph: Graph
    _dataset: DatasetRow
    _database: Database


@dataclass(frozen=True, kw_only=True)
class Pattern(_OfDataset):
    """A connected subgraph. `code` identifies it, and `text` is for reading.

    `cluster`, `rank` and the frequencies are set for a cluster's leading patterns; a `lacking`
    one is notably rare in the cluster. `weight` is its vote in the model, and 0 for a pattern
    that only explains.
    """

    cluster: int | None = None
    rank: int | None = None
    pattern_id: int
    text: str
    code: str
    vertices: int
    edges: int
    support: int
    score: float | None = None
    weight: float | None = None
    closed: bool | None = None
    frequency_inside: float | None = None
    frequency_outside: float | None = None
    lacking: bool | None = None

    @property
    def smarts(self) -> str | None:
        """SMARTS that match the molecules with this pattern. None for other graphs."""
        return smarts(self._graph, self._dataset.rich) if self._dataset.kind == "molecule" else None

    def to_networkx(self) -> "nx.Graph":
        """Vertices are numbered as in `code`, and labels are in the attribute "label"."""
        from graphstore.formats.writing import to_networkx

        return to_networkx(Record(self._graph, name=self.code))

    def graph_ids(self) -> list[int]:
        """The graphs that contain the pattern, in rising order."""
        with self._database.reading() as connection:
            datasets.require_stored(connection, self._dataset)
            return list(graph_ids_of(connection, self._dataset, [self.pattern_id])[0].tolist())

    def embeddings(
        self, graph: "str | int | nx.Graph", limit: int | None = None
    ) -> list[tuple[Any, ...]]:
        """Each match in a graph: its vertex for each of the pattern's.

        A stored graph is given by name or id, and its vertex ids are text. A NetworkX graph need
        not be stored, and its matches hold its own nodes.
        """
        check_count("limit", limit)
        host, ids = host_of(self._database, self._dataset, graph)
        found = islice(matches(self._graph, host), limit)
        return [tuple(ids[vertex] for vertex in match) for match in found]

    def to_svg(self, width: int = 220, height: int = 150) -> str:
        """A drawing, in a frame of this many pixels."""
        from graphstore.drawing.pictures import draw_pattern, host_in

        kind, host = self._dataset.kind, None
        if kind == "molecule":  # a fragment is drawn in the shape that it has in a molecule
            record = find_record(self._database, self._dataset, self.graph_ids()[0])
            host = host_in(record, self._graph)
        return draw_pattern(self._graph, kind, self._dataset.rich, size=(width, height), host=host)

    def _repr_svg_(self) -> str:
        return self.to_svg()


def patterns_of(
    database: Database, dataset: DatasetRow, rows: list[dict[str, Any]]
) -> list[Pattern]:
    """Records for the rows of a listing."""
    with database.reading() as connection:
        codes = nodes.read_codes(connection, dataset, [row["pattern_id"] for row in rows])
    patterns = []
    for row, graph in zip(rows, map(code_graph, codes), strict=True):
        flags: dict[str, Any] = {
            name: bool(row[name]) for name in ("closed", "lacking") if row.get(name) is not None
        }
        text = pattern_text(graph, dataset.kind, dataset.rich)
        pattern = Pattern(**row | flags, text=text)
        patterns.append(pattern._with(_graph=graph, _dataset=dataset, _database=database))
    return patterns
