"""How much each pattern's vote counts, so that overlapping patterns do not count many times."""

import numpy as np
from scipy import sparse

VOTING_EDGES = 3
TOTAL_VARIANCE = 30
_BLOCK = 1024


def pattern_weights(presence: sparse.csr_array) -> np.ndarray:
    """m_k = 1 / sum_j corr(k, j)**2, scaled so that sum_k m_k p_k (1 - p_k) is fixed."""
    matrix = presence.astype(np.float32).tocsc()
    frequency = np.diff(matrix.indptr) / matrix.shape[0]
    variance = frequency * (1 - frequency)
    redundancy = np.empty(len(frequency))
    for first in range(0, len(frequency), _BLOCK):
        block = slice(first, first + _BLOCK)
        joint = (matrix[:, block].T @ matrix).toarray().astype(float) / matrix.shape[0]
        covariance = joint - np.outer(frequency[block], frequency)
        redundancy[block] = (covariance**2 / variance).sum(axis=1) / variance[block]
    weights = 1 / redundancy
    return weights * TOTAL_VARIANCE / max((weights * variance).sum(), 1e-300)
