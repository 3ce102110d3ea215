"""Shards in this process, worked on by threads. The kernels release the interpreter's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from graphstore.graphs.packed import PackedGraphs
from graphstore.mining.shard import Call, Shard


class ThreadShards:
    """Even one job runs in a thread of its own, so that Ctrl-C reaches the main thread at once."""

    def __init__(self, read_range: Callable[[int], PackedGraphs], ranges: int, jobs: int) -> None:
        self.ranges, self.threads = ranges, jobs
        self._pool = ThreadPoolExecutor(jobs, thread_name_prefix="graphstore")
        self._shards = [self._pool.submit(Shard, read_range(index)) for index in range(ranges)]

    def run(self, calls: Iterable[Call]) -> Iterator[Any]:
        return _results(deque(self._pool.submit(self._carry_out, call) for call in calls))

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _carry_out(self, call: Call) -> Any:
        return call.function(self._shards[call.range].result(), *call.arguments)


def _results(futures: deque[Future[Any]]) -> Iterator[Any]:
    while futures:
        yield futures.popleft().result()
