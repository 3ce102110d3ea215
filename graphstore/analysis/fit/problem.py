"""A fit's model on its graphs: on the sample, or on all of them."""

from functools import cached_property

import numpy as np
from scipy import sparse

from graphstore.analysis.fit.design import Design, limits_of
from graphstore.analysis.fit.options import FitOptions
from graphstore.analysis.fit.request import Given
from graphstore.analysis.fit.tree_evidence import TreeEvidence
from graphstore.analysis.stored_tree import StoredTree
from graphstore.mining.search import Budget
from graphstore.models.matrix_evidence import MatrixEvidence


class FitProblem:
    def __init__(self, tree: StoredTree, options: FitOptions, given: Given, design: Design) -> None:
        self.tree, self.options, self.given, self.design = tree, options, given, design
        self.clusters: int = options.clusters or int(design.partitions.max()) + 1
        self.known = given.known if len(given.known) else None

    @cached_property
    def presence(self) -> sparse.csr_array:
        """The sample's graphs by the voting patterns."""
        return self.tree.miner.presence(self.design.patterns, self.design.sample)

    @cached_property
    def on_sample(self) -> MatrixEvidence:
        known = None if self.known is None else self.known[self.design.sample]
        return MatrixEvidence(self.presence, self.design.patterns, self.design.weights, known)

    @cached_property
    def on_all(self) -> TreeEvidence:
        design, options = self.design, self.options
        voters = None if options.as_published else (design.patterns, design.weights)
        budget = Budget(options.max_work)
        return TreeEvidence(self.tree.miner, limits_of(options), budget, voters, self.known)

    def on_part(self, rows: np.ndarray) -> MatrixEvidence:
        """On these rows of the sample."""
        return MatrixEvidence(self.presence[rows], self.design.patterns, self.design.weights)
