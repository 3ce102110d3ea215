"""The examples of the manual's other pages, on the bundled sample."""

import re
from pathlib import Path

import pytest
from examples import DOCS, DRUGS, blocks, commands, follow, parsed, printed, run_block

PAGES = ["series", "describing", "evaluating"]
PAGES += [pytest.param(page, marks=pytest.mark.slow) for page in ("study", "report")]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    pytest.importorskip("rdkit")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES)
def test_a_page_goes_on_from_the_tutorials_import(folder, page):
    if page == "report":
        pytest.importorskip("datasette")
    run_block(blocks(DOCS / "tutorial.md")[0][1])
    follow(DOCS / f"{page}.md")


def write_the_files_that_help_names():
    drugs = [line.split(",") for line in DRUGS.read_text().splitlines()[1::2]]
    drugs.append(["aspirin", "CC(=O)Oc1ccccc1C(=O)O", "steroid"])
    rows = [f"{n},{smiles},{kind},{kind},{i % 2}" for i, (n, smiles, kind) in enumerate(drugs)]
    Path("actives.csv").write_text("\n".join(["name,smiles,target,family,active", *rows]))
    Path("potency.csv").write_text("name,potency\naspirin,4.5\n")
    Path("candidates.smi").write_text("CC(=O)Nc1ccc(O)cc1 paracetamol\n")


@pytest.mark.slow
def test_the_example_of_each_command_runs(folder):
    write_the_files_that_help_names()
    examples = dict(zip(commands(), blocks(DOCS / "commands.md")[1:], strict=True))
    # The others need a potency, and two fits of which one is the latest run.
    for name in ("import", "mine", "fit", "annotate"):
        run_block(examples.pop(name)[1])
    printed("fit", "study.db", "--clusters", 4, "--max-edges", 2)
    for _, text in examples.values():
        run_block(text)


def test_every_command_in_any_page_parses():
    text = "".join(text for page in sorted(DOCS.glob("*.md")) for _, text in blocks(page))
    lines = re.findall(r"(?m)^graphstore [a-z].*", text.replace("\\\n", ""))
    assert {parsed(line)[0] for line in lines} == set(commands())
