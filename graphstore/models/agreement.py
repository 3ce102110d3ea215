"""One partition that agrees with many: greedy merging by normalised mutual information."""

import numpy as np
from scipy import sparse
from scipy.special import entr

_SEEDS = 4


def agree(ensemble: np.ndarray, clusters: int) -> np.ndarray:
    """`ensemble` has partitions as its rows. Its finest are each merged down; the best wins."""
    count, graphs = ensemble.shape
    first_cell = np.cumsum([0, *(ensemble.max(axis=1) + 1)])
    columns = (ensemble.T + first_cell[:-1]).ravel()
    cells = sparse.csr_array((np.ones(len(columns)), columns, count * np.arange(graphs + 1)))
    finest = np.argsort(-ensemble.max(axis=1), kind="stable")[:_SEEDS]
    merged = [_merge_down(ensemble[row], cells, count, clusters) for row in finest]
    return max(merged, key=lambda each: each[1])[0]


def _merge_down(
    partition: np.ndarray, cells: sparse.csr_array, count: int, clusters: int
) -> tuple[np.ndarray, float]:
    """Join the two clusters that leave the most agreement, until few enough remain.

    Agreement is I / (H + H'): H is the partition's entropy, H' the ensemble's mean entropy, and
    I their mean mutual information.
    """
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
        kept, gone = np.unravel_index(np.argmin((both + change) / entropies), change.shape)
        partition[partition == gone], both = kept, both + change[kept, gone]
        joint[kept], shares[kept] = joint[kept] + joint[gone], shares[kept] + shares[gone]
        joint[gone] = shares[gone] = 0
        change[kept] = change[:, kept] = np.where(shares > 0, changes(int(kept)), np.inf)
        change[gone] = change[:, gone] = change[kept, kept] = np.inf
    agreement = 1 - both / max(entr(shares).sum() + theirs, 1e-12)
    return np.unique(partition, return_inverse=True)[1], float(agreement)
