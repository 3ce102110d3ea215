"""What to tell a user whose fit ended badly."""

from dataclasses import replace

import numpy as np

from graphstore.analysis.fit import starts as fit_starts
from graphstore.analysis.fit.design import limits_of, make_design
from graphstore.analysis.fit.options import default_lambda
from graphstore.analysis.fit.problem import FitProblem
from graphstore.analysis.stored_tree import StoredTree, open_tree
from graphstore.errors import LimitError
from graphstore.mining.search import Budget, levels
from graphstore.models import mixture
from graphstore.models.mixture import Parameters
from graphstore.storage.runs import StartRow

_TRIALS = 6
_TRIAL_ITERATIONS = 30


def warnings_about(problem: FitProblem, parameters: Parameters, start: StartRow) -> list[str]:
    options, warnings = problem.options, []
    if not start.converged:
        warnings.append(
            f"The fit stopped at {start.iterations} iterations without converging. "
            "Go on with `graphstore resume` and a larger --max-iterations."
        )
    remaining = np.count_nonzero(parameters.mixing)
    if options.series:
        if not len(parameters.patterns):
            warnings.append("No series was found. A smaller --min-cluster-size may find some.")
    elif not len(parameters.patterns) and problem.clusters > 1:
        advice = _advice(problem)
        warnings.append(f"No pattern is active, so nothing tells the clusters apart. {advice}")
    elif options.min_cluster_size and remaining < problem.clusters:
        warnings.append(
            f"Only {remaining} of {problem.clusters} clusters reach --min-cluster-size "
            f"{options.min_cluster_size}. The others were dissolved."
        )
    return warnings


def _advice(problem: FitProblem) -> str:
    """Try smaller lambdas in earnest, until one ends with active patterns."""
    options, dataset = problem.options, problem.tree.dataset
    usual = default_lambda(problem.clusters, dataset.graphs, options.as_published)
    lambda_ = min(options.lambda_, 4 * usual)
    try:
        for _ in range(_TRIALS):
            lambda_ = float(f"{lambda_ / 4:.1g}")
            floor = mixture.support_floor(lambda_, dataset.graphs)
            with open_tree(problem.tree.database, dataset, floor, problem.tree.resources) as tree:
                if varies := _some_pattern_varies(problem, tree):
                    if _ends_active(problem, tree, lambda_):
                        return f"With --lambda {lambda_:g}, some are."
                elif floor == 1:
                    break
    except LimitError:
        varies = True
    if varies:
        return "No smaller --lambda that was tried did better; try another --init."
    return (
        "No pattern within the size limit varies from graph to graph. Give the graphs labels "
        "(import them with --vertex-label degree), or raise --max-edges."
    )


def _some_pattern_varies(problem: FitProblem, tree: StoredTree) -> bool:
    found = levels(tree.miner, limits_of(problem.options), Budget(problem.options.max_work))
    return any((tree.miner.tree.nodes["support"][each] < tree.miner.graphs).any() for each in found)


def _ends_active(problem: FitProblem, tree: StoredTree, lambda_: float) -> bool:
    options = replace(problem.options, lambda_=lambda_)
    design = make_design(tree, options, problem.given)
    trial = FitProblem(tree, options, problem.given, design)
    kind = str(fit_starts.next_kind(trial, []))
    fit_starts.begin(trial, kind, [])
    evidence, before = fit_starts.evidence_for(trial, kind), -float("inf")
    for _ in range(_TRIAL_ITERATIONS):
        parameters, objective = mixture.em_step(evidence, lambda_, not options.as_published)
        if objective - before <= options.tolerance * max(1, abs(objective)):
            break
        before = objective
    return bool(len(parameters.patterns))
