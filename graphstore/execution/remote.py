"""Shards on the workers of a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import Any

from graphstore.execution.connection import Connection
from graphstore.execution.holder import Holder
from graphstore.execution.worker_link import WorkerLink
from graphstore.graphs.packed import PackedGraphs
from graphstore.mining.shard import Call

_LOADING_PER_THREAD = 2  # ranges on their way at once, which bounds the coordinator's memory


class DaskShards:
    """A range stays on one worker. One message takes a worker's calls for all its ranges."""

    def __init__(
        self, read_range: Callable[[int], PackedGraphs], ranges: int, scheduler: Any
    ) -> None:
        with ExitStack() as stack:
            connection = Connection(scheduler)
            stack.callback(connection.close)
            threads = connection.workers()
            self._workers: list[WorkerLink] = []
            for address in sorted(threads, key=threads.__getitem__, reverse=True)[:ranges]:
                self._workers.append(WorkerLink(connection, address, threads[address]))
                stack.callback(self._workers[-1].release)
            for worker in self._workers:
                worker.wait_until_ready()
            self.ranges, self.threads = ranges, sum(worker.threads for worker in self._workers)
            self._worker_of = self._deal(read_range)
            self._cleanup = stack.pop_all()

    def run(self, calls: Iterable[Call]) -> Iterator[Any]:
        return _in_order(deque(map(self._send, _rounds(calls))))

    def close(self) -> None:
        self._cleanup.close()

    def _deal(self, read_range: Callable[[int], PackedGraphs]) -> list[WorkerLink]:
        """Each range goes to the worker that then has the least to do for each thread."""
        sizes, worker_of = dict.fromkeys(self._workers, 0), []
        loading: deque[Iterator[None]] = deque()
        for index in range(self.ranges):
            graphs = read_range(index)
            size = 1 + len(graphs.vertex_labels) + len(graphs.edge_labels)
            worker = min(sizes, key=lambda each: (sizes[each] + size) / each.threads)
            sizes[worker] += size
            worker_of.append(worker)
            loading.append(worker.send(Holder.load, index, graphs))
            if len(loading) > _LOADING_PER_THREAD * self.threads:
                next(loading.popleft())
        for answer in loading:
            next(answer)
        return worker_of

    def _send(self, calls: list[Call]) -> list[Iterator[Any]]:
        """For each call, the answer whose next result is its own."""
        shares: dict[WorkerLink, list[Call]] = {}
        for call in calls:
            shares.setdefault(self._worker_of[call.range], []).append(call)
        answers = {worker: worker.send(Holder.run, share) for worker, share in shares.items()}
        return [answers[self._worker_of[call.range]] for call in calls]


def _rounds(calls: Iterable[Call]) -> Iterator[list[Call]]:
    """Cut where a range comes again: the caller uses one round while workers do the next."""
    by_range: dict[int, Call] = {}
    for call in calls:
        if call.range in by_range:
            yield list(by_range.values())
            by_range = {}
        by_range[call.range] = call
    yield list(by_range.values())


def _in_order(rounds: deque[list[Iterator[Any]]]) -> Iterator[Any]:
    while rounds:
        yield from map(next, rounds.popleft())
