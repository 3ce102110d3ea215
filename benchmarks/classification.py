"""Cross-validated accuracy of `train`, beside three support vector machines on the same folds.

    python benchmarks/classification.py [--sets MUTAG cpdb] [--latent-classes 2 4 8]

`train` runs with its defaults. Each SVM chooses its kernel and C inside every training fold, on
splits that choose their patterns anew.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from real_sets import parser_for, print_table
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

import graphstore
from graphstore.analysis import queries
from graphstore.analysis.resources import Resources
from graphstore.analysis.stored_tree import open_tree
from graphstore.analysis.train.classes import classes_at_start
from graphstore.analysis.train.options import TrainOptions
from graphstore.analysis.train.problem import TrainProblem
from graphstore.models.baselines.weisfeiler_lehman import wl_features

# Where each set is, and how often its five folds are dealt: small sets give noisy figures.
SETS = {
    "MUTAG": ("tu/MUTAG", 5),
    "cpdb": ("gspan/cpdb", 1),
    "mutagenicity": ("gspan/mutagenicity.gz", 1),
}
COSTS = (0.3, 1, 3, 10, 30)  # the SVM's C, on features of total variance 1
COMPONENTS = (16, 64, 256)
ROUNDS = (1, 2, 3, 4)
INNER_GRAPHS, MOST_INNER_SPLITS = 1000, 5  # splits are added until they hold out that many graphs

# From the training graphs to the candidate features of every graph.
Method = Callable[[np.ndarray], Sequence[np.ndarray | sparse.csr_array]]


def pattern_features(problem: TrainProblem, training: np.ndarray) -> list[np.ndarray]:
    """The patterns that `train` chooses: at its scales, and as 0 or 1."""
    graphs = np.arange(len(problem.classes.labels))
    scaled = problem.matrix(problem.features_of(training), graphs).astype(np.float32).toarray()
    return [scaled, np.sign(scaled)]


def principal_components(problem: TrainProblem, training: np.ndarray) -> list[np.ndarray]:
    scaled = pattern_features(problem, training)[0]
    count = min(max(COMPONENTS), len(training), scaled.shape[1])
    pca = PCA(count, svd_solver="randomized", random_state=0).fit(scaled[training])
    components = pca.transform(scaled)
    return [components[:, :kept] for kept in COMPONENTS]


def subtree_counts(dataset: graphstore.Dataset) -> list[sparse.csr_array]:
    """As they are, and with rows of length 1. They depend on no class."""
    records = queries.records(dataset._database, dataset._row, dataset.graph_ids)
    graphs = [record.graph for record in records]
    counts = [wl_features(graphs, rounds) for rounds in ROUNDS]
    return [*counts, *map(normalize, counts)]


def svm_hits(
    features: np.ndarray | sparse.csr_array,
    labels: np.ndarray,
    split: tuple[np.ndarray, np.ndarray],
    costs: Sequence[float],
) -> list[int]:
    """For each C, how many held-out graphs a linear SVM gets right."""
    training, held_out = split
    kernel = features[np.concatenate(split)] @ features[training].T
    kernel = kernel.toarray() if sparse.issparse(kernel) else kernel.astype(float)
    seen, unseen = np.split(kernel, [len(training)])
    kernel /= seen.diagonal().mean() - seen.mean()
    machines = (SVC(C=cost, kernel="precomputed").fit(seen, labels[training]) for cost in costs)
    return [int(np.sum(machine.predict(unseen) == labels[held_out])) for machine in machines]


def inner_splits(
    labels: np.ndarray, training: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    held_out = len(training) // 3
    count = min(MOST_INNER_SPLITS, math.ceil(INNER_GRAPHS / held_out))
    splitter = StratifiedShuffleSplit(count, test_size=held_out, random_state=0)
    for kept, left in splitter.split(training, labels[training]):
        yield np.sort(training[kept]), training[left]


def tuned_accuracy(problem: TrainProblem, method: Method) -> float:
    labels, hits = problem.classes.labels, 0
    for fold in range(1, problem.options.folds + 1):
        training, held_out = problem.training_graphs(fold), problem.held_out_graphs(fold)
        inner = [
            [svm_hits(features, labels, split, COSTS) for features in method(split[0])]
            for split in inner_splits(labels, training)
        ]
        best, cost = divmod(int(np.sum(inner, axis=0).argmax()), len(COSTS))
        hits += svm_hits(method(training)[best], labels, (training, held_out), [COSTS[cost]])[0]
    return hits / len(labels)


def svm_accuracies(run: graphstore.Run) -> dict[str, float]:
    """On the folds and the patterns of this run."""
    options, subtrees = TrainOptions(**run.options), subtree_counts(run.dataset)
    with open_tree(run._database, run._row.dataset, options.min_support, Resources(1)) as tree:
        problem = TrainProblem(tree, options, classes_at_start(run._database, run._row))
        methods: dict[str, Method] = {
            "linear SVM": partial(pattern_features, problem),
            "PCA + SVM": partial(principal_components, problem),
            "WL SVM": lambda _: subtrees,
        }
        return {name: tuned_accuracy(problem, method) for name, method in methods.items()}


def measure(name: str, data: Path, latent_classes: Sequence[int]) -> list[object]:
    path, repeats = SETS[name]
    accuracies = defaultdict(list)
    with graphstore.open(":memory:") as store:
        dataset = store.add_dataset(name, data / path)
        for seed, count in product(range(1, repeats + 1), latent_classes):
            run = dataset.train(count, seed=seed, jobs=1)
            found = {f"K = {count}": run.summary["held_out_accuracy"]}
            if count == latent_classes[-1]:  # the folds and patterns do not depend on K
                found |= svm_accuracies(run)
            for method, accuracy in found.items():
                accuracies[method].append(accuracy)
        means = [float(np.mean(values)) for values in accuracies.values()]
        error = math.sqrt(max(means) * (1 - max(means)) / len(dataset))
        return [name, len(dataset), run.summary["largest_class_share"], *means, error]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--latent-classes", nargs="+", type=int, default=[2, 4, 8], metavar="K")
    options = parser.parse_args()
    counts = sorted(set(options.latent_classes))
    methods = [*(f"K = {count}" for count in counts), "linear SVM", "PCA + SVM", "WL SVM"]
    print_table(
        ["data", "graphs", "largest class", *methods, "standard error"],
        (measure(name, options.data, counts) for name in options.sets),
    )


if __name__ == "__main__":
    main()
