"""A dataset: a named, unchanging list of graphs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from graphstore.analysis import driving, queries
from graphstore.analysis.fit import request
from graphstore.analysis.fit.options import FitOptions
from graphstore.analysis.mine_options import MineOptions
from graphstore.analysis.one_graph import find_record
from graphstore.analysis.records import from_row
from graphstore.analysis.resources import Resources
from graphstore.analysis.train.options import TrainOptions
from graphstore.api.arguments import as_list, is_same_store, name_in
from graphstore.api.records import Annotation, DatasetSummary, SkippedRow
from graphstore.api.run import Run
from graphstore.formats.options import FilePath
from graphstore.graphs.graph import Record
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.runs import RunRow

if TYPE_CHECKING:
    import networkx as nx

    from graphstore.analysis.exporting import Exported


class Dataset:
    """Made by `Store.add_dataset`, and found again by `Store.dataset`."""

    def __init__(self, database: Database, row: DatasetRow, notes: Sequence[str] = ()) -> None:
        self._database, self._found, self._notes = database, row, list(notes)

    def __len__(self) -> int:
        return self._found.graphs

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Dataset):
            return NotImplemented
        return other._found.id == self._found.id and is_same_store(self._database, other._database)

    def __hash__(self) -> int:
        return self._found.id

    def __repr__(self) -> str:
        return f"<Dataset {self.name!r}: {len(self):,} graphs>"

    @property
    def name(self) -> str:
        return self._found.name

    @property
    def kind(self) -> str:
        """One of "molecule", "rna" and "graph"."""
        return self._found.kind

    @property
    def graph_ids(self) -> range:
        return self._found.graph_ids

    @property
    def notes(self) -> list[str]:
        """What the import that returned this object chose, or left out."""
        return self._notes

    def describe(self) -> DatasetSummary:
        """Counts of graphs, labels and classes, as after an import."""
        from graphstore.analysis.importing import summarise

        return from_row(DatasetSummary, summarise(self._database, self._row)[0])

    def skipped(self) -> list[SkippedRow]:
        """The molecules that the import left out, with the reasons."""
        from graphstore.analysis.importing import summarise

        return [from_row(SkippedRow, row) for row in summarise(self._database, self._row)[1]]

    def graph(self, graph: str | int) -> "nx.Graph":
        """One graph, by name or id, with its labels in the attribute "label"."""
        return _as_networkx(find_record(self._database, self._found, graph))

    def graphs(self) -> Iterator["nx.Graph"]:
        """Every graph, in the order of `graph_ids`."""
        return map(_as_networkx, queries.records(self._database, self._row, self.graph_ids))

    def runs(self) -> list[Run]:
        names = (row["run"] for row in queries.run_summaries(self._database, self._row.name))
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
        resolved, resources = options.resolved(len(self)), Resources(jobs, scheduler)
        row = driving.begin(self._database, self._row, name, "mine", resolved, resources)
        return Run(self._database, row)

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
        known: FilePath | Mapping[Any, Any] | None = None,
        warm_start: Run | str | None = None,
        name: str | None = None,
        jobs: int | None = None,
        scheduler: Any = None,
    ) -> Run:
        """Cluster the graphs. The options are those of `graphstore fit`.

        `known` is the path of a CSV of `name,class`, or a mapping from names to classes.
        """
        arguments = self._fit_arguments(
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
            known=known,
            warm_start=warm_start,
            name=name,
            jobs=jobs,
            scheduler=scheduler,
        )
        return Run(self._database, request.fit(*arguments))

    def fit_path(
        self,
        clusters: int | Literal["auto"] | None = None,
        *,
        lambdas: Iterable[float],
        **options: Any,
    ) -> list[Run]:
        """A run for each lambda, from the largest down. The other options are those of `fit`."""
        arguments = self._fit_arguments(clusters=clusters, **options)
        rows = request.fit_path(*arguments, ",".join(map(str, as_list(lambdas))))
        return [Run(self._database, queries.find_run(self._database, row["run"])) for row in rows]

    def train(
        self,
        latent_classes: int | None = None,
        *,
        lambda_: float | None = None,
        seed: int = 0,
        folds: int | None = None,
        min_support: int | str | None = None,
        max_edges: int | None = None,
        max_iterations: int | None = None,
        tolerance: float | None = None,
        max_work: int | None = None,
        name: str | None = None,
        jobs: int | None = None,
        scheduler: Any = None,
    ) -> Run:
        """Learn the classes, and subgroups in each. The options are those of `graphstore train`."""
        from graphstore.analysis.train.request import train

        options = TrainOptions(
            latent_classes=latent_classes,
            lambda_=lambda_,
            seed=seed,
            folds=folds,
            min_support=min_support,
            max_edges=max_edges,
            max_iterations=max_iterations,
            tolerance=tolerance,
            max_work=max_work,
        )
        row = train(self._database, self._row, name, options, Resources(jobs, scheduler))
        return Run(self._database, row)

    def annotate(
        self,
        table: FilePath,
        *,
        name_column: str | None = None,
        encoding: str = "utf-8",
        replace: bool = False,
    ) -> Annotation:
        """Add the columns of a CSV file to the graphs that it names: all of them, or none."""
        from graphstore.analysis.study.annotating import annotate_graphs

        summary, notes = annotate_graphs(
            self._database,
            self._row,
            table,
            name_column=name_column,
            encoding=encoding,
            replace=replace,
        )
        return from_row(Annotation, summary | {"notes": notes})

    def subset(
        self,
        name: str,
        *,
        classes: str | Iterable[str] = (),
        where: str | Iterable[str] = (),
        query: str | None = None,
    ) -> "Dataset":
        """A new dataset of the graphs that pass all that is given.

        They are of any of `classes`, meet every condition of `where`, such as "potency>7", and
        are among the graph ids that the SQL `query` gives.
        """
        return self._subset(name, None, (), classes, where, query)

    def export(self, path: FilePath, *, output_format: str | None = None) -> "Exported":
        """Write the graphs, in the format that the suffix names."""
        from graphstore.analysis import exporting

        target = exporting.target_for(self._database, path, "graphs", output_format)
        return exporting.export_dataset(self._database, self._row, target)

    def delete(self) -> int:
        """Delete the dataset with all its runs, without asking. Gives the bytes freed."""
        from graphstore.analysis.upkeep.deleting import delete_dataset

        return delete_dataset(self._database, self._row)

    @property
    def _row(self) -> DatasetRow:
        return queries.current_dataset(self._database, self._found)

    def _fit_arguments(
        self,
        known: Any = None,
        warm_start: Run | str | None = None,
        name: str | None = None,
        jobs: int | None = None,
        scheduler: Any = None,
        **options: Any,
    ) -> tuple[Database, DatasetRow, str | None, FitOptions, Resources, Any]:
        start = None if warm_start is None else name_in(self._database, warm_start)
        given = FitOptions(warm_start=start, **options)
        return self._database, self._row, name, given, Resources(jobs, scheduler), known

    def _subset(
        self, name: str, run: RunRow | None, clusters: Any, classes: Any, where: Any, query: Any
    ) -> "Dataset":
        from graphstore.analysis.study.subsets import Selection, subset

        texts = list(map(str, as_list(classes)))  # a class given as 1 is stored as "1"
        selection = Selection(run, as_list(clusters), texts, as_list(where), query)
        return Dataset(self._database, subset(self._database, self._row, selection, name))


def _as_networkx(record: Record) -> "nx.Graph":
    """Its nodes are text, as the vertex ids in a match are."""
    import networkx as nx

    from graphstore.formats.writing import to_networkx

    return nx.relabel_nodes(to_networkx(record), str)
