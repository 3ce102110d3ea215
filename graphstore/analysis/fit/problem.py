"""What a fit works on. All of it follows from the graphs and the run's options alone."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphstore.analysis.fit.options import FitOptions
from graphstore.analysis.fit.tree_evidence import TreeEvidence
from graphstore.analysis.stored_tree import StoredTree
from graphstore.mining.records import Limits
from graphstore.mining.search import Budget, frequent_patterns, largest_size
from graphstore.models.matrix_evidence import MatrixEvidence
from graphstore.models.starts import Starts
from graphstore.models.weights import VOTING_EDGES, pattern_weights

SAMPLE_SIZE = 20_000
SIZE_CEILING = 10


class Sample(NamedTuple):
    """Some of the graphs, and the small patterns that tell them apart."""

    graphs: np.ndarray  # positions in the dataset
    patterns: np.ndarray
    weights: np.ndarray
    presence: sparse.csr_array


def with_size_limit(options: FitOptions, tree: StoredTree) -> FitOptions:
    """Without a limit, take the largest at which mining costs a fixed amount for each edge."""
    if options.max_edges is not None or options.max_vertices is not None:
        return options
    budget = Budget(work=4_000_000 + 32 * tree.dataset.edges, pattern_work=100)
    edges = largest_size(tree.miner, Limits.of(SIZE_CEILING, None, options.trees), budget)
    return replace(options, max_edges=max(edges, 1))


class FitProblem:
    def __init__(self, tree: StoredTree, options: FitOptions) -> None:
        self.tree, self.options = tree, options
        self.limits = Limits.of(options.max_edges, options.max_vertices, options.trees)
        self.budget = Budget(options.max_work)

    def random(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.options.seed, spawn_key=stream))

    @cached_property
    def sample(self) -> Sample:
        miner = self.tree.miner
        limits = self.limits._replace(max_edges=min(self.limits.max_edges, VOTING_EDGES))
        patterns = frequent_patterns(miner, limits, self.budget)
        size = min(miner.graphs, SAMPLE_SIZE)
        graphs = np.sort(self.random().choice(miner.graphs, size, replace=False))
        presence = miner.presence(patterns, graphs)
        kept = _distinct_varying_columns(presence)
        return Sample(graphs, patterns[kept], pattern_weights(presence[:, kept]), presence[:, kept])

    @cached_property
    def starts(self) -> Starts:
        return Starts(self.sample.presence, self.sample.weights, self.options.clusters)

    @cached_property
    def on_sample(self) -> MatrixEvidence:
        return MatrixEvidence(self.sample.presence, self.sample.patterns, self.sample.weights)

    @cached_property
    def on_all(self) -> TreeEvidence:
        voters = None if self.options.as_published else (self.sample.patterns, self.sample.weights)
        return TreeEvidence(self.tree.miner, self.limits, self.budget, voters)


def _distinct_varying_columns(presence: sparse.csr_array) -> np.ndarray:
    columns = presence.tocsc()
    first_of: dict[bytes, int] = {}
    for column, rows in enumerate(np.split(columns.indices, columns.indptr[1:])[:-1]):
        if 0 < len(rows) < presence.shape[0]:
            first_of.setdefault(rows.tobytes(), column)
    return np.fromiter(first_of.values(), np.int64)
