"""The kinds of start side by side, each followed by EM on one objective.

`--init` kinds share their pattern weights, so their objectives compare. The default's weights
are fitted to its own start, so only its NMI and time compare with the others'.
"""

import tempfile
import time
import warnings
from pathlib import Path

from real_sets import add_set, parser_for, print_table

import graphstore

SETS = ("rna/three", "rna/eight", "dud-6", "chembl-5", "MSRC_9", "AIDS")
KINDS = ("random", "kmeans", "published-relaxation", "relaxation", "auto")
STARTS = 3


def row_of(dataset: graphstore.Dataset) -> list[str]:
    clusters, cells, seconds = dataset.describe().classes, [], []
    options = {"max_edges": 5, "starts": STARTS}
    dataset.fit(clusters, init="kmeans", **options)  # so that no kind pays for the mining
    for kind in KINDS:
        began = time.perf_counter()
        run = dataset.fit(clusters, init=kind, **options)
        seconds.append(time.perf_counter() - began)
        objective = "-" if kind == "auto" else f"{run.objective:.2f}"
        cells.append(f"{objective} / {run.evaluate().nmi:.2f} / {seconds[-1] / seconds[0]:.1f}")
    return [dataset.name, *cells]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", graphstore.GraphstoreWarning)
    print(f"Objective / NMI / time of the fit beside `random`, with {STARTS} starts.")
    with tempfile.TemporaryDirectory() as folder, graphstore.open(Path(folder, "s")) as store:
        rows = (row_of(add_set(store, name, arguments.data)) for name in arguments.sets)
        print_table(["set", *KINDS], rows)


if __name__ == "__main__":
    main()
