"""Clusters' names outlast the results that a raised limit replaces."""

import numpy as np
from sqlalchemy import Connection

from graphstore.analysis.states import decode_state, encode_state
from graphstore.storage import listings, runs
from graphstore.storage.runs import RunRow

_KEPT = "names"


def set_names_aside(connection: Connection, run: RunRow) -> None:
    names = [row["name"] or "" for row in listings.clusters(connection, run)]
    if any(names):
        members = listings.posteriors(connection, run).argmax(axis=1).astype(np.int16)
        kept = encode_state({"names": np.array(names), "members": members})
        runs.write_arrays(connection, run, _KEPT, kept)


def restore_names(connection: Connection, run: RunRow, members: np.ndarray, count: int) -> None:
    """Each name goes to the new cluster that best matches its old one."""
    if (stored := runs.read_arrays(connection, run, _KEPT)) is None:
        return
    from graphstore.models.known import matching

    runs.delete_arrays(connection, run, _KEPT)
    kept = decode_state(stored)
    numbers = matching(kept["members"], members, max(count, len(kept["names"])))
    for name, number in zip(kept["names"].tolist(), numbers.tolist(), strict=False):
        if name:
            runs.update_cluster(connection, run, number, name=name)
