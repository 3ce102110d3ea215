"""What a fit fixes before EM. It follows from the graphs and the run's options alone."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphstore.analysis.fit.options import AUTO, FitOptions
from graphstore.analysis.fit.request import Given
from graphstore.analysis.fit.series import find_series
from graphstore.analysis.stored_tree import StoredTree
from graphstore.mining.miner import Miner
from graphstore.mining.records import Limits
from graphstore.mining.search import Budget, largest_size, levels
from graphstore.models import starts, weights
from graphstore.models.ensemble import Ensemble, make_ensemble, sample_size
from graphstore.models.known import with_known

SAMPLE_SIZE = 20_000
SIZE_CEILING = 10
_VIEW_EDGES = (-1, 0, 2)  # the sizes of pattern that the ensemble sees, beside the voters'


class Design(NamedTuple):
    sample: np.ndarray  # sorted positions in the dataset
    patterns: np.ndarray  # the nodes that vote
    weights: np.ndarray
    partitions: np.ndarray  # for each start, a cluster for each graph of the sample, or -1


class Features(NamedTuple):
    """Small patterns that tell some graphs apart, one for each set of occurrences."""

    patterns: np.ndarray
    presence: sparse.csr_array


def random_stream(options: FitOptions, *stream: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(options.seed, spawn_key=stream))


def limits_of(options: FitOptions) -> Limits:
    return Limits.of(options.max_edges, options.max_vertices, options.trees)


def with_size_limit(options: FitOptions, miner: Miner, all_edges: int) -> FitOptions:
    """Without a limit, take the largest at which mining costs a fixed amount for each edge."""
    if options.max_edges is not None or options.max_vertices is not None:
        return options
    work = min(4_000_000 + 32 * all_edges, options.max_work)
    edges = largest_size(miner, Limits.of(SIZE_CEILING, None, options.trees), Budget(work, 100))
    return replace(options, max_edges=max(edges, 1))


def sample_of(options: FitOptions, graphs: int, given: Given, size: int) -> np.ndarray:
    """A smaller sample lies inside a larger one, and more graphs change it little."""
    lots = random_stream(options).random(graphs)
    if len(given.known):
        told = np.flatnonzero(given.known >= 0)
        lots[told[np.argsort(lots[told])[: size // 2]]] = 0
    return np.sort(np.argsort(lots, kind="stable")[:size])


def features_of(miner: Miner, options: FitOptions, graphs: np.ndarray) -> Features:
    patterns = np.concatenate([np.empty(0, np.int64), *_voting_levels(miner, options)])
    presence = miner.presence(patterns, graphs)
    kept = weights.distinct_varying_columns(presence)
    return Features(patterns[kept], presence[:, kept])


def _voting_levels(miner: Miner, options: FitOptions) -> list[np.ndarray]:
    """Graphs with few labels have few small patterns, so larger ones join them."""
    found = []
    for level in levels(miner, limits_of(options), Budget(options.max_work)):
        found.append(level)
        if len(found) > weights.VOTING_EDGES and sum(map(len, found)) >= weights.LEAST_VOTERS:
            break
    return found


def _views(miner: Miner, options: FitOptions, graphs: np.ndarray) -> list[sparse.csr_array]:
    """The graphs by the distinct patterns of up to each of a few sizes."""
    voting = len(_voting_levels(miner, options))
    all_levels = levels(miner, limits_of(options), Budget(options.max_work))
    found = [np.empty(0, np.int64), *islice(all_levels, voting + _VIEW_EDGES[-1])]
    presence = miner.presence(np.concatenate(found), graphs)
    kept = weights.distinct_varying_columns(presence)
    ends = (sum(map(len, found[: max(voting + edges, 2) + 1])) for edges in _VIEW_EDGES)
    return [presence[:, kept[kept < end]] for end in ends]


def make_design(tree: StoredTree, options: FitOptions, given: Given) -> Design:
    sample = sample_of(options, tree.dataset.graphs, given, SAMPLE_SIZE)
    if options.series:
        limits, budget = limits_of(options), Budget(options.max_work)
        rng = random_stream(options, 0)
        series = find_series(tree, limits, budget, sample, options.min_cluster_size, rng)
        return Design(sample, series.patterns, series.weights, series.partition[None])
    patterns, presence = features_of(tree.miner, options, sample)
    independence = weights.independence(presence)
    known = given.known[sample] if len(given.known) else None
    partitions = np.full((options.starts or 1, len(sample)), -1, np.int32)
    if len(given.warm):
        partitions[0] = given.warm[sample]
    elif options.init == AUTO:
        few = sample_of(options, tree.dataset.graphs, given, sample_size(options.clusters))
        views, rows = _views(tree.miner, options, few), np.searchsorted(sample, few)
        rng = random_stream(options, 0, 0)
        ensemble = make_ensemble(views, options.clusters, rng, tree.resources.threads)
        known = None if known is None else known[rows]
        partitions[:, rows] = _consensus_starts(ensemble, options, known)
    else:
        partitions[:] = _separate_starts(presence, independence, options, known)
    if options.init in (AUTO, None):
        is_guided = len(given.guide) and given.guide[sample].max() >= 0
        guide = given.guide[sample] if is_guided else partitions[0]
        return Design(sample, patterns, weights.fitted(presence, independence, guide), partitions)
    return Design(sample, patterns, weights.neutral(presence, independence), partitions)


def _consensus_starts(
    whole: Ensemble, options: FitOptions, known: np.ndarray | None
) -> list[np.ndarray]:
    """The consensus of a whole ensemble, and then of random halves of it."""
    partitions = []
    for start in range(options.starts):
        ensemble = whole.half(random_stream(options, start)) if start else whole
        partition = ensemble.consensus(options.clusters)
        if known is not None:
            partition = with_known(partition, known, options.clusters, ensemble.groups)
        partitions.append(partition)
    return partitions


def _separate_starts(
    presence: sparse.csr_array,
    independence: np.ndarray,
    options: FitOptions,
    known: np.ndarray | None,
) -> list[np.ndarray]:
    rngs = [random_stream(options, start) for start in range(options.starts)]
    partitions = starts.partitions(options.init, presence, independence, options.clusters, rngs)
    if known is None:
        return partitions
    return [with_known(each, known, options.clusters, np.empty(0)) for each in partitions]
