"""`check`, `backup`, `delete` and `upgrade`."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Abort, Argument, Option, Typer, confirm

from graphstore.cli import common
from graphstore.cli.output import Format, show_summary
from graphstore.errors import OptionError, StoreError
from graphstore.graphs.text import printable

commands = Typer()


@commands.command()
def check(
    store: common.StorePath, jobs: common.Jobs = None, format_: common.OutputFormat = Format.TABLE
) -> None:
    """Test the file, its rows and its stored arrays for damage. It changes nothing.

    Example: graphstore check study.db
    """
    from graphstore.analysis.upkeep.checking import check_store

    with common.opened(store) as database, common.working(jobs) as resources:
        problems = check_store(database, resources)
    if format_ == Format.TABLE:
        print("\n".join(map(printable, problems or [f"{store} is ok: no problem found."])))
    else:
        show_summary({"store": str(store), "ok": not problems, "problems": problems}, format_)
    if problems:
        raise StoreError(
            f"{store} is damaged. Restore a backup, or delete the dataset or run that is named."
        )


@commands.command()
def backup(
    store: common.StorePath,
    path: Annotated[Path, Argument(metavar="FILE", help="The copy, a new file.")],
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """Copy a store as it stands, even while a run writes to it.

    Example: graphstore backup study.db study-monday.db
    """
    from graphstore.analysis.upkeep.backups import backup_store
    from graphstore.storage.database import Database

    with closing(Database(store, any_format=True)) as database:
        backup_store(database, path)
    show_summary({"backup": str(path), "bytes": path.stat().st_size}, format_)


@commands.command()
def delete(
    store: common.StorePath,
    run: Annotated[str | None, Option(metavar="NAME", help="The run to delete.")] = None,
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="The dataset to delete, with all its runs.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """Delete a run, or a dataset with its runs, and give the space back.

    Example: graphstore delete study.db --run fit-2
    """
    from graphstore.analysis import queries
    from graphstore.analysis.upkeep.deleting import delete_dataset, delete_run

    if run is None and dataset is None:
        raise OptionError("Say what to delete, with --run NAME or --dataset NAME.")
    with common.opened(store) as database:
        if run is not None:
            found_run = queries.find_run(database, run, dataset)
            _ask(f"Delete run {run!r} on dataset {found_run.dataset.name!r}?", yes)
            deleted: dict[str, object] = {"deleted_dataset": None, "deleted_runs": [run]}
            freed = delete_run(database, found_run)
        else:
            found = queries.find_dataset(database, dataset)
            names = [row["run"] for row in queries.run_summaries(database, dataset)]
            with_runs = f", and its runs {', '.join(map(repr, names))}" * bool(names)
            _ask(f"Delete dataset {dataset!r} of {found.graphs:,} graphs{with_runs}?", yes)
            deleted = {"deleted_dataset": dataset, "deleted_runs": names}
            freed = delete_dataset(database, found)
    show_summary({**deleted, "bytes_freed": freed}, format_)


@commands.command()
def upgrade(store: common.StorePath, format_: common.OutputFormat = Format.TABLE) -> None:
    """Bring a store from an older graphstore to the current format, after a backup.

    Example: graphstore upgrade study.db
    """
    from graphstore.analysis.upkeep.backups import upgrade_store
    from graphstore.storage.versions import REVISIONS

    copy = upgrade_store(store)
    summary = {"format": REVISIONS[-1], "upgraded": bool(copy), "backup": copy and str(copy)}
    show_summary(summary, format_)


def _ask(question: str, yes: bool) -> None:
    if yes:
        return
    try:
        agreed = confirm(question, err=True)
    except Abort:  # Ctrl-C, or a script with nothing to answer
        print(file=sys.stderr)
        agreed = False
    if not agreed:
        raise OptionError("Nothing was deleted. Answer y, or give --yes.")
