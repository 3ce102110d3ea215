"""Frequent mining beside Gaston and gBolt, on four standard data sets.

    python benchmarks/mining_speed.py --data DIR [--gaston PATH] [--gbolt PATH] [SET...]

DIR holds the folder gspan/. Each contender is a process of its own, they run in turn, and all must
find the published number of patterns. Of several --repeats, the least wall time counts.

"search" loads the graphs from a store and builds the tree, with all its occurrences and pointers,
in memory. Its clock leaves out starting Python and loading the compiled kernels. It is compared
with peers that read their input and write no pattern out. "mine" is the whole command on a store
that has only the graphs, and is compared with Gaston writing its patterns. Peers use one thread.
"""

import argparse
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

GRAPHSTORE = [sys.executable, Path(__file__).parents[1] / "cli.py"]
ROWS = {  # the support, and the number of patterns with an edge
    "Chemical_340": (7, 136_949),
    "Compound_422": (25, 293_397),
    "mutagenicity.gz": (433, 28_490),
    "nci1.gz": (822, 2_215),
}
RATIOS = [  # of wall times, each with its target
    ("gBolt", "search, 1 thread", "at least 3"),
    ("Gaston", "search, 2 threads", "at least 1"),
    ("mine, 2 threads", "Gaston, writing", "at most 2"),
]


