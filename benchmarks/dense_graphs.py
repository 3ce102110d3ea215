"""How long dense graphs with one label take, under a cap of 8 GB on the address space."""

import resource
import subprocess
import tempfile
import time
from pathlib import Path

import networkx as nx
from mining_speed import GRAPHSTORE
from real_sets import parser_for, print_table

import graphstore

CAP = 8 << 30


def outcome(store: Path, command: str, dataset: str, *flags: str) -> list[object]:
    began = time.perf_counter()
    ended = subprocess.run(
        [*GRAPHSTORE, command, store, "--dataset", dataset, *flags],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
    )
    seconds, message = time.perf_counter() - began, " ".join(ended.stderr.split())
    return [dataset, " ".join([command, *flags]), seconds, ended.returncode, message]


def main() -> None:
    data = parser_for(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        with graphstore.open(path := Path(folder, "dense.db")) as store:
            store.add_dataset("cliques", [nx.complete_graph(14)] * 2)
            store.add_dataset("IMDB-BINARY", data / "tu" / "IMDB-BINARY.zip")
        cases = [
            ("mine", "cliques", "--min-support", "2"),
            ("fit", "IMDB-BINARY", "--clusters", "2"),
        ]
        header = ["graphs", "command", "seconds", "exit status", "message"]
        print_table(header, (outcome(path, *case) for case in cases))


if __name__ == "__main__":
    main()
