"""How much each pattern's vote counts, so that overlapping patterns do not count many times."""

import numpy as np
from scipy import sparse
from scipy.special import entr

VOTING_EDGES = 3
LEAST_VOTERS = 1000
_NEUTRAL_VARIANCE, _FITTED_VARIANCE = 30, 100
_BLOCK = 1024
_MOST_ROWS = 5000  # enough for correlations


def distinct_varying_columns(presence: sparse.csr_array) -> np.ndarray:
    """The first column of each set of rows, but for the empty and the full set."""
    return equal_columns(presence, 1)[0]


def equal_columns(presence: sparse.csr_array, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal columns that vary and reach the floor, and its size."""
    columns = presence.tocsc()
    equal: dict[bytes, list[int]] = {}
    for column, rows in enumerate(np.split(columns.indices, columns.indptr[1:])[:-1]):
        if floor <= len(rows) < presence.shape[0]:
            equal.setdefault(rows.tobytes(), []).append(column)
    firsts = np.array([same[0] for same in equal.values()], np.int64)
    return firsts, np.array([len(same) for same in equal.values()])


def independence(presence: sparse.csr_array) -> np.ndarray:
    """1 / sum_j corr(k, j)**2: patterns that always go together share one vote."""
    presence = presence[:: presence.shape[0] // _MOST_ROWS + 1]
    matrix = presence.astype(np.float32).tocsc()
    frequency = frequencies(presence)
    variance = np.maximum(frequency * (1 - frequency), 1e-9)
    redundancy = np.empty(len(frequency))
    for first in range(0, len(frequency), _BLOCK):
        block = slice(first, first + _BLOCK)
        joint = (matrix[:, block].T @ matrix).toarray().astype(float) / matrix.shape[0]
        covariance = joint - np.outer(frequency[block], frequency)
        redundancy[block] = (covariance**2 / variance).sum(axis=1) / variance[block]
    return 1 / np.maximum(redundancy, 1)


def neutral(presence: sparse.csr_array, independence: np.ndarray) -> np.ndarray:
    """Weights that favour no partition, for starts that compete."""
    return _scaled(presence, independence, _NEUTRAL_VARIANCE)


def fitted(
    presence: sparse.csr_array, independence: np.ndarray, partition: np.ndarray
) -> np.ndarray:
    """Weights that grow with the share of a pattern's entropy which a partition explains.

    Rows whose cluster is -1 are left out.
    """
    rows = np.flatnonzero(partition >= 0)
    members = np.eye(partition.max() + 1)[partition[rows]]
    sizes, counts = members.sum(axis=0), presence[rows].T @ members
    before = _entropy(counts.sum(axis=1) / len(rows))
    after = _entropy(counts / np.maximum(sizes, 1)) @ sizes / len(rows)
    explained = np.maximum(before - after, 0) / np.maximum(before, 1e-12)
    return _scaled(presence, independence * np.maximum(explained, 1e-6), _FITTED_VARIANCE)


def frequencies(presence: sparse.csr_array) -> np.ndarray:
    return np.bincount(presence.indices, minlength=presence.shape[1]) / presence.shape[0]


def _scaled(presence: sparse.csr_array, weights: np.ndarray, variance: float) -> np.ndarray:
    """So that sum_k m_k p_k (1 - p_k) is this variance, which sets how sharp posteriors are."""
    frequency = frequencies(presence)
    return weights * variance / max((weights * frequency * (1 - frequency)).sum(), 1e-300)


def _entropy(frequency: np.ndarray) -> np.ndarray:
    return entr(frequency) + entr(1 - frequency)
