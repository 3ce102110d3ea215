"""Tight series among graphs, and pattern weights under which the mixture keeps them.

The graphs are joined into a dendrogram by the rare patterns that they share. A series is a branch
that has a core and stands apart from the graphs nearest to it. Cluster 0 holds all other graphs.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from graphstore.models import mixture
from graphstore.models.matrix_evidence import MatrixEvidence
from graphstore.models.weights import equal_columns

MAX_SERIES = 300
LINKED_GRAPHS = 5000  # the dendrogram takes memory and time in the square of this
_BLOCK = 500

# What makes a branch a series.
_LEAST_BRANCH = 3  # unless smaller series are wanted; rarer patterns are ignored too
_CORE_FREQUENCY = 0.8
_CORE_SHARE = 0.05
_CONTRAST = 1.4
_LEAST_GAIN = 0.5

# What makes two branches one series, as shares of the information in the smaller core.
_COMMON_SHARE = 1 / 3
_EXCLUSIVE_SHARE = 0.15

# What keeps it through EM.
_VOTERS_EACH = 50
_VOTER_QUALITY = 0.4  # of the best voter's; a commoner pattern lets EM split the leftovers
_RIDGE = 0.3
_WEIGHT_STEPS = 40
_LEAST_OWN = 0.6  # the share of a cluster, after EM, that began in it
_REHEARSED_STEPS = 50
_TOLERANCE = 1e-5


class Series(NamedTuple):
    patterns: np.ndarray  # (k,) those that vote
    weights: np.ndarray  # (k,)
    partition: np.ndarray  # (n,) 0 for the leftovers, then the series from the most distinct down


def series_in(
    presence: sparse.csr_array, min_size: float, lambda_: float, rng: np.random.Generator
) -> Series:
    """The series of at least this size. Their `patterns` are columns of `presence`, in order."""
    graphs = presence.shape[0]
    columns, copies = equal_columns(presence, min(min_size, _LEAST_BRANCH))
    if not len(columns):
        return _no_series(graphs)
    presence = presence[:, columns].astype(np.float32)
    information = copies * np.log(graphs / presence.sum(axis=0, dtype=float))
    linked = np.sort(rng.choice(graphs, min(graphs, LINKED_GRAPHS), replace=False))
    least = max(min_size * len(linked) / graphs, min(min_size, _LEAST_BRANCH))
    branches = _best_branches(presence[linked], information, least)
    branches = _joined_by_core(presence[linked], information, branches)
    series = _lasting_series(presence, copies, linked, branches, min_size, lambda_)
    return series._replace(patterns=columns[series.patterns])


def _no_series(graphs: int) -> Series:
    return Series(np.empty(0, np.int64), np.empty(0), np.zeros(graphs, np.int64))


def _lasting_series(
    presence: sparse.csr_array,
    copies: np.ndarray,
    linked: np.ndarray,
    branches: np.ndarray,
    min_size: float,
    lambda_: float,
) -> Series:
    """Rehearse EM, and dissolve the branches that it floods or leaves too small, until none is."""
    while branches.any():
        series = _extended(presence, copies, linked, branches, lambda_)
        start, clusters = series.partition, branches.max() + 1
        end = _after_em(presence, series, clusters, lambda_)
        sizes = np.bincount(end, minlength=clusters)[1:]
        flooded = np.bincount(end[end == start], minlength=clusters)[1:] < _LEAST_OWN * sizes
        # A flooded cluster drains others, which deserve a rehearsal without it.
        failed = flooded if flooded.any() else sizes < min_size
        if not failed.any():
            return series
        branches = np.append(0, np.cumsum(~failed) * ~failed)[branches]
    return _no_series(presence.shape[0])


def _extended(
    presence: sparse.csr_array,
    copies: np.ndarray,
    linked: np.ndarray,
    branches: np.ndarray,
    lambda_: float,
) -> Series:
    """Choose and weigh the voters on the linked graphs, and let them place every graph."""
    known = presence[linked]
    voters = _voters(known, branches)
    weights = _fitted_weights(known[:, voters], copies[voters], branches, lambda_)
    voters, weights = voters[weights > 0], weights[weights > 0]
    parameters = _m_step(known[:, voters], weights, branches, lambda_)
    log_ratios = _evidence(presence[:, voters], weights).log_ratios(parameters)
    posteriors, _ = mixture.posteriors_of(log_ratios, parameters.mixing)
    return Series(voters, weights, posteriors.argmax(axis=1))


def _evidence(presence: sparse.csr_array, weights: np.ndarray) -> MatrixEvidence:
    return MatrixEvidence(presence, np.arange(len(weights)), weights)


def _m_step(
    presence: sparse.csr_array, weights: np.ndarray, partition: np.ndarray, lambda_: float
) -> mixture.Parameters:
    evidence = _evidence(presence, weights)
    evidence.hold(np.eye(partition.max() + 1)[partition])
    return mixture.maximise(evidence.tallies(lambda_), lambda_, learn_mixing=True)


def _after_em(
    presence: sparse.csr_array, series: Series, clusters: int, lambda_: float
) -> np.ndarray:
    evidence = _evidence(presence[:, series.patterns], series.weights)
    evidence.hold(np.eye(clusters)[series.partition])
    before = -np.inf
    for _ in range(_REHEARSED_STEPS):
        parameters, objective = mixture.em_step(evidence, lambda_, learn_mixing=True)
        if objective - before <= _TOLERANCE * max(1, abs(objective)):
            break
        before = objective
    posteriors, _ = mixture.posteriors_of(evidence.log_ratios(parameters), parameters.mixing)
    return posteriors.argmax(axis=1)


def _similarities(presence: sparse.csr_array, information: np.ndarray) -> np.ndarray:
    """(n, n): the information that two graphs share, over the geometric mean of their own."""
    lengths = np.sqrt(np.maximum(presence @ information, 1e-30))
    rows = sparse.diags_array(1 / lengths) @ presence @ sparse.diags_array(np.sqrt(information))
    rows = rows.astype(np.float32)
    columns = rows.T.tocsr()
    blocks = range(0, len(lengths), _BLOCK)
    return np.vstack([(rows[first : first + _BLOCK] @ columns).toarray() for first in blocks])


def _best_branches(presence: sparse.csr_array, information: np.ndarray, least: float) -> np.ndarray:
    """The partition into branches with a core whose gains have the largest sum."""
    graphs = presence.shape[0]
    similarities = _similarities(presence, information)
    np.fill_diagonal(similarities, 0)
    merges = hierarchy.linkage(np.maximum(1 - squareform(similarities, checks=False), 0), "average")
    # Each live branch: its members, their summed similarities to all graphs, and its best series.
    members = {graph: [graph] for graph in range(graphs)}
    sums = dict(enumerate(similarities))
    chosen: dict[int, list[tuple[float, list[int]]]] = {graph: [] for graph in range(graphs)}
    for branch, (left, right) in enumerate(merges[:, :2].astype(int).tolist(), graphs):
        inside = members[branch] = members.pop(left) + members.pop(right)
        sums[branch] = sums.pop(left) + sums.pop(right)
        below = chosen[branch] = chosen.pop(left) + chosen.pop(right)
        if least <= len(inside) < graphs:
            gain = _gain(sums[branch], inside)
            if gain > sum(g for g, _ in below) and _has_core(presence[inside], information):
                chosen[branch] = [(gain, inside)]
    partition = np.zeros(graphs, np.int64)
    for cluster, (_, inside) in enumerate(sorted(chosen[branch], reverse=True)[:MAX_SERIES], 1):
        partition[inside] = cluster
    return partition


def _gain(sums: np.ndarray, inside: list[int]) -> float:
    """By how much the members are more like each other than like as many nearest outsiders."""
    size = len(inside)
    within = sums[inside].sum(dtype=float) / (size * (size - 1))
    nearest = np.sort(np.delete(sums, inside))[-size:].mean(dtype=float) / size
    return float(size * (within - _CONTRAST * nearest) - _LEAST_GAIN)


def _has_core(members: sparse.csr_array, information: np.ndarray) -> bool:
    """Whether the patterns that most members hold are a fair share of what a member holds."""
    size, counts = members.shape[0], members.sum(axis=0, dtype=float)
    held = counts * information
    share = _CORE_SHARE + 1 / size  # a few graphs have much in common by chance
    return bool(held[counts / size >= _CORE_FREQUENCY].sum() > share * held.sum())


def _joined_by_core(
    presence: sparse.csr_array, information: np.ndarray, branches: np.ndarray
) -> np.ndarray:
    """Join branches whose cores have much in common that few other graphs have."""
    sizes, supports = np.bincount(branches), presence.sum(axis=0)
    counts = sparse.csr_array(np.eye(len(sizes), dtype=np.float32)[branches].T) @ presence
    cores = sparse.diags_array(1 / np.maximum(sizes, 1)) @ counts >= _CORE_FREQUENCY
    common = (cores.multiply(information) @ cores.T).toarray()
    smaller = np.minimum.outer(common.diagonal(), common.diagonal())
    joined = np.triu(common > _COMMON_SHARE * smaller, 1)
    joined[0] = False
    for pair in np.argwhere(joined):
        exclusive = counts[pair].sum(axis=0) >= _CORE_FREQUENCY * supports
        own = information[exclusive & (cores[pair].sum(axis=0) == 2)].sum()
        joined[*pair] = own > _EXCLUSIVE_SHARE * smaller[*pair]
    return connected_components(joined, directed=False)[1].astype(np.int64)[branches]


def _voters(presence: sparse.csr_array, partition: np.ndarray) -> np.ndarray:
    """For each series, the patterns whose occurrences are most nearly its members."""
    supports = presence.sum(axis=0, dtype=float)
    best = []
    for cluster in range(1, partition.max() + 1):
        members = presence[partition == cluster]
        counts = members.sum(axis=0, dtype=float)
        common = np.flatnonzero(counts > members.shape[0] / 2)
        jaccard = counts[common] / (supports[common] + members.shape[0] - counts[common])
        top = np.argsort(-jaccard, kind="stable")[:_VOTERS_EACH]
        best.append(common[top[jaccard[top] >= _VOTER_QUALITY * jaccard.max()]])
    return np.unique(np.concatenate(best))


def _fitted_weights(
    presence: sparse.csr_array, copies: np.ndarray, partition: np.ndarray, lambda_: float
) -> np.ndarray:
    """The weights, none negative, under which an EM step best gives the partition back.

    An M-step's thetas do not depend on the weights, and the log ratios are linear in them,
    so this is a logistic regression. A ridge spreads the weight over each core.
    """
    count, presence = presence.shape[1], presence.astype(float)
    truth = np.eye(partition.max() + 1)[partition]
    unit = _m_step(presence, np.ones(count), partition, lambda_)
    entries, shape = (unit.patterns[unit.rows], unit.clusters), (count, truth.shape[1])
    slopes = sparse.csr_array((unit.slopes, entries), shape)
    absences = sparse.csr_array((unit.absences, entries), shape)
    ridge = _RIDGE / np.minimum(copies, _VOTERS_EACH)  # as if equal columns shared the weight
    priors = np.log(np.maximum(unit.mixing, 1e-300))  # there may be no leftovers

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        joint = presence @ (slopes * weights[:, None]).toarray() + weights @ absences + priors
        log_posteriors = special.log_softmax(joint, axis=1)
        errors = np.exp(log_posteriors) - truth
        gradient = (slopes * (presence.T @ errors)).sum(axis=1) + absences @ errors.sum(axis=0)
        value = -(log_posteriors * truth).sum() + ridge @ weights**2 / 2
        return value, gradient + ridge * weights

    start, bounds = np.full(count, 2 / _VOTERS_EACH), optimize.Bounds(0, np.inf)
    return optimize.minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": _WEIGHT_STEPS}
    ).x