class Timing(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    patterns: int = 0


class Case(NamedTuple):
    store: Path
    plain: Path
    graphs: int
    support: int


def timed(*command: object) -> tuple[Timing, str]:
    """A process's cost and all that it printed."""
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    with TemporaryFile("w+") as output:
        start = time.perf_counter()
        try:
            process = subprocess.Popen(
                list(map(str, command)), stdout=output, stderr=output, env=environment
            )
        except OSError as error:
            sys.exit(f"{command[0]} cannot be run: {error.strerror}.")
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - start, status
        output.seek(0)
        text = output.read()
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{text[-2000:]}")
    megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return Timing(wall, usage.ru_utime + usage.ru_stime, megabytes), text


def write_plain(source: Path, target: Path) -> int:
    """gSpan as the peers need it: graphs and vertices counted from 0. Returns the graphs."""
    graphs, vertices = 0, {}
    opener = gzip.open if source.suffix == ".gz" else open
    with opener(source, "rt") as lines, target.open("w") as out:
        for line in lines:
            match line.split():
                case ["t", *_]:
                    print("t #", graphs, file=out)
                    graphs, vertices = graphs + 1, {}
                case ["v", vertex, label]:
                    print("v", vertices.setdefault(vertex, len(vertices)), label, file=out)
                case ["e", first, second, *label]:
                    print("e", vertices[first], vertices[second], *(label or [0]), file=out)
    return graphs


def prepared(source: Path, support: int, folder: Path) -> Case:
    store, plain = folder / "graphs.db", folder / "plain.gspan"
    graphs = write_plain(source, plain)
    timed(*GRAPHSTORE, "import", store, plain)
    return Case(store, plain, graphs, support)


def gaston(program: Path, case: Case, writing: bool = False) -> Timing:
    output = [case.plain.with_name("gaston.out")] if writing else []
    timing, text = timed(program, case.support, case.plain, *output)
    return timing._replace(patterns=int(re.findall(r"total: (\d+)", text)[-1]))


def gbolt(program: Path, case: Case) -> Timing:
    """It counts only in its output, so it writes one short line for each pattern."""
    output, share = case.plain.with_name("gbolt"), (case.support + 0.5) / case.graphs
    timing, _ = timed(program, "-i", case.plain, "-o", output, "-s", share)
    with output.with_suffix(".t0").open() as lines:
        return timing._replace(patterns=sum(line.startswith("t") for line in lines))


def mine(case: Case) -> Timing:
    store = shutil.copy(case.store, case.store.with_name("mined.db"))
    options = ["--min-support", case.support, "--jobs", 2, "--format", "json"]
    timing, text = timed(*GRAPHSTORE, "mine", store, *options)
    return timing._replace(patterns=json.loads(text[text.index("{") :])["patterns"])


def search(jobs: int, case: Case) -> Timing:
    timing, text = timed(sys.executable, __file__, "--search", case.store, case.support, jobs)
    return timing._replace(**json.loads(text.splitlines()[-1]))


def search_here(store: str, support: int, jobs: int) -> dict[str, float]:
    from graphstore.analysis import queries
    from graphstore.analysis.options import DEFAULT_MAX_WORK
    from graphstore.analysis.resources import Resources
    from graphstore.analysis.stored_tree import open_tree
    from graphstore.mining.records import Limits
    from graphstore.mining.search import Budget, frequent_patterns
    from graphstore.storage.database import Database

    class Unsaved:
        def add(self, *_: object) -> None: ...
        def checkpoint(self) -> None: ...

    with closing(Database(store)) as database:
        dataset = queries.find_dataset(database, None)
        for limits in (Limits(max_edges=1), Limits()):  # the first only loads the kernels
            wall, cpu = time.perf_counter(), time.process_time()
            with open_tree(database, dataset, support, Resources(jobs)) as tree:
                tree.miner.archive = Unsaved()
                patterns = frequent_patterns(tree.miner, limits, Budget(DEFAULT_MAX_WORK))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    count = int((tree.miner.tree.nodes["edges"][patterns] > 0).sum())
    return {"wall": wall, "cpu": cpu, "patterns": count}


def contenders(arguments: argparse.Namespace) -> dict[str, Callable[[Case], Timing]]:
    chosen = {
        "search, 1 thread": partial(search, 1),
        "search, 2 threads": partial(search, 2),
        "mine, 2 threads": mine,
    }
    if arguments.gaston:
        chosen["Gaston"] = partial(gaston, arguments.gaston)
        chosen["Gaston, writing"] = partial(gaston, arguments.gaston, writing=True)
    if arguments.gbolt:
        chosen["gBolt"] = partial(gbolt, arguments.gbolt)
    return chosen


def race(name: str, arguments: argparse.Namespace) -> dict[str, Timing]:
    support, expected = ROWS[name]
    best: dict[str, Timing] = {}
    with TemporaryDirectory() as folder:
        case = prepared(arguments.data / "gspan" / name, support, Path(folder))
        for run in contenders(arguments).values():  # compiles kernels, and tries the peers
            run(case._replace(support=case.graphs * 2 // 3))
        for contender, run in list(contenders(arguments).items()) * arguments.repeats:
            timing = run(case)
            if timing.patterns != expected:
                sys.exit(f"{name}: {contender} found {timing.patterns} patterns, not {expected}.")
            best[contender] = min(timing, best.get(contender, timing))
    return best


def show_times(results: dict[str, dict[str, Timing]]) -> None:
    print("| set | support | contender | patterns | wall s | CPU s | peak MB |")
    print("|---" * 7 + "|")
    for name, timings in results.items():
        for contender, (wall, cpu, megabytes, patterns) in timings.items():
            figures = f"{patterns:,} | {wall:.2f} | {cpu:.2f} | {megabytes:.0f}"
            print(f"| {name} | {ROWS[name][0]} | {contender} | {figures} |")


def show_ratios(results: dict[str, dict[str, Timing]]) -> None:
    print(f"\n| ratio | clock | {' | '.join(results)} | geometric mean | target |")
    print("|---" * (4 + len(results)) + "|")
    for above, below, target in RATIOS:
        pairs = [
            (each[above], each[below]) for each in results.values() if {above, below} <= {*each}
        ]
        for clock, wanted in (("wall", target), ("cpu", "")) if pairs else ():
            ratios = [getattr(a, clock) / getattr(b, clock) for a, b in pairs]
            figures = " | ".join(f"{ratio:.2f}" for ratio in [*ratios, geometric_mean(ratios)])
            print(f"| {above} / {below} | {clock} | {figures} | {wanted} |")


def main() -> None:
    if sys.argv[1:2] == ["--search"]:
        print(json.dumps(search_here(sys.argv[2], *map(int, sys.argv[3:]))))
        return
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    parser.add_argument("--gaston", type=Path, metavar="PATH")
    parser.add_argument("--gbolt", type=Path, metavar="PATH")
    parser.add_argument("--repeats", type=int, default=1, metavar="N")
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"of {', '.join(ROWS)}; else all")
    arguments = parser.parse_args()
    if unknown := set(arguments.sets) - set(ROWS):
        parser.error(f"unknown set: {', '.join(sorted(unknown))}")
    results = {name: race(name, arguments) for name in arguments.sets or ROWS}
    show_times(results)
    show_ratios(results)


if __name__ == "__main__":
    main()
