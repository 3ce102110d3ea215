"""Threads and Dask, on a real scheduler and real workers.

Tests share one cluster and ask for the workers that they need. Starting one is dear, so the
tests come in order of falling need.
"""

import os
import shutil
import signal
import socket
from contextlib import closing
from functools import partial
from operator import attrgetter
from unittest.mock import patch

import forked
import numpy as np
import pytest
from hooks import ITERATION, NEW_NODES, at_call, save_often
from planted import planted_graphs
from results import assert_same_results, results_of
from running import query

import graphstore
from graphstore.analysis.options import flag
from graphstore.errors import DaskError, OptionError
from graphstore.execution.choice import open_shards
from graphstore.execution.recovery import MOST_LOSSES, WorkerLostError, again_after_loss
from graphstore.graphs.graph import Graph
from graphstore.graphs.packed import RANGE_SIZE, pack
from graphstore.mining.shard import Call, Shard, add_up, on_each

pytest.importorskip("distributed")
import psutil
from dask_cluster import running_cluster, wait_until
from distributed import Client, Event

pytestmark = pytest.mark.filterwarnings("ignore:The fit stopped")

EM = {"clusters": 3, "starts": 1, "max_edges": 2, "max_iterations": 5, "tolerance": 0}
# Each takes its EM steps on the shards: by a weighted search, or with patterns fixed beforehand.
RUNS = {
    "mined": ("mine", {"min_support": "2%"}),
    "searched": ("fit", EM | {"preset": "paper", "lambda_": 0.002}),
    "voted": ("fit", EM | {"init": "random"}),
}


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """A store with three ranges of graphs, the last one short."""
    path = tmp_path_factory.mktemp("bare") / "study.db"
    graphs = planted_graphs(3, 2 * RANGE_SIZE // 3 + 100, background=4, motif=3)
    with graphstore.open(path) as store:
        store.add_dataset("planted", graphs)
    return path


@pytest.fixture(scope="module")
def local(bare):
    """The store, after every run on one thread."""
    path = shutil.copy(bare, bare.with_name("local.db"))
    for name in RUNS:
        carry_out(path, name, jobs=1)
    return path


@pytest.fixture
def store(bare, tmp_path):
    return shutil.copy(bare, tmp_path / "study.db")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster"), workers=0) as running:
        yield running


@pytest.fixture
def closed_port():
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        return own.getsockname()[1]


@pytest.fixture(autouse=True)
def _without_hooks():
    yield
    patch.stopall()


def carry_out(path, name, **more):
    kind, options = RUNS[name]
    with graphstore.open(path) as store:
        getattr(store.dataset(), kind)(name=name, **options | more)


def command(path, name):
    kind, options = RUNS[name]
    flags = [f"{flag(option)}={value}" for option, value in options.items()]
    return kind, path, "--name", name, *flags


def assert_as_local(local, store, name):
    assert_same_results(results_of(local, name), results_of(store, name))


def check_every_run(local, store, **where):
    for name in RUNS:
        carry_out(store, name, **where)
        assert_as_local(local, store, name)


def held_by_workers(cluster):
    return sum(cluster.client.run(lambda dask_worker: len(dask_worker.state.actors)).values())


class TestShards:
    SIZES = (5, 1, 4, 2, 3, 6, 7)

    @pytest.fixture(params=["threads", "address", "client"])
    def shards(self, request):
        scheduler = None
        if request.param != "threads":
            cluster = request.getfixturevalue("cluster")
            cluster.resize(3)
            scheduler = getattr(cluster, request.param)
        with closing(open_shards(self.read_range, len(self.SIZES), 2, scheduler)) as opened:
            yield opened

    def read_range(self, index):
        return pack([Graph(["a"], [])] * self.SIZES[index], len, len)

    def test_results_come_in_the_order_asked(self, shards):
        order = [6, 0, 0, 3, 1, 6, 2, 5, 4, 3]
        results = shards.run(Call(index, attrgetter("graph_count")) for index in order)
        assert list(results) == [self.SIZES[index] for index in order]
        assert list(shards.run([])) == []

    def test_values_stay_with_their_range_and_add_up(self, shards):
        holds = (
            Call(i, Shard.hold, ("v", np.full((n, 1), 10**i))) for i, n in enumerate(self.SIZES)
        )
        list(shards.run(holds))
        held = [values["v"].sum() for values in on_each(shards, attrgetter("values"))]
        assert held == [size * 10**index for index, size in enumerate(self.SIZES)]
        assert add_up(shards, attrgetter("graph_count")) == sum(self.SIZES)

    def test_an_error_reaches_the_caller_and_spoils_nothing(self, shards):
        with pytest.raises(AttributeError, match="absent"):
            list(on_each(shards, attrgetter("absent")))
        assert tuple(on_each(shards, attrgetter("graph_count"))) == self.SIZES


def test_threads_give_the_local_results(local, store):
    check_every_run(local, store, jobs=3)


def test_three_workers_give_the_local_results(cluster, local, store):
    cluster.resize(3)
    check_every_run(local, store, scheduler=cluster.address)


def test_every_worker_holds_graphs_and_none_opens_the_store(cluster, store):
    cluster.resize(3)
    wait_until(lambda: held_by_workers(cluster) == 0)
    seen = {}

    def ranges(dask_worker):
        return [list(holder._shards) for holder in dask_worker.state.actors.values()]

    def look():
        files = (psutil.Process(worker.pid).open_files() for worker in cluster.workers)
        seen["files"] = [file.path for each in files for file in each if ".db" in file.path]
        seen["ranges"] = sorted(cluster.client.run(ranges).values())

    at_call(ITERATION, 1, look)
    carry_out(store, "voted", scheduler=cluster.client)
    assert seen == {"files": [], "ranges": [[[0]], [[1]], [[2]]]}
    wait_until(lambda: held_by_workers(cluster) == 0)  # though the client is still open
    assert cluster.client.status == "running"


def test_a_worker_killed_in_mining_changes_nothing(cluster, local, store, caplog):
    cluster.resize(3)
    save_often()
    at_call(NEW_NODES, 3, partial(cluster.kill, cluster.workers[0]))
    carry_out(store, "mined", scheduler=cluster.client)
    assert caplog.text.count("was lost. Going on with the others") == 1
    assert_as_local(local, store, "mined")


def test_two_workers_give_the_local_results(cluster, local, store):
    cluster.resize(2)
    check_every_run(local, store, scheduler=cluster.client)


@pytest.mark.slow
def test_predictions_are_the_local_ones(cluster, local, cases):
    cluster.resize(2)
    graphs = planted_graphs(3, RANGE_SIZE // 3 + 10, seed=1, background=2, motif=3)
    with graphstore.open(local) as store:
        run = store.run("searched")
        expected = run.predict(graphs, jobs=2)
        assert run.predict(graphs, jobs=2, scheduler=cluster.client) == expected
    assert len({prediction.cluster for prediction in expected}) > 1
    predict = ("predict", local, cases / "two-stars.gspan")
    assert forked.output(*predict, "--scheduler", cluster.address) == forked.output(*predict)


def test_a_worker_killed_in_em_changes_nothing(cluster, local, store):
    cluster.resize(2)
    victim = cluster.workers[0]
    kill = partial(at_call, ITERATION, 2, partial(os.kill, victim.pid, signal.SIGKILL))
    arguments = (*command(store, "searched"), "--scheduler", cluster.address)
    ended = forked.Command(*arguments, before=[kill]).wait()
    cluster.kill(victim)
    assert ended.returncode == 0, ended
    assert ended.stderr.count("was lost. Going on with the others") == 1
    assert_as_local(local, store, "searched")


def test_one_worker_gives_the_local_results(cluster, local, store):
    cluster.resize(1)
    check_every_run(local, store, scheduler=cluster.address)


def test_one_sum_travels_from_a_worker_for_all_its_ranges(cluster):
    cluster.resize(1)
    graphs = pack([Graph(["a"], [])] * 2, len, len)
    with closing(open_shards(lambda _: graphs, 3, 1, cluster.client)) as shards:
        run, travelled = shards.run, []
        shards.run = lambda calls: travelled.extend(run(calls)) or iter(travelled)
        assert add_up(shards, attrgetter("graph_count")) == 6
    assert travelled == [6, 0, 0]


@pytest.mark.parametrize("begun_on_cluster", [True, False])
def test_a_run_resumes_in_the_other_place(cluster, local, store, begun_on_cluster):
    cluster.resize(1)
    first, second = (cluster.client, None) if begun_on_cluster else (None, cluster.address)
    at_call(ITERATION, 3, partial(signal.raise_signal, signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        carry_out(store, "searched", scheduler=first)
    assert query(store, "SELECT count(*) FROM v_iterations") == [(2,)]
    forked.output("resume", store, *(["--scheduler", second] if second else []))
    assert_as_local(local, store, "searched")


def test_a_worker_that_is_busy_with_other_tasks_is_reported(cluster, store, monkeypatch):
    cluster.resize(1)
    monkeypatch.setattr("graphstore.execution.worker_link._STARTING", 1)
    release = Event("release", cluster.client)
    other = cluster.client.submit(Event.wait, release)
    wait_until(lambda: any(cluster.client.processing().values()))
    try:
        with pytest.raises(DaskError, match="busy with other tasks"):
            carry_out(store, "mined", scheduler=cluster.client)
    finally:
        release.set()
        other.result()


@pytest.mark.slow
def test_a_silent_worker_is_refused(cluster, store):
    cluster.resize(1)
    cluster.workers[0].send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(DaskError, match="did not answer"):
            carry_out(store, "mined", scheduler=cluster.address)
    finally:
        cluster.workers[0].send_signal(signal.SIGCONT)
    assert query(store, "SELECT run FROM v_runs") == []


@pytest.mark.slow
def test_losing_the_last_worker_leaves_a_run_that_resumes(cluster, local, store):
    cluster.resize(1)
    at_call(ITERATION, 2, partial(cluster.kill, cluster.workers[0]))
    with pytest.raises(DaskError, match=r"(?s)no workers for 10 s.*graphstore resume"):
        carry_out(store, "voted", scheduler=cluster.address)
    with graphstore.open(store) as opened:
        opened.run("voted").resume()
    assert_as_local(local, store, "voted")


@pytest.mark.slow
def test_a_cluster_without_workers_is_refused(cluster, store):
    cluster.resize(0)
    message = forked.error(*command(store, "mined"), "--scheduler", cluster.address)
    assert f"no workers for 10 s. Start some with `dask worker {cluster.address}`" in message
    assert query(store, "SELECT run FROM v_runs") == []


@pytest.mark.parametrize(
    ("version", "message"),
    [
        ("0.0.1", f"has graphstore 0.0.1, but this is graphstore {graphstore.__version__}"),
        (graphstore.__version__, "cannot load graphstore .No module named"),
    ],
)
def test_a_worker_with_another_graphstore_is_refused(cluster, store, tmp_path, version, message):
    (package := tmp_path / "graphstore").mkdir()
    (package / "__init__.py").touch()
    (package / "version.py").write_text(f"__version__ = {version!r}")
    cluster.resize(0)
    cluster.resize(1, PYTHONPATH=str(tmp_path))
    try:
        with pytest.raises(DaskError, match=message):
            carry_out(store, "mined", scheduler=cluster.address)
    finally:
        cluster.resize(0)


def test_a_closed_client_is_refused(cluster, store):
    client = Client(cluster.address, set_as_default=False)
    client.close()
    with pytest.raises(DaskError, match="client is closed"):
        carry_out(store, "mined", scheduler=client)


def test_a_killed_scheduler_ends_the_command_and_the_run_resumes(local, store, tmp_path):
    with running_cluster(tmp_path, workers=1) as own:
        kill = partial(at_call, ITERATION, 2, partial(os.kill, own.scheduler.pid, signal.SIGKILL))
        message = forked.error(
            *command(store, "searched"), "--scheduler", own.address, before=[kill]
        )
    assert f"connection to the Dask scheduler at {own.address} was lost" in message
    assert "graphstore resume" in message
    assert len(message.splitlines()) == 2
    forked.output("resume", store)
    assert_as_local(local, store, "searched")


@pytest.mark.slow
def test_an_unreachable_scheduler_is_refused(store, closed_port):
    address = f"tcp://127.0.0.1:{closed_port}"
    message = forked.error(*command(store, "mined"), "--scheduler", address)
    assert f"No Dask scheduler answered at {address} within 10 s" in message
    assert query(store, "SELECT run FROM v_runs") == []


def test_what_is_no_address_is_refused(store, closed_port):
    for scheduler in ("", "tcp://127.0.0.1:port", f"smoke://127.0.0.1:{closed_port}", 3.5):
        with pytest.raises(OptionError, match="must be an address"):
            carry_out(store, "mined", scheduler=scheduler)


def test_losses_without_end_stop_the_run():
    attempts = []

    def work():
        attempts.append(None)
        raise WorkerLostError("Lost.")

    with pytest.raises(DaskError, match=r"(?s)--memory-limit.*graphstore resume"):
        again_after_loss(work)
    assert len(attempts) == MOST_LOSSES


def test_without_dask_only_the_scheduler_is_refused(local, store, closed_port):
    hide_dask = partial(exec, "import sys; sys.modules.update(dask=None, distributed=None)")
    arguments = command(store, "voted")
    message = forked.error(*arguments, f"--scheduler=127.0.0.1:{closed_port}", before=[hide_dask])
    assert "--scheduler needs the 'dask' extra" in message
    forked.output(*arguments, before=[hide_dask])
    assert_as_local(local, store, "voted")
