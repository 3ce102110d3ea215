"""The command line, as a real process."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

COMMAND = [sys.executable, str(Path(__file__).parents[1] / "cli.py")]


def cli(*arguments, **options):
    """The finished process of a command that must succeed."""
    process = _run(arguments, options)
    assert process.returncode == 0, process.stderr
    return process


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--format", "json", **options).stdout)


def cli_error(*arguments, **options):
    """The message of a command that must fail without a traceback."""
    process = _run(arguments, options)
    assert process.returncode != 0, process.stdout
    assert "Traceback" not in process.stderr, process.stderr
    return process.stderr


def query(store, sql, *parameters):
    """Rows by plain SQLite, with nothing of graphstore's loaded."""
    with closing(sqlite3.connect(store)) as connection:
        return connection.execute(sql, parameters).fetchall()


def _run(arguments, options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
