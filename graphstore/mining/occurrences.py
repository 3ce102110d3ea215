"""Kernels over encoded occurrences: the products of the graph-by-pattern matrix of one range."""

import numpy as np

from graphstore.mining.compiled import kernel
from graphstore.mining.records import Pieces
from graphstore.mining.varint import read_varint


@kernel
def sum_by_pattern(pieces: Pieces, values: np.ndarray, sums: np.ndarray) -> None:
    """Add to row k of `sums` the rows of `values` of the graphs that hold pattern k."""
    for pattern in range(len(pieces.spans)):
        position, end = pieces.spans[pattern]["middle"], pieces.spans[pattern]["end"]
        total, graph = sums[pattern], -1
        while position < end:
            gap, position = read_varint(pieces.data, position)
            graph += gap + 1
            row = values[np.uint32(graph)]
            for column in range(len(row)):
                total[column] += row[column]


@kernel
def sum_by_graph(
    pieces: Pieces,
    first_entry: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add row k of a CSR matrix to the row of `sums` of each graph that holds pattern k."""
    for pattern in range(len(pieces.spans)):
        position, end = pieces.spans[pattern]["middle"], pieces.spans[pattern]["end"]
        graph = -1
        while position < end:
            gap, position = read_varint(pieces.data, position)
            graph += gap + 1
            row = sums[np.uint32(graph)]
            for entry in range(first_entry[pattern], first_entry[pattern + 1]):
                row[np.uint32(columns[np.uint32(entry)])] += values[np.uint32(entry)]


@kernel
def list_rows(pieces: Pieces, row_of: np.ndarray, first_row: np.ndarray, rows: np.ndarray) -> None:
    """Write the indices of a CSC matrix. A graph whose row is negative is left out."""
    count = first_row[0] = 0
    for pattern in range(len(pieces.spans)):
        position, end = pieces.spans[pattern]["middle"], pieces.spans[pattern]["end"]
        graph = -1
        while position < end:
            gap, position = read_varint(pieces.data, position)
            graph += gap + 1
            rows[count] = row_of[graph]
            count += row_of[graph] >= 0
        first_row[pattern + 1] = count
