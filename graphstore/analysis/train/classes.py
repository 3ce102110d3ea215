"""The classes that a `train` run learns, and the graphs that it learns them from."""

from typing import NamedTuple

import numpy as np

from graphstore.analysis.states import decode_state, encode_state
from graphstore.analysis.train.options import MAX_TRAINING_GRAPHS
from graphstore.storage import datasets, runs
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.runs import RunRow

_ARRAYS = "classes"


class Classes(NamedTuple):
    names: np.ndarray  # (m,) texts, sorted
    labels: np.ndarray  # (n,) positions in `names`; -1 for a graph without a class
    sample: np.ndarray  # the positions of the graphs to train on, in rising order
    folds: np.ndarray  # for each of those, the fold that holds it out, from 0; else -1


def classes_of(database: Database, dataset: DatasetRow) -> list[str | None]:
    """The class of each graph, as `TrainOptions.resolved` takes them."""
    with database.reading() as connection:
        return datasets.read_column(connection, dataset, "class")


def classes_at_start(database: Database, run: RunRow) -> Classes:
    """The run keeps a copy: before it is resumed, the classes or NumPy's streams may change."""
    from graphstore.models.latent.validation import deal_folds, stratified_sample

    with database.writing() as connection:
        if stored := runs.read_arrays(connection, run, _ARRAYS):
            return Classes(**decode_state(stored))
        texts = datasets.read_column(connection, run.dataset, "class")
        numbers = {name: number for number, name in enumerate(sorted(set(texts) - {None}))}
        labels = np.array([numbers.get(text, -1) for text in texts], np.int32)
        rng = np.random.default_rng(run.options["seed"])
        sample = stratified_sample(labels, MAX_TRAINING_GRAPHS, rng)
        folds = deal_folds(labels[sample], run.options["folds"], rng)
        classes = Classes(np.array(list(numbers)), labels, sample, folds)
        runs.write_arrays(connection, run, _ARRAYS, encode_state(classes._asdict()))
    return classes
