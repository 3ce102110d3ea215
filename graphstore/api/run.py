"""A run: one `mine`, `fit` or `train`, and its results."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from graphstore.analysis import driving, queries
from graphstore.analysis.patterns import Pattern
from graphstore.analysis.records import Assignment, Cluster, Iteration
from graphstore.analysis.resources import Resources
from graphstore.storage.database import Database
from graphstore.storage.locks import live_status
from graphstore.storage.runs import RunRow

if TYPE_CHECKING:
    from graphstore.api.dataset import Dataset


class Run:
    """Made by a dataset's methods, and found again by `Store.run`. It always reads the store."""

    def __init__(self, database: Database, row: RunRow) -> None:
        self._database, self._name = database, row.name

    def __repr__(self) -> str:
        return f"<Run {self.name!r}: {self.kind}, {self.status}>"

    @property
    def name(self) -> str:
        return self._name

    @property
    def dataset(self) -> "Dataset":
        from graphstore.api.dataset import Dataset

        return Dataset(self._database, self._row.dataset)

    @property
    def kind(self) -> str:
        """One of "mine", "fit" and "train"."""
        return self._row.kind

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
        return {name: value for name, value in self._row.summary.items() if name != "internal"}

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
        return queries.iterations(self._database, self._row)

    def clusters(self) -> list[Cluster]:
        return queries.clusters(self._database, self._row)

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

    @property
    def _row(self) -> RunRow:
        return queries.find_run(self._database, self._name)
