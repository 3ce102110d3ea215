"""Dense and sparse feature matrices behind one set of centred products."""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from graphstore.errors import InputError

Features: TypeAlias = np.ndarray | sparse.sparray | sparse.spmatrix

LARGEST_VALUE = 1e100  # sums of squares must not overflow


def as_matrix(features: Features) -> Features:
    """The features as finite 64-bit floats, in CSR form if they are sparse."""
    if sparse.issparse(features):
        matrix = sparse.csr_array(features, dtype=np.float64)
        values = matrix.data
    else:
        matrix = values = np.asarray(features, dtype=np.float64)
    if matrix.ndim != 2 or matrix.shape[0] == 0:
        raise InputError(f"The features must be a matrix with rows, not of shape {matrix.shape}.")
    extreme = np.maximum(values.max(initial=0), -values.min(initial=0))
    if not np.isfinite(extreme):
        raise InputError("The features hold NaN or infinity: impute those values or drop the rows.")
    if extreme > LARGEST_VALUE:
        raise InputError(f"A feature has magnitude {extreme:.3g}, too large to square: rescale it.")
    return matrix


class Centred:
    """Xc, the features less their column means. A sparse matrix stays sparse."""

    def __init__(self, features: Features) -> None:
        matrix = as_matrix(features)
        self.rows, self.columns = matrix.shape
        # Taking off a row makes constant columns exactly 0 and large offsets harmless.
        if isinstance(matrix, np.ndarray):
            origin = matrix[0].copy()
            matrix = matrix - origin
            squares = np.einsum("np,np->p", matrix, matrix)
        else:
            matrix = matrix.copy()
            matrix.sum_duplicates()
            # A column with a gap has no large offset, and shifting it would fill the gaps.
            full = np.bincount(matrix.indices, minlength=self.columns) == self.rows
            origin = matrix[[0]].toarray()[0] * full
            matrix.data -= origin[matrix.indices]
            squares = matrix.power(2).sum(axis=0)
        self._matrix = matrix
        self._shift = matrix.sum(axis=0) / self.rows
        self.mean = origin + self._shift
        self.variance = np.maximum(squares / self.rows - self._shift**2, 0)
        # The scale of the rounding error in products, for telling a direction from noise.
        self.magnitude = float(np.sqrt(squares.sum()))

    def times(self, weights: np.ndarray) -> np.ndarray:
        """Xc W, for W of shape (P, any)."""
        product = self._matrix @ weights
        product -= self._shift @ weights
        return product

    def transposed_times(self, block: np.ndarray) -> np.ndarray:
        """Xc' U, for U of shape (N, any)."""
        return self._matrix.T @ block - np.outer(self._shift, block.sum(axis=0))

    def scatter(self) -> np.ndarray:
        """Xc' Xc, dense."""
        return self._matrix.T @ self._matrix - self.rows * np.outer(self._shift, self._shift)
