"""The life of a run: begun or taken up again, driven by one process, and marked at the end."""

import warnings
from contextlib import ExitStack, suppress
from importlib import import_module
from typing import Any

from sqlalchemy import Connection

from graphstore.analysis.kept_names import set_names_aside
from graphstore.analysis.options import as_json, check_count, check_name, flag
from graphstore.analysis.queries import current_run
from graphstore.analysis.resources import Resources
from graphstore.errors import GraphstoreWarning, OptionError, StoreError
from graphstore.execution.recovery import again_after_loss
from graphstore.storage import runs
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.locks import run_lock
from graphstore.storage.predictions import count_predictions
from graphstore.storage.runs import RunRow
from graphstore.version import __version__

# Each has `carry_out(database, run, resources)`, which goes on from whatever the store holds
# and ends by marking the run as finished. They load Numba, so they are imported late.
_MODULE_OF_KIND = {"mine": "frequent", "fit": "fit.loop", "train": "train.loop"}


def begin(
    database: Database,
    dataset: DatasetRow,
    name: str | None,
    kind: str,
    options: Any,
    resources: Resources,
    arrays: dict[str, bytes] | None = None,
) -> RunRow:
    """Store a new run, with any named arrays that it needs, and carry it out."""
    check_name("run", name)
    with ExitStack() as held:
        with database.writing() as connection:
            run = runs.insert_run(connection, dataset, name, kind, as_json(options), __version__)
            for key, value in (arrays or {}).items():
                runs.write_arrays(connection, run, key, value)
            held.enter_context(run_lock(database, run))  # before anyone can see the run
        return _drive(database, run, resources)


def resume(database: Database, run: RunRow, resources: Resources, **limits: int | None) -> RunRow:
    """Go on with a run, under limits that may be raised."""
    with ExitStack() as held:
        with database.writing() as connection:
            run = runs.reread(connection, run)
            held.enter_context(run_lock(database, run))
            options = _with_raised_limits(run, limits)
            if run.status == runs.FINISHED and not _can_go_further(connection, run, options):
                return _with_warnings(run)
            _warn_of_saved_predictions(connection, run)
            set_names_aside(connection, run)
            runs.delete_results(connection, run)
            unknown = dict.fromkeys(("converged", "objective", "active_patterns", "winning_start"))
            runs.update_run(connection, run, status=runs.RUNNING, options=options, **unknown)
        return _drive(database, run, resources)


def _can_go_further(connection: Connection, run: RunRow, options: dict[str, Any]) -> bool:
    if options.get("max_iterations") == run.options.get("max_iterations"):
        return False
    starts = runs.read_starts(connection, run).values()
    return not (run.converged and all(start.converged for start in starts))


def _with_raised_limits(run: RunRow, limits: dict[str, int | None]) -> dict[str, Any]:
    given = {option: value for option, value in limits.items() if value is not None}
    for option, value in given.items():
        check_count(option, value)
        if option not in run.options:
            raise OptionError(f"{flag(option)} does not apply to a `{run.kind}` run.")
        if value < run.options[option]:
            raise OptionError(
                f"Run {run.name!r} has {flag(option)} {run.options[option]}, "
                "which `resume` can raise but not lower."
            )
    return run.options | {option: int(value) for option, value in given.items()}


def _warn_of_saved_predictions(connection: Connection, run: RunRow) -> None:
    """They are kept, since the store lacks the graphs to make them again."""
    if saved := count_predictions(connection, run):
        warnings.warn(
            f"The saved predictions of run {run.name!r} ({saved:,} in v_predictions) stay as they "
            "are, though its clusters and their numbers may now change. Renew them with "
            "`graphstore predict --save`.",
            GraphstoreWarning,
            stacklevel=4,
        )


def _drive(database: Database, run: RunRow, resources: Resources) -> RunRow:
    try:
        module = import_module(f"graphstore.analysis.{_MODULE_OF_KIND[run.kind]}")
        again_after_loss(lambda: module.carry_out(database, current_run(database, run), resources))
    except BaseException as error:
        status = runs.FAILED if isinstance(error, Exception) else runs.INTERRUPTED
        # Without this mark the run still shows as interrupted, so it is not worth a wait.
        with suppress(StoreError), database.writing(wait=False) as connection:
            if runs.reread(connection, run).status == runs.RUNNING:
                runs.update_run(connection, run, status=status)
        raise
    return _with_warnings(current_run(database, run))


def _with_warnings(run: RunRow) -> RunRow:
    for message in run.summary.get("warnings", ()):
        warnings.warn(message, GraphstoreWarning, stacklevel=6)
    return run
