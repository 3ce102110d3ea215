import json
import re
import signal
import sqlite3
import subprocess
import threading
import time
from collections import Counter
from pathlib import Path

import networkx as nx
import pytest
from matched import all_matches, holds
from planted import planted_graphs
from running import COMMAND, cli, cli_json, query

import graphstore
from graphstore.analysis import sql
from graphstore.analysis.materializing import materialize_patterns

PAGE = (Path(__file__).parents[1] / "docs" / "sql.md").read_text()
QUERIES = dict(re.findall(r"### ([^\n]*)\n.*?```sql\n(.*?)```", PAGE, re.DOTALL))
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"


@pytest.fixture(scope="module")
def graphs():
    made = [nx.relabel_nodes(g, lambda v: f'v"{v}') for g in planted_graphs(3, 12)]
    for index, graph in enumerate(made):
        graph.graph["mass"] = index % 3
    return made


@pytest.fixture(scope="module")
def path(tmp_path_factory, graphs):
    made = tmp_path_factory.mktemp("sql") / "study.db"
    with graphstore.open(made) as opened:
        opened.add_dataset("clique", [nx.complete_graph(12)]).mine(1, max_edges=1, jobs=1)
        dataset = opened.add_dataset("planted", graphs)
        dataset.fit(3, name="first", max_edges=4, starts=2, jobs=1)
        dataset.fit(3, name="second", preset="paper", init="kmeans", max_edges=2, starts=2, jobs=1)
    return made


@pytest.fixture
def store(path):
    with graphstore.open(path) as opened:
        yield opened


def rows(store, text, parameters=(), **options):
    return sql.run_query(store._database, text, parameters, **options).rows


def test_the_documented_queries_give_what_they_promise(store, graphs):
    run = store.run("first")
    assignments, first = run.assignments(), run.patterns(cluster=0)[0]
    (parent,) = query(
        store.path, "SELECT parent_id FROM v_tree WHERE pattern_id = ?", first.pattern_id
    )[0]
    pattern = store.pattern(parent)
    holders = {
        a.graph_id: (a.name, found)
        for a, graph in zip(assignments, graphs, strict=True)
        if (found := all_matches(pattern.to_networkx(), graph))
    }
    # As text, which is how the command line gives them.
    values = {"run": "first", "other": "second", "pattern": str(parent), "graph": str(min(holders))}
    classes, typical, close, means, leading, members, held, vertices, children, starts, overlap = (
        rows(store, text, values) for text in QUERIES.values()
    )
    assert {row[:2]: row[2] for row in classes} == Counter(
        (a.cluster, a.class_name) for a in assignments
    )
    assert [row[2] for row in typical[:3]] == sorted(
        (a.typicality for a in run.assignments(0)), reverse=True
    )[:3]
    assert close[0][3] == max(sorted(row)[-2] for row in run.posteriors())
    assert sorted(row[2] for row in means) == [0, 1, 2]
    assert leading[0][:4] == (0, 1, first.text, None)
    assert members[0] == (0, round(first.frequency_inside * len(run.assignments(0))))
    assert [row[0] for row in held] == [name for name, _ in holders.values()]
    assert tuple(json.loads(held[0][1])[0]) in holders[min(holders)][1]
    assert {row[0] for row in vertices} == set().union(*holders[min(holders)][1])
    assert (first.pattern_id, first.text, first.support) in children
    assert [row[3] for row in starts if row[4]] == [run.objective]
    others = store.run("second").assignments()
    assert {row[:2]: row[2] for row in overlap} == Counter(
        (a.cluster, b.cluster) for a, b in zip(assignments, others, strict=True)
    )


def test_the_page_lists_every_view_with_its_columns(path):
    listed = dict(re.findall(r"^\| `(v_\w+)` \| .* \| (.*) \|$", PAGE, re.MULTILINE))
    views = [name for (name,) in query(path, "SELECT name FROM sqlite_schema WHERE type = 'view'")]
    columns = "SELECT group_concat(name, ', ') FROM pragma_table_info(?)"
    assert listed == {view: query(path, columns, view)[0][0] for view in views}
    assert set(re.findall(r"v_\w+", PAGE.split("```mermaid")[1].split("```")[0])) == set(views)


@pytest.fixture(scope="module")
def partly_built(graphs):
    """As a stopped search leaves a tree: its last nodes are counted, but have no arrays."""
    with graphstore.open(":memory:") as opened:
        opened.add_dataset("other", graphs[:2])
        opened.add_dataset("planted", graphs).mine(6, max_edges=4, jobs=1)
        with opened._database.writing() as connection:
            connection.exec_driver_sql(
                "DELETE FROM node_arrays WHERE node_id IN (SELECT id FROM nodes WHERE edges > 2)"
            )
        yield opened


@pytest.mark.parametrize("edges", range(5))
def test_functions_decode_any_node_as_networkx_finds_it(partly_built, graphs, edges):
    store = partly_built
    by_id = dict(zip(store.dataset("planted").graph_ids, graphs, strict=True))
    ids = [id_ for (id_,) in rows(store, "SELECT pattern_id FROM v_tree WHERE edges = ?", [edges])]
    for id_ in (ids[0], ids[-1]):
        pattern = store.pattern(id_).to_networkx()
        truth = [graph_id for graph_id, graph in by_id.items() if holds(graph, pattern)]
        assert json.loads(rows(store, "SELECT occurrences(?)", [id_])[0][0]) == truth
        assert store.pattern(id_).graph_ids() == truth
        every = "SELECT graph_id, embeddings(?, graph_id) FROM v_graphs ORDER BY 1"
        embedded = dict(rows(store, every, [id_]))
        assert [graph_id for graph_id, text in embedded.items() if text != "[]"] == truth
        found = sorted(map(tuple, json.loads(embedded[truth[0]])))
        assert found == sorted(all_matches(pattern, by_id[truth[0]]))


