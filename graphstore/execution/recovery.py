"""Going on after workers are lost. The store holds all that they held."""

from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


def again_after_loss(work: Callable[[], Result]) -> Result:
    """`work` opens its shards, and goes on from whatever the store holds."""
    return work()
