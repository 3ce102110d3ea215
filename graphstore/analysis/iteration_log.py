"""The row of an EM iteration, with all that was spent since the one before."""

import time

from sqlalchemy import Connection

from graphstore.analysis.stored_tree import StoredTree
from graphstore.storage import runs
from graphstore.storage.runs import RunRow, StartRow


class IterationLog:
    def __init__(self, run: RunRow) -> None:
        self._run, self._clock = run, time.perf_counter()

    def record(
        self, connection: Connection, tree: StoredTree, start: StartRow, active_patterns: int
    ) -> None:
        visited, tree.miner.visited = tree.miner.visited, 0
        before, self._clock = self._clock, time.perf_counter()
        runs.record_iteration(
            connection,
            self._run,
            start,
            active_patterns=active_patterns,
            nodes_visited=visited,
            nodes_created=tree.take_created(),
            seconds=self._clock - before,
        )
