"""Deleting a run or a dataset, in one transaction. Each returns the bytes given back."""

from graphstore.storage import deletion, runs
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.locks import require_idle
from graphstore.storage.runs import RunRow


def delete_run(database: Database, run: RunRow) -> int:
    """The patterns that it mined stay in the dataset's tree."""
    with database.writing(sweeping=True) as connection:
        require_idle(database, run)
        before = deletion.bytes_in_use(connection)
        deletion.delete_run_rows(connection, run)
        freed = before - deletion.bytes_in_use(connection)
    database.shrink()
    return freed


def delete_dataset(database: Database, dataset: DatasetRow) -> int:
    """With its graphs, its tree and its runs."""
    with database.writing(sweeping=True) as connection:
        for run in runs.all_runs(connection):
            if run.dataset.id == dataset.id:
                require_idle(database, run)
        before = deletion.bytes_in_use(connection)
        deletion.delete_dataset_rows(connection, dataset)
        freed = before - deletion.bytes_in_use(connection)
    database.shrink()
    return freed
