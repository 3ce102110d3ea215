"""Which starts a fit makes, where each begins, and which one wins."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphstore.analysis.fit.problem import SAMPLE_SIZE, FitProblem
from graphstore.models import mixture
from graphstore.models.mixture import Evidence, Parameters

# These begin where earlier starts ended, and take their place.
CONSENSUS, ALL_GRAPHS = "consensus", "all-graphs"
DERIVED = (CONSENSUS, ALL_GRAPHS)
_TIE = 1e-9


class Outcome(NamedTuple):
    start: int
    kind: str
    parameters: Parameters
    objective: float


def schedule(problem: FitProblem) -> list[str]:
    options = problem.options
    kinds = [options.init] * options.starts
    if options.init == "auto":
        kinds = ["kmeans"] * options.starts + [CONSENSUS] * (options.starts > 1)
    if not options.as_published and problem.tree.dataset.graphs > SAMPLE_SIZE:
        kinds.append(ALL_GRAPHS)
    return kinds


def evidence_for(problem: FitProblem, kind: str) -> Evidence:
    if problem.options.as_published or kind == ALL_GRAPHS:
        return problem.on_all
    return problem.on_sample


def begin(problem: FitProblem, kind: str, earlier: Sequence[Outcome]) -> None:
    """Give the start's evidence its first posteriors."""
    evidence, options = evidence_for(problem, kind), problem.options
    if kind == ALL_GRAPHS:
        evidence.expect(winner(earlier).parameters)
        return
    posteriors = np.eye(options.clusters)[_partition(problem, kind, earlier)]
    if len(posteriors) == evidence.graphs:
        evidence.hold(posteriors)
    else:  # the partition is of the sample alone, and a step there carries it over
        problem.on_sample.hold(posteriors)
        evidence.expect(mixture.em_step(problem.on_sample, options.lambda_, True)[0])


def winner(outcomes: Sequence[Outcome]) -> Outcome:
    if outcomes[-1].kind in DERIVED:
        return outcomes[-1]
    best = max(outcome.objective for outcome in outcomes)
    return next(o for o in outcomes if o.objective >= best - _TIE * max(1, abs(best)))


def _partition(problem: FitProblem, kind: str, earlier: Sequence[Outcome]) -> np.ndarray:
    rng, clusters = problem.random(len(earlier)), problem.options.clusters
    if kind == "random" or clusters == 1 or not len(problem.sample.patterns):
        return rng.permutation(evidence_for(problem, kind).graphs) % clusters
    if kind == "kmeans":
        return problem.starts.kmeans(len(earlier), rng)
    if kind == CONSENSUS:
        return problem.starts.consensus([_on_sample(problem, o) for o in earlier], rng)
    return problem.starts.relaxation(rng, published=kind == "published-relaxation")


def _on_sample(problem: FitProblem, outcome: Outcome) -> np.ndarray:
    log_ratios = evidence_for(problem, outcome.kind).log_ratios(outcome.parameters)
    if len(log_ratios) > len(problem.sample.graphs):
        log_ratios = log_ratios[problem.sample.graphs]
    return mixture.posteriors_of(log_ratios, outcome.parameters.mixing)[0]
