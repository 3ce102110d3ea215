"""The arguments that commands share, and opening what they name."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from graphstore.analysis.resources import Resources
from graphstore.cli.output import Format, note, progress_bar

if TYPE_CHECKING:
    from graphstore.storage.database import Database
    from graphstore.storage.runs import RunRow

StorePath = Annotated[Path, Argument(metavar="STORE", help="The store, one SQLite file.")]
DatasetName = Annotated[
    str | None, Option("--dataset", metavar="NAME", help="The dataset, if there are several.")
]
RunName = Annotated[
    str | None, Option("--run", metavar="NAME", help="The run to use; else the latest.")
]
NewRunName = Annotated[str | None, Option("--name", metavar="NAME", help="A name for the run.")]
OutputFormat = Annotated[Format, Option("--format", help="How to print the result.")]
ClusterNumber = Annotated[int | None, Option("--cluster", metavar="K", help="Only this cluster.")]
Limit = Annotated[int | None, Option("--limit", metavar="N", help="At most this many rows.")]
Seed = Annotated[int, Option("--seed", metavar="N", help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option("--jobs", metavar="N", help="Cores to use; else all.")]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")
]
MaxEdges = Annotated[
    int | None, Option("--max-edges", metavar="N", help="The most edges in a pattern.")
]
MaxVertices = Annotated[
    int | None, Option("--max-vertices", metavar="N", help="The most vertices in a pattern.")
]
MaxWork = Annotated[
    int | None, Option("--max-work", metavar="N", help="Stop a search past this many embeddings.")
]
MaxIterations = Annotated[
    int | None, Option("--max-iterations", metavar="N", help="The most EM steps of one start.")
]
Tolerance = Annotated[
    float | None,
    Option("--tolerance", metavar="X", help="Converged once a step gains less than this share."),
]
Closed = Annotated[bool, Option("--closed", help="Only closed patterns.")]
Trees = Annotated[bool, Option("--trees", help="Only patterns without a cycle.")]


@contextmanager
def opened(store: Path) -> Iterator["Database"]:
    from graphstore.storage.database import Database

    with closing(Database(store)) as database:
        yield database


@contextmanager
def opened_run(
    store: Path, run: str | None, dataset: str | None
) -> Iterator[tuple["Database", "RunRow"]]:
    """Says which run it took."""
    from graphstore.analysis.queries import find_run

    with opened(store) as database:
        found = find_run(database, run, dataset)
        note(f"Run {found.name!r} on dataset {found.dataset.name!r}.")
        yield database, found


@contextmanager
def working(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Resources]:
    """Resources with a progress bar. Print results after the block."""
    with progress_bar() as progress:
        yield Resources(jobs, scheduler, progress)
