"""Partitions from which EM starts. Each gives a cluster for every row of a sample."""

import warnings
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse


class Starts:
    def __init__(self, presence: sparse.csr_array, weights: np.ndarray, clusters: int) -> None:
        self._features = presence.astype(float) @ sparse.diags_array(np.sqrt(weights))
        self._clusters = clusters

    def kmeans(self, number: int, rng: np.random.Generator) -> np.ndarray:
        points = self._components
        if number % 2:
            points = points[:, : self._clusters]
            points = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
        return _kmeans(points, self._clusters, rng)

    def relaxation(self, rng: np.random.Generator, published: bool) -> np.ndarray:
        from graphstore.models.latent.starts import relaxation_start

        return relaxation_start(self._features, self._clusters, rng, published=published)

    def consensus(self, posteriors: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
        left, singular, _ = np.linalg.svd(np.hstack(posteriors), full_matrices=False)
        return _kmeans((left * singular)[:, : self._clusters], self._clusters, rng, 10)

    @cached_property
    def _components(self) -> np.ndarray:
        from sklearn.decomposition import PCA

        count = min(3 * self._clusters, min(self._features.shape) - 1)
        if count < 1:
            return self._features.toarray()
        return PCA(count, svd_solver="arpack", random_state=0).fit_transform(self._features)


def _kmeans(
    points: np.ndarray, clusters: int, rng: np.random.Generator, runs: int = 1
) -> np.ndarray:
    from sklearn.cluster import KMeans

    with warnings.catch_warnings(action="ignore"):
        seed = int(rng.integers(1 << 31))
        return KMeans(clusters, n_init=runs, random_state=seed).fit_predict(points)
