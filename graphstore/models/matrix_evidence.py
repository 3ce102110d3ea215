"""The mixture on a graph-by-pattern matrix in memory, as the starts use it."""

import numpy as np
from scipy import sparse

from graphstore.models.binary_matrix import BinaryMatrix
from graphstore.models.mixture import Parameters, Tallies, in_units, posteriors_of


class MatrixEvidence:
    def __init__(
        self,
        presence: sparse.csr_array,
        patterns: np.ndarray,
        weights: np.ndarray,
        known: np.ndarray | None = None,
    ) -> None:
        self.graphs: int = presence.shape[0]
        self._presence = BinaryMatrix(presence)
        self._patterns, self._weights, self._known = patterns, weights, known
        self._by_number = np.argsort(patterns)
        self._supports = np.bincount(presence.indices, minlength=len(patterns))
        self._posteriors = np.empty((self.graphs, 0), np.int64)

    def hold(self, posteriors: np.ndarray) -> None:
        self._posteriors = in_units(posteriors)

    def tallies(self, lambda_: float) -> Tallies:
        sums = self._presence.transpose_times(self._posteriors)
        sizes = self._posteriors.sum(axis=0)
        return Tallies(self._patterns, self._weights, self._supports, sums, sizes, self.graphs)

    def expect(self, parameters: Parameters) -> float:
        posteriors, likelihood = posteriors_of(
            self.log_ratios(parameters), parameters.mixing, self._known
        )
        self.hold(posteriors)
        return likelihood

    def log_ratios(self, parameters: Parameters) -> np.ndarray:
        found = np.searchsorted(self._patterns, parameters.patterns, sorter=self._by_number)
        slopes = np.zeros((len(self._patterns), len(parameters.mixing)))
        slopes[self._by_number[found][parameters.rows], parameters.clusters] = parameters.slopes
        return self._presence.times(slopes) + parameters.offsets
