"""`explain` and `predict`."""

from typer import Typer

commands = Typer()
