"""`annotate`, `subset` and `diff`."""

from typer import Typer

commands = Typer()
