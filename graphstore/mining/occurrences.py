"""Kernels over encoded occurrences: the products of the graph-by-pattern matrix of one range."""

import numpy as np

from graphstore.kernels.compiled import kernel
from graphstore.kernels.lanes import unchecked
from graphstore.kernels.quads import QUAD, add_quad
from graphstore.mining.records import Pieces
from graphstore.mining.varint import read_gap


@kernel
def is_sound(pieces: Pieces, graphs: int) -> bool:
    """Whether stored pieces list only graphs of their range, as every other kernel assumes."""
    for span in pieces.spans:
        position, graph = span["middle"], -1
        while position < span["end"] and graph < graphs:
            gap, position = read_gap(pieces.data, position)
            graph += gap + 1
        if graph >= graphs or (graph < 0 and span["start"] < span["middle"]):
            return False
    return True


@kernel
def sum_by_pattern(pieces: Pieces, values: np.ndarray, total: np.ndarray, sums: np.ndarray) -> None:
    """Set row k of `sums` to the sum of the rows of `values` of the graphs that hold pattern k.

    The rows of `values` are whole quads. `total` is one such row, zero between two patterns.
    """
    data, terms, running = unchecked(pieces.data), unchecked(values), unchecked(total)
    width = values.shape[1]
    for pattern in range(len(pieces.spans)):
        position, end = pieces.spans[pattern]["middle"], pieces.spans[pattern]["end"]
        graph = -1
        while position < end:
            gap, position = read_gap(data, position)
            graph += gap + 1
            for column in range(0, width, QUAD):
                add_quad(running, column, terms, graph * width + column)
        for column in range(sums.shape[1]):
            sums[pattern, column], running[column] = running[column], 0


@kernel
def sum_by_graph(
    pieces: Pieces, first_quad: np.ndarray, places: np.ndarray, quads: np.ndarray, sums: np.ndarray
) -> None:
    """Add row k of a BSR matrix of quads to the row of `sums` of each graph with pattern k."""
    data, terms, totals = unchecked(pieces.data), unchecked(quads), unchecked(sums)
    place_of, width = unchecked(places), sums.shape[1]
    for pattern in range(len(pieces.spans)):
        position, end = pieces.spans[pattern]["middle"], pieces.spans[pattern]["end"]
        graph, first, last = -1, first_quad[pattern], first_quad[pattern + 1]
        while position < end:
            gap, position = read_gap(data, position)
            graph += gap + 1
            for quad in range(first, last):
                add_quad(totals, graph * width + place_of[quad] * QUAD, terms, quad * QUAD)


@kernel
def list_rows(pieces: Pieces, row_of: np.ndarray, first_row: np.ndarray, rows: np.ndarray) -> None:
    """Write the indices of a CSC matrix. A graph whose row is negative is left out."""
    count = first_row[0] = 0
    for pattern in range(len(pieces.spans)):
        position, end = pieces.spans[pattern]["middle"], pieces.spans[pattern]["end"]
        graph = -1
        while position < end:
            gap, position = read_gap(pieces.data, position)
            graph += gap + 1
            rows[count] = row_of[graph]
            count += row_of[graph] >= 0
        first_row[pattern + 1] = count
