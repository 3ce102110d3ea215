"""The README's examples, and the manual's links."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from running import cli

import graphstore

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")
DRUGS = Path(graphstore.__file__).parent / "sample" / "drugs.csv"


def block(language):
    return re.search(f"```{language}\n(.*?)```", README, re.DOTALL)[1]


@pytest.mark.slow
def test_the_commands_run_and_print_what_is_shown(tmp_path):
    shutil.copy(DRUGS, tmp_path)
    commands = [shlex.split(line)[2:] for line in block("console").splitlines()]
    printed = {command[0]: cli(*command, cwd=tmp_path).stdout for command in commands}
    assert block("text") in printed["fit"]
    assert printed["explain"].startswith("diazepam")
    assert "<svg" in (tmp_path / "study.html").read_text(encoding="utf-8")


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    shutil.copy(DRUGS, tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(block("python"), {})
    assert capsys.readouterr().out.splitlines()[0] == "C1CC2SCCN12 1.0"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        text = re.sub("```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not anchor or anchor in anchors(target), (page.name, name, anchor)
