"""Class labels as the model takes them: one number from 0 for each row."""

import numpy as np
from scipy import sparse

from graphstore.errors import InputError


def check_labels(labels: np.ndarray, rows: int) -> np.ndarray:
    """The labels as an array, if every row has one and there is something to tell apart."""
    labels = np.asarray(labels)
    if labels.shape != (rows,):
        raise InputError(f"{rows} rows need one class each, but the labels are {labels.shape}.")
    if labels.dtype.kind not in "iub" or labels.min() < 0:
        raise InputError(
            "Every row needs a class, given as a whole number from 0: "
            "leave out the rows whose class is missing."
        )
    if labels.min() == labels.max():
        raise InputError(
            "There is only one class, and a classifier needs at least two: "
            "add rows of another class, or cluster these instead."
        )
    return labels.astype(np.int64)


def one_hot(labels: np.ndarray, classes: int) -> sparse.csr_array:
    """Y, of shape (N, M). It is sparse because M = N in the unsupervised model."""
    rows = len(labels)
    return sparse.csr_array((np.ones(rows), labels, np.arange(rows + 1)), shape=(rows, classes))
