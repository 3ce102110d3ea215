"""What a piece of work may use, and who hears of its progress. None of it changes a result."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from graphstore.analysis.options import check_count
from graphstore.execution.choice import check_cluster

# The stage, how much of it is done, and the total if that is known.
Progress = Callable[[str, int, int | None], None]


@dataclass(frozen=True)
class Resources:
    jobs: int | None = None  # all cores by default
    scheduler: Any = None  # a Dask client, or the address of a scheduler
    progress: Progress | None = None

    def __post_init__(self) -> None:
        check_count("jobs", self.jobs)
        if self.scheduler is not None:
            check_cluster(self.scheduler)  # now, before a run is stored or its results are dropped

    @property
    def threads(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return int(self.jobs or cores or 1)

    def report(self, stage: str, done: int = 0, total: int | None = None) -> None:
        if self.progress:
            self.progress(stage, done, total)
