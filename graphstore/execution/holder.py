"""What runs on a Dask worker: the shards of one run, and threads to work on them."""

import asyncio
import pickle
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from graphstore.graphs.packed import PackedGraphs
from graphstore.mining.shard import Call, Shard


def encode(message: Any) -> bytes:
    """One pickle for a whole message, so that an argument which its calls share travels once."""
    return pickle.dumps(message, protocol=5)


def decode(data: bytes) -> Any:
    return pickle.loads(data)


class Holder:
    """A Dask actor, which Dask neither moves nor spills, and drops when its client goes.

    A request is answered with a list of results or with an error. The methods raise nothing,
    so an error that a request raises is always a failure of Dask's.
    """

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._shards: dict[int, Shard] = {}
        # The kernels' buffers last as long as their thread, so the worker's own would not do.
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="graphstore")

    def __reduce__(self) -> tuple[Any, ...]:
        return Holder, (self._threads,)

    async def answer(self, request: bytes) -> bytes:
        """Off the event loop, which must go on sending the worker's heartbeats."""
        return await asyncio.to_thread(self._answer, request)

    def load(self, index: int, graphs: PackedGraphs) -> list[None]:
        self._shards[index] = self._pool.submit(Shard, graphs).result()
        return [None]

    def run(self, calls: list[Call]) -> list[Any]:
        return calls[0].condense(self._pool.map(self._carry_out, calls))

    def _answer(self, request: bytes) -> bytes:
        try:
            method: Callable[..., list[Any]]
            method, arguments = decode(request)
            return encode(method(self, *arguments))
        except Exception as error:
            where = "".join(traceback.format_tb(error.__traceback__))
            error.add_note(f"On a Dask worker:\n{where}")
            return encode(error)

    def _carry_out(self, call: Call) -> Any:
        return call.function(self._shards[call.range], *call.arguments)
