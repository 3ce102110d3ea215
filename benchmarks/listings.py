"""How quickly listings and `explain` answer on a large store, and how large its report is.

    python benchmarks/listings.py [--store hiv.db]

The store holds the 41,120 HIV molecules and a default fit. It is made if it does not exist.
Each command is a new process. Its least time is given as a multiple of the least time of a
process that only imports SQLAlchemy and NumPy. The targets: below 3, and a report below 10 MB.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from real_sets import parser_for, print_table

import graphstore

GRAPHSTORE = [sys.executable, str(Path(__file__).parents[1] / "cli.py")]
IMPORTS = [sys.executable, "-c", "import sqlalchemy, numpy"]
CLUSTERS = 20
COMMANDS = [
    "datasets",
    "runs",
    "iterations",
    "clusters",
    "patterns",
    "patterns --cluster 0",
    "assignments --cluster 0",
    "assignments",
    "assignments --format csv",
    "assignments --format json",
    "explain id:1000",
    "explain id:30000 --format json",
]


def make_store(path, data):
    with graphstore.open(path) as store:
        source = data / "molecules" / "HIV.csv.gz"
        store.add_dataset("HIV", source, class_column="HIV_active").fit(CLUSTERS)


def run_as_installed(folder):
    """With bytecode and buffered output, whatever this shell has set."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.pop("PYTHONUNBUFFERED", None)
    os.environ.setdefault("PYTHONPYCACHEPREFIX", folder)


def seconds_of(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def row_of(text, store, repeats):
    """The command and the imports take turns, so that both meet the same load."""
    name, *options = text.split()
    command = [*GRAPHSTORE, name, store, *options]
    pairs = [(seconds_of(command), seconds_of(IMPORTS)) for _ in range(repeats)]
    own, imports = map(min, zip(*pairs, strict=True))
    return f"`{text}`", own, imports, f"{own / imports:.2f}"


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--store", type=Path, help="use this store, and keep it")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        store, report = arguments.store or Path(folder, "hiv.db"), Path(folder, "report.html")
        if not store.exists():
            make_store(store, arguments.data)
        run_as_installed(folder)
        rows = (row_of(text, store, arguments.repeats) for text in COMMANDS)
        print_table(["command", "seconds", "imports alone", "ratio"], rows)
        seconds = seconds_of([*GRAPHSTORE, "report", store, "--output", report])
        print_table(["report, bytes", "seconds"], [(report.stat().st_size, seconds)])


if __name__ == "__main__":
    main()
