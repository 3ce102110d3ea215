"""The command line. Real processes where the exit, the terminal or the imports matter."""

import csv
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
import surface
from rich.cells import cell_len
from running import COMMAND, cli, cli_error, query
from typer.testing import CliRunner

import graphstore
from graphstore.cli import app
from graphstore.cli.layout import wrapped

ESCAPE = "\x1b]0;title\x07\x1b[31m"
NAMES = ["=1+1", f"{ESCAPE}red", "[bold]x[/bold]", "漢字の名前", "two\r\nlines", "-7.5", "n" * 120]
NAMES += ["@home", 'a,"b"', "plain"]
LISTINGS = ["datasets", "runs", "iterations", "clusters", "assignments", "patterns"]


def node_link(name, labels):
    nodes = [{"id": number, "label": label} for number, label in enumerate(labels)]
    edges = [{"source": n, "target": n + 1, "label": "s"} for n in range(len(labels) - 1)]
    graph = {"name": name, "class": labels[0]}
    return json.dumps({"graph": graph, "nodes": nodes, "edges": edges})


def printed(*arguments):
    """Stdout of a command run in this process, which is quicker."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout_bytes.decode()


def csv_rows(*arguments):
    return list(csv.DictReader(io.StringIO(printed(*arguments, "--format", "csv"), newline="")))


def json_rows(*arguments):
    return json.loads(printed(*arguments, "--format", "json"))


def in_terminal(columns, *arguments):
    """What a real terminal of this width is sent, on stdout and stderr."""
    termios = pytest.importorskip("termios")
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (50, columns))
    env = {"TERM": "xterm"} | {k: v for k, v in os.environ.items() if k not in ("TERM", "COLUMNS")}
    command, sent = [*COMMAND, *map(str, arguments)], b""
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        with suppress(OSError):  # how Linux ends a terminal's output
            while part := os.read(ours, 65536):
                sent += part
    os.close(ours)
    assert process.returncode == 0, sent
    return sent.decode()


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("cli") / "odd.jsonl"
    kinds = [["=A", f"{ESCAPE}B", "=A", "C"]] * 6 + [["D", "E", "E"]] * 4
    path.write_text("\n".join(map(node_link, NAMES, kinds)))
    return path


@pytest.fixture(scope="module")
def fitted(source):
    path = source.with_name("fitted.db")
    printed("import", path, source)
    printed("mine", path, "--min-support", 2, "--name", "mined", "--jobs", 1)
    printed("fit", path, "--clusters", 2, "--name", "two", "--starts", 2, "--jobs", 1)
    return path


@pytest.fixture
def store(fitted, tmp_path):
    (tmp_path / "stores").mkdir()
    return shutil.copy(fitted, tmp_path / "stores" / "study.db")


def refused(store, command, *arguments, **options):
    """The message of a failure, which must be short and leave the store's folder as it was."""
    before = {path: path.read_bytes() for path in store.parent.iterdir()}
    message = cli_error(command, store, *arguments, **options)
    assert {path: path.read_bytes() for path in store.parent.iterdir()} == before
    assert re.fullmatch(r"Error: .{20,400}\n", message), message
    return message


@pytest.mark.parametrize(
    ("arguments", "cause", "remedy"),
    [
        ("import no\x1bwhere.gspan", r"no\x1bwhere.gspan: no such file", "Check the path"),
        ("import edge-to-missing-vertex.gspan", "line 8", "vertex 2"),
        ("clusters --run three", "no run 'three'", "one of: 'mined', 'two'"),
        ("fit --clusters 11", "only 10 graphs for 11 clusters", "smaller --clusters"),
        ("fit --clusters 2 --lambda -0.1", "not -0.1", "--lambda must be a number above 0"),
    ],
)
def test_a_mistake_gets_its_cause_and_remedy(store, cases, arguments, cause, remedy):
    message = refused(store, *arguments.split(), cwd=cases)
    assert cause in message
    assert remedy in message


def test_a_missing_extra_is_named(store, tmp_path):
    (tmp_path / "rdkit.py").write_text("raise ModuleNotFoundError(name='rdkit')")
    (tmp_path / "few.csv").write_text("name,smiles\nethanol,CCO\n")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    message = refused(store, "import", tmp_path / "few.csv", env=env)
    assert "needs the 'chem' extra" in message
    assert "pip install '.[chem]'" in message


def test_a_failed_first_import_leaves_no_store(tmp_path, cases):
    with pytest.raises(graphstore.InputError, match="broken"):
        printed("import", tmp_path / "new.db", cases / "unbalanced.dbn")
    assert list(tmp_path.iterdir()) == []


def examples():
    """The arguments of each example in --help."""
    for name, command in surface.commands().items():
        found = re.findall(r"Example: graphstore (.*?)(?: > \S+)?$", command.help, re.MULTILINE)
        assert found, name
        yield from map(shlex.split, found)


