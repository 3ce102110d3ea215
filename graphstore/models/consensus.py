"""The default start: what many Ward trees, each on its own reweighting of patterns, agree on."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

SIZE = 2000  # the most graphs, as a tree is quadratic in them
_TREES = 24


def trees(
    presence: sparse.csr_array, weights: np.ndarray, rng: np.random.Generator, count: int = _TREES
) -> Iterator[np.ndarray]:
    dense = presence.astype(np.float32).toarray()
    dense -= dense.mean(axis=0)
    for _ in range(count):
        scales = np.sqrt(weights * rng.exponential(size=len(weights)) ** 1.5)
        points = dense * scales.astype(np.float32)
        points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
        similarities = squareform(points @ points.T, checks=False)
        yield linkage(np.sqrt(np.maximum(2 - 2 * similarities, 0)), "ward")


def cut(tree: np.ndarray, clusters: int) -> np.ndarray:
    return fcluster(tree, clusters, "maxclust") - 1


def ensemble(
    presence: sparse.csr_array, weights: np.ndarray, clusters: int, rng: np.random.Generator
) -> np.ndarray:
    if presence.shape[0] < 2:
        return np.zeros((2, 1), int)
    found = trees(presence, weights, rng)
    return np.array([cut(tree, rng.integers(clusters, 4 * clusters + 1)) for tree in found])
