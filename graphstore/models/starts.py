"""Partitions from which EM starts, other than the consensus. Each has a cluster for every row."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import sparse


def partitions(
    kind: str,
    presence: sparse.csr_array,
    weights: np.ndarray,
    clusters: int,
    rngs: Sequence[np.random.Generator],
) -> list[np.ndarray]:
    """One partition for each random stream."""
    if kind == "random" or clusters == 1 or not presence.shape[1]:
        return [rng.permutation(presence.shape[0]) % clusters for rng in rngs]
    features = _features(presence, weights)
    if kind == "kmeans":
        points = _components(features, 3 * clusters)
        views = (points, _unit_rows(points[:, :clusters]))
        return [_kmeans(views[number % 2], clusters, rng) for number, rng in enumerate(rngs)]
    from graphstore.models.latent.starts import relaxation_start

    published = kind == "published-relaxation"
    memberships = (relaxation_start(features, clusters, rng, published=published) for rng in rngs)
    return [each.argmax(axis=1) for each in memberships]


def split_largest(
    presence: sparse.csr_array,
    weights: np.ndarray,
    partition: np.ndarray,
    empty: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Fill each empty cluster with a part of the largest one, cut across its main direction."""
    partition, features = partition.copy(), _features(presence, weights)
    for cluster in empty if presence.shape[1] else ():
        rows = np.flatnonzero(partition == np.bincount(partition).argmax())
        along = _components(features[rows], 1)[:, 0] + 1e-9 * rng.random(len(rows))
        partition[rows[along > np.median(along)]] = cluster
    return partition


def _features(presence: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    return presence.astype(float) @ sparse.diags_array(np.sqrt(weights))


def _components(features: sparse.csr_array, count: int) -> np.ndarray:
    from sklearn.utils.extmath import randomized_svd

    # Centring after the projection keeps the features sparse; it costs one more component.
    left, singular, _ = randomized_svd(features, min(count + 1, *features.shape), random_state=0)
    points = left * singular
    points -= points.mean(axis=0)
    left, singular, _ = np.linalg.svd(points, full_matrices=False)
    return (left * singular)[:, :count]


def _unit_rows(points: np.ndarray) -> np.ndarray:
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)


def _kmeans(points: np.ndarray, clusters: int, rng: np.random.Generator) -> np.ndarray:
    from sklearn.cluster import KMeans

    with warnings.catch_warnings(action="ignore"):  # of fewer distinct points than clusters
        return KMeans(clusters, n_init=1, random_state=rng.integers(1 << 31)).fit_predict(points)
