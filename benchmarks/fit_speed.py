"""What a default fit costs: beside fingerprints and WL features, step by step, and as data grows.

Sections: pipeline (HIV, from the file to clusters), wl (a fit beside Weisfeiler-Lehman features
with k-means), steps (an EM step, and storage's share), growth (ten times the molecules), and
largest (all of MOSES, which is left out unless named).
"""

import gzip
import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from statistics import median

from mining_speed import GRAPHSTORE, Timing, timed
from real_sets import parser_for, print_table

import graphstore

CLUSTERS = 10
FINGERPRINTS = """
import csv, gzip, sys
import numpy as np
from rdkit import Chem
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

morgan = GetMorganGenerator(radius=2, fpSize=2048)
rows = csv.DictReader(gzip.open(sys.argv[1], "rt"))
molecules = filter(None, (Chem.MolFromSmiles(row["smiles"]) for row in rows))
bits = np.array([morgan.GetFingerprintAsNumPy(each) for each in molecules], np.float32)
with threadpool_limits(int(sys.argv[3])):
    KMeans(10, n_init=10, random_state=0).fit(csr_array(bits) if sys.argv[2] == "sparse" else bits)
"""


def import_and_fit(source: Path, store: Path) -> tuple[Timing, Timing]:
    imported, _ = timed(*GRAPHSTORE, "import", store, source)
    return imported, timed(*GRAPHSTORE, "fit", store, "--clusters", CLUSTERS)[0]


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def pipeline(data: Path, folder: Path) -> None:
    source, store = data / "molecules" / "HIV.csv.gz", folder / "hiv.db"
    imported, fitted = import_and_fit(source, store)
    own = imported.wall + fitted.wall
    rows = [["import", *imported[:3], None], ["fit", *fitted[:3], None]]
    for layout in ("dense", "sparse"):
        other, _ = timed(sys.executable, "-c", FINGERPRINTS, source, layout, os.cpu_count())
        rows.append([f"RDKit, Morgan, k-means on {layout} bits", *other[:3], own / other.wall])
    print_table(["HIV", "wall s", "CPU s", "peak MB", "import and fit, over this"], rows)
    print(f"\nThe store has {store.stat().st_size / 1e6:.0f} MB.")


def wl(data: Path, folder: Path) -> None:
    def row(source: Path, clusters: int, method: str) -> list:
        with graphstore.open(folder / f"{source.name}.db") as store:
            seconds = [
                seconds_of(lambda jobs=jobs, new=new: new.fit(clusters, jobs=jobs))
                for jobs in (1, None)
                for new in [store.add_dataset(f"jobs {jobs}", source)]
            ]
            other = store.runs()[0].compare(methods=[method])[1].seconds
        return [source.name, clusters, other, seconds[0] / other, seconds[1] / other]

    timed(*GRAPHSTORE, "demo", folder / "demo.db")  # compiles the kernels
    cases = [
        (data / "gspan" / "mutagenicity.gz", 8, "wl-kmeans"),
        (data / "molecules" / "HIV.csv.gz", CLUSTERS, "wl-rich-kmeans"),
    ]
    header = ["set", "clusters", "WL and k-means, s", "fit on 1 thread, over that", "on all cores"]
    print_table(header, (row(*case) for case in cases))


def steps(data: Path, folder: Path) -> None:
    source = data / "molecules" / "HIV.csv.gz"
    with graphstore.open(folder / "steps.db") as store:
        dataset = store.add_dataset("fitted", source)
        with _transaction_seconds(store._database) as stored:
            whole = seconds_of(lambda: dataset.fit(CLUSTERS))
        print(f"\nTransactions took {sum(stored):.1f} s of a fit's {whole:.1f} s.")
        run, empty = dataset.runs()[0], store.add_dataset("empty tree", source)
        mining, searching, voting = _step_seconds(run, empty)
    rows = [
        ["a search of all patterns, mining from the root", mining, 1.0],
        ["the same search on the stored tree", searching, mining / searching],
        ["a default step, of the voters on the stored tree", voting, mining / voting],
    ]
    print_table(["an EM step on HIV", "seconds", "times cheaper"], rows)


@contextmanager
def _transaction_seconds(database):
    seconds = []

    def clocked(transaction):
        @contextmanager
        def wrapper(**options):
            began = time.perf_counter()
            with transaction(**options) as connection:
                yield connection
            seconds.append(time.perf_counter() - began)

        return wrapper

    database.reading, database.writing = clocked(database.reading), clocked(database.writing)
    yield seconds
    del database.reading, database.writing


def _step_seconds(run: graphstore.Run, empty: graphstore.Dataset) -> tuple[float, float, float]:
    """From the run's last posteriors, with its lambda and size limit."""
    import numpy as np

    from graphstore.analysis.fit.design import features_of, limits_of
    from graphstore.analysis.fit.options import FitOptions
    from graphstore.analysis.fit.tree_evidence import TreeEvidence
    from graphstore.analysis.resources import Resources
    from graphstore.analysis.stored_tree import open_tree
    from graphstore.mining.search import Budget
    from graphstore.models import mixture

    options, posteriors = FitOptions(**run.options), run.posteriors()
    floor = mixture.support_floor(options.lambda_, len(empty))
    with open_tree(empty._database, empty._row, floor, Resources()) as tree:

        def step(voters=None) -> float:
            budget = Budget(options.max_work)
            evidence = TreeEvidence(tree.miner, limits_of(options), budget, voters)
            evidence.hold(posteriors)
            return seconds_of(lambda: mixture.em_step(evidence, options.lambda_, True))

        def usual_step(voters=None) -> float:
            return median(step(voters) for _ in range(5))

        mining, searching = step(), usual_step()
        nodes = features_of(tree.miner, options, np.arange(len(empty))).patterns
        return mining, searching, usual_step((nodes, np.ones(len(nodes))))


def growth(data: Path, folder: Path) -> None:
    source, tenth = data / "molecules" / "moses_zinc_test.csv.gz", folder / "tenth.csv"
    with gzip.open(source, "rt") as lines:
        tenth.write_text(next(lines) + "".join(islice(lines, 0, None, 10)))
    _print_sizes([tenth, source], folder)


def largest(data: Path, folder: Path) -> None:
    _print_sizes([data / "molecules" / "moses_zinc_train.csv.gz"], folder)


def _print_sizes(sources: list[Path], folder: Path) -> None:
    def row(source: Path) -> list:
        path = folder / f"{source.name}.db"
        imported, fitted = import_and_fit(source, path)
        with graphstore.open(path) as store:
            graphs = len(store.datasets()[0])
        peak = max(imported.megabytes, fitted.megabytes)
        return [graphs, imported.wall, fitted.wall, round(peak), path.stat().st_size // 10**6]

    print_table(["MOSES molecules", "import s", "fit s", "peak MB", "store MB"], map(row, sources))


def main() -> None:
    sections = {each.__name__: each for each in (pipeline, wl, steps, growth, largest)}
    parser = parser_for(__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections)[:-1])
    arguments = parser.parse_args()
    for name in arguments.sections:
        with tempfile.TemporaryDirectory() as folder:
            sections[name](arguments.data, Path(folder))


if __name__ == "__main__":
    main()
