"""`report` and `serve`."""

from typer import Typer

commands = Typer()
