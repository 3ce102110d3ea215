"""One partition that agrees with many: greedy merging by normalised mutual information."""

import numpy as np
from scipy import sparse
from scipy.special import entr

from graphstore.models.similarity import cosines, cut, ward_tree

_ATOMS_PER_CLUSTER = 3
_MOST_SPARE_ATOMS = 100  # merging is cubic in the atoms


def agree(ensemble: np.ndarray, clusters: int) -> np.ndarray:
    """`ensemble` has partitions as its rows. Graphs that it keeps together form the atoms."""
    if ensemble.shape[1] < 2:
        return ensemble[0]
    cells = _cells(ensemble)
    points = (cells * np.maximum(cells.sum(axis=0), 1) ** -0.5).astype(np.float32).toarray()
    atoms = min(_ATOMS_PER_CLUSTER * clusters, clusters + _MOST_SPARE_ATOMS)
    return merge_down(cut(ward_tree(cosines(points @ points.T)), atoms), ensemble, clusters)[0]


def _cells(ensemble: np.ndarray) -> sparse.csr_array:
    """Graphs by the clusters of all the partitions."""
    count, graphs = ensemble.shape
    first_cell = np.cumsum([0, *(ensemble.max(axis=1) + 1)])
    columns = (ensemble.T + first_cell[:-1]).ravel()
    return sparse.csr_array((np.ones(len(columns)), columns, count * np.arange(graphs + 1)))


def merge_down(
    partition: np.ndarray, ensemble: np.ndarray, clusters: int
) -> tuple[np.ndarray, float]:
    """Join the two clusters that leave the most agreement, until few enough remain.

    Agreement is I / (H + H'): H is the partition's entropy, H' the ensemble's mean entropy, and
    I their mean mutual information.
    """
    cells, count = _cells(ensemble), len(ensemble)
    partition = np.unique(partition, return_inverse=True)[1]
    joint = (cells.T @ np.eye(partition.max() + 1)[partition]).T / len(partition)
    theirs, shares = entr(joint.sum(axis=0)).sum() / count, joint.sum(axis=1) / count

    def changes(cluster: int) -> np.ndarray:
        """What joining this cluster with each other one does to the joint entropy."""
        used = np.flatnonzero(joint[cluster])
        own, others = joint[cluster, used], joint[:, used]
        return (entr(others + own) - entr(others) - entr(own)).sum(axis=1) / count

    change, both = np.array([changes(k) for k in range(len(joint))]), entr(joint).sum() / count
    np.fill_diagonal(change, np.inf)
    for _ in range(len(joint) - clusters):
        own = entr(shares)
        entropies = own.sum() + entr(shares[:, None] + shares) - own[:, None] - own + theirs
        # Pairs that cannot join cost infinity, which a meaningless entropy must not turn round.
        costs = (both + change) / np.maximum(entropies, 1e-12)
        kept, gone = np.unravel_index(np.argmin(costs), change.shape)
        partition[partition == gone], both = kept, both + change[kept, gone]
        joint[kept], shares[kept] = joint[kept] + joint[gone], shares[kept] + shares[gone]
        joint[gone] = shares[gone] = 0
        change[kept] = change[:, kept] = np.where(shares > 0, changes(int(kept)), np.inf)
        change[gone] = change[:, gone] = change[kept, kept] = np.inf
    agreement = 1 - both / max(entr(shares).sum() + theirs, 1e-12)
    return np.unique(partition, return_inverse=True)[1], float(agreement)
