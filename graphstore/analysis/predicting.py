"""Clusters for new graphs, from a run's stored patterns and without mining."""

import pickle
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

from graphstore.analysis.describe.typicality import assess
from graphstore.analysis.new_graphs import Labelling
from graphstore.analysis.presence import find_patterns, read_pattern_set
from graphstore.analysis.resources import Resources
from graphstore.analysis.run_model import model_of
from graphstore.analysis.train.stored_model import class_model
from graphstore.errors import GraphstoreWarning
from graphstore.formats.options import ReadOptions
from graphstore.graphs.graph import Record, Skipped
from graphstore.graphs.packed import RANGE_SIZE
from graphstore.storage.database import Database
from graphstore.storage.predictions import save_predictions
from graphstore.storage.runs import RunRow

_Batch = dict[str, list[Any]]  # the columns of some predictions
_SKIPPED_SHOWN = 5
_MOST_RANGES_AT_ONCE = 8


@dataclass(frozen=True, kw_only=True, slots=True)
class Prediction:
    """Where a new graph belongs. Only a `train` run gives a class and its probability."""

    name: str
    class_name: str | None
    cluster: int
    posterior: float
    typicality: float | None
    novel: bool | None
    predicted_class: str | None
    class_probability: float | None
    text: str | None
    source_file: str | None
    source_row: int


def predict(
    database: Database,
    run: RunRow,
    source: Any,
    options: ReadOptions,
    resources: Resources,
    save: bool = False,
) -> list[Prediction]:
    """`source` is a path, several, or NetworkX graphs or RDKit molecules."""
    with predicted(database, run, source, options, resources, save) as predictions:
        return list(predictions)


@contextmanager
def predicted(
    database: Database,
    run: RunRow,
    source: Any,
    options: ReadOptions,
    resources: Resources,
    save: bool = False,
) -> Iterator[Iterator[Prediction]]:
    """As `predict`, in memory that does not grow with the input.

    A file's fault may show only at its end, so the results wait in a temporary file until then.
    """
    predictor = _Predictor(database, run, resources)
    labelling = Labelling(run.dataset.kind, ReadOptions(**run.dataset.options))
    records = _records(labelling.read(source, options, resources.threads))
    size = RANGE_SIZE * min(resources.threads, _MOST_RANGES_AT_ONCE)
    with tempfile.TemporaryFile() as file:
        spool = _Spool(file)
        while batch := list(islice(records, size)):
            spool.add(batch, predictor.columns(batch))
            resources.report("Placing graphs", spool.graphs)
        if save:
            with database.writing() as connection:
                save_predictions(connection, run, spool)
        yield (prediction for columns in spool for prediction in _predictions(columns))


class _Predictor:
    def __init__(self, database: Database, run: RunRow, resources: Resources) -> None:
        self._database, self._run, self._resources = database, run, resources
        self._model = model_of(database, run)
        self._patterns = read_pattern_set(database, run.dataset, self._model.pattern_ids)
        self._classes = class_model(database, run) if run.kind == "train" else None

    def columns(self, records: list[Record]) -> _Batch:
        graphs = [record.graph for record in records]
        posteriors = self._model.posteriors(find_patterns(self._patterns, graphs, self._resources))
        clusters = posteriors.argmax(axis=1)
        typicality, novel = assess(self._database, self._run, graphs, clusters, self._resources)
        unknown = [None] * len(graphs)
        classes, chances = (
            self._classes.likeliest(posteriors) if self._classes else (unknown, unknown)
        )
        return {
            "name": [record.name or str(record.source_row) for record in records],
            "class": [record.class_name for record in records],
            "cluster": clusters.tolist(),
            "posterior": posteriors.max(axis=1).tolist(),
            "typicality": typicality.tolist(),
            "novel": novel.tolist(),
            "predicted_class": list(classes),
            "class_probability": list(chances),
            "text": [record.text for record in records],
            "source_file": [record.source_file for record in records],
            "source_row": [record.source_row for record in records],
        }


class _Spool:
    """As in a dataset, graphs are named by their row where all those of a file share one id."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._batches, self.graphs = file, 0, 0
        self._shared_ids: dict[str | None, tuple[str | None, int]] = {}

    def add(self, records: list[Record], columns: _Batch) -> None:
        for record in records:
            own = record.name if record.name_is_id else None
            shared, count = self._shared_ids.get(record.source_file, (own, 0))
            self._shared_ids[record.source_file] = (own if own == shared else None, count + 1)
        pickle.dump(columns, self._file)
        self._batches, self.graphs = self._batches + 1, self.graphs + len(records)

    def __iter__(self) -> Iterator[_Batch]:
        by_row = {file for file, (id_, count) in self._shared_ids.items() if id_ and count > 1}
        self._file.seek(0)
        for _ in range(self._batches):
            columns = pickle.load(self._file)
            places = zip(
                columns["name"], columns["source_file"], columns["source_row"], strict=True
            )
            columns["name"] = [str(row) if file in by_row else name for name, file, row in places]
            yield columns


def _predictions(columns: _Batch) -> Iterator[Prediction]:
    names = ["class_name" if name == "class" else name for name in columns]
    for values in zip(*columns.values(), strict=True):
        yield Prediction(**dict(zip(names, values, strict=True)))


def _records(entries: Iterator[Record | Skipped]) -> Iterator[Record]:
    """Warns at the end of what was skipped."""
    lines, skipped = [], 0
    for entry in entries:
        if isinstance(entry, Record):
            yield entry
        elif (skipped := skipped + 1) <= _SKIPPED_SHOWN:
            place = f"row {entry.source_row} of {entry.source_file or 'the input'}"
            lines.append(f"  {place}: {entry.reason}")
    if skipped:
        heading = f"Skipped {skipped:,} molecule{'s' * (skipped > 1)} that RDKit rejects:"
        more = ["  ..."] * (skipped > _SKIPPED_SHOWN)
        warnings.warn("\n".join([heading, *lines, *more]), GraphstoreWarning, stacklevel=2)
