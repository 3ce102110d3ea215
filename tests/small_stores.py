"""Small stores, the commands that fill them, and comparing them whole."""

import sqlite3
from contextlib import closing

from planted import planted_graphs

RUNS = {
    "mine": ("--min-support", 3, "--max-edges", 4),
    "fit": ("--clusters", 3, "--max-edges", 3, "--starts", 2),
    "train": ("--latent-classes", 3, "--folds", 2, "--max-edges", 2),
}


def write_graphs(path, each=15, seed=0):
    """Three planted groups, in gSpan's format, and so in no need of an extra."""
    import graphstore

    with graphstore.open(":memory:") as store:
        store.add_dataset("d", planted_graphs(3, each, seed, background=6, motif=5)).export(path)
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


def change(store, script):
    """Write to a store behind graphstore's back."""
    with closing(sqlite3.connect(store)) as connection:
        connection.executescript(script)
