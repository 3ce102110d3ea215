"""A store: one SQLite file with datasets and their runs."""

import os
from pathlib import Path
from typing import Any, Self

from graphstore.analysis import queries
from graphstore.analysis.patterns import Pattern
from graphstore.analysis.resources import Resources
from graphstore.api.dataset import Dataset
from graphstore.api.run import Run
from graphstore.formats.options import ReadOptions
from graphstore.storage.database import Database


def open(path: str | os.PathLike[str], *, create: bool = True) -> "Store":
    """Open a store, making it if it is missing and `create` is true.

    The path ":memory:" gives a store that lasts until it is closed.
    """
    return Store(Database(path, create=create))


class Store:
    """Made by `graphstore.open`. As a context manager, it closes itself."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Store {str(self.path)!r}>"

    @property
    def path(self) -> Path:
        return self._database.path

    def close(self) -> None:
        self._database.close()

    def add_dataset(
        self,
        name: str,
        graphs: Any,
        *,
        input_format: str | None = None,
        labels: str = "rich",
        class_column: str | None = None,
        class_from_filename: bool = False,
        name_column: str | None = None,
        smiles_column: str | None = None,
        vertex_label: str | None = None,
        edge_label: str | None = None,
        largest_fragment: bool = False,
        fold: bool = False,
        strict: bool = False,
        encoding: str = "utf-8",
        jobs: int | None = None,
    ) -> Dataset:
        """Import NetworkX graphs, RDKit molecules, a path or several: all of them, or none.

        The options are those of `graphstore import`.
        """
        from graphstore.analysis.importing import import_dataset

        options = ReadOptions(
            input_format=input_format,
            labels=labels,
            class_column=class_column,
            class_from_filename=class_from_filename,
            name_column=name_column,
            smiles_column=smiles_column,
            vertex_label=vertex_label,
            edge_label=edge_label,
            largest_fragment=largest_fragment,
            fold=fold,
            strict=strict,
            encoding=encoding,
        )
        row, notes = import_dataset(self._database, name, graphs, options, Resources(jobs))
        return Dataset(self._database, row, notes)

    def dataset(self, name: str | None = None) -> Dataset:
        """The name may be left out where there is one dataset."""
        return Dataset(self._database, queries.find_dataset(self._database, name))

    def datasets(self) -> list[Dataset]:
        return [self.dataset(row["dataset"]) for row in queries.dataset_summaries(self._database)]

    def run(self, name: str | None = None) -> Run:
        """Without a name, the latest run, unless the runs span several datasets."""
        return Run(self._database, queries.find_run(self._database, name))

    def runs(self) -> list[Run]:
        return [self.run(row["run"]) for row in queries.run_summaries(self._database)]

    def pattern(self, pattern_id: int) -> Pattern:
        """Any node of a dataset's tree."""
        return queries.find_pattern(self._database, int(pattern_id))
