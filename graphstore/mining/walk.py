"""The kernel that walks a plan over one range of graphs: find embeddings, count extensions."""

import numpy as np

from graphstore.kernels.compiled import ZERO, helper, kernel
from graphstore.mining.adjacency import Adjacency
from graphstore.mining.building import build_level
from graphstore.mining.hits import Hits
from graphstore.mining.pointers import follow_pointers, write_occurrences
from graphstore.mining.records import (
    BUILD,
    COUNT_BACKWARD,
    COUNT_FORWARD,
    NEEDS_COUNTS,
    NEEDS_ROWS,
    Pieces,
)
from graphstore.mining.rows import Stack, note_first_rows, open_level, place_vertices
from graphstore.mining.tally import Tally, count_extensions, keep_frequent, move_counts


@helper
def _fill_level(
    graphs: Adjacency,
    stack: Stack,
    step: np.void,
    keep_rows: bool,
    hits: Hits,
    known: Pieces,
    built: Pieces,
    index: int,
) -> int:
    """Find a step's rows the cheapest way. Returns 0, or why not."""
    old, is_new = known.spans[index], step["tasks"] & BUILD
    open_level(graphs, stack, step)
    if step["edges"] == 0:
        return 0 if place_vertices(graphs, stack) else NEEDS_ROWS
    if not is_new and old["middle"] == old["end"]:
        return 0
    if not is_new and old["start"] < old["middle"]:
        return follow_pointers(graphs, stack, step["edges"] + ZERO, known.data, old)
    return build_level(graphs, stack, step, keep_rows, hits, built.data, built.spans[index])


@kernel
def walk(
    graphs: Adjacency,
    plan: np.ndarray,
    known: Pieces,
    stack: Stack,
    hits: Hits,
    tally: Tally,
    built: Pieces,
    counts: np.ndarray,
) -> int:
    """Carry out a plan. Returns the number of counts written or, below 0, why it stopped.

    `known` and `built` have a span for each step.
    """
    written = counted = ZERO
    for index in range(len(plan)):
        step, new, depth = plan[index], built.spans[index], plan[index]["edges"] + ZERO
        counting = step["tasks"] & (COUNT_FORWARD | COUNT_BACKWARD) != 0
        keep_rows = counting or (index + 1 < len(plan) and plan[index + 1]["edges"] > depth)
        new["start"] = new["middle"] = written
        outcome = _fill_level(graphs, stack, step, keep_rows, hits, known, built, index)
        if outcome < 0:
            return outcome
        support = stack.levels[depth]["graphs"]
        holds = stack.holds[: support if step["tasks"] & BUILD else 0]
        written = new["end"] = write_occurrences(holds, built.data, new["middle"])
        if written < 0:
            return written
        note_first_rows(stack, depth)
        if counting and support >= tally.floor:
            touched = count_extensions(graphs, stack, step, hits, tally)
            kept = keep_frequent(graphs, stack, tally, touched)
            if counted + kept > len(counts):
                return NEEDS_COUNTS
            move_counts(graphs, tally, step["vertices"], index, counts[counted : counted + kept])
            counted += kept
    return counted
