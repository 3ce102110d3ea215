"""The winning start of a fit, as rows."""

import numpy as np

from graphstore.analysis.clustering import Clustering, cluster_order, save_clustering
from graphstore.analysis.fit.problem import FitProblem
from graphstore.analysis.fit.stability import save_partitions
from graphstore.analysis.fit.starts import Outcome, partition_on_sample, posteriors_on_all
from graphstore.models import mixture
from graphstore.models.mixture import Parameters
from graphstore.storage import runs
from graphstore.storage.runs import RunRow, StartRow

_LEFTOVERS = 0  # the cluster of the graphs in no series
_NO_STRUCTURE = "--clusters auto sees no structure: shuffled graphs cluster about as well as these."


def save_results(
    run: RunRow, problem: FitProblem, outcomes: list[Outcome], start: StartRow, warnings: list[str]
) -> None:
    voting, tree = outcomes[start.start].parameters, problem.tree
    parameters, clustering, order = _clustering(problem, voting)
    first_starts = outcomes[: len(problem.design.partitions)]
    partitions = [partition_on_sample(problem, outcome) for outcome in first_starts]
    with save_clustering(run, tree, clustering) as connection:
        number_of = np.zeros(problem.clusters, int)
        number_of[order] = np.arange(len(order))
        entries = {
            "pattern_id": tree.ids_of(parameters.patterns)[parameters.rows],
            "cluster": number_of[parameters.clusters],
            "eta": parameters.eta,
            "eta0": parameters.eta0[parameters.rows],
            "theta": parameters.theta,
            "theta0": parameters.theta0,
        }
        runs.insert_results(connection, run, {"parameters": entries})
        if problem.options.series and _LEFTOVERS in order:
            runs.update_cluster(connection, run, int(number_of[_LEFTOVERS]), diffuse=1)
        save_partitions(connection, run, problem.design.sample, partitions)
        runs.credit_nodes(connection, run, start, tree.take_created())
        summary = runs.find_run(connection, run.name).summary
        summary |= {"voting_patterns": len(voting.patterns)}
        summary["warnings"] = [_NO_STRUCTURE] * (not summary.get("structure", True)) + warnings
        runs.update_run(
            connection,
            run,
            converged=bool(start.converged),
            objective=start.objective,
            winning_start=start.start,
            summary=summary,
        )


def _clustering(
    problem: FitProblem, voting: Parameters
) -> tuple[Parameters, Clustering, np.ndarray]:
    """All the parameters, the result, and the model's number for each cluster of the result."""
    evidence, options = problem.on_all, problem.options
    posteriors, log_ratios = posteriors_on_all(problem, voting)
    evidence.hold(posteriors)
    parameters = voting if options.as_published else _with_explanations(problem, voting)
    supports = problem.tree.miner.tree.nodes["support"][parameters.patterns]
    sums, order = evidence.sums(parameters.patterns), cluster_order(posteriors)
    if options.series or options.min_cluster_size:
        order = order[voting.mixing[order] > 0]
    clustering = Clustering(
        posteriors=posteriors[:, order],
        log_ratios=log_ratios[:, order],
        patterns=parameters.patterns,
        pattern_columns={
            "score": mixture.scores(supports, sums, evidence.sizes, evidence.graphs),
            "weight": parameters.weights,
        },
        cluster_columns={
            "mixing_weight": parameters.mixing[order],
            "name": _words(problem.given.names, order),
            "class": _words(problem.given.classes, order),
        },
    )
    return parameters, clustering, order


def _words(words: np.ndarray, order: np.ndarray) -> list[str | None]:
    return [str(words[number]) or None if number < len(words) else None for number in order]


def _with_explanations(problem: FitProblem, voting: Parameters) -> Parameters:
    """Add, with weight 0, the other patterns that the final posteriors would make active."""
    if not len(voting.patterns):
        return voting
    found = problem.on_all.search(problem.options.lambda_)
    silent = ~np.isin(found.patterns, problem.design.patterns)
    found = found._replace(
        patterns=found.patterns[silent],
        weights=np.zeros(silent.sum()),
        supports=found.supports[silent],
        sums=found.sums[silent],
    )
    extra = mixture.maximise(found, problem.options.lambda_, learn_mixing=True)
    extra = extra._replace(rows=extra.rows + len(voting.patterns))
    joined = Parameters(*(np.concatenate(pair) for pair in zip(voting, extra, strict=True)))
    return joined._replace(mixing=voting.mixing)
