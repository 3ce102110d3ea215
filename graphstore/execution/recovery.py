"""Going on after workers are lost. The store holds all that they held."""

import logging
from collections.abc import Callable
from typing import TypeVar

from graphstore.errors import DaskError

Result = TypeVar("Result")

MOST_LOSSES = 5
_HOW_TO_GO_ON = (
    "The run keeps what it committed: `graphstore resume` goes on, with or without Dask."
)


class WorkerLostError(DaskError):
    """A worker is gone, and its shards with it."""


def again_after_loss(work: Callable[[], Result], resumable: bool = True) -> Result:
    """`work` opens its shards, and goes on from whatever the store holds."""
    try:
        return _outlast_losses(work)
    except DaskError as error:
        if resumable:
            raise DaskError(f"{error}\n{_HOW_TO_GO_ON}") from error
        raise


def _outlast_losses(work: Callable[[], Result]) -> Result:
    for _ in range(MOST_LOSSES - 1):
        try:
            return work()
        except WorkerLostError as loss:
            logging.getLogger("graphstore").warning("%s Going on with the others.", str(loss))
    try:
        return work()
    except WorkerLostError as loss:
        raise DaskError(
            f"{loss} That makes {MOST_LOSSES} losses. If the workers' logs show that they ran "
            "out of memory, add workers or raise their --memory-limit."
        ) from loss
