"""The number of clusters, partly known classes and warm starts, with default fits.

    python benchmarks/study.py --planted --known

Without a flag, every section runs.
"""

import gzip
import random
import sys
import tempfile
import time
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from real_sets import TWELVE, add_set, parser_for, print_table
from sklearn.metrics import normalized_mutual_info_score

import graphstore

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from planted import planted_graphs, random_graph

PLANTED_GROUPS, GROUP_SIZE = (3, 5, 10), 30
RANDOM_GRAPHS = 200
RANDOM_KINDS = {
    "random, 6 labels": lambda rng: random_graph(rng, 17, 2, "abcdef", "xy"),
    "random, 2 labels": lambda rng: random_graph(rng, 17, 2, "ab"),
    "random, 8 to 30 vertices": lambda rng: random_graph(rng, rng.randint(8, 30), 2, "abcd", "xy"),
}
KNOWN_SETS, KNOWN_SHARE = ("rna/eight", "dud-6", "dud-12"), 0.1
HIV_CLUSTERS, NEW_SHARE = 10, 0.01


@contextmanager
def new_store():
    with tempfile.TemporaryDirectory() as name, graphstore.open(Path(name) / "store.db") as store:
        yield store


def choices(datasets, jobs):
    """What `auto` picks on each (seed, dataset), and the mean NMI of its fits."""
    runs = [dataset.fit("auto", seed=seed, jobs=jobs) for seed, dataset in datasets]
    picks = [str(len(run.clusters())) if run.summary["structure"] else "none" for run in runs]
    scores = [score for run in runs if (score := run.evaluate().nmi) is not None]
    return ", ".join(picks), float(np.mean(scores)) if scores else None


def planted(arguments):
    """--clusters auto on planted motifs and on random graphs"""

    def row(name, truth, make):
        with new_store() as store:
            seeds = range(arguments.seeds)
            datasets = [(seed, store.add_dataset(str(seed), make(seed))) for seed in seeds]
            return name, truth, *choices(datasets, arguments.jobs)

    def rows():
        for groups in PLANTED_GROUPS:
            yield row("planted", groups, lambda seed, n=groups: planted_graphs(n, GROUP_SIZE, seed))
        for name, draw in RANDOM_KINDS.items():
            yield row(name, "none", lambda seed, draw=draw: random_graphs(draw, seed))

    print_table(("graphs", "groups", "auto picks, by seed", "NMI"), rows())


def random_graphs(draw, seed):
    rng = random.Random(seed)
    return [draw(rng) for _ in range(RANDOM_GRAPHS)]


def real(arguments):
    """--clusters auto on the twelve real sets"""

    def row(name):
        with new_store() as store:
            dataset = add_set(store, name, arguments.data)
            datasets = [(seed, dataset) for seed in range(arguments.seeds)]
            return name, dataset.describe().classes, *choices(datasets, arguments.jobs)

    print_table(("set", "classes", "auto picks, by seed", "NMI"), map(row, TWELVE))


def known(arguments):
    """NMI on 90% of the graphs, without and with the classes of the others"""
    means = []

    def rows():
        for name in KNOWN_SETS:
            with new_store() as store:
                dataset = add_set(store, name, arguments.data)
                seeds = range(arguments.seeds)
                scores = [list(told_or_not(dataset, seed, arguments.jobs)) for seed in seeds]
            means.append(np.mean(scores, axis=0))
            yield name, *means[-1], means[-1][1] - means[-1][0]
        without, told = np.mean(means, axis=0)
        yield "mean", without, told, told - without

    print_table(("set", "NMI, none known", "NMI, 10% known", "gain"), rows())


def told_or_not(dataset, seed, jobs):
    """The known graphs are drawn blindly, so a small class may have none."""
    classes = np.array([graph.graph["class"] for graph in dataset.graphs()])
    order = np.random.default_rng(seed).permutation(len(classes))
    told, others = np.split(order, [round(KNOWN_SHARE * len(classes))])
    for given in (None, {dataset.graph_ids[position]: classes[position] for position in told}):
        run = dataset.fit(len(set(classes)), known=given, seed=seed, jobs=jobs)
        clusters = run.posteriors().argmax(axis=1)
        yield normalized_mutual_info_score(classes[others], clusters[others])


def warm(arguments):
    """a warm start and a cold fit, after 1% more molecules join the HIV screen"""
    jobs = arguments.jobs
    with new_store() as store:
        first, more = split_hiv(arguments.data, store.path.parent, arguments.molecules)
        old = store.add_dataset("old", first, jobs=jobs).fit(HIV_CLUSTERS, jobs=jobs)
        rows = []
        for name, options in (("cold", {"clusters": HIV_CLUSTERS}), ("warm", {"warm_start": old})):
            # A dataset each, or the second fit would find the tree of the first.
            dataset = store.add_dataset(name, more, extend="old", jobs=jobs)
            began = np.array([time.perf_counter(), time.process_time()])
            run = dataset.fit(jobs=jobs, **options)
            took = [time.perf_counter(), time.process_time()] - began
            found = old.diff(run)
            rows.append((name, found.shared_graphs, found.only_in_b, found.ari, took))
    header = (
        "fit",
        "old graphs",
        "new graphs",
        "ARI with the old run",
        "time / cold",
        "CPU / cold",
    )
    print_table(header, ((*row[:-1], *(row[-1] / rows[0][-1])) for row in rows))


def split_hiv(data, folder, most):
    with gzip.open(data / "molecules" / "HIV.csv.gz", "rt") as file:
        header, *lines = file.read().splitlines()
    random.Random(0).shuffle(lines)
    lines = lines[:most]
    old = round(len(lines) / (1 + NEW_SHARE))
    for name, part in (("first.csv", lines[:old]), ("more.csv", lines[old:])):
        (folder / name).write_text("\n".join([header, *part]))
    return folder / "first.csv", folder / "more.csv"


def main():
    parser, sections = parser_for(__doc__), (planted, real, known, warm)
    for section in sections:
        help_ = section.__doc__.replace("%", "%%")
        parser.add_argument(f"--{section.__name__}", action="store_true", help=help_)
    parser.add_argument("--seeds", type=int, default=3, help="for all sections but --warm")
    parser.add_argument("--molecules", type=int, help="use only this many of HIV")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", graphstore.GraphstoreWarning)
    for section in [s for s in sections if getattr(arguments, s.__name__)] or sections:
        section(arguments)


if __name__ == "__main__":
    main()
