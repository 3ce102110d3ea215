"""Several processes on one store, and runs that are stopped."""

import hashlib
import resource
import signal
import time
from contextlib import contextmanager, suppress
from functools import partial

import pytest
from forked import CONTEXT, Command, error, output, statuses
from hooks import ITERATION, NEW_NODES, at_call, save_often
from kills import kill_many
from results import assert_same_results, results_of
from running import query
from small_stores import bare_store, contents, full_store, run_command, write_graphs


@pytest.fixture
def store(tmp_path):
    return bare_store(tmp_path / "study.db")


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return full_store(tmp_path_factory.mktemp("unbroken") / "study.db")


def pause(pipe):
    pipe.send("paused")
    pipe.recv()


def compute_deafly(pipe):
    pipe.send("paused")
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)  # one call into C, of many minutes


def lose_ctrl_c(pipe):
    with suppress(KeyboardInterrupt):
        pause(pipe)
    time.sleep(1000)


@contextmanager
def paused_fit(store, how=pause, point=(ITERATION, 2)):
    """A fit that stands still, by default in a transaction. It goes on when the block ends."""
    here, there = CONTEXT.Pipe()
    prepare = partial(at_call, *point, partial(how, there))
    fit = Command(*run_command("fit", store), before=[prepare])
    assert here.poll(200), fit.wait()
    here.recv()
    try:
        yield fit
    finally:
        here.send("go on")


def limit_files(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_simultaneous_runs_equal_the_same_runs_alone(store, unbroken, tmp_path):
    wider = ("--clusters", 2, "--max-edges", 4, "--seed", 1, "--name", "wider")
    commands = [("fit", store, *wider), *(run_command(kind, store) for kind in ("fit", "mine"))]
    barrier = CONTEXT.Barrier(len(commands))
    for command in [Command(*each, before=[save_often, barrier.wait]) for each in commands]:
        ended = command.wait()
        assert ended.returncode == 0, ended
        assert "locked" not in ended.stderr
    alone = bare_store(tmp_path / "alone.db")
    output("fit", alone, *wider)
    for run, other in (("wider", alone), ("fit", unbroken), ("mine", unbroken)):
        assert_same_results(results_of(other, run), results_of(store, run))
    assert output("check", store)["ok"]


def test_simultaneous_imports_make_one_store(tmp_path):
    store, graphs = tmp_path / "new.db", write_graphs(tmp_path / "graphs.gspan")
    barrier = CONTEXT.Barrier(3)
    together = [barrier.wait]
    imports = [Command("import", store, graphs, "--dataset", n, before=together) for n in "abc"]
    assert [command.wait().returncode for command in imports] == [0] * 3
    assert query(store, "SELECT count(*) FROM v_graphs GROUP BY dataset") == [(45,)] * 3


def test_readers_and_a_backup_see_only_what_a_writing_fit_has_committed(store, unbroken, tmp_path):
    backup = tmp_path / "backup.db"
    with paused_fit(store) as fit:
        assert statuses(store) == {"fit": "running"}
        assert output("sql", store, "SELECT count(*) AS n FROM v_iterations") == [{"n": 1}]
        assert output("check", store)["ok"]
        output("backup", store, backup)
        assert contents(backup) == contents(store)
    assert fit.wait().returncode == 0
    assert statuses(backup) == {"fit": "interrupted"}
    output("resume", backup)
    for copy in (store, backup):
        assert_same_results(results_of(unbroken, "fit"), results_of(copy, "fit"))
    assert sorted(tmp_path.iterdir()) == [backup, store]


def test_a_run_has_one_driver_by_whatever_path(store, tmp_path):
    link = tmp_path / "link.db"
    link.symlink_to(store)
    with paused_fit(store, point=("graphstore.analysis.driving._drive", 1)) as fit:
        for command in (
            ("resume", link),
            ("delete", store, "--run", "fit", "--yes"),
            ("delete", store, "--dataset", "first", "--yes"),
        ):
            assert "Another process is working on run 'fit'" in error(*command)
    assert fit.wait().returncode == 0


def test_another_dataset_is_deleted_beside_a_fit(store, unbroken, tmp_path):
    output("import", store, write_graphs(tmp_path / "second.gspan", seed=1))
    output("mine", store, "--dataset", "second", "--max-edges", 2)
    with paused_fit(store, point=("graphstore.analysis.fit.preparing.make_design", 1)) as fit:
        output("delete", store, "--dataset", "second", "--yes")
    assert fit.wait().returncode == 0
    assert_same_results(results_of(unbroken, "fit"), results_of(store, "fit"))
    assert output("check", store)["ok"]


@pytest.mark.parametrize(
    ("sent", "how"),
    [
        (signal.SIGKILL, pause),
        (signal.SIGINT, pause),
        (signal.SIGINT, compute_deafly),
        (signal.SIGINT, lose_ctrl_c),
    ],
)
def test_a_stopped_run_shows_as_interrupted_and_resumes(store, unbroken, sent, how):
    with paused_fit(store, how) as fit:
        fit.send(sent)
        ended = fit.wait()
    if sent == signal.SIGINT:
        assert ended.returncode == 130
        assert "graphstore resume" in ended.stderr
    assert statuses(store) == {"fit": "interrupted"}
    output("resume", store)
    assert_same_results(results_of(unbroken, "fit"), results_of(store, "fit"))
    assert list(store.parent.iterdir()) == [store]


@pytest.mark.parametrize(
    ("kind", "point"),
    [("mine", (NEW_NODES, 1)), ("fit", (ITERATION, 2)), ("train", (ITERATION, 2))],
)
def test_a_run_on_a_full_disk_says_so_and_resumes(store, unbroken, kind, point):
    fill_disk = partial(at_call, *point, partial(limit_files, 32 << 10))
    message = error(*run_command(kind, store), before=[fill_disk])
    assert "full" in message
    assert "graphstore resume" in message
    assert output("check", store)["ok"]
    output("resume", store)
    assert_same_results(results_of(unbroken, kind), results_of(store, kind))


def test_an_import_or_a_backup_on_a_full_disk_leaves_nothing(store, tmp_path):
    graphs, before = write_graphs(tmp_path / "more.gspan", each=100), contents(store)
    full = {"before": [partial(limit_files, 40 << 10)]}
    assert "full" in error("import", store, graphs, **full)
    assert "room" in error("backup", store, tmp_path / "backup.db", **full)
    assert contents(store) == before
    assert sorted(tmp_path.iterdir()) == [graphs, store]
    assert "full" in error("import", tmp_path / "new.db", graphs, **full)
    assert output("import", tmp_path / "new.db", graphs)["graphs"] == 300


def test_a_kill_of_each_command(tmp_path):
    left = kill_many(tmp_path, kills=9, seed=0)
    assert len({command for command, _ in left}) == 9
