"""One against two one-thread Dask workers on MOSES, beside local threads; and the load on HIV.

    python benchmarks/dask_scaling.py [--data DIR] [--trial] [--stores DIR] [--only PART]

Each run is a new process on a copy of a store that has only the graphs. Its time leaves out only
starting Python. The scheduler and workers are processes on loopback, new for each run, and have
loaded the kernels before the clock starts. Memory is the peak resident size. Bytes are those of
graphstore's messages, both ways. All the runs of a task must give the same result.
"""

import gzip
import hashlib
import multiprocessing
import resource
import shutil
import sqlite3
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest.mock import patch

import networkx as nx
from real_sets import parser_for, print_table

import graphstore

sys.path.append(str(Path(__file__).parents[1] / "tests"))

FILES = {"MOSES": "moses_zinc_test.csv.gz", "HIV": "HIV.csv.gz"}
TRIAL_ROWS, TRIAL_EDGES = 8192, 3
PARTS = ("mine", "fit", "hiv")
MB = 1e6


class Task(NamedTuple):
    label: str
    kind: str
    options: dict[str, Any]


class Usage(NamedTuple):
    cpu: float
    peak: float


class Measured(NamedTuple):
    seconds: float
    coordinator: Usage
    moved: int
    moved_by_step: list[int]
    store_bytes: int
    result: str
    workers: tuple[Usage, ...] = ()
    idle_peak: float = 0


def usage() -> Usage:
    """Of this process. Linux hands ru_maxrss down to a child, so the peak is read elsewhere."""
    own = resource.getrusage(resource.RUSAGE_SELF)
    status = Path("/proc/self/status").read_text()
    return Usage(own.ru_utime + own.ru_stime, 1024 * int(status.split("VmHWM:")[1].split()[0]))


class Traffic:
    """Counts the bytes of the messages, in all and for each EM step that sends any."""

    def __init__(self) -> None:
        from graphstore.execution import worker_link
        from graphstore.models import mixture

        self.moved, self.by_step = 0, []
        encode, decode, em_step = worker_link.encode, worker_link.decode, mixture.em_step
        patch.object(worker_link, "encode", lambda message: self._count(encode(message))).start()
        patch.object(worker_link, "decode", lambda data: decode(self._count(data))).start()
        patch.object(mixture, "em_step", lambda *a, **k: self._step(em_step, *a, **k)).start()

    def _count(self, data: bytes) -> bytes:
        self.moved += len(data)
        return data

    def _step(self, em_step: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        before, result = self.moved, em_step(*arguments, **options)
        if self.moved > before:
            self.by_step.append(self.moved - before)
        return result


def coordinate(path: Path, task: Task, where: dict[str, Any]) -> Measured:
    warnings.simplefilter("ignore", graphstore.GraphstoreWarning)
    started = time.perf_counter()
    traffic = Traffic() if "scheduler" in where else None
    with graphstore.open(path) as store:
        getattr(store.dataset(), task.kind)(**task.options, **where)
    seconds, used = time.perf_counter() - started, usage()
    moved, by_step = (traffic.moved, traffic.by_step) if traffic else (0, [])
    return Measured(seconds, used, moved, by_step, path.stat().st_size, digest(path))


def digest(path: Path) -> str:
    queries = (
        "SELECT code, support FROM v_patterns ORDER BY code",
        "SELECT cluster FROM v_assignments ORDER BY graph_id",
        "SELECT printf('%.9g', objective) FROM v_runs",
    )
    with closing(sqlite3.connect(path)) as connection:
        rows = [connection.execute(query).fetchall() for query in queries]
    return hashlib.sha256(repr(rows).encode()).hexdigest()


def run_once(bare: Path, task: Task, **where: Any) -> Measured:
    context = multiprocessing.get_context("spawn")
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, context) as pool:
        return pool.submit(coordinate, Path(shutil.copy(bare, folder)), task, where).result()


def on_workers(bare: Path, task: Task, count: int) -> Measured:
    from dask_cluster import running_cluster

    with TemporaryDirectory() as folder, running_cluster(Path(folder), count) as cluster:
        load_kernels(cluster.address, count)
        before = cluster.client.run(usage)
        measured = run_once(bare, task, scheduler=cluster.address, jobs=2)
        after = cluster.client.run(usage)
    workers = tuple(Usage(after[w].cpu - before[w].cpu, after[w].peak) for w in after)
    return measured._replace(workers=workers, idle_peak=max(u.peak for u in before.values()))


