"""`evaluate` and `compare`."""

from typer import Typer

commands = Typer()
