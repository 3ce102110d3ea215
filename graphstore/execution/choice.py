"""Where the work runs."""

from collections.abc import Callable
from typing import Any

from graphstore.execution.threads import ThreadShards
from graphstore.graphs.packed import PackedGraphs
from graphstore.mining.shard import Shards


def open_shards(
    read_range: Callable[[int], PackedGraphs], ranges: int, threads: int, scheduler: Any
) -> Shards:
    return ThreadShards(read_range, ranges, threads)
