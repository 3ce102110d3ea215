"""Default fits beside the other methods of `compare`: NMI with the true number of clusters."""

import tempfile
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from real_sets import BEST_OTHER, TWELVE, add_set, parser_for, print_table

import graphstore

SIZE_TELLS = ("AIDS", "MUTAG")  # graph size alone does well on these
Scores = dict[str, float]


def scores_of(dataset: graphstore.Dataset, seeds: int, other_seeds: int) -> Scores:
    found = defaultdict(list)
    for seed in range(seeds):
        run = dataset.fit(dataset.describe().classes, seed=seed)
        found["graphstore"].append(run.evaluate().nmi)
        for row in run.compare(seed=seed)[1:] if seed < other_seeds else ():
            if row.nmi is not None:
                found[row.method].append(row.nmi)
    means = {method: float(np.mean(values)) for method, values in found.items()}
    return means | {"spread": float(np.std(found["graphstore"]))}


def best_of(scores: Scores, *families: str) -> float | None:
    return max((nmi for method, nmi in scores.items() if method.startswith(families)), default=None)


def row_of(name: str, scores: Scores) -> list:
    others = (best_of(scores, family) for family in ("wl", "morgan", "6mer", "mgk", "spec", "size"))
    return [name, scores["graphstore"], scores["spread"], BEST_OTHER.get(name), *others]


def mean_row(title: str, rows: list[list]) -> list:
    columns = list(zip(*rows, strict=True))[1:]
    return [title, *(None if None in column else float(np.mean(column)) for column in columns)]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("sets", nargs="*", default=[*TWELVE, *SIZE_TELLS])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--other-seeds", type=int, default=1, help="for the other methods")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", graphstore.GraphstoreWarning)

    def rows():
        done = []
        for name in arguments.sets:
            with (
                tempfile.TemporaryDirectory() as folder,
                graphstore.open(Path(folder, "s")) as store,
            ):
                dataset = add_set(store, name, arguments.data)
                done.append(
                    row_of(name, scores_of(dataset, arguments.seeds, arguments.other_seeds))
                )
            yield done[-1]
        twelve = [row for row in done if row[0] in TWELVE]
        if len(twelve) == len(TWELVE):
            yield mean_row("mean of the twelve", twelve)
            molecules = [row for row in twelve if row[0].startswith(("dud", "chembl"))]
            yield mean_row("mean of the molecule sets", molecules)

    header = ["set", "graphstore", "s.d.", "best other", "WL", "Morgan", "6-mers", "MGK", "Spec"]
    print_table([*header, "size"], rows())


if __name__ == "__main__":
    main()