def load_kernels(address: str, workers: int) -> None:
    """Mine a range of one-edge graphs on each worker, as a cluster in use has done before."""
    from graphstore.graphs.packed import RANGE_SIZE

    with graphstore.open(":memory:") as store:
        graphs = [nx.path_graph(2)] * (RANGE_SIZE * (workers - 1) + 1)
        store.add_dataset("edges", graphs).mine(scheduler=address)


def bare_store(name: str, data: Path, folder: Path, trial: bool) -> Path:
    path, source = folder / f"{name.lower()}{'-trial' * trial}.db", data / "molecules" / FILES[name]
    if not path.exists():
        with TemporaryDirectory() as scratch, gzip.open(source) as lines:
            table = Path(scratch, "molecules.csv")
            table.write_bytes(b"".join(islice(lines, 1 + TRIAL_ROWS if trial else None)))
            with warnings.catch_warnings(action="ignore"), graphstore.open(path) as store:
                store.add_dataset(name, table)
    return path


def compare(bare: Path, task: Task) -> None:
    runs = {
        "1 worker": on_workers(bare, task, 1),
        "2 workers": on_workers(bare, task, 2),
        "2 local threads": run_once(bare, task, jobs=2),
    }
    print(f"\n## MOSES, {task.label}")
    print_runs(runs)
    one, two, threads = runs.values()
    peak_one, peak_two = (max(worker.peak for worker in run.workers) for run in (one, two))
    held = (peak_two - two.idle_peak) / (peak_one - one.idle_peak)
    rows = [
        ("time, 1 worker / 2 workers", one.seconds / two.seconds, "at least 1.5"),
        ("memory, larger of 2 workers / 1 worker", peak_two / peak_one, "at most 0.65"),
        (f"the same, above an idle worker's {one.idle_peak / MB:.0f} MB", held, None),
        ("time, 2 workers / 2 local threads", two.seconds / threads.seconds, None),
    ]
    print_table(("ratio", "measured", "target"), rows)


def show_load(bare: Path, task: Task, count: int) -> None:
    measured = on_workers(bare, task, count)
    print(f"\n## HIV, {task.label}")
    print_runs({f"{count} workers": measured})
    total = sum(worker.cpu for worker in measured.workers)
    rows = [
        (number, worker.cpu / total, worker.cpu / measured.seconds)
        for number, worker in enumerate(measured.workers, 1)
    ]
    print_table(("worker", "share of the workers' CPU time", "CPU time / run's time"), rows)


def print_runs(runs: dict[str, Measured]) -> None:
    header = (
        *("where", "seconds", "coordinator CPU s", "workers' CPU s", "coordinator MB"),
        *("workers' MB", "MB moved", "bytes per EM step", "store MB"),
    )
    rows = [
        (
            where,
            f"{run.seconds:.1f}",
            f"{run.coordinator.cpu:.1f}",
            " + ".join(f"{worker.cpu:.1f}" for worker in run.workers),
            round(run.coordinator.peak / MB),
            " + ".join(f"{worker.peak / MB:.0f}" for worker in run.workers),
            round(run.moved / MB) if run.workers else None,
            round(median(run.moved_by_step)) if run.moved_by_step else None,
            round(run.store_bytes / MB),
        )
        for where, run in runs.items()
    ]
    print_table(header, rows)
    if len({run.result for run in runs.values()}) > 1:
        sys.exit("These runs differ in their patterns, clusters or objective.")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--trial", action="store_true", help="few molecules, small patterns")
    parser.add_argument("--stores", type=Path, help="keep the imported stores here, for next time")
    parser.add_argument("--max-edges", type=int, help="of the fits; else the default")
    parser.add_argument("--only", choices=PARTS, help="one part of the three")
    arguments = parser.parse_args()
    edges = arguments.max_edges or (TRIAL_EDGES if arguments.trial else None)
    label = "fit --clusters 10" + (f" --max-edges {edges}" if edges else "")
    fit = Task(label, "fit", {"clusters": 10, "max_edges": edges})
    mine = Task("mine --min-support 2%", "mine", {"min_support": "2%"})
    with ExitStack() as stack:
        folder = arguments.stores or Path(stack.enter_context(TemporaryDirectory()))
        store = partial(bare_store, data=arguments.data, folder=folder, trial=arguments.trial)
        for part in [arguments.only] if arguments.only else PARTS:
            if part == "hiv":
                show_load(store("HIV"), fit, 2)
            else:
                compare(store("MOSES"), mine if part == "mine" else fit)


if __name__ == "__main__":
    main()
