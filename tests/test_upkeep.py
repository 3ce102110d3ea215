"""`delete` and `upgrade`. A backup during a fit is in test_concurrency."""

from functools import partial

import pytest
from alembic.script import ScriptDirectory
from forked import error, output, statuses
from later_format import LATER, use_migrations, write_migrations
from results import assert_same_results, results_of
from running import query
from small_stores import contents, full_store, run_command, write_graphs

import graphstore
from graphstore.storage import versions

_CURRENT = versions.REVISIONS[-1]


@pytest.fixture
def store(tmp_path):
    (tmp_path / "store").mkdir()
    return full_store(tmp_path / "store" / "study.db")


def later_release(tmp_path, *last_statement):
    migrations = write_migrations(tmp_path / "migrations", *last_statement)
    return {"before": [partial(use_migrations, migrations)]}


def test_a_backup_takes_a_new_name_only(store):
    before = store.read_bytes()
    assert "exists" in error("backup", store, store)
    assert "folder exists" in error("backup", store, store.parent / "missing" / "copy.db")
    assert list(store.parent.iterdir()) == [store]
    assert store.read_bytes() == before


def test_a_backup_is_as_private_as_its_store(store, tmp_path):
    store.chmod(0o600)
    output("backup", store, tmp_path / "copy.db")
    assert (tmp_path / "copy.db").stat().st_mode == store.stat().st_mode


def test_a_store_in_memory_can_be_backed_up(tmp_path):
    with graphstore.open(":memory:") as store:
        store.add_dataset("first", write_graphs(tmp_path / "first.gspan"))
        store.backup(tmp_path / "kept.db")
    assert [row["graphs"] for row in output("datasets", tmp_path / "kept.db")] == [45]


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_nothing_is_deleted_without_a_yes(store, answer):
    before = store.read_bytes()
    message = error("delete", store, "--dataset", "first", answer=answer)
    assert "45 graphs, and its runs 'mine', 'fit', 'train'" in message
    assert "--yes" in message
    assert store.read_bytes() == before


def test_deleting_a_run_gives_its_space_back_and_leaves_the_others(store):
    size, fit, train = store.stat().st_size, results_of(store, "fit"), results_of(store, "train")
    freed = output("delete", store, "--run", "fit", answer="y\n")["bytes_freed"]
    assert size - store.stat().st_size == freed > 0
    assert list(statuses(store)) == ["mine", "train"]
    assert results_of(store, "train") == train
    output(*run_command("fit", store))
    assert_same_results(fit, results_of(store, "fit"))


def test_deleting_a_dataset_leaves_no_row_of_it(store, tmp_path):
    output("import", store, write_graphs(tmp_path / "second.gspan", seed=1))
    output("mine", store, "--dataset", "second", "--max-edges", 2, "--name", "kept")
    kept = results_of(store, "kept")
    deleted = output("delete", store, "--dataset", "first", "--yes")
    assert deleted["deleted_runs"] == ["mine", "fit", "train"]
    assert results_of(store, "kept") == kept
    assert output("check", store)["ok"]
    output("delete", store, "--dataset", "second", "--yes")
    filled = {table for table, rows in contents(store).items() if rows}
    assert filled == {"schema", "graphstore_version", "sqlite_sequence"}
    graphstore.open(tmp_path / "empty.db").close()
    assert store.stat().st_size == (tmp_path / "empty.db").stat().st_size


def test_the_ids_of_a_deleted_dataset_are_not_given_again(store, tmp_path):
    ids = ("SELECT id FROM graphs", "SELECT id FROM nodes")
    before = [max(query(store, each)) for each in ids]
    output("delete", store, "--dataset", "first", "--yes")
    output("import", store, write_graphs(tmp_path / "second.gspan"))
    output("mine", store, "--max-edges", 2)
    assert all(min(query(store, each)) > old for each, old in zip(ids, before, strict=True))


def test_the_known_formats_are_those_of_the_migrations():
    newest_first = ScriptDirectory(str(versions.MIGRATIONS)).walk_revisions()
    assert tuple(script.revision for script in newest_first) == versions.REVISIONS[::-1]


def test_a_current_store_needs_no_upgrade(store):
    assert output("upgrade", store) == {"format": _CURRENT, "upgraded": False, "backup": None}
    assert list(store.parent.iterdir()) == [store]


def test_an_upgrade_backs_up_first_and_keeps_every_row(store, tmp_path):
    later, before = later_release(tmp_path), contents(store)
    assert "graphstore upgrade" in error("runs", store, **later)
    backup = store.with_name(f"study-format-{_CURRENT}.db")
    summary = output("upgrade", store, **later)
    assert summary == {"format": LATER, "upgraded": True, "backup": str(backup)}
    assert contents(backup) == before
    changed = {table for table, rows in contents(store).items() if rows != before[table]}
    assert changed == {"schema", "graphs", "graphstore_version"}
    assert query(store, "SELECT count(*) FROM graphs WHERE size = vertices + edges") == [(45,)]
    assert output("check", store, **later)["ok"]
    output(*run_command("fit", store, "again"), **later)
    assert_same_results(results_of(store, "fit"), results_of(store, "again"))
    assert "newer graphstore" in error("runs", store)
    output("delete", store, "--dataset", "first", "--yes", **later)
    assert query(store, "SELECT count(*) FROM edges") == [(0,)]


@pytest.mark.parametrize("last", ["SELECT * FROM nowhere", "DELETE FROM graphs WHERE id = 1"])
def test_a_failed_upgrade_changes_nothing(store, tmp_path, last):
    before = store.read_bytes()
    assert "is as it was" in error("upgrade", store, **later_release(tmp_path, last))
    assert store.read_bytes() == before


def test_a_store_that_is_open_elsewhere_is_not_upgraded(store, tmp_path):
    with graphstore.open(store):
        assert "held by another program" in error("upgrade", store, **later_release(tmp_path))
    assert list(store.parent.iterdir()) == [store]
