"""Searches of the tree, level by level. Each lists patterns by size, then by DFS code.

What a search visits, and so the work that it is charged, does not depend on what the tree held.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from graphstore.errors import LimitError
from graphstore.mining.miner import Miner
from graphstore.mining.records import Limits

PATTERN_WORK = 500  # a pattern costs about as much time as this many embeddings


class WorkLimitError(LimitError):
    """A search would cost more than its budget."""


class Budget(NamedTuple):
    work: int
    pattern_work: int = PATTERN_WORK


def levels(
    miner: Miner,
    limits: Limits,
    budget: Budget,
    promising: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Iterator[np.ndarray]:
    """The frequent patterns of each size, below those that `promising` lets through.

    A level is paid for when it is counted, which is before its embeddings are built.
    """

    def work_of(nodes: np.ndarray) -> int:
        return int(miner.tree.nodes["embeddings"][nodes].sum()) + budget.pattern_work * len(nodes)

    def affordable_children(parents: np.ndarray) -> np.ndarray:
        children = miner.children(parents, limits)
        if work + work_of(children) > budget.work:
            raise WorkLimitError(
                f"The patterns of up to {edges + 1} edges take more than --max-work "
                f"{budget.work:,}. Ask for fewer (--max-edges {edges}, or a larger --min-support "
                "or --lambda), or raise --max-work."
            )
        return children

    level, work, edges = miner.single_vertices(), 0, 0
    while len(level):
        work += work_of(level)
        miner.visited += len(level)
        yield level
        parents = level if promising is None else level[promising(level)]
        level = affordable_children(parents)
        for _ in miner.expand(parents, limits):
            level = affordable_children(parents)
        edges += 1


def frequent_patterns(miner: Miner, limits: Limits, budget: Budget) -> np.ndarray:
    return np.concatenate([np.empty(0, np.int64), *levels(miner, limits, budget)])


def largest_size(miner: Miner, limits: Limits, budget: Budget) -> int:
    """The most edges, within the limits, at which all frequent patterns fit the budget."""
    count = 0
    try:
        for _ in levels(miner, limits, budget):
            count += 1
    except WorkLimitError:
        return count - 1
    return limits.max_edges
