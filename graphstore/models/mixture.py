"""Tsuda and Kudo's sparse mixture of Bernoulli models. Numbers in brackets are their equations.

With n graphs, c clusters and a fixed weight m_k for each pattern, EM raises

    (1/n) sum_i log sum_l alpha_l prod_k (p(x_ik | theta_lk) / p(x_ik | theta_0k)) ** m_k
        - lambda sum_l sum_k m_k |theta_lk - theta_0k|,

which is (21) when every weight is 1. Posteriors are whole multiples of 2**-32, kept as integers,
so that their sums are exact in any order.
"""

from typing import NamedTuple, Protocol

import numpy as np

UNIT = 1 << 32  # a posterior of 1
MARGIN = 1e-9  # the relative amount by which a pattern must pass its threshold


class Tallies(NamedTuple):
    """All that an M-step needs, for k patterns among which are all the active ones."""

    patterns: np.ndarray  # (k,) the caller's numbers for them
    weights: np.ndarray  # (k,)
    supports: np.ndarray  # (k,)
    sums: np.ndarray  # (k, c) the posteriors of each pattern's occurrences, added up
    sizes: np.ndarray  # (c,) the posteriors of all graphs, added up
    graphs: int


class Parameters(NamedTuple):
    """The active patterns, and an entry for each (pattern, cluster) that left the baseline."""

    mixing: np.ndarray  # (c,) alpha
    patterns: np.ndarray  # (k,)
    weights: np.ndarray  # (k,)
    eta0: np.ndarray  # (k,) the frequency among all graphs
    rows: np.ndarray  # (entries,) which of the k patterns, in rising order
    clusters: np.ndarray  # (entries,)
    eta: np.ndarray  # (entries,) the frequency in the cluster
    theta: np.ndarray  # (entries,)

    @property
    def theta0(self) -> np.ndarray:
        return _logit(self.eta0[self.rows])

    @property
    def slopes(self) -> np.ndarray:
        """What each entry adds to its cluster's log ratio when the pattern is present."""
        return self.weights[self.rows] * (self.theta - self.theta0)

    @property
    def absences(self) -> np.ndarray:
        """What each entry adds to its cluster's log ratio in any case."""
        change = np.logaddexp(0, self.theta0) - np.logaddexp(0, self.theta)
        return self.weights[self.rows] * change

    @property
    def offsets(self) -> np.ndarray:
        """(c,) the log ratios of a graph with no active pattern."""
        return np.bincount(self.clusters, self.absences, len(self.mixing)).astype(float)


class Evidence(Protocol):
    """Graphs as a mixture sees them. It holds the current posteriors."""

    graphs: int

    def hold(self, posteriors: np.ndarray) -> None:
        """Take these (n, c) probabilities as the posteriors."""

    def tallies(self, lambda_: float) -> Tallies: ...

    def expect(self, parameters: Parameters) -> float:
        """The E-step. Returns the log likelihood, less the baseline's."""

    def log_ratios(self, parameters: Parameters) -> np.ndarray:
        """(n, c): log p(graph | cluster), less the baseline's."""


def em_step(evidence: Evidence, lambda_: float, learn_mixing: bool) -> tuple[Parameters, float]:
    """An M-step and an E-step. Returns the new parameters and their objective."""
    parameters = maximise(evidence.tallies(lambda_), lambda_, learn_mixing)
    penalty = lambda_ * float(np.abs(parameters.slopes).sum())
    return parameters, evidence.expect(parameters) / evidence.graphs - penalty


def support_floor(lambda_: float, graphs: int) -> int:
    """No pattern with a smaller support can be active, whatever the posteriors."""
    return int(min(lambda_, 1) * graphs) + 1


