"""How much more the members of a cluster are like each other than like the other graphs."""

import numpy as np
from scipy import sparse

from graphstore.analysis.describe.neighbourhoods import Features

DIFFUSE_BELOW = 0.1


def cohesions(features: Features, clusters: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(within - between) / (1 - between), from a sample of clusters that have these sizes.

    `within` is the mean cosine similarity of two members' sets of neighbourhoods, and `between`
    that of a member and a graph outside. It is NaN for a cluster without two members.
    """
    lengths = np.diff(features.start) - 1
    _, columns = np.unique(np.delete(features.keys, features.start[:-1]), return_inverse=True)
    entries = np.repeat(lengths**-0.5, lengths), (np.repeat(clusters, lengths), columns)
    sums = sparse.csr_array(entries, (len(sizes), columns.max() + 1))
    products = (sums @ sums.T).toarray()
    sampled = np.bincount(clusters, minlength=len(sizes))
    with np.errstate(divide="ignore", invalid="ignore"):
        within = (products.diagonal() - sampled) / (sampled * (sampled - 1))
        np.fill_diagonal(products, 0)
        outside = (products * (sizes / np.maximum(sampled, 1))).sum(axis=1)
        between = outside / (sampled * (sizes.sum() - sizes))
        between = np.where(sizes == sizes.sum(), within, between)
        cohesion = np.where(within > 1 - 1e-9, 1, (within - between) / (1 - between))
    return np.where(sampled > 1, cohesion.clip(0, 1), np.nan)
