"""The README's examples, and the manual's links."""

import re
import shutil

import pytest
from examples import DRUGS, ROOT, blocks, parsed
from running import cli

README = dict(blocks(ROOT / "README.md"))


@pytest.mark.slow
def test_the_commands_run_and_print_what_is_shown(tmp_path):
    shutil.copy(DRUGS, tmp_path)
    commands = [parsed(line.removeprefix("$ ")) for line in README["console"].splitlines()]
    printed = {command[0]: cli(*command, cwd=tmp_path).stdout for command in commands}
    assert README["text"] in printed["fit"]
    assert printed["explain"].startswith("diazepam")
    assert "<svg" in (tmp_path / "study.html").read_text(encoding="utf-8")


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    shutil.copy(DRUGS, tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(README["python"], {})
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
