"""Kernels over encoded occurrences: the products of the graph-by-pattern matrix of one range."""

import numpy as np

from graphstore.mining.compiled import helper, kernel
from graphstore.mining.lanes import unchecked
from graphstore.mining.records import Pieces
from graphstore.mining.varint import read_varint


@kernel
def is_sound(pieces: Pieces, graphs: int) -> bool:
    """Whether stored pieces list only graphs of their range, as every other kernel assumes."""
    for span in pieces.spans:
        position, graph = span["middle"], -1
        while position < span["end"] and graph < graphs:
            gap, position = read_varint(pieces.data, position)
            graph += gap + 1
        if graph >= graphs or (graph < 0 and span["start"] < span["middle"]):
            return False
    return True


@helper
def _add_four(values: np.ndarray, listed: np.ndarray, column: int, total: np.ndarray) -> None:
    """Four sums fit the processor's registers. Past the last column, they repeat it."""
    flat, last = unchecked(values), len(total) - 1
    second, third, fourth = min(column + 1, last), min(column + 2, last), min(column + 3, last)
    a = b = c = d = 0
    for start in listed:
        a, b = a + flat[start + column], b + flat[start + second]
        c, d = c + flat[start + third], d + flat[start + fourth]
    total[column], total[second], total[third], total[fourth] = a, b, c, d


@kernel
def sum_by_pattern(
    pieces: Pieces, values: np.ndarray, listed: np.ndarray, sums: np.ndarray
) -> None:
    """Set row k of `sums` to the sum of the rows of `values` of the graphs that hold pattern k."""
    data, starts, columns = unchecked(pieces.data), unchecked(listed), values.shape[1]
    for pattern in range(len(pieces.spans)):
        position, end = pieces.spans[pattern]["middle"], pieces.spans[pattern]["end"]
        count, graph = 0, -1
        while position < end:
            gap, position = read_varint(data, position)
            graph += gap + 1
            starts[count] = graph * columns
            count += 1
        for column in range(0, columns, 4):
            _add_four(values, listed[:count], column, sums[pattern])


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
