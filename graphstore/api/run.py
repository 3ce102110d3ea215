"""A run: one `mine`, `fit` or `train`, and its results."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from graphstore.analysis import driving, queries
from graphstore.analysis.patterns import Pattern
from graphstore.analysis.records import Assignment, Cluster, Iteration, from_row
from graphstore.analysis.resources import Resources
from graphstore.api.arguments import as_list, is_same_store, name_in
from graphstore.api.core import Core
from graphstore.api.records import (
    ClusterMatch,
    ColumnSummary,
    ConfusionRow,
    Difference,
    Evaluation,
    MethodScore,
    Move,
)
from graphstore.formats.options import FilePath, ReadOptions
from graphstore.storage.database import Database
from graphstore.storage.locks import live_status
from graphstore.storage.runs import RunRow

if TYPE_CHECKING:
    from graphstore.analysis.explaining import Explanation
    from graphstore.analysis.exporting import Exported
    from graphstore.analysis.predicting import Prediction
    from graphstore.api.dataset import Dataset


class Run:
    """Made by a dataset's methods, and found again by `Store.run`. It always reads the store."""

    def __init__(self, database: Database, row: RunRow) -> None:
        self._database, self._found = database, row

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Run):
            return NotImplemented
        return other._found.id == self._found.id and is_same_store(self._database, other._database)

    def __hash__(self) -> int:
        return self._found.id

    def __repr__(self) -> str:
        return f"<Run {self.name!r}: {self.kind} on {self._found.dataset.name!r}>"

    @property
    def name(self) -> str:
        return self._found.name

    @property
    def dataset(self) -> "Dataset":
        from graphstore.api.dataset import Dataset

        return Dataset(self._database, self._row.dataset)

    @property
    def kind(self) -> str:
        """One of "mine", "fit" and "train"."""
        return self._found.kind

    @property
    def status(self) -> str:
        """One of "running", "interrupted", "failed" and "finished"."""
        return live_status(self._database, self._row)

    @property
    def converged(self) -> bool | None:
        converged = self._row.converged
        return None if converged is None else bool(converged)

    @property
    def objective(self) -> float | None:
        return self._row.objective

    @property
    def active_patterns(self) -> int | None:
        return self._row.active_patterns

    @property
    def options(self) -> dict[str, Any]:
        """The options with their defaults filled in."""
        return self._row.options

    @property
    def summary(self) -> dict[str, Any]:
        """The figures that only this kind of run has."""
        return self._row.summary

    def resume(
        self,
        *,
        max_iterations: int | None = None,
        max_work: int | None = None,
        jobs: int | None = None,
        scheduler: Any = None,
    ) -> Self:
        """Go on from the last commit, under limits that may be raised."""
        limits = {"max_iterations": max_iterations, "max_work": max_work}
        driving.resume(self._database, self._row, Resources(jobs, scheduler), **limits)
        return self

    def iterations(self) -> list[Iteration]:
        """Every EM step of every start."""
        return queries.iterations(self._database, self._row)

    def clusters(self) -> list[Cluster]:
        """By falling size."""
        return queries.clusters(self._database, self._row)

    def clusters_by(self, column: str) -> list[ColumnSummary]:
        """What a property, or the class, holds in each cluster."""
        from graphstore.analysis.study.by_column import clusters_by

        rows = clusters_by(self._database, self._row, column)
        return [from_row(ColumnSummary, row) for row in rows]

    def core(self, cluster: int) -> Core | None:
        """None if the cluster's members share nothing."""
        return Core._of(self._database, self._row, cluster)

    def name_cluster(self, cluster: int, name: str, *, replace: bool = False) -> None:
        """Changing a name needs `replace`. The empty name takes one away."""
        from graphstore.analysis.study.annotating import name_cluster

        name_cluster(self._database, self._row, cluster, name, replace=replace)

    def assignments(self, cluster: int | None = None, limit: int | None = None) -> list[Assignment]:
        """In the dataset's order."""
        return queries.assignments(self._database, self._row, cluster, limit)

    def posteriors(self) -> np.ndarray:
        """A row for each graph, and a column for each cluster."""
        return queries.posteriors(self._database, self._row)

    def patterns(
        self, cluster: int | None = None, limit: int | None = None, *, closed: bool = False
    ) -> list[Pattern]:
        """A cluster's leading patterns or, without one, all the run's, by score or support."""
        if cluster is None:
            return queries.run_patterns(self._database, self._row, limit, closed)
        return queries.leading_patterns(self._database, self._row, cluster, limit, closed)

    def explain(
        self, graph: str | int, *, against: int | None = None, limit: int | None = 10
    ) -> "Explanation":
        """Why a graph, given by name or id, is in its cluster and not in the runner-up.

        `against` is another cluster to compare with. A `limit` of None lists every pattern.
        """
        from graphstore.analysis.explaining import explain

        return explain(self._database, self._row, graph, limit, against)

    def predict(
        self,
        graphs: Any,
        *,
        save: bool = False,
        input_format: str | None = None,
        class_column: str | None = None,
        class_from_filename: bool = False,
        name_column: str | None = None,
        smiles_column: str | None = None,
        fold: bool = False,
        strict: bool = False,
        encoding: str = "utf-8",
        jobs: int | None = None,
        scheduler: Any = None,
    ) -> list["Prediction"]:
        """Place NetworkX graphs, RDKit molecules or the graphs of files in the clusters.

        The options are those of `graphstore predict`.
        """
        from graphstore.analysis.predicting import predict

        options = ReadOptions(
            input_format=input_format,
            class_column=class_column,
            class_from_filename=class_from_filename,
            name_column=name_column,
            smiles_column=smiles_column,
            fold=fold,
            strict=strict,
            encoding=encoding,
        )
        return predict(self._database, self._row, graphs, options, Resources(jobs, scheduler), save)

    def evaluate(self, *, by: str | None = None) -> Evaluation:
        """Score the clusters against the classes, or against the column `by`."""
        from graphstore.analysis.evaluation.evaluating import evaluate

        figures = evaluate(self._database, self._row, by)
        confusion = [from_row(ConfusionRow, row) for row in figures["confusion"]]
        return from_row(Evaluation, figures | {"confusion": confusion})

    def compare(
        self, methods: str | Iterable[str] | None = None, *, by: str | None = None, seed: int = 0
    ) -> list[MethodScore]:
        """The run's scores, then those of other methods with as many clusters."""
        from graphstore.analysis.evaluation.comparing import compare

        names = None if methods is None else as_list(methods)
        rows = compare(self._database, self._row, methods=names, by=by, seed=seed)
        return [from_row(MethodScore, row) for row in rows]

    def diff(self, other: "Run | str") -> Difference:
        """How this run's clusters (a) correspond to another's (b), and which graphs moved."""
        from graphstore.analysis.study.diffing import diff

        later = queries.find_run(self._database, name_in(self._database, other))
        found = diff(self._database, self._row, later)
        clusters = [from_row(ClusterMatch, row) for row in found.summary["clusters"]]
        moved = [from_row(Move, row) for row in found.moved]
        return from_row(Difference, found.summary | {"clusters": clusters, "moved": moved})

    def subset(
        self,
        name: str,
        clusters: int | Iterable[int],
        *,
        classes: str | Iterable[str] = (),
        where: str | Iterable[str] = (),
        query: str | None = None,
    ) -> "Dataset":
        """A new dataset of these clusters' graphs. The rest narrows it, as in `Dataset.subset`."""
        return self.dataset._subset(name, self._row, clusters, classes, where, query)

    def export(
        self,
        path: FilePath,
        what: Literal["graphs", "patterns", "matrix"] | None = None,
        *,
        output_format: str | None = None,
        cluster: int | None = None,
        limit: int | None = None,
        closed: bool = False,
    ) -> "Exported":
        """Write graphs, patterns or the matrix. The options are those of `graphstore export`."""
        from graphstore.analysis import exporting

        target = exporting.target_for(self._database, path, what, output_format)
        choice = exporting.Choice(cluster, limit, closed)
        return exporting.export_run(self._database, self._row, target, choice)

    def report(self, path: FilePath) -> Path:
        """Write the run as one HTML file that works offline."""
        from graphstore.report.page import write_report

        return write_report(self._database, self._row, path)

    def delete(self) -> int:
        """Delete the run, without asking. Gives the bytes freed."""
        from graphstore.analysis.upkeep.deleting import delete_run

        return delete_run(self._database, self._row)

    def _repr_html_(self) -> str:
        from graphstore.report.page import run_html

        return run_html(self._database, self._row)

    @property
    def _row(self) -> RunRow:
        return queries.current_run(self._database, self._found)
