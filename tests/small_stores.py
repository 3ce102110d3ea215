"""Small stores, the commands that fill them, and comparing them whole."""

import atexit
import hashlib
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing
from functools import cache
from pathlib import Path

from forked import output
from planted import planted_graphs
from running import query

import graphstore

RUNS = {
    "mine": ("--min-support", 3, "--max-edges", 4),
    "fit": ("--clusters", 3, "--max-edges", 3, "--starts", 2),
    "train": ("--latent-classes", 3, "--folds", 2, "--max-edges", 2),
}


def write_graphs(path, each=15, seed=0, background=6, motif=5):
    """Three planted groups, in gSpan's format, and so in no need of an extra."""
    with graphstore.open(":memory:") as store:
        store.add_dataset("d", planted_graphs(3, each, seed, background, motif)).export(path)
    return path


def run_command(kind, store, name=None):
    return (kind, store, *RUNS[kind], "--name", name or kind, "--dataset", "first", "--jobs", 1)


def contents(store):
    """The schema and every row, but for the time of day."""
    with closing(sqlite3.connect(store)) as connection:
        schema = connection.execute("SELECT type, name, sql FROM sqlite_schema").fetchall()
        found = {"schema": sorted(schema)}
        for table in (name for type_, name, _ in schema if type_ == "table"):
            query = "SELECT name FROM pragma_table_info(?) WHERE name != 'created_at'"
            columns = ", ".join(f'"{name}"' for (name,) in connection.execute(query, (table,)))
            found[table] = connection.execute(f"SELECT {columns} FROM {table}").fetchall()
    return found


def digest_of(store, view, columns):
    """Of these columns of a view, in any order of its rows."""
    quoted = ", ".join(f'"{column}"' for column in columns.split())
    return _digest(query(store, f"SELECT {quoted} FROM {view}"))


def outcome_of(store, run):
    """What no platform changes: a `mine`'s patterns, or the names in each cluster."""
    clusters = defaultdict(list)
    for name, cluster in query(store, "SELECT name, cluster FROM v_assignments WHERE run = ?", run):
        clusters[cluster].append(name)
    if clusters:
        return sorted(map(sorted, clusters.values()))
    return _digest(query(store, "SELECT code, support FROM v_patterns WHERE run = ?", run))


def _digest(rows):
    text = "\n".join(sorted(map(ascii, rows)))
    return f"{len(rows)} rows, {hashlib.sha256(text.encode()).hexdigest()}"


def change(store, script):
    """Write to a store behind graphstore's back."""
    with closing(sqlite3.connect(store)) as connection:
        connection.executescript(script)


@cache
def _made():
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    bare, full = Path(folder.name, "bare.db"), Path(folder.name, "full.db")
    output("import", bare, write_graphs(Path(folder.name, "first.gspan")))
    shutil.copy(bare, full)
    for kind in RUNS:
        output(*run_command(kind, full))
    return bare, full


def bare_store(path):
    """A new store with the dataset "first"."""
    return shutil.copy(_made()[0], path)


def full_store(path):
    """The same with an unbroken run of each kind, which is also its name."""
    return shutil.copy(_made()[1], path)
