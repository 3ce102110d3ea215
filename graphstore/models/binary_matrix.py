"""Products of a sparse matrix of ones with a narrow dense one, faster than SciPy's."""

import numpy as np
from scipy import sparse

from graphstore.kernels.compiled import kernel
from graphstore.kernels.lanes import unchecked
from graphstore.kernels.quads import QUAD, add_quad, as_quads, zero_quads


class BinaryMatrix:
    """Sums go in the order of the CSR matrix's entries, as SciPy's do."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self._rows, self._columns = matrix.shape
        self._entries = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)

    def times(self, values: np.ndarray) -> np.ndarray:
        assert len(values) == self._columns  # the kernels test no bounds
        sums = zero_quads(self._rows, values.shape[1], np.float64)
        _sum_by_row(*self._entries, as_quads(values, np.float64), sums)
        return sums[:, : values.shape[1]]

    def transpose_times(self, values: np.ndarray) -> np.ndarray:
        """Exact, for integers."""
        assert len(values) == self._rows
        sums = zero_quads(self._columns, values.shape[1], np.int64)
        _sum_by_column(*self._entries, as_quads(values, np.int64), sums)
        return sums[:, : values.shape[1]]


@kernel
def _sum_by_row(
    first_entry: np.ndarray, columns: np.ndarray, values: np.ndarray, sums: np.ndarray
) -> None:
    terms, totals, width = unchecked(values), unchecked(sums), sums.shape[1]
    for row in range(len(sums)):
        for place in range(0, width, QUAD):
            for column in columns[first_entry[row] : first_entry[row + 1]]:
                add_quad(totals, row * width + place, terms, column * width + place)


@kernel
def _sum_by_column(
    first_entry: np.ndarray, columns: np.ndarray, values: np.ndarray, sums: np.ndarray
) -> None:
    """`_sum_by_row` on the transpose is slower: it jumps about in the tall matrix."""
    terms, totals, width = unchecked(values), unchecked(sums), sums.shape[1]
    for row in range(len(values)):
        for place in range(0, width, QUAD):
            for column in columns[first_entry[row] : first_entry[row + 1]]:
                add_quad(totals, column * width + place, terms, row * width + place)
