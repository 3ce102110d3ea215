"""The tutorial's commands, as they stand in its page."""

from pathlib import Path

import pytest
from examples import DOCS, follow
from running import query


def test_the_tutorial_runs_and_prints_what_it_shows(tmp_path, monkeypatch):
    pytest.importorskip("rdkit")
    monkeypatch.chdir(tmp_path)
    follow(DOCS / "tutorial.md")
    named = """SELECT a.name FROM v_assignments a JOIN v_clusters c USING (run, cluster)
        WHERE run = 'second' AND c.name = 'penicillins'"""
    assert [name[-6:] for (name,) in query("study.db", named)] == ["cillin"] * 16
    assert "penicillins" in Path("study.html").read_text("utf-8")
