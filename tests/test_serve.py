import csv
import io
import json
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest
from browsing import (
    DESKTOP,
    MARKUP,
    PHONE,
    RUN,
    SPELLED_OUT,
    awkward_store,
    chromium,
    overflow,
    watched_page,
)
from running import COMMAND, cli_error, query

from graphstore.drawing.svg import GLOW
from graphstore.errors import MissingExtraError, OptionError
from graphstore.report.server import serve
from graphstore.storage import browsing
from graphstore.storage.database import Database

pytest.importorskip("datasette")


@contextmanager
def serving(store):
    command = [*COMMAND, "serve", str(store), "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=store.parent, **pipes) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), process.stderr.read()
            yield address
        finally:
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=30)[1]
    assert process.returncode == 0, errors
    assert "Traceback" not in errors


def get(address, path, headers=None, **parameters):
    with closing(HTTPConnection(urlsplit(address).netloc, timeout=60)) as connection:
        connection.request("GET", f"/{path}?{urlencode(parameters)}", headers=headers or {})
        response = connection.getresponse()
        return response.status, response.read().decode()


def rows(address, path="store", **parameters):
    status, text = get(address, f"{path}.json", _shape="array", **parameters)
    assert status == 200, text
    return json.loads(text)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return awkward_store(tmp_path_factory.mktemp("serve") / "100% <b id='markup'> #?.db")


@pytest.fixture(scope="module")
def address(store, tmp_path_factory):
    with serving(shutil.copyfile(store, tmp_path_factory.mktemp("served") / store.name)) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def test_links_lead_from_a_run_to_drawn_patterns_and_graphs(browser, address):
    def check(drawings=None):
        if drawings:
            loaded = f"document.querySelector('{drawings}')?.naturalWidth > 0"
            page.wait_for_function(loaded, polling=100)
        for width in (DESKTOP, PHONE):
            page.set_viewport_size({"width": width, "height": 800})
            assert overflow(page) <= 0
        assert page.locator("#markup").count() == 0

    with watched_page(browser, address, PHONE) as page:
        page.goto(address)
        check()
        assert page.locator("dt").first.inner_text() == RUN
        page.click("text=3 clusters")
        check("img.core")
        page.go_back()
        page.click("a:text-is('leading patterns')")
        check("img.pattern")
        page.locator("td.col-pattern_id a").first.click()
        check("img.graph")
        assert SPELLED_OUT + MARKUP in page.locator("td.col-name").first.inner_text()
        page.goto(address + page.locator("img.graph").first.get_attribute("src")[1:])
        assert page.locator(f'[stroke="{GLOW}"]').count() > 0
        assert page.locator("#markup").count() == 0


def test_every_view_table_and_saved_query_has_a_page(address, store):
    names = dict(query(store, "SELECT name, type FROM sqlite_schema WHERE type != 'index'"))
    assert {name for name in names if names[name] == "view"} == browsing.VIEWS.keys()
    first_page = get(address, "store")[1]
    for name in [*names, *browsing.QUERIES]:
        assert f'href="/store/{name}"' in first_page
        assert get(address, f"store/{name}")[0] == 200, name
    for name in browsing.QUERIES:
        assert rows(address, f"store/{name}"), name


def test_the_json_api_gives_the_stores_rows_and_decodes_patterns(address, store):
    found = rows(address, "store/v_assignments", cluster=1, _sort="graph_id")
    sql = "SELECT name FROM v_assignments WHERE cluster = 1 ORDER BY graph_id"
    assert [(row["name"],) for row in found] == query(store, sql)
    typical = rows(address, "store/typical_members", cluster=1, run=RUN)
    assert {row["name"] for row in typical} == {row["name"] for row in found}
    pattern = typical[0]["pattern_id"]
    holders = rows(address, "store/graphs_with_pattern", pattern_id=pattern)
    sql = "SELECT graph_id FROM v_occurrences WHERE pattern_id = ? ORDER BY graph_id"
    assert [(row["graph_id"],) for row in holders] == query(store, sql, pattern)


def test_a_csv_holds_no_formula(address, store):
    text = get(address, "store.csv", sql="SELECT name, -graph_id FROM v_graphs")[1]
    names = query(store, "SELECT '''' || name, CAST(-graph_id AS TEXT) FROM v_graphs")
    assert [*map(tuple, csv.reader(io.StringIO(text)))][1:] == names


def test_a_drawing_of_nothing_is_not_found(address):
    for what, parameters in (
        ("pattern", {"pattern_id": 10**30}),
        ("graph", {"graph_id": "x"}),
        ("graph", {"graph_id": 0}),
        ("core", {"run": RUN, "cluster": 9}),
    ):
        assert get(address, f"-/drawing/{what}.svg", **parameters)[0] == 404


def test_only_local_names_are_answered(address):
    assert get(address, "store", {"Host": "localhost:8001"})[0] == 200
    assert get(address, "store", {"Host": "localhost.example"})[0] == 403


def test_nothing_changes_the_store_or_makes_a_file(store, tmp_path):
    copy = shutil.copyfile(store, tmp_path / "study.db")
    statements = [
        "DELETE FROM runs",
        "WITH one AS (SELECT 1) DELETE FROM runs",
        "PRAGMA journal_mode = DELETE",
        f"VACUUM INTO '{tmp_path}/new.db'",
        f"ATTACH '{tmp_path}/new.db' AS new",
    ]
    with closing(Database(copy)) as database, closing(browsing.connect(database)) as connection:
        for statement in statements:
            with pytest.raises(sqlite3.DatabaseError, match="authoriz"):
                connection.execute(statement)
    with serving(copy) as address:
        assert [get(address, "store", sql=sql)[0] for sql in statements] == [400] * 5
        assert get(address, "-/drawing/graph.svg", graph_id=1)[0] == 200
        assert {path.name for path in tmp_path.iterdir()} <= {
            f"study.db{suffix}" for suffix in ("", "-wal", "-shm")
        }
    assert list(tmp_path.iterdir()) == [copy]
    assert copy.read_bytes() == store.read_bytes()


@pytest.mark.slow
def test_it_answers_while_another_process_writes(store, tmp_path):
    copy = shutil.copyfile(store, tmp_path / "study.db")
    with serving(copy) as address:
        with closing(sqlite3.connect(copy)) as writer:
            writer.execute("UPDATE clusters SET name = 'not committed'")
            assert [row["name"] for row in rows(address, "store/v_clusters")] == [None] * 3
        command = [*COMMAND, "fit", str(copy), "--clusters", "2", "--name", "new", "--jobs", "1"]
        with subprocess.Popen([*command, "--max-edges", "3"], stdout=subprocess.DEVNULL) as fit:
            while fit.poll() is None:
                assert rows(address, "store/v_iterations")
                with suppress(subprocess.TimeoutExpired):
                    fit.wait(0.5)
        assert fit.returncode == 0
        assert len(rows(address, "store/v_clusters", run="new")) == 2


def test_a_taken_port_is_explained(store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        message = cli_error("serve", store, "--port", taken.getsockname()[1])
    assert "already in use" in message
    assert "--port" in message


def test_an_impossible_port_and_a_missing_extra_are_explained(store, monkeypatch):
    with closing(Database(store)) as database:
        with pytest.raises(OptionError, match="65535"):
            serve(database, "127.0.0.1", 70000, print, str)
        monkeypatch.setitem(sys.modules, "datasette", None)
        with pytest.raises(MissingExtraError, match="'serve' extra"):
            serve(database, "127.0.0.1", 0, print, str)
