"""The tutorial's commands, as they stand in its page."""

import os
import re
import shlex
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import pytest
from running import query
from typer.testing import CliRunner

from graphstore.cli import app

PAGE = Path(__file__).parents[1] / "docs" / "tutorial.md"


def run_block(text):
    """What the last command prints. They share this process, to load the miner only once."""
    for is_ours, lines in groupby(text.splitlines(), lambda line: line.startswith("graphstore ")):
        if not is_ours:
            subprocess.run(["sh", "-ec", "\n".join(lines)], check=True)
            continue
        for line in lines:
            result = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
            assert result.exit_code == 0, result.output
    return result.stdout


def test_the_tutorial_runs_and_prints_what_it_shows(tmp_path, monkeypatch):
    pytest.importorskip("rdkit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for language, text in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", PAGE.read_text("utf-8")):
        if language == "sh":
            printed = run_block(text)
        else:
            assert " ".join(text.split()) in " ".join(printed.split()), printed
    named = """SELECT a.name FROM v_assignments a JOIN v_clusters c USING (run, cluster)
        WHERE run = 'second' AND c.name = 'penicillins'"""
    assert [name[-6:] for (name,) in query("study.db", named)] == ["cillin"] * 16
    assert "penicillins" in Path("study.html").read_text("utf-8")
