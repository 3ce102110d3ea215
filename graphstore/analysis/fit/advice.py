"""What to tell a user whose fit ended badly."""

from dataclasses import replace

from graphstore.analysis.fit import starts as fit_starts
from graphstore.analysis.fit.options import default_lambda
from graphstore.analysis.fit.problem import FitProblem
from graphstore.analysis.resources import Resources
from graphstore.analysis.stored_tree import open_tree
from graphstore.errors import LimitError
from graphstore.mining.search import levels
from graphstore.models import mixture
from graphstore.models.mixture import Parameters
from graphstore.storage.runs import StartRow

_TRIALS = 6
_TRIAL_ITERATIONS = 30


def warnings_about(
    problem: FitProblem, parameters: Parameters, start: StartRow, resources: Resources
) -> list[str]:
    warnings = []
    if not start.converged:
        warnings.append(
            f"The fit stopped at {start.iterations} iterations without converging. "
            "Go on with `graphstore resume` and a larger --max-iterations."
        )
    if not len(parameters.patterns) and problem.options.clusters > 1:
        advice = _advice(problem, resources)
        warnings.append(f"No pattern is active, so all graphs are in one cluster. {advice}")
    return warnings


def _advice(problem: FitProblem, resources: Resources) -> str:
    """Try smaller lambdas in earnest, until one ends with active patterns."""
    options, dataset = problem.options, problem.tree.dataset
    lambda_ = min(options.lambda_, 4 * default_lambda(options.clusters, dataset.graphs))
    try:
        for _ in range(_TRIALS):
            lambda_ = float(f"{lambda_ / 4:.1g}")
            floor = mixture.support_floor(lambda_, dataset.graphs)
            with open_tree(problem.tree.database, dataset, floor, resources) as tree:
                trial = FitProblem(tree, replace(options, lambda_=lambda_))
                if varies := _some_pattern_varies(trial):
                    if _ends_active(trial):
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


def _some_pattern_varies(problem: FitProblem) -> bool:
    miner = problem.tree.miner
    return any(
        (miner.tree.nodes["support"][level] < miner.graphs).any()
        for level in levels(miner, problem.limits, problem.budget)
    )


def _ends_active(problem: FitProblem) -> bool:
    kind, options = fit_starts.schedule(problem)[0], problem.options
    fit_starts.begin(problem, kind, [])
    evidence, before = fit_starts.evidence_for(problem, kind), -float("inf")
    for _ in range(_TRIAL_ITERATIONS):
        parameters, objective = mixture.em_step(evidence, options.lambda_, not options.as_published)
        if objective - before <= options.tolerance * max(1, abs(objective)):
            break
        before = objective
    return bool(len(parameters.patterns))
