"""The mixture on all the graphs of a dataset. The posteriors stay with the shards."""

import numpy as np
from scipy import sparse

from graphstore.kernels.quads import QUAD, padded_width
from graphstore.mining.miner import Miner
from graphstore.mining.records import Limits
from graphstore.mining.search import Budget, levels
from graphstore.mining.shard import Shard, on_each
from graphstore.models import mixture
from graphstore.models.mixture import Parameters, Tallies

_POSTERIORS, _KNOWN, _WITH_BOUND_TERMS = "posteriors", "known", "with bound terms"


class TreeEvidence:
    """`voters` are nodes and their weights. Without them, every pattern in the limits counts 1."""

    def __init__(
        self,
        miner: Miner,
        limits: Limits,
        budget: Budget,
        voters: tuple[np.ndarray, np.ndarray] | None = None,
        known: np.ndarray | None = None,
    ) -> None:
        self.graphs = miner.graphs
        self.sizes = np.empty(0, np.int64)
        self._miner, self._limits, self._budget, self._voters = miner, limits, budget, voters
        miner.hold(_KNOWN, np.full(self.graphs, -1, np.int8) if known is None else known)

    def hold(self, posteriors: np.ndarray) -> None:
        units = mixture.in_units(posteriors)
        self._miner.hold(_POSTERIORS, units)
        self.sizes = units.sum(axis=0)

    def tallies(self, lambda_: float) -> Tallies:
        if self._voters is None:
            return self.search(lambda_)
        nodes, weights = self._voters
        self._miner.visited += len(nodes)
        return self._tallies(nodes, weights, self.sums(nodes))

    def search(self, lambda_: float) -> Tallies:
        """The paper's weighted search: all active patterns within the limits, with weight 1."""
        list(on_each(self._miner.shards, _add_bound_terms, self.sizes, self.graphs))
        nodes = [np.empty(0, np.int64)]
        kept_sums = [np.empty((0, len(self.sizes)), np.int64)]

        def promising(level: np.ndarray) -> np.ndarray:
            is_last = self._miner.tree.nodes["edges"][level[0]] >= self._limits.max_edges
            self._miner.load(level)
            both = self._miner.sum_by_twin(level, _POSTERIORS if is_last else _WITH_BOUND_TERMS)
            sums, above = np.hsplit(both, [len(self.sizes)])
            supports = self._miner.tree.nodes["support"][level]
            excess = mixture.excesses(supports, sums, self.sizes, self.graphs)
            active = mixture.have_moved(excess, self.graphs, lambda_).any(axis=1)
            nodes.append(level[active])
            kept_sums.append(sums[active])
            if is_last:
                return np.zeros(len(level), bool)
            return mixture.may_lead_to_active(excess, above, self.graphs, lambda_)

        for _ in levels(self._miner, self._limits, self._budget, promising):
            pass
        found = np.concatenate(nodes)
        return self._tallies(found, np.ones(len(found)), np.concatenate(kept_sums))

    def sums(self, nodes: np.ndarray) -> np.ndarray:
        """(nodes, c): the posteriors of each node's occurrences, added up."""
        return self._miner.sum_by_pattern(nodes, _POSTERIORS)

    def expect(self, parameters: Parameters) -> float:
        results = on_each(self._miner.shards, _expect, *self._model(parameters), parameters.mixing)
        sizes, likelihoods = zip(*results, strict=True)
        self.sizes = np.sum(sizes, axis=0)
        return float(np.sum(likelihoods))

    def log_ratios(self, parameters: Parameters) -> np.ndarray:
        return np.vstack(list(on_each(self._miner.shards, _log_ratios, *self._model(parameters))))

    def _tallies(self, nodes: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> Tallies:
        supports = self._miner.tree.nodes["support"][nodes]
        return Tallies(nodes, weights, supports, sums, self.sizes, self.graphs)

    def _model(self, parameters: Parameters) -> tuple[np.ndarray, sparse.bsr_array, np.ndarray]:
        """Nodes, their slopes by cluster, and offsets. Nodes with equal occurrences become one."""
        twins = self._miner.tree.nodes["twin"][parameters.patterns]
        _, first, group = np.unique(twins, return_index=True, return_inverse=True)
        # Groups go by their first pattern, since a node's index depends on what the tree held.
        order = np.argsort(first)
        rows = np.argsort(order)[group][parameters.rows]
        shape = (len(first), padded_width(len(parameters.mixing)))
        slopes = sparse.csr_array((parameters.slopes, (rows, parameters.clusters)), shape)
        self._miner.load(nodes := twins[first[order]])
        return nodes, slopes.tobsr((1, QUAD)), parameters.offsets


def _add_bound_terms(shard: Shard, sizes: np.ndarray, graphs: int) -> None:
    posteriors = shard.values[_POSTERIORS]
    shard.values[_WITH_BOUND_TERMS] = mixture.with_bound_terms(posteriors, sizes, graphs)


def _log_ratios(
    shard: Shard, nodes: np.ndarray, slopes: sparse.bsr_array, offsets: np.ndarray
) -> np.ndarray:
    return shard.sum_by_graph(nodes, slopes)[:, : len(offsets)] + offsets


def _expect(
    shard: Shard,
    nodes: np.ndarray,
    slopes: sparse.bsr_array,
    offsets: np.ndarray,
    mixing: np.ndarray,
) -> tuple[np.ndarray, float]:
    posteriors, likelihood = mixture.posteriors_of(
        _log_ratios(shard, nodes, slopes, offsets), mixing, shard.values[_KNOWN]
    )
    shard.values[_POSTERIORS] = mixture.in_units(posteriors)
    return shard.values[_POSTERIORS].sum(axis=0), likelihood
