"""Files that are no sound store, and stores that may not be written."""

import ctypes
import os
import shutil
import sqlite3
import sys
from contextlib import closing, contextmanager
from functools import partial

import pytest
from forked import error, output, statuses
from small_stores import change, contents, full_store, write_graphs

import graphstore
from graphstore import StoreError


def foreign(path, journal="DELETE"):
    change(path, f"PRAGMA journal_mode = {journal}; CREATE TABLE runs (miles)")


def foreign_with_its_log(path):
    """As a program leaves it that was killed."""
    live = path.with_name("live")
    with closing(sqlite3.connect(live)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE runs (miles)")
        for suffix in ("", "-wal"):
            shutil.copy(f"{live}{suffix}", f"{path}{suffix}")


def text(words, path):
    path.write_text(words)


def truncated(end, path):
    path.write_bytes(full_store(path).read_bytes()[:end])


def newer(path):
    change(full_store(path), "UPDATE graphstore_version SET version_num = '9999'")


def files_in(folder):
    """The index of a log holds nothing that lasts, and any reader rebuilds it."""
    return {path: path.read_bytes() for path in folder.iterdir() if not path.name.endswith("-shm")}


_UNUSABLE = {
    "another program's SQLite": [foreign, partial(foreign, journal="WAL"), foreign_with_its_log],
    "no SQLite database": [partial(text, words) for words in ("name,smiles\n" * 999, "a,b", "\n")],
    "truncated": [partial(truncated, end) for end in (-1, -4096, 50_000, 4096, 100, 50)],
    "newer graphstore": [newer],
}


@pytest.mark.parametrize(
    ("words", "make"), [(words, make) for words, makers in _UNUSABLE.items() for make in makers]
)
def test_an_unusable_file_gets_its_own_message_and_is_not_changed(tmp_path, words, make):
    make(tmp_path / "study.db")
    before = files_in(tmp_path)
    with pytest.raises(StoreError, match=words):
        graphstore.open(tmp_path / "study.db")
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("words", _UNUSABLE)
def test_no_command_changes_an_unusable_file(tmp_path, words):
    path, graphs = tmp_path / "study.db", write_graphs(tmp_path / "graphs.gspan", each=1)
    _UNUSABLE[words][0](path)
    before = files_in(tmp_path)
    for command in (("import", path, graphs), ("check", path), ("upgrade", path)):
        assert words in error(*command)
    assert files_in(tmp_path) == before


def test_a_missing_store_is_not_made_by_reading(tmp_path):
    assert "no store at" in error("check", tmp_path / "study.db")
    assert "is a folder" in error("check", tmp_path)
    assert not list(tmp_path.iterdir())


def obey_permissions(folder):
    """Root writes anywhere, unless it gives up its capabilities."""
    if os.geteuid() == 0:
        header, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, none) == 0
    with pytest.raises(PermissionError):
        (folder / "probe").touch()


@contextmanager
def read_only(folder):
    if os.geteuid() == 0 and sys.platform != "linux":
        pytest.skip("root may write to a read-only folder")
    for path in (*folder.iterdir(), folder):
        path.chmod(0o555)
    try:
        yield {"before": [partial(obey_permissions, folder)]}
    finally:
        folder.chmod(0o755)


@pytest.fixture
def store(tmp_path):
    (tmp_path / "archive").mkdir()
    return full_store(tmp_path / "archive" / "a #1 50% study?.db")


def test_a_store_in_a_read_only_folder_can_be_read(store, tmp_path):
    graphs = write_graphs(tmp_path / "new.gspan", each=1)
    readings = [
        ("check", store),
        ("clusters", store, "--run", "fit"),
        ("explain", store, "g1", "--run", "fit"),
        ("predict", store, graphs, "--run", "fit"),
        ("sql", store, "SELECT * FROM v_clusters"),
    ]
    expected, before = [output(*command) for command in readings], files_in(store.parent)
    with read_only(store.parent) as as_reader:
        assert [output(*command, **as_reader) for command in readings] == expected
        output("backup", store, tmp_path / "copy.db", **as_reader)
        assert "read-only" in error("fit", store, "--clusters", 2, **as_reader)
        assert "read-only" in error("delete", store, "--run", "fit", "--yes", **as_reader)
    assert files_in(store.parent) == before
    assert contents(tmp_path / "copy.db") == contents(store)


def test_what_a_killed_process_committed_is_read_in_a_read_only_folder(store, tmp_path):
    live = shutil.copy(store, tmp_path / "live.db")
    with closing(sqlite3.connect(live)) as connection:
        connection.executescript("UPDATE runs SET status = 'running' WHERE id = 1")
        for suffix in ("-wal", "-shm"):
            shutil.copy(f"{live}{suffix}", f"{store}{suffix}")
    with read_only(store.parent) as as_reader:
        assert statuses(store, **as_reader)["mine"] == "interrupted"