@pytest.mark.parametrize(
    "arguments", [a for a in examples() if a[0] not in ("demo", "import")], ids=" ".join
)
def test_only_import_and_demo_create_a_store(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(graphstore.NotFoundError, match=r"no store at study\.db"):
        printed(*arguments)
    assert list(tmp_path.iterdir()) == []


def test_help_and_listings_load_neither_numba_nor_scikit_learn(store):
    calls = [["--help"], ["--version"], *([name, "--help"] for name in surface.commands())]
    calls += [[name, str(store)] for name in LISTINGS]
    calls += [["patterns", str(store), "--leading"], ["clusters", str(store), "--by", "class"]]
    script = f"""
import sys
from graphstore.cli import app
for call in {calls!r}:
    assert not app(call, standalone_mode=False), call
print(sorted({{"numba", "sklearn", "sqlalchemy"}} & set(sys.modules)))
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert process.stdout.endswith("\n['sqlalchemy']\n"), process.stderr


def test_python_cli_py_lists_even_letters_that_stdout_cannot_hold(store, tmp_path):
    process = cli(
        "assignments", store, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert len(process.stdout.splitlines()) == 1 + len(NAMES)
    assert NAMES[3].encode("unicode_escape").decode() in process.stdout
    assert process.stderr == "Run 'two' on dataset 'odd'.\n"


def test_every_view_works_in_the_sqlite3_shell(store, source):
    if not shutil.which("sqlite3"):
        pytest.skip("needs the sqlite3 shell")
    printed("predict", store, source, "--save", "--jobs", 1)
    rows = {}
    for (view,) in query(store, "SELECT name FROM sqlite_schema WHERE type = 'view'"):
        command = ["sqlite3", "-json", store, f"SELECT * FROM {view}"]
        rows[view] = json.loads(subprocess.check_output(command) or "[]")
    assert {view for view in rows if not rows[view]} == {"v_skipped", "v_properties"}
    assert [row["name"] for row in rows["v_assignments"]] == NAMES
    listed = {row["code"] for row in json_rows("patterns", store, "--run", "mined")}
    assert listed == {row["code"] for row in rows["v_patterns"] if row["run"] == "mined"}


@pytest.mark.parametrize("listing", LISTINGS)
def test_a_listing_has_its_views_rows_in_each_format(store, listing):
    as_json, as_csv = json_rows(listing, store), csv_rows(listing, store)
    condition = "" if listing in ("datasets", "runs") else "WHERE run = 'two'"
    columns = [name for name in as_json[0] if name != "text"]
    stored = query(store, f"SELECT {', '.join(columns)} FROM v_{listing} {condition}")
    assert {tuple(row[name] for name in columns) for row in as_json} == set(stored)
    assert len(as_json) == len(as_csv) == len(printed(listing, store).splitlines()) - 1
    for typed, text in zip(as_json, as_csv, strict=True):
        assert list(typed) == list(text)
        numbers = [name for name, value in typed.items() if isinstance(value, int | float)]
        assert [float(text[name]) for name in numbers] == [typed[name] for name in numbers]


def test_an_empty_listing_keeps_its_shape(store):
    arguments = "iterations", store, "--run", "mined"
    assert json_rows(*arguments) == []
    assert printed(*arguments, "--format", "csv").startswith("start,iteration,")


def test_listings_narrow_by_cluster_and_limit(store):
    rows = json_rows("assignments", store, "--cluster", 1, "--limit", 3)
    assert [row["name"] for row in rows] == NAMES[6:9]
    leading = json_rows("patterns", store, "--leading", "--limit", 1)
    assert [(row["cluster"], row["rank"]) for row in leading] == [(0, 1), (1, 1)]
    assert json_rows("patterns", store, "--cluster", 1, "--limit", 1) == leading[1:]
    closed = json_rows("patterns", store, "--run", "mined", "--closed")
    assert [(row["edges"], row["support"]) for row in closed] == [(3, 6), (2, 4)]


def test_only_a_table_cuts_a_long_list_of_patterns(tmp_path, cases):
    store = tmp_path / "clique.db"
    printed("import", store, cases / "clique-6.gspan")
    assert json_rows("mine", store, "--min-support", 1, "--jobs", 1)["patterns"] == 142
    assert len(json_rows("patterns", store)) == len(csv_rows("patterns", store)) == 143
    result = CliRunner().invoke(app, ["patterns", str(store)])
    assert len(result.stdout.splitlines()) == 31
    assert "first 30 patterns" in result.stderr


def test_users_text_stays_text(store):
    assert [row["name"] for row in json_rows("assignments", store)] == NAMES
    guarded = [f"'{name}" if name[0] in "=@" else name for name in NAMES]
    assert [row["name"] for row in csv_rows("assignments", store)] == guarded
    assert "[bold]x[/bold]" in printed("assignments", store)
    for command in ("assignments", "clusters", "patterns", "resume", "evaluate"):
        assert printed(command, store).replace("\n", "").isprintable(), command


def test_a_table_fits_a_narrow_terminal_and_loses_nothing(store):
    sent = in_terminal(40, "assignments", store)
    assert "\x1b" not in sent
    table = [line for line in sent.splitlines()[1:] if not line.startswith("A wider window")]
    assert max(map(cell_len, table)) <= 40
    repeats = "".join(table).count("plain")  # a table in parts repeats its first column
    assert sum(map(len, re.findall("n{2,}", "\n".join(table)))) == 120 * repeats > 0


def test_a_long_pattern_breaks_between_its_labels():
    lines = wrapped("[stem2-3]-{1strand/6+nt}-[stem7+]", 20)
    assert lines == ["[stem2-3]-", "{1strand/6+nt}-", "[stem7+]"]


def test_csv_sends_no_escape_to_a_terminal(store):
    sent = in_terminal(80, "assignments", store, "--format", "csv")
    assert r"\x1b[31mred" in sent
    assert "\x1b" not in sent


def test_progress_shows_only_in_a_terminal(store, source):
    assert "Importing graphs" in in_terminal(80, "import", store, source, "--dataset", "a")
    result = CliRunner().invoke(app, ["import", str(store), str(source), "--dataset", "b"])
    assert result.exit_code == 0
    assert "Importing" not in result.stdout + result.stderr


def test_help_cuts_no_sentence_short():
    assert "..." not in printed("--help").partition("Commands:")[2]


def test_a_reader_that_leaves_early_causes_no_complaint(store):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "datasets", store]
    process = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert process.stderr == ""
