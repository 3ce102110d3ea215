"""Tsuda and Kudo's experiment on three pairs of RNA families: their Tables 1, 2 and Figure 6."""

import tempfile
import warnings
from pathlib import Path
from statistics import median

from real_sets import parser_for, print_table

import graphstore

PAIRS = {
    "Intron-SSU": ("intron", "ssu"),
    "Intron-RNaseP": ("intron", "rnasep"),
    "SSU-RNaseP": ("ssu", "rnasep"),
}
LAMBDAS = (0.01, 0.02, 0.04, 0.06, 0.08, 0.10)
SHOWN_LAMBDA = 0.04
PUBLISHED = {
    "the paper's best at any lambda": (0.845, 0.948, 0.863),
    "the paper's MGK": (0.748, 0.531, 0.878),
    "the paper's Spec": (0.550, 0.573, 0.848),
}


def add_pairs(store: graphstore.Store, data: Path, labels: str) -> list[graphstore.Dataset]:
    return [
        store.add_dataset(
            f"{pair} {labels}",
            [data / "rna" / "three" / f"{family}.dbn" for family in families],
            labels=labels,
            class_from_filename=True,
        )
        for pair, families in PAIRS.items()
    ]


def median_cell(dataset: graphstore.Dataset, seeds: int, **options) -> str:
    runs = [dataset.fit(2, seed=seed, **options) for seed in range(seeds)]
    roc = median(run.evaluate().roc for run in runs)
    return f"{roc:.3f} ({median(run.active_patterns for run in runs):,.0f})"


def roc_rows(plain: list[graphstore.Dataset], rich: list[graphstore.Dataset], seeds: int):
    for value in LAMBDAS:
        cells = (median_cell(pair, seeds, preset="paper", lambda_=value) for pair in plain)
        yield [f"`--preset paper --lambda {value}`", *cells]
    yield ["default fit, rich labels", *(median_cell(pair, seeds) for pair in rich)]
    for method, title in (("mgk", "MGK"), ("spec", "Spec")):
        yield [title, *(pair.runs()[0].compare(methods=[method])[1].roc for pair in plain)]
    for title, figures in PUBLISHED.items():
        yield [title, *figures]


def print_growth(run: graphstore.Run) -> None:
    nodes, rows = 0, []
    for step in run.iterations():
        nodes += step.nodes_created
        if step.start == 0:
            figures = (step.objective, step.active_patterns, step.nodes_visited, nodes)
            rows.append([step.iteration, *figures])
    print(f"\n{run.dataset.name}, lambda {SHOWN_LAMBDA}: the first start, on an empty tree.")
    print_table(["iteration", "objective", "active", "nodes visited", "nodes in the tree"], rows)


def print_top_patterns(run: graphstore.Run) -> None:
    top = sorted(run.patterns(), key=lambda pattern: -pattern.score)[:5]
    rows = ([f"`{each.code}`", each.vertices, each.support, each.score] for each in top)
    print_table(["pattern", "vertices", "support", "score"], rows)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seeds", type=int, default=7)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", graphstore.GraphstoreWarning)
    with tempfile.TemporaryDirectory() as folder, graphstore.open(Path(folder, "s")) as store:
        plain, rich = (add_pairs(store, arguments.data, labels) for labels in ("plain", "rich"))
        first = plain[0].fit(2, preset="paper", lambda_=SHOWN_LAMBDA)
        print_table(
            ["median ROC (active patterns)", *PAIRS], roc_rows(plain, rich, arguments.seeds)
        )
        print_growth(first)
        print_top_patterns(first)


if __name__ == "__main__":
    main()
