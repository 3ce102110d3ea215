"""A later release in miniature: a copy of the migrations with one more, which rebuilds tables."""

import shutil

from graphstore.storage import versions

LATER = "9001"
_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = {later!r}, {current!r}

def upgrade():
    query = "SELECT name, sql FROM sqlite_schema WHERE type = 'view'"
    views = op.get_bind().exec_driver_sql(query).all()
    for name, _ in views:
        op.execute(f"DROP VIEW {{name}}")
    # With foreign keys on, dropping the old table would delete every vertex and edge.
    with op.batch_alter_table("graphs", recreate="always") as graphs:
        graphs.add_column(sa.Column("size", sa.Integer))
    op.execute("UPDATE graphs SET size = vertices + edges")
    for _, statement in views:
        op.get_bind().exec_driver_sql(statement)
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
