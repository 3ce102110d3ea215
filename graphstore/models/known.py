"""Starts that agree with partly known classes. Class k is cluster k, and -1 is unknown."""

import numpy as np
from scipy.optimize import linear_sum_assignment

_OWN_VOTE = 0.15  # what a graph's own cluster counts for, beside all its cells' known members


def matching(partition: np.ndarray, known: np.ndarray, clusters: int) -> np.ndarray:
    """A new number for each cluster, such that most known graphs are in their class's."""
    both = (partition >= 0) & (known >= 0)
    table = np.zeros((clusters, clusters))
    np.add.at(table, (partition[both], known[both]), 1)
    return linear_sum_assignment(table, maximize=True)[1]


def with_known(
    partition: np.ndarray, known: np.ndarray, clusters: int, ensemble: np.ndarray
) -> np.ndarray:
    """Renumber a partition, and move each graph to the class that its cells are known to hold.

    `ensemble` has other partitions of the same graphs as its rows, and may have none.
    """
    votes = _OWN_VOTE * np.eye(clusters)[matching(partition, known, clusters)[partition]]
    told = known >= 0
    for cells in ensemble:
        table = np.zeros((cells.max() + 1, clusters))
        np.add.at(table, (cells[told], known[told]), 1)
        votes += (table / (table.sum(axis=1, keepdims=True) + 1))[cells] / len(ensemble)
    return np.where(told, known, votes.argmax(axis=1))
