"""Where each start of a fit ended, for judging how far they agree."""

import numpy as np
from sqlalchemy import Connection

from graphstore.analysis.states import decode_state, encode_state
from graphstore.storage import runs
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow

_ENDS = "ends"


def save_partitions(
    connection: Connection, run: RunRow, sample: np.ndarray, partitions: list[np.ndarray]
) -> None:
    arrays: dict[str, np.ndarray] = {
        "sample": sample.astype(np.int32),
        "partitions": np.array(partitions, np.int16),
    }
    runs.write_arrays(connection, run, _ENDS, encode_state(arrays))


def start_partitions(database: Database, run: RunRow) -> tuple[np.ndarray, list[np.ndarray]]:
    """The positions of some graphs, and their clusters at the end of each independent start."""
    with database.reading() as connection:
        stored = runs.read_arrays(connection, run, _ENDS)
    if stored is None:
        return np.empty(0, int), []
    arrays = decode_state(stored)
    return arrays["sample"], list(arrays["partitions"])
