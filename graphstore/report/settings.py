"""What a run was given and what it reported, as a command line and as tables."""

import shlex
from typing import Any

from graphstore.analysis.options import flag
from graphstore.storage.runs import RunRow


def command_of(store: str, run: RunRow) -> list[str]:
    """The command that repeats a run, in parts that a line break should not cut."""
    command = shlex.join(["graphstore", run.kind, store])
    return [command, *flags_of({"dataset": run.dataset.name, **run.options})]


def flags_of(options: dict[str, Any]) -> list[str]:
    """Each option that is set, as a shell would take it."""
    return [
        flag(option) if value is True else shlex.join([flag(option), str(value)])
        for option, value in options.items()
        if value is not None and value is not False
    ]


def summary_parts(run: RunRow) -> tuple[dict[str, Any], dict[str, list[dict[str, Any]]]]:
    """The run's own figures, and its own tables."""
    figures, tables = {}, {}
    for name, value in run.summary.items():
        if name == "warnings" or value in (None, [], {}):
            continue
        if isinstance(value, list) and isinstance(value[0], dict):
            tables[name] = value
        else:
            figures[name] = value
    return figures, tables
