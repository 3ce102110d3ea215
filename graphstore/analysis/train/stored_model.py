"""The model of a finished `train` run. Reading it loads neither Numba, SciPy nor scikit-learn."""

from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from graphstore.analysis.linear_model import LinearModel
from graphstore.analysis.queries import require_finished
from graphstore.analysis.states import decode_state, encode_state
from graphstore.errors import StoreError
from graphstore.storage import runs
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow

_LINEAR, _CLASSES = "linear model", "class model"


class ClassModel(NamedTuple):
    """From the posteriors of the latent classes to the classes."""

    names: np.ndarray  # (m,) texts, sorted
    alpha: np.ndarray  # (c, m): p(class | latent class)

    def probabilities(self, posteriors: np.ndarray) -> np.ndarray:
        """(n, m): p(class | graph)."""
        return np.minimum(posteriors @ self.alpha, 1)  # rounding can pass 1

    def likeliest(self, posteriors: np.ndarray) -> tuple[list[str], list[float]]:
        """Each graph's class, and the probability of that."""
        chances = self.probabilities(posteriors)
        return self.names[chances.argmax(axis=1)].tolist(), chances.max(axis=1).tolist()


def linear_model(database: Database, run: RunRow) -> LinearModel:
    """Log ratios are against the average training graph, whose posteriors are the prior."""
    return LinearModel(**_read(database, run, _LINEAR))


def class_model(database: Database, run: RunRow) -> ClassModel:
    return ClassModel(**_read(database, run, _CLASSES))


def save_model(
    connection: Connection, run: RunRow, linear: LinearModel, classes: ClassModel
) -> None:
    runs.write_arrays(connection, run, _LINEAR, encode_state(linear._asdict()))
    runs.write_arrays(connection, run, _CLASSES, encode_state(classes._asdict()))


def _read(database: Database, run: RunRow, name: str) -> dict[str, np.ndarray]:
    require_finished(run)
    with database.reading() as connection:
        arrays = runs.read_arrays(connection, run, name)
    if arrays is None:
        raise StoreError(f"The model of run {run.name!r} is missing. Restore a backup.")
    return decode_state(arrays)
