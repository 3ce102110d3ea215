"""A connection to a Dask scheduler, on which no wait outlasts the scheduler."""

import asyncio
import logging
import pkgutil
import time
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

from distributed import Client
from distributed.comm import get_address_host_port

from graphstore.errors import DaskError, OptionError
from graphstore.execution.recovery import WorkerLostError
from graphstore.version import __version__

Result = TypeVar("Result")

PATIENCE = 10  # seconds: for the scheduler to answer, for a first worker, and for their versions
_POLL = 0.1
_CLOSING = 1
_DASK_LOGGERS = ("distributed", "distributed.client", "distributed.gc", "tornado.application")


class Connection:
    """`scheduler` is an address, or a client that stays its owner's to close."""

    def __init__(self, scheduler: Any) -> None:
        with ExitStack() as stack:
            if isinstance(scheduler, str):
                scheduler = stack.enter_context(_own_client(scheduler))
            _check_client(scheduler)
            self.client, self._address = scheduler, scheduler.scheduler.address
            self.close = stack.pop_all().close

    def start(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        """On the client's event loop, where its methods give coroutines and do not block."""
        return asyncio.run_coroutine_threadsafe(work, self.client.loop.asyncio_loop)

    def wait_for(self, future: Future[Any], give_up: Callable[[], bool]) -> bool:
        """Whether the future ended. Dask would wait for a dead scheduler to come back."""
        while True:
            ended = bool(wait([future], _POLL).done)
            if self.client.status != "running":
                raise self._scheduler_lost()
            if ended or give_up():
                return ended

    def wait_until(self, condition: Callable[[], bool]) -> bool:
        late = _later(PATIENCE)
        self.wait_for(Future(), lambda: condition() or late())
        return condition()

    def ask(
        self, question: Coroutine[Any, Any, Result], seconds: float = PATIENCE
    ) -> Result | None:
        """The answer, or None if it does not come in time."""
        answer = self.start(question)
        try:
            return answer.result() if self.wait_for(answer, _later(seconds)) else None
        except OSError as error:
            raise self._scheduler_lost() from error
        finally:
            answer.cancel()

    def workers(self) -> dict[str, int]:
        """The threads of each worker. There is at least one, and all have this graphstore."""
        threads = self.ask(self._first_workers())
        if threads is None:
            raise DaskError(
                f"The Dask scheduler at {self._address} had no workers for {PATIENCE} s. "
                f"Start some with `dask worker {self._address}`."
            )
        versions = self.ask(self._versions(list(threads)))
        if versions is None:
            raise self._silence_among(threads)
        for worker, version in versions.items():
            _check_version(worker, version)
        return threads

    def _silence_among(self, asked: dict[str, int]) -> DaskError:
        if asked != self.ask(self._first_workers()):
            return WorkerLostError("A Dask worker was lost.")
        return DaskError(
            f"A worker of the Dask scheduler at {self._address} did not answer within "
            f"{PATIENCE} s. Restart it, or open its port to the scheduler."
        )

    def _scheduler_lost(self) -> DaskError:
        return DaskError(f"The connection to the Dask scheduler at {self._address} was lost.")

    async def _first_workers(self) -> dict[str, int]:
        while not (threads := await self.client.nthreads()):
            await asyncio.sleep(_POLL)
        return dict(sorted(threads.items()))

    async def _versions(self, workers: list[str]) -> dict[str, Any]:
        # The function is the standard library's, since a worker may have no graphstore at all.
        name = "graphstore.version:__version__"
        return await self.client.run(pkgutil.resolve_name, name, workers=workers, on_error="return")


def _later(seconds: float) -> Callable[[], bool]:
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() > deadline


@contextmanager
def _own_client(address: str) -> Iterator[Client]:
    _check_address(address)
    with _without_dask_logs():
        try:
            client = Client(
                address,
                timeout=PATIENCE,
                set_as_default=False,
                direct_to_workers=True,
                name="graphstore",
            )
        except (OSError, RuntimeError) as error:
            raise DaskError(
                f"No Dask scheduler answered at {address} within {PATIENCE} s. "
                "Give the address that `dask scheduler` printed when it started."
            ) from error
        except TypeError as error:  # how Dask reports a tls:// address without certificates
            raise DaskError(f"Dask cannot connect to {address}: {error}") from error
        try:
            yield client
        finally:
            with suppress(TimeoutError):
                client.close(timeout=_CLOSING)


@contextmanager
def _without_dask_logs() -> Iterator[None]:
    """Dask logs tracebacks of the failures that are reported here in a line."""
    with ExitStack() as stack:
        for logger in map(logging.getLogger, _DASK_LOGGERS):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        yield


def _check_address(address: str) -> None:
    with suppress(ValueError):
        host, port = get_address_host_port(address)
        if host and 0 < port < 1 << 16:
            return
    raise OptionError(f"--scheduler must be an address like tcp://HOST:8786, not {address!r}.")


def _check_client(client: Any) -> None:
    if not isinstance(client, Client):
        raise OptionError(
            f"`scheduler` must be an address or a distributed.Client, not {type(client).__name__}."
        )
    if client.status != "running":
        raise DaskError(f"The Dask client is {client.status}. Give one that is connected.")
    if client.asynchronous:
        raise OptionError("`scheduler` must not be an asynchronous Client. Give its address.")


def _check_version(worker: str, version: str | Exception) -> None:
    if isinstance(version, OSError):
        raise WorkerLostError(f"Dask worker {worker} was lost.")
    if version != __version__:
        has = f"graphstore {version}" if isinstance(version, str) else f"no graphstore ({version})"
        raise DaskError(
            f"Dask worker {worker} has {has}, but this is graphstore {__version__}. "
            "Install the same version on every worker, and restart them."
        )
