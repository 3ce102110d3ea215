"""How much more the members of a cluster are like each other than like the other graphs."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from graphstore.analysis.describe.neighbourhoods import Features

_DIFFUSE_BELOW, _LUCK = 0.14, 0.3
_MARKERS = 10


def cohesions(features: Features, clusters: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """From a sample of clusters that have these sizes. NaN for one without two members.

    Graphs may be alike as wholes, or share a part that is small beside the rest of them. The
    cohesion is the greater of a measure of each.
    """
    lengths = np.diff(features.start) - 1
    _, columns = np.unique(np.delete(features.keys, features.start[:-1]), return_inverse=True)
    places, shape = (np.repeat(clusters, lengths), columns), (len(sizes), columns.max() + 1)
    counts = sparse.csr_array((np.ones(len(columns)), places), shape)
    unit_sums = sparse.csr_array((np.repeat(lengths**-0.5, lengths), places), shape)
    sampled = np.bincount(clusters, minlength=len(sizes))
    with np.errstate(divide="ignore", invalid="ignore"):
        cohesion = np.maximum(_likeness(unit_sums, sampled, sizes), _marks(counts, sampled, sizes))
    # The rounding hides the last bits of sums whose order is SciPy's.
    return np.where(sampled > 1, cohesion.clip(0, 1).round(9), np.nan)


def is_diffuse(cohesion: float, size: int) -> bool:
    """The bar is above what a fit makes of random graphs, and a few graphs are alike by luck."""
    return cohesion < _DIFFUSE_BELOW + _LUCK / size


def _likeness(unit_sums: sparse.csr_array, sampled: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(within - between) / (1 - between), of mean cosine similarities of sets of features."""
    products = (unit_sums @ unit_sums.T).toarray()
    within = (products.diagonal() - sampled) / (sampled * (sampled - 1))
    np.fill_diagonal(products, 0)
    outside = (products * (sizes / np.maximum(sampled, 1))).sum(axis=1)
    between = np.where(sizes == sizes.sum(), within, outside / (sampled * (sizes.sum() - sizes)))
    return np.where(within > 1 - 1e-9, 1, (within - between) / (1 - between))


def _marks(counts: sparse.csr_array, sampled: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The mean of (frequency inside - frequency outside)**4 over a cluster's best features.

    The power leaves little of features that are merely commoner inside, as any partition has.
    """
    stands_for = sizes / np.maximum(sampled, 1)
    totals = stands_for @ counts
    marks = np.zeros(len(sizes))
    for cluster, (first, end) in enumerate(pairwise(counts.indptr)):
        if sampled[cluster] > 1 and (others := sizes.sum() - sizes[cluster]):
            held = counts.data[first:end]
            inside = (held - 1) / (sampled[cluster] - 1)  # among a holder's fellow members
            outside = (totals[counts.indices[first:end]] - held * stands_for[cluster]) / others
            best = np.sort(inside - outside)[-_MARKERS:].clip(0)
            marks[cluster] = (best**4).sum() / _MARKERS
    return marks
