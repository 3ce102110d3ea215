"""The manual's examples, run as they stand in their pages.

The commands share this process, to load the miner only once.
"""

import asyncio
import os
import re
import shlex
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path
from urllib.parse import urlsplit

import typer
from typer.testing import CliRunner

import graphstore
from graphstore.cli import app
from graphstore.storage.database import Database

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
DRUGS = Path(graphstore.__file__).parent / "sample" / "drugs.csv"


@cache
def commands():
    return typer.main.get_command(app).commands


def blocks(page):
    """The language and the text of each fenced block."""
    return re.findall(r"(?ms)^```([\w-]*)\n(.*?)^```", page.read_text(encoding="utf-8"))


def follow(page):
    """Any block but `sh` and `python` must be in what the command before it printed."""
    for (language, text), (_, following) in pairwise([*blocks(page), ("", "")]):
        if language == "sh":
            try:
                shown = run_block(text)
            except graphstore.GraphstoreError as error:
                if not following.startswith("Error: "):
                    raise
                shown = f"Error: {error}"
        elif language == "python":
            exec(text, {})
        else:
            assert " ".join(text.split()) in " ".join(shown.split()), shown


def run_block(text):
    """What the last command prints."""
    shown = ""
    for is_ours, lines in groupby(text.splitlines(), lambda line: line.startswith(tuple(_OURS))):
        if is_ours:
            for line in lines:
                shown = _OURS[line.split()[0]](line)
        else:
            path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
            script = ["sh", "-ec", "\n".join(lines)]
            subprocess.run(script, check=True, env=os.environ | {"PATH": path})
    return shown


def parsed(line):
    """The arguments of a line that the command accepts, without a comment or a redirection."""
    name, *arguments = shlex.split(re.sub(r" [<>] [\w.]+$", "", line), comments=True)[1:]
    commands()[name].make_context(name, list(arguments))
    return [name, *arguments]


def printed(*arguments):
    """The output of a command that must succeed. It agrees to any question."""
    result = CliRunner().invoke(app, list(map(str, arguments)), "y\n", catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@contextmanager
def served(store):
    """A function that gets an address of `serve`, which must exist. No port is opened."""
    from graphstore.report.browser import datasette_on

    def get(address):
        response = runner.run(site.client.get(address, follow_redirects=True))
        assert response.status_code == 200, (address, response.text)
        return response

    with (
        closing(Database(Path(store))) as database,
        asyncio.Runner() as runner,
        datasette_on(database) as site,
    ):
        yield get


def _graphstore(line):
    arguments = parsed(line)
    return "" if arguments[0] == "serve" else printed(*arguments)  # a server never returns


def _curl(line):
    address = urlsplit(shlex.split(line)[1])
    with served("study.db") as get:
        text = get(f"{address.path}?{address.query}").text
    assert len(text.splitlines()) > 1 or len(text) > 100, f"{line} finds nothing"
    return text


_OURS = {"graphstore": _graphstore, "curl": _curl}
