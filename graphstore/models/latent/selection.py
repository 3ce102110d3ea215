"""Which patterns become features, and at what scale. Only counts on training graphs are seen."""

from typing import NamedTuple

import numpy as np

FEATURES_PER_SIZE = 1000
# A pattern that is equally common in every class may still tell their subgroups apart.
_LEAST_CONTRAST = 0.25


class Candidates(NamedTuple):
    """Patterns by size and then by code, as the training graphs hold them."""

    edges: np.ndarray  # (P,)
    counts: np.ndarray  # (P, M): the graphs of each class that hold the pattern
    signatures: np.ndarray  # (P,) equal for patterns that are in the same graphs


def select_features(
    candidates: Candidates, class_sizes: np.ndarray, min_support: int
) -> tuple[np.ndarray, np.ndarray]:
    """The chosen candidates, in their order, and the value that each has where it is present.

    Large patterns far outnumber small ones, so every size gets an equal share of a total
    variance of 1. Within a size, the squared value is proportional to the contrast.
    """
    frequency = candidates.counts.sum(axis=1) / class_sizes.sum()
    contrast = _contrast(candidates.counts, class_sizes)
    merit = contrast * frequency * (1 - frequency)
    distinct = _distinct_varying(candidates, class_sizes.sum(), min_support)
    sizes = np.unique(candidates.edges[distinct])
    squares = np.zeros(len(merit))
    for edges in sizes:
        level = distinct[candidates.edges[distinct] == edges]
        best = level[np.argsort(-merit[level], kind="stable")[:FEATURES_PER_SIZE]]
        squares[best] = contrast[best] / merit[best].sum() / len(sizes)
    chosen = np.flatnonzero(squares)
    return chosen, np.sqrt(squares[chosen])


def _contrast(counts: np.ndarray, class_sizes: np.ndarray) -> np.ndarray:
    """The log ratio of the highest frequency in a class to the lowest.

    Each is smoothed by one graph of the smallest class, whose frequencies are the least sure.
    """
    return np.ptp(np.log(counts / class_sizes + 1 / class_sizes.min()), axis=1) + _LEAST_CONTRAST


def _distinct_varying(candidates: Candidates, graphs: int, min_support: int) -> np.ndarray:
    """The first of each group of frequent patterns that share their graphs, unless that is all."""
    first = np.sort(np.unique(candidates.signatures, return_index=True)[1])
    support = candidates.counts[first].sum(axis=1)
    return first[(support >= min_support) & (support < graphs)]
