"""Where the work runs. Dask is imported only for those who ask for it, and Numba late."""

from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any

from graphstore.errors import import_extra
from graphstore.execution.recovery import again_after_loss

if TYPE_CHECKING:
    from graphstore.graphs.packed import PackedGraphs
    from graphstore.mining.shard import Shards


def check_cluster(scheduler: Any) -> None:
    """Refuse a cluster that cannot do the work."""
    import_extra("distributed", "dask", "--scheduler")
    from graphstore.execution.connection import Connection

    with closing(Connection(scheduler)) as connection:
        again_after_loss(connection.workers, resumable=False)


def open_shards(
    read_range: Callable[[int], "PackedGraphs"], ranges: int, threads: int, scheduler: Any
) -> "Shards":
    if scheduler is None:
        from graphstore.execution.threads import ThreadShards

        return ThreadShards(read_range, ranges, threads)
    from graphstore.execution.remote import DaskShards

    return DaskShards(read_range, ranges, scheduler)
