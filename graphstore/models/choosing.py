"""Scores for the number of clusters."""

import numpy as np
from scipy import sparse

from graphstore.models import similarity
from graphstore.models.agreement import merge_down

_MOST_CLUSTERS = 30
_LEAST_MEMBERS = 4
_TREES, _CONTENDERS = 12, 4
_SWEEPS = 10
_NEARLY_BEST = 0.97
# Random graphs of ten kinds stayed below this many times their shuffled score, plus this much.
_CHANCE_FACTOR, _CHANCE_MARGIN = 1.3, 0.015


def candidates(graphs: int, least: int, most: int) -> list[int]:
    return list(range(max(least, 2), min(most, _MOST_CLUSTERS, graphs // _LEAST_MEMBERS) + 1))


def silhouettes(
    presence: sparse.csr_array, counts: list[int], rng: np.random.Generator
) -> np.ndarray:
    """For each number of clusters, the mean silhouette of a partition, by cosine distance."""
    from sklearn.metrics import silhouette_score

    if not presence.shape[1] or not counts:
        return np.zeros(len(counts))
    shared = similarity.SharedPatterns(presence)

    def cosines(weights: np.ndarray) -> np.ndarray:
        return similarity.cosines(similarity.centred(shared.products(weights)))

    independence = shared.independence()
    similarities = cosines(independence).astype(float)
    distances = np.maximum(1 - similarities, 0) * (1 - np.eye(len(similarities)))
    reweightings = (similarity.reweighted(independence, rng) for _ in range(_TREES))
    trees, scores = [similarity.ward_tree(cosines(weights)) for weights in reweightings], []
    for count in counts:
        partition = _tightened(_most_typical_cut(trees, count), similarities)
        divided = partition.any()
        scores.append(
            silhouette_score(distances, partition, metric="precomputed") if divided else 0
        )
    return np.array(scores, float)


def best_candidate(counts: list[int], found: np.ndarray, chance: np.ndarray) -> int | None:
    """The fewest clusters that score nearly the best, or None if chance scores about as well."""
    if not counts:
        return None
    best = int(np.argmax(found >= _NEARLY_BEST * found.max()))
    stands_out = found[best] > _CHANCE_FACTOR * max(chance[best], 0) + _CHANCE_MARGIN
    return counts[best] if stands_out else None


def _most_typical_cut(trees: list[np.ndarray], count: int) -> np.ndarray:
    cuts = np.array([similarity.cut(tree, count) for tree in trees])
    judged = (merge_down(each, cuts, count) for each in cuts[:_CONTENDERS])
    return max(judged, key=lambda each: each[1])[0]


def _tightened(partition: np.ndarray, similarities: np.ndarray) -> np.ndarray:
    """Some sweeps of k-means, on inner products."""
    for _ in range(_SWEEPS):
        members = np.eye(partition.max() + 1)[partition]
        members /= members.sum(axis=0)
        to_centres = similarities @ members
        nearest = (2 * to_centres - (members * to_centres).sum(axis=0)).argmax(axis=1)
        partition = np.unique(nearest, return_inverse=True)[1]
    return partition
