"""How long commands take to end after Ctrl-C. Needs the `all` extra, and a POSIX system.

    python benchmarks/ctrl_c.py

Each command gets the signal, as a terminal would send it, after some seconds of CPU time.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import networkx as nx
import psutil

import graphstore

COMMAND = [sys.executable, str(Path(__file__).parents[1] / "cli.py")]
ENDLESS = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"


def prepare(folder):
    rng = random.Random(0)
    header, *rows = (Path(graphstore.__file__).parent / "sample/drugs.csv").read_text().splitlines()
    (folder / "many.csv").write_text("\n".join([header, *rows * 5000]))
    (folder / "long.fasta").write_text(">long\n" + "".join(rng.choices("ACGU", k=4000)))
    graphs = [nx.gnm_random_graph(20, 30, seed) for seed in range(3000)]
    for number, graph in enumerate(graphs):
        graph.graph["class"] = str(number % 3)
        nx.set_node_attributes(graph, {vertex: rng.choice("abc") for vertex in graph}, "label")
    with graphstore.open(folder / "s.db") as store:
        store.add_dataset("cliques", [nx.complete_graph(14)] * 2)
        store.add_dataset("random", graphs).fit(2, max_edges=2, max_iterations=2, name="done")


def cases(folder):
    """The name, the CPU seconds before the signal, the arguments, and more of the environment."""
    store, uncompiled = folder / "s.db", {"NUMBA_CACHE_DIR": str(folder / "cache")}
    cliques = ("mine", store, "--dataset", "cliques", "--min-support", 2)
    return [
        ("start-up", 0.5, cliques, {}),
        ("first compile, early", 2.5, cliques, uncompiled),
        ("first compile, later", 6, cliques, uncompiled),
        ("mine, in a long kernel", 5, cliques, {}),
        ("import, 1 job", 2, ("import", store, folder / "many.csv", "--jobs", 1), {}),
        ("import, 2 jobs", 6, ("import", store, folder / "many.csv", "--jobs", 2), {}),
        ("import --fold", 3, ("import", store, folder / "long.fasta", "--fold"), {}),
        ("fit", 4, ("fit", store, "--dataset", "random", "--clusters", 20), {}),
        ("train", 5, ("train", store, "--dataset", "random"), {}),
        ("compare", 4, ("compare", store, "--run", "done"), {}),
        ("check", 1.5, ("check", store), {}),
        ("sql", 1.5, ("sql", store, ENDLESS), {}),
    ]


def cpu_seconds(process):
    with suppress(psutil.Error):
        return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children()))
    return 0


def interrupt(after, arguments, environment):
    process = psutil.Popen(
        [*COMMAND, *map(str, arguments)],
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a script may ignore it
    )
    while cpu_seconds(process) < after:
        if process.poll() is not None:
            return f"ended first | {process.returncode} | "
        time.sleep(0.05)
    sent = time.perf_counter()
    os.killpg(process.pid, signal.SIGINT)
    _, errors = process.communicate()  # which also waits for workers that hold its stderr
    seconds, traceback = time.perf_counter() - sent, "yes" if "Traceback" in errors else "no"
    return f"{seconds:.2f} | {process.returncode} | {traceback}"


def main():
    with tempfile.TemporaryDirectory() as name:
        prepare(Path(name))
        print("| command | seconds to end | exit code | traceback |\n|---|---|---|---|")
        for title, *case in cases(Path(name)):
            print(f"| {title} | {interrupt(*case)} |", flush=True)


if __name__ == "__main__":
    main()
