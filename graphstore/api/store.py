"""A store: one SQLite file with datasets and their runs."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from graphstore.analysis import queries
from graphstore.analysis.materializing import DEFAULT_MAX_ROWS, materialize_patterns
from graphstore.analysis.options import check_name
from graphstore.analysis.patterns import Pattern
from graphstore.analysis.resources import Resources
from graphstore.api.arguments import as_list, bindable, name_in, pattern_id_in
from graphstore.api.dataset import Dataset
from graphstore.api.run import Run
from graphstore.formats.options import FilePath, ReadOptions
from graphstore.storage.database import Database

if TYPE_CHECKING:
    from graphstore.analysis.sql import QueryResult


def open(path: FilePath, *, create: bool = True) -> "Store":
    """Open a store, making it if it is missing and `create` is true.

    The path ":memory:" gives a store that lasts until it is closed.
    """
    return Store(Database(path, create=create))


def upgrade(path: FilePath) -> Path | None:
    """Bring an older store to the current format. Gives its backup, or None if it was current."""
    from graphstore.analysis.upkeep.backups import upgrade_store

    return upgrade_store(path)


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
        extend: Dataset | str | None = None,
        input_format: str | None = None,
        labels: str | None = None,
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

        The options are those of `graphstore import`. With `extend`, the new dataset begins with
        that one's graphs and is labelled as it was. `labels` is otherwise "rich" by default.
        """
        from graphstore.analysis.importing import import_dataset
        from graphstore.analysis.study.extending import extend_dataset

        check_name("dataset", "" if name is None else name)  # None would pass as a default
        options = ReadOptions(
            input_format=input_format,
            labels="rich" if labels is None else labels,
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
        database, resources = self._database, Resources(jobs)
        if extend is None:
            added = import_dataset(database, name, graphs, options, resources)
        else:
            old = name_in(database, extend)
            added = extend_dataset(database, name, old, graphs, options, resources, labels=labels)
        return Dataset(database, *added)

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
        return queries.find_pattern(self._database, pattern_id_in(self._database, pattern_id))

    def sql(
        self,
        query: str,
        parameters: Sequence[Any] | Mapping[str, Any] = (),
        *,
        time_limit: float = 30,
        limit: int | None = None,
    ) -> "QueryResult":
        """One SELECT, with `?` or `:name` parameters. It stops after `time_limit` s, unless 0."""
        from graphstore.analysis.sql import run_query

        return run_query(self._database, query, bindable(parameters), time_limit, limit)

    def materialize(
        self, patterns: Iterable[Pattern | int], *, max_rows: int = DEFAULT_MAX_ROWS
    ) -> int:
        """Write patterns' occurrences as rows of `v_occurrences`. Gives the number written."""
        ids = [pattern_id_in(self._database, pattern) for pattern in as_list(patterns)]
        return materialize_patterns(self._database, ids, max_rows)

    def check(self, *, jobs: int | None = None) -> list[str]:
        """The damage found in the file, its rows and its arrays: nothing, in a sound store."""
        from graphstore.analysis.upkeep.checking import check_store

        return check_store(self._database, Resources(jobs))

    def backup(self, path: FilePath) -> Path:
        """Copy the store as it stands to a new file, even while a run writes to it."""
        from graphstore.analysis.upkeep.backups import backup_store

        return backup_store(self._database, path)
