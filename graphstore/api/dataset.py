"""A dataset: a named, unchanging list of graphs."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from graphstore.analysis import driving, queries
from graphstore.analysis.fit import request
from graphstore.analysis.fit.options import FitOptions
from graphstore.analysis.mine_options import MineOptions
from graphstore.analysis.resources import Resources
from graphstore.api.run import Run
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow

if TYPE_CHECKING:
    import networkx as nx


class Dataset:
    """Made by `Store.add_dataset`, and found again by `Store.dataset`."""

    def __init__(self, database: Database, row: DatasetRow, notes: Sequence[str] = ()) -> None:
        self._database, self._row, self._notes = database, row, list(notes)

    def __len__(self) -> int:
        return self._row.graphs

    def __repr__(self) -> str:
        return f"<Dataset {self.name!r}: {len(self):,} graphs>"

    @property
    def name(self) -> str:
        return self._row.name

    @property
    def kind(self) -> str:
        """One of "molecule", "rna" and "graph"."""
        return self._row.kind

    @property
    def graph_ids(self) -> range:
        return self._row.graph_ids

    @property
    def notes(self) -> list[str]:
        """What the import that returned this object chose, or left out."""
        return self._notes

    def graph(self, graph: str | int) -> "nx.Graph":
        """One graph, by name or id, with its labels in the attribute "label"."""
        from graphstore.formats.writing import to_networkx

        return to_networkx(queries.find_record(self._database, self._row, graph))

    def graphs(self) -> Iterator["nx.Graph"]:
        from graphstore.formats.writing import to_networkx

        return map(to_networkx, queries.records(self._database, self._row, self.graph_ids))

    def runs(self) -> list[Run]:
        names = (row["run"] for row in queries.run_summaries(self._database, self.name))
        return [Run(self._database, queries.find_run(self._database, name)) for name in names]

    def mine(
        self,
        min_support: int | str = "10%",
        *,
        max_edges: int | None = None,
        max_vertices: int | None = None,
        max_work: int | None = None,
        closed: bool = False,
        trees: bool = False,
        name: str | None = None,
        jobs: int | None = None,
        scheduler: Any = None,
    ) -> Run:
        """Find every pattern in at least this many graphs, or in a share such as "5%".

        `scheduler` is a Dask client or address. The options are those of `graphstore mine`.
        """
        options = MineOptions(min_support, max_edges, max_vertices, max_work, closed, trees)
        return self._begin(name, "mine", options.resolved(len(self)), Resources(jobs, scheduler))

    def fit(
        self,
        clusters: int | Literal["auto"] | None = None,
        *,
        lambda_: float | None = None,
        seed: int = 0,
        starts: int | None = None,
        init: str | None = None,
        max_edges: int | None = None,
        max_vertices: int | None = None,
        max_iterations: int | None = None,
        tolerance: float | None = None,
        max_work: int | None = None,
        trees: bool = False,
        preset: str | None = None,
        series: bool = False,
        min_cluster_size: int | None = None,
        known: str | os.PathLike[str] | Mapping[Any, Any] | None = None,
        warm_start: Run | str | None = None,
        name: str | None = None,
        jobs: int | None = None,
        scheduler: Any = None,
    ) -> Run:
        """Cluster the graphs. The options are those of `graphstore fit`.

        `known` is the path of a CSV of `name,class`, or a mapping from names to classes.
        """
        options = FitOptions(
            clusters=clusters,
            lambda_=lambda_,
            seed=seed,
            starts=starts,
            init=init,
            max_edges=max_edges,
            max_vertices=max_vertices,
            max_iterations=max_iterations,
            tolerance=tolerance,
            max_work=max_work,
            trees=trees,
            preset=preset,
            series=series,
            min_cluster_size=min_cluster_size,
            warm_start=warm_start.name if isinstance(warm_start, Run) else warm_start,
        )
        resources = Resources(jobs, scheduler)
        row = request.fit(self._database, self._row, name, options, resources, known)
        return Run(self._database, row)

    def _begin(self, name: str | None, kind: str, options: Any, resources: Resources) -> Run:
        row = driving.begin(self._database, self._row, name, kind, options, resources)
        return Run(self._database, row)
