"""The classes that a `train` run learns."""

from typing import NamedTuple

import numpy as np

from graphstore.analysis.states import decode_state, encode_state
from graphstore.storage import datasets, runs
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.runs import RunRow

_ARRAYS = "classes"


class Classes(NamedTuple):
    names: np.ndarray  # (m,) texts, sorted
    labels: np.ndarray  # (n,) positions in `names`; -1 for a graph without a class


def classes_of(database: Database, dataset: DatasetRow) -> list[str | None]:
    """The class of each graph, as `TrainOptions.resolved` takes them."""
    with database.reading() as connection:
        return datasets.read_column(connection, dataset, "class")


def classes_at_start(database: Database, run: RunRow) -> Classes:
    """The run keeps a copy, because the dataset's may be changed before it is resumed."""
    with database.writing() as connection:
        if stored := runs.read_arrays(connection, run, _ARRAYS):
            return Classes(**decode_state(stored))
        texts = datasets.read_column(connection, run.dataset, "class")
        numbers = {name: number for number, name in enumerate(sorted(set(texts) - {None}))}
        labels = np.array([numbers.get(text, -1) for text in texts], np.int32)
        classes = Classes(np.array(list(numbers)), labels)
        runs.write_arrays(connection, run, _ARRAYS, encode_state(classes._asdict()))
    return classes
