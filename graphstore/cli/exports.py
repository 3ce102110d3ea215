"""`export`, `materialize` and `sql`."""

from typer import Typer

commands = Typer()
