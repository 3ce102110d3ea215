"""Graphs compared in pairs by the patterns that they share, and Ward's trees of them.

Everything here is quadratic in the graphs, so callers pass a bounded sample.
"""

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

_RARE = 0.015  # below this frequency, a sparse product is quicker than a dense one
_REWEIGHTING_POWER = 1.5


class SharedPatterns:
    """Inner products of the rows of a presence matrix, under any weights of its columns."""

    def __init__(self, presence: sparse.csr_array) -> None:
        self.graphs = presence.shape[0]
        self._columns = presence.astype(np.float32).tocsc()
        self._frequency = self._columns.sum(axis=0) / self.graphs
        self._is_rare = self._frequency < _RARE
        self._rare = self._columns[:, np.flatnonzero(self._is_rare)].tocsr()
        self._common = self._columns[:, np.flatnonzero(~self._is_rare)].toarray()

    def products(self, weights: np.ndarray) -> np.ndarray:
        scales = np.sqrt(weights).astype(np.float32)
        common, rare = self._common * scales[~self._is_rare], self._rare * scales[self._is_rare]
        return common @ common.T + (rare @ rare.T).toarray()

    def independence(self) -> np.ndarray:
        """As `weights.independence`, but linear in the patterns and quadratic in the graphs."""
        spread = self.graphs * self._frequency * (1 - self._frequency)
        varies = spread > 1e-3
        spread = np.where(varies, spread, np.inf)
        around = self._columns.T @ centred(self.products(1 / spread))
        redundancy = self._columns.T.multiply(around).sum(axis=1) / spread
        return varies / np.maximum(redundancy, 1)


def reweighted(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Heavy-tailed noise, so that each draw sees the graphs through other patterns."""
    return weights * rng.exponential(size=len(weights)) ** _REWEIGHTING_POWER


def centred(products: np.ndarray) -> np.ndarray:
    """The inner products of the same points, less their mean."""
    products = products - products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    return products


def cosines(products: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
    scaled = products / lengths
    scaled /= lengths[:, None]
    return scaled


def ward_tree(cosine: np.ndarray) -> np.ndarray:
    squared_distances = 2 - 2 * squareform(cosine, checks=False)
    return linkage(np.sqrt(np.maximum(squared_distances, 0)), "ward")


def cut(tree: np.ndarray, clusters: int) -> np.ndarray:
    """At most this many clusters, numbered from 0 without gaps."""
    return fcluster(tree, clusters, "maxclust") - 1
