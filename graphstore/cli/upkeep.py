"""`check`, `backup`, `delete` and `upgrade`."""

from typer import Typer

commands = Typer()
