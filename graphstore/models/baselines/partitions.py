"""The usual ways from vectors or similarities to clusters."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.manifold import spectral_embedding

_KMEANS_STARTS = 10


class Partition(NamedTuple):
    """With two clusters, `margin` is how much nearer a graph is to one centre than to the other."""

    labels: np.ndarray
    margin: np.ndarray | None


def kmeans(points: Any, clusters: int, seed: int) -> Partition:
    model = KMeans(clusters, n_init=_KMEANS_STARTS, random_state=seed)
    return _partition(points, model.fit_predict(points), clusters)


def kernel_kmeans(kernel: np.ndarray, clusters: int, seed: int) -> Partition:
    """k-means on points whose inner products are the kernel."""
    values, vectors = np.linalg.eigh(kernel)
    kept = values >= 1e-10 * values[-1]
    return kmeans(vectors[:, kept] * np.sqrt(values[kept]), clusters, seed)


def spectral(similarity: np.ndarray, clusters: int, seed: int) -> Partition:
    """Normalised cuts, as scikit-learn's SpectralClustering makes them."""
    points = spectral_embedding(
        similarity, n_components=clusters, random_state=seed, drop_first=False
    )
    return kmeans(points, clusters, seed)


def ward(points: Any, clusters: int, seed: int) -> Partition:
    dense = points.toarray() if issparse(points) else points
    return _partition(dense, AgglomerativeClustering(clusters).fit_predict(dense), clusters)


def _partition(points: Any, labels: np.ndarray, clusters: int) -> Partition:
    if clusters != 2:
        return Partition(labels, None)
    shares = 1 / np.maximum(np.bincount(labels, minlength=2), 1) * [-1, 1]
    return Partition(labels, points @ (points.T @ shares[labels]))