def test_functions_give_null_for_what_is_no_pattern(store):
    text = "SELECT occurrences(?1), embeddings(?1, 1), pattern_text(?1), pattern_smarts(?1)"
    for value in (None, -1, 10**12, "x", b"x", 1.5):
        assert rows(store, text, [value]) == [(None,) * 4]


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_limits_on_embeddings_and_rows(store, monkeypatch):
    sqlite3.enable_callback_tracebacks(True)  # as importing Datasette does
    monkeypatch.setattr(sql, "MAX_EMBEDDINGS", 100)
    monkeypatch.setattr(sql, "MAX_ROWS", 20)
    edge = "FROM v_tree WHERE dataset = 'clique' AND edges = 1"
    with pytest.raises(graphstore.LimitError, match="over 100 embeddings"):
        rows(store, f"SELECT embeddings(pattern_id, 1) {edge}")
    assert rows(store, f"SELECT embeddings(pattern_id, 1, 1) {edge}") == [('[["0","1"]]',)]
    with pytest.raises(graphstore.LimitError, match="over 20 rows"):
        rows(store, "SELECT * FROM v_graphs")
    assert len(rows(store, "SELECT * FROM v_graphs", limit=30)) == 30


def test_molecules_in_a_store_without_a_file_have_smarts():
    chem = pytest.importorskip("rdkit.Chem")
    with graphstore.open(":memory:") as store:
        store.add_dataset("d", [chem.MolFromSmiles("CO")]).mine(1, jobs=1)
        text = "SELECT pattern_text(pattern_id), pattern_smarts(pattern_id) FROM v_tree WHERE edges"
        assert rows(store, text) == [("[CH3][OH]", "[#6&H3&!R]-[#8&H1&!R]")]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM runs",
        "UPDATE graphs SET name = 'x' RETURNING name",
        "WITH x AS (SELECT 1) INSERT INTO materialized SELECT * FROM x",
        "DROP VIEW v_runs",
        "CREATE TEMP TABLE t (x)",
        "ATTACH 'new.db' AS other",
        "VACUUM INTO 'copy.db'",
        "VACUUM",
        "PRAGMA journal_mode = DELETE",
        "PRAGMA user_version = 3",
        "BEGIN EXCLUSIVE",
        "SELECT 1; DELETE FROM runs",
        "SELECT load_extension('none')",
    ],
)
def test_nothing_is_changed_or_created(path, monkeypatch, statement):
    monkeypatch.chdir(path.parent)
    before = {file.name: file.read_bytes() for file in path.parent.iterdir()}
    with graphstore.open(path) as store, pytest.raises(graphstore.OptionError):
        rows(store, statement)
    assert {file.name: file.read_bytes() for file in path.parent.iterdir()} == before


@pytest.mark.parametrize(
    ("text", "message"),
    [("SELECT * FROM v_nothing", "no such table"), (" -- ", "is empty"), ("SELEC", "syntax error")],
)
def test_a_faulty_query_says_why(store, text, message):
    with pytest.raises(graphstore.OptionError, match=message):
        rows(store, text)


def test_the_time_limit_ends_the_query(store):
    threads = set(threading.enumerate())
    with pytest.raises(graphstore.LimitError, match="--time-limit"):
        rows(store, ENDLESS, seconds=0.1)
    assert set(threading.enumerate()) <= threads


def test_ctrl_c_ends_the_query(path):
    command = [*COMMAND, "sql", path, ENDLESS, "--time-limit", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while process.poll() is None and not Path(f"{path}-shm").exists():
                time.sleep(0.02)
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()


def test_the_command_prints_values_as_text(path):
    text = "SELECT :word AS a, x'00ff' AS a, 1e999 AS b"
    arguments = ("sql", path, "-", "-p", "word==1+1'\x1b[2J")
    assert cli_json(*arguments, input=text) == [{"a": "=1+1'\x1b[2J", "a:1": "00ff", "b": None}]
    assert "\x1b" not in cli(*arguments, input=text).stdout
    assert cli(*arguments, "--format", "csv", input=text).stdout.splitlines()[1].startswith("'=1+1")


def test_materialize_writes_rows_for_plain_sqlite(store, graphs):
    missing = """SELECT pattern_id, support FROM v_tree WHERE dataset = 'planted'
        AND pattern_id NOT IN (SELECT pattern_id FROM v_occurrences) ORDER BY 1"""
    supports = dict(query(store.path, missing)[::400])
    with pytest.raises(graphstore.LimitError, match="--max-rows"):
        materialize_patterns(store._database, list(supports), max_rows=1)
    with pytest.raises(graphstore.NotFoundError, match="no pattern 0"):
        materialize_patterns(store._database, [*supports, 0])
    summary = cli_json("materialize", store.path, *supports)
    assert summary == {"patterns": len(supports), "rows_written": sum(supports.values())}
    names = "SELECT name FROM v_occurrences JOIN v_graphs USING (graph_id) WHERE pattern_id = ?"
    for id_ in supports:
        pattern = store.pattern(id_).to_networkx()
        truth = {(graph.graph["name"],) for graph in graphs if holds(graph, pattern)}
        assert set(query(store.path, names, id_)) == truth
    again = cli_json("materialize", store.path, "--run", "first", "--cluster", 0, "--limit", 2)
    assert again == {"patterns": 2, "rows_written": 0}


def test_an_unknown_column_is_not_taken_for_a_refusal():
    with (
        graphstore.open(":memory:") as store,
        pytest.raises(graphstore.OptionError, match="no such column"),
    ):
        store.sql("SELECT authorized FROM v_graphs")