def maximise(tallies: Tallies, lambda_: float, learn_mixing: bool) -> Parameters:
    """Shrink each cluster's frequencies towards the baseline's by lambda n / N_l (17)."""
    excess = excesses(tallies.supports, tallies.sums, tallies.sizes, tallies.graphs)
    moved = have_moved(excess, tallies.graphs, lambda_)
    active = moved.any(axis=1)
    rows, clusters = np.nonzero(moved[active])
    sums, sizes = tallies.sums[moved], tallies.sizes[clusters]
    shrunk = sums - np.sign(excess[moved]) * lambda_ * tallies.graphs * UNIT
    shares = tallies.sizes if learn_mixing else np.ones(len(tallies.sizes))
    return Parameters(
        mixing=shares / shares.sum(),
        patterns=tallies.patterns[active],
        weights=tallies.weights[active],
        eta0=tallies.supports[active] / tallies.graphs,
        rows=rows,
        clusters=clusters,
        eta=sums / sizes,
        theta=np.log(shrunk) - np.log(sizes - sums + (sums - shrunk)),
    )


def excesses(supports: np.ndarray, sums: np.ndarray, sizes: np.ndarray, graphs: int) -> np.ndarray:
    """(k, c): N_l (eta_lk - eta_0k), the graphs that a cluster has beyond its share."""
    return (sums - supports[:, None] * (sizes / graphs)) / UNIT


def with_bound_terms(posteriors: np.ndarray, sizes: np.ndarray, graphs: int) -> np.ndarray:
    """(n, 2c): the posteriors, then by how much each is above its cluster's mean.

    The mean is rounded down, so that the bounds made of these err upwards.
    """
    return np.hstack([posteriors, np.maximum(posteriors - sizes // graphs, 0)])


def have_moved(excess: np.ndarray, graphs: int, lambda_: float) -> np.ndarray:
    """(k, c): where a cluster's frequency leaves the baseline's. That makes a pattern active."""
    return np.abs(excess) > lambda_ * graphs * (1 + MARGIN)


def may_lead_to_active(
    excess: np.ndarray, above: np.ndarray, graphs: int, lambda_: float
) -> np.ndarray:
    """`above` has the patterns' sums of the bound terms.

    A larger pattern keeps some of the occurrences: at best all those above a cluster's mean
    posterior, or all those below it (4).
    """
    return (above / UNIT - np.minimum(excess, 0) > lambda_ * graphs).any(axis=1)


def posteriors_of(
    log_ratios: np.ndarray, mixing: np.ndarray, known: np.ndarray | None = None
) -> tuple[np.ndarray, float]:
    """The posteriors (11), and the log likelihood less the baseline's.

    `known` has, for each graph, the one cluster that it may be in, or -1.
    """
    with np.errstate(divide="ignore"):  # an emptied cluster
        joint = log_ratios + np.log(mixing)
    if known is not None:
        rows = np.flatnonzero(known >= 0)
        own = known[rows]
        joint[rows] = -np.inf
        # A class that a start's sample missed has no mixing weight until the next M-step.
        joint[rows, own] = log_ratios[rows, own] + np.log(np.maximum(mixing[own], 1e-300))
    highest = joint.max(axis=1, keepdims=True)
    joint = np.exp(joint - highest)
    total = joint.sum(axis=1, keepdims=True)
    return joint / total, float((highest + np.log(total)).sum())


def in_units(posteriors: np.ndarray) -> np.ndarray:
    return np.rint(posteriors * UNIT).astype(np.int64)


def scores(supports: np.ndarray, sums: np.ndarray, sizes: np.ndarray, graphs: int) -> np.ndarray:
    """(22), which is twice the largest |eta_lk - eta_0k|, over the clusters that are not empty."""
    filled = sizes >= UNIT // 2
    excess = excesses(supports, sums, sizes, graphs)[:, filled]
    return 2 * np.abs(excess / (sizes[filled] / UNIT)).max(axis=1)


def _logit(frequency: np.ndarray) -> np.ndarray:
    return np.log(frequency) - np.log1p(-frequency)
