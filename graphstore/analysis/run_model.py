"""The model of a finished run, of whichever kind. Nothing here loads Numba or SciPy."""

import numpy as np

from graphstore.analysis.linear_model import LinearModel
from graphstore.analysis.queries import require_clusters
from graphstore.analysis.train import stored_model
from graphstore.storage import pattern_rows
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow


def model_of(database: Database, run: RunRow) -> LinearModel:
    require_clusters(run)
    if run.kind == "train":
        return stored_model.linear_model(database, run)
    with database.reading() as connection:
        entries = pattern_rows.voting_parameters(connection, run)
        mixing = pattern_rows.mixing_weights(connection, run)
    _, first, rows = np.unique(entries["position"], return_index=True, return_inverse=True)
    present, absent = np.zeros((2, len(first), len(mixing)))
    # A pattern is present with probability 1 / (1 + exp(-theta)), and theta0 is the baseline's.
    for terms, sign in ((present, -1), (absent, 1)):
        own, baseline = (np.logaddexp(0, sign * entries[name]) for name in ("theta", "theta0"))
        terms[rows, entries["cluster"]] = entries["weight"] * (baseline - own)
    with np.errstate(divide="ignore"):  # an emptied cluster
        return LinearModel(entries["pattern_id"][first], present, absent, np.log(mixing))
