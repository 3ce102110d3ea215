"""A later release in miniature: a copy of the migrations with one more, which rebuilds tables."""

import shutil

from graphstore.storage import versions

LATER = "9001"
_MIGRATION = """
from alembic import op

revision, down_revision = {later!r}, {current!r}

def upgrade():
    run = op.get_bind().exec_driver_sql
    views = run("SELECT name, sql FROM sqlite_schema WHERE type = 'view'").all()
    for name, _ in views:
        run(f"DROP VIEW {{name}}")
    # Alembic's batch mode would lose ON DELETE CASCADE and AUTOINCREMENT.
    run('''CREATE TABLE new_graphs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        dataset_id INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE,
        name TEXT NOT NULL, class TEXT, vertices INTEGER NOT NULL, edges INTEGER NOT NULL,
        text TEXT, source_file TEXT, source_row INTEGER NOT NULL, size INTEGER
    ) STRICT''')
    run("UPDATE sqlite_sequence SET name = 'new_graphs' WHERE name = 'graphs'")
    run("INSERT INTO new_graphs SELECT *, vertices + edges FROM graphs")
    run("DROP TABLE graphs")  # with foreign keys on, this would delete every vertex and edge
    run("ALTER TABLE new_graphs RENAME TO graphs")
    for _, statement in views:
        run(statement)
    op.execute({last_statement!r})
"""


def write_migrations(folder, last_statement="SELECT 1"):
    shutil.copytree(versions.MIGRATIONS, folder, ignore=shutil.ignore_patterns("__pycache__"))
    current = versions.REVISIONS[-1]
    text = _MIGRATION.format(later=LATER, current=current, last_statement=last_statement)
    (folder / "versions" / "later.py").write_text(text)
    return folder


def use_migrations(folder):
    """Make this process the later release."""
    versions.MIGRATIONS, versions.REVISIONS = folder, (*versions.REVISIONS, LATER)
