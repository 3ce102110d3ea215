"""The graph-by-pattern matrix, as Matrix Market text or as SciPy's .npz."""

from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
from scipy import io, sparse


def matrix_of(columns: Sequence[np.ndarray], rows: int) -> sparse.csr_array:
    """Ones in the rows that each column lists."""
    indices = np.concatenate([np.empty(0, np.int32), *columns])
    first = np.cumsum([0, *map(len, columns)], dtype=np.min_scalar_type(-len(indices) - 1))
    ones = np.ones(len(indices), np.int8)
    return sparse.csc_array((ones, indices, first), (rows, len(columns))).tocsr()


def write(matrix: sparse.csr_array, out: BinaryIO, output_format: str) -> None:
    # With a narrower type, a user's first product of two such matrices would overflow.
    matrix = matrix.astype(np.int32)
    if output_format == "npz":
        sparse.save_npz(out, matrix)
    else:
        comment = " A row for each graph, and a column for each pattern."
        io.mmwrite(out, matrix, comment, field="integer", symmetry="general")
