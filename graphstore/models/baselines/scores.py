"""How far two partitions of the same graphs agree. Groups are whole numbers from 0."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import rankdata
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score, roc_auc_score


def contingency(first: np.ndarray, second: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    cells = np.ravel_multi_index((first, second), shape)
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def best_matching(table: np.ndarray) -> np.ndarray:
    """For each row its column in the one-to-one matching that holds most graphs, or -1."""
    rows, columns = linear_sum_assignment(table, maximize=True)
    match = np.full(len(table), -1)
    match[rows] = np.where(table[rows, columns] > 0, columns, -1)
    return match


def ari(first: np.ndarray, second: np.ndarray) -> float:
    return float(adjusted_rand_score(first, second))


def nmi(first: np.ndarray, second: np.ndarray) -> float:
    """Mutual information over the mean of the two entropies."""
    return float(normalized_mutual_info_score(first, second))


def scores(
    classes: np.ndarray, clusters: np.ndarray, margin: np.ndarray | None
) -> dict[str, float | None]:
    """NMI, ARI, matched accuracy and ROC, on the graphs whose class is not -1.

    The ROC needs two classes, and a `margin` that ranks graphs from one cluster to the other.
    """
    known = classes >= 0
    classes, clusters = classes[known], clusters[known]
    table = contingency(clusters, classes, (clusters.max() + 1, classes.max() + 1))
    roc = None
    if margin is not None and table.shape[1] == 2:
        # Ranks, because a log ratio may be infinite. Which cluster is which is arbitrary.
        area = float(roc_auc_score(classes, rankdata(margin[known])))
        roc = max(area, 1 - area)
    return {
        "nmi": nmi(classes, clusters),
        "ari": ari(classes, clusters),
        "accuracy": float(table[linear_sum_assignment(table, maximize=True)].sum() / len(classes)),
        "roc": roc,
    }
