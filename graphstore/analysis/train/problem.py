"""What training works on. All of it follows from the graphs, their classes and the options."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphstore.analysis.stored_tree import StoredTree
from graphstore.analysis.train.classes import Classes
from graphstore.analysis.train.options import TrainOptions
from graphstore.mining.records import Limits
from graphstore.mining.search import Budget, frequent_patterns, largest_size
from graphstore.models.latent.selection import Candidates, select_features

SIZE_CEILING = 10


class Features(NamedTuple):
    """A feature is its scale in a graph that holds its pattern, and 0 in any other."""

    patterns: np.ndarray  # nodes, by size and then by code
    scales: np.ndarray


def with_size_limit(options: TrainOptions, tree: StoredTree) -> TrainOptions:
    """Without a limit, take the largest that is cheap to mine. No class has a say in it."""
    if options.max_edges is not None:
        return options
    budget = Budget(work=8_000_000 + 32 * tree.dataset.edges, pattern_work=100)
    edges = largest_size(tree.miner, Limits.of(SIZE_CEILING, None, False), budget)
    return replace(options, max_edges=max(edges, 1))


class TrainProblem:
    """Graphs are positions in the dataset, in rising order.

    Start 0 is the run's model. Start f, from 1, is the same fit without the graphs of fold f.
    """

    def __init__(self, tree: StoredTree, options: TrainOptions, classes: Classes) -> None:
        self.tree, self.options, self.classes = tree, options, classes
        limits = Limits.of(options.max_edges, None, False)
        self._frequent = frequent_patterns(tree.miner, limits, Budget(options.max_work))

    def random(self, start: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.options.seed, spawn_key=[start]))

    def training_graphs(self, start: int) -> np.ndarray:
        sample = self.classes.sample
        return sample[self.classes.folds != start - 1] if start else sample

    def held_out_graphs(self, start: int) -> np.ndarray:
        return np.setdiff1d(self.classes.sample, self.training_graphs(start))

    def features_of(self, graphs: np.ndarray) -> Features:
        """Those that these graphs choose: the dataset's others are left out of every count.

        A pattern that is frequent among them is frequent in the dataset, so the tree has it.
        """
        miner, labels = self.tree.miner, self.classes.labels[graphs]
        values = np.zeros((miner.graphs, len(self.classes.names) + 1), np.int64)
        values[graphs, labels] = 1
        # Sums of random 63-bit numbers, which wrap around, tell sets of graphs apart.
        values[graphs, -1] = np.random.default_rng(0).integers(1 << 63, size=len(graphs))
        miner.hold("classes", values)
        sums = miner.sum_by_pattern(self._frequent, "classes")
        edges = miner.tree.nodes["edges"][self._frequent]
        candidates = Candidates(edges, counts=sums[:, :-1], signatures=sums[:, -1])
        chosen, scales = select_features(candidates, np.bincount(labels), self.options.min_support)
        return Features(self._frequent[chosen], scales)

    def matrix(self, features: Features, graphs: np.ndarray) -> sparse.csr_array:
        presence = self.tree.miner.presence(features.patterns, graphs)
        values = features.scales[presence.indices]
        return sparse.csr_array((values, presence.indices, presence.indptr), presence.shape)
