"""Weisfeiler-Lehman subtree features (Shervashidze et al., JMLR 2011)."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, hstack

from graphstore.graphs.graph import Graph
from graphstore.models.baselines.joined import joined

_ODD = np.uint64(0x9E3779B97F4A7C15)


def wl_features(graphs: Sequence[Graph], rounds: int = 3) -> csr_array:
    """(graphs, colours): how many vertices have each colour, before and after every round.

    A vertex's first colour is its label. Its next stands for its own, with the multiset of
    (edge label, colour) around it. Multisets are told apart by a 64-bit hash.
    """
    packed, sources, targets = joined(graphs)
    edge_keys = (packed.edge_labels.astype(np.uint64) + np.uint64(1)) << np.uint64(32)
    colours = packed.vertex_labels
    blocks = [_counts(colours, packed.vertex_start)]
    for _ in range(rounds):
        own = colours.astype(np.uint64)
        hashes = _scrambled(own)
        np.add.at(hashes, sources, _scrambled(own[targets] | edge_keys))
        np.add.at(hashes, targets, _scrambled(own[sources] | edge_keys))
        colours = np.unique(hashes, return_inverse=True)[1].astype(np.int32)
        blocks.append(_counts(colours, packed.vertex_start))
    return csr_array(hstack(blocks, format="csr"))


def _counts(colours: np.ndarray, vertex_start: np.ndarray) -> csr_array:
    shape = (len(vertex_start) - 1, int(colours.max(initial=0)) + 1)
    counts = csr_array((np.ones(len(colours)), colours, vertex_start), shape=shape, copy=True)
    counts.sum_duplicates()
    return counts


def _scrambled(keys: np.ndarray) -> np.ndarray:
    """A bijection that spreads every bit, so that sums of different keys differ."""
    keys = keys + _ODD
    for shift in (32, 29, 32):
        keys *= _ODD
        keys ^= keys >> np.uint64(shift)
    return keys
