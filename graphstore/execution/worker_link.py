"""The coordinator's end of one worker's `Holder`."""

import asyncio
import pickle
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any

from distributed import Actor

from graphstore.errors import DaskError
from graphstore.execution.connection import Connection
from graphstore.execution.holder import Holder, decode, encode
from graphstore.execution.recovery import WorkerLostError

_STARTING = 60  # seconds for a worker to free a thread, and to import Numba
_POLL = 0.05


class WorkerLink:
    def __init__(self, connection: Connection, address: str, threads: int) -> None:
        self.threads, self._connection, self._address = threads, connection, address
        client, key = connection.client, f"graphstore-{uuid.uuid4().hex}"
        # As bytes, so that the scheduler, which unpickles every task, needs no graphstore.
        self._task = client.submit(
            pickle.loads, encode(Holder(threads)), key=key, workers=[address], actor=True
        )
        with client.as_current():  # a handle from the task would bind to the default client
            self._holder = Actor(Holder, address, key)

    def wait_until_ready(self) -> None:
        if self._connection.ask(self._started_or_gone(), _STARTING) is None:
            raise DaskError(
                f"Dask worker {self._address} did not take up the work within {_STARTING} s. "
                "It is busy with other tasks, or paused for lack of memory."
            )
        if self._task.status == "error" and self._connection.ask(self._is_listed()):
            raise DaskError(
                f"Dask worker {self._address} cannot load graphstore ({self._task.exception()}). "
                "Install it there with its dependencies, and restart the worker."
            )
        if self._is_lost():
            raise self._loss()

    def send(self, method: Callable[..., list[Any]], *arguments: Any) -> Iterator[Any]:
        """Start `method(holder, *arguments)` now. Asking for its first result waits for all."""
        return self._results(self._connection.start(self._call(encode((method, arguments)))))

    def release(self) -> None:
        if self._connection.client.status == "running":
            self._connection.start(self._cancel())

    def _results(self, future: Future[bytes]) -> Iterator[Any]:
        if not self._connection.wait_for(future, self._is_lost) or future.exception():
            raise self._loss()
        answer = decode(future.result())
        del future  # or the bytes would live as long as this generator
        if isinstance(answer, Exception):
            raise answer
        yield from answer

    def _is_lost(self) -> bool:
        return bool(self._task.status != "finished")

    def _loss(self) -> DaskError:
        """Wait for the scheduler to notice. If it is itself what was lost, this raises."""
        if self._connection.wait_until(self._is_lost):
            return WorkerLostError(f"Dask worker {self._address} was lost.")
        return DaskError(
            f"Dask worker {self._address} cannot be reached from this machine, though its "
            "scheduler lists it. Run the command where the workers' ports are open, or pass a "
            "Client(address, direct_to_workers=False) in Python."
        )

    async def _started_or_gone(self) -> bool:
        """Dask would keep the task for ever for a worker that is lost before it begins."""
        while not self._task.done() and await self._is_listed():
            await asyncio.sleep(_POLL)
        return True

    async def _is_listed(self) -> bool:
        return self._address in await self._connection.client.nthreads()

    async def _call(self, request: bytes) -> bytes:
        return await self._holder.answer(request)

    async def _cancel(self) -> None:
        await self._connection.client.cancel([self._task])
