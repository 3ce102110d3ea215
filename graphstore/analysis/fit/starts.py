"""Which starts a fit makes, where each begins, and which one wins."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphstore.analysis.fit.design import random_stream
from graphstore.analysis.fit.options import AUTO
from graphstore.analysis.fit.problem import FitProblem
from graphstore.models import mixture
from graphstore.models.mixture import Evidence, Parameters
from graphstore.models.starts import split_largest

# These begin where the winner so far ended, and take its place.
RESEEDED, DISSOLVED, ALL_GRAPHS = DERIVED = ("reseeded", "dissolved", "all-graphs")
_RESEEDINGS = 3
_TIE = 1e-9


class Outcome(NamedTuple):
    start: int
    kind: str
    parameters: Parameters
    objective: float


def next_kind(problem: FitProblem, earlier: Sequence[Outcome]) -> str | None:
    """The kind of the next start, or None when the fit is over."""
    options = problem.options
    if len(earlier) < len(problem.design.partitions):
        if options.series or options.warm_start:
            return "series" if options.series else "warm"
        return "consensus" if options.init == AUTO else str(options.init)
    if evidence_for(problem, earlier[-1].kind).graphs < problem.tree.dataset.graphs:
        return ALL_GRAPHS
    if not options.min_cluster_size or not len(_too_small(problem, winner(earlier))):
        return None
    reseedings = sum(outcome.kind == RESEEDED for outcome in earlier)
    return RESEEDED if reseedings < _RESEEDINGS and not options.series else DISSOLVED


def evidence_for(problem: FitProblem, kind: str) -> Evidence:
    """Starts race on the sample. A lone one needs no race, unless the graphs are very many."""
    design = problem.design
    alone = len(design.partitions) == 1 and problem.tree.dataset.graphs < 5 * len(design.sample)
    if problem.options.as_published or kind in DERIVED or alone:
        return problem.on_all
    return problem.on_sample


def begin(problem: FitProblem, kind: str, earlier: Sequence[Outcome]) -> None:
    """Give the start's evidence its first posteriors."""
    evidence, one_hot = evidence_for(problem, kind), np.eye(problem.clusters)
    rng = random_stream(problem.options, len(earlier))
    if kind in (ALL_GRAPHS, DISSOLVED):
        best = winner(earlier)
        small = _too_small(problem, best) if kind == DISSOLVED else np.empty(0, int)
        # The smaller half goes first, since its members may bring the others up to size.
        evidence.expect(_without(best.parameters, small[: (len(small) + 1) // 2]))
        return
    if kind == RESEEDED:
        partition = _reseeded(problem, winner(earlier), rng)
    elif kind == "random" and problem.known is None:
        partition = rng.permutation(evidence.graphs) % problem.clusters
    else:
        partition = problem.design.partitions[len(earlier)]
    rows = np.flatnonzero(partition >= 0)
    if len(rows) == evidence.graphs:
        evidence.hold(one_hot[partition])
    else:  # a step on the graphs that the partition has carries it over to the others
        part = problem.on_part(rows)
        part.hold(one_hot[partition[rows]])
        evidence.expect(mixture.em_step(part, problem.options.lambda_, learn_mixing=True)[0])


def winner(outcomes: Sequence[Outcome]) -> Outcome:
    if outcomes[-1].kind in DERIVED:
        return outcomes[-1]
    best = max(outcome.objective for outcome in outcomes)
    return next(o for o in outcomes if o.objective >= best - _TIE * max(1, abs(best)))


def posteriors_on_all(problem: FitProblem, parameters: Parameters) -> tuple[np.ndarray, np.ndarray]:
    """The posteriors and the log ratios of all graphs."""
    log_ratios = problem.on_all.log_ratios(parameters)
    return mixture.posteriors_of(log_ratios, parameters.mixing, problem.known)[0], log_ratios


def partition_on_sample(problem: FitProblem, outcome: Outcome) -> np.ndarray:
    evidence, sample = evidence_for(problem, outcome.kind), problem.design.sample
    log_ratios = evidence.log_ratios(outcome.parameters)
    log_ratios = log_ratios[sample] if evidence is problem.on_all else log_ratios
    known = None if problem.known is None else problem.known[sample]
    return mixture.posteriors_of(log_ratios, outcome.parameters.mixing, known)[0].argmax(axis=1)


def _too_small(problem: FitProblem, outcome: Outcome) -> np.ndarray:
    """Clusters under the least size, smallest first. The largest, classes and leftovers stay."""
    members = posteriors_on_all(problem, outcome.parameters)[0].argmax(axis=1)
    sizes = np.bincount(members, minlength=problem.clusters)
    small = (sizes < (problem.options.min_cluster_size or 0)) & (outcome.parameters.mixing > 0)
    small[: len(problem.given.classes) + problem.options.series] = small[sizes.argmax()] = False
    return np.flatnonzero(small)[np.argsort(sizes[small], kind="stable")]


def _reseeded(problem: FitProblem, outcome: Outcome, rng: np.random.Generator) -> np.ndarray:
    """Each small cluster gives up its members, and takes a part of the largest."""
    small, design = _too_small(problem, outcome), problem.design
    remaining = outcome._replace(parameters=_without(outcome.parameters, small))
    partition = partition_on_sample(problem, remaining)
    return split_largest(problem.presence, design.weights, partition, small, rng)


def _without(parameters: Parameters, clusters: np.ndarray) -> Parameters:
    mixing = parameters.mixing.copy()
    mixing[clusters] = 0
    return parameters._replace(mixing=mixing / mixing.sum())
