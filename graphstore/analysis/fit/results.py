"""The winning start of a fit, as rows."""

import numpy as np

from graphstore.analysis.clustering import Clustering, cluster_order, save_clustering
from graphstore.analysis.fit.problem import FitProblem
from graphstore.models import mixture
from graphstore.models.mixture import Parameters
from graphstore.storage import runs
from graphstore.storage.runs import RunRow, StartRow


def save_results(
    run: RunRow, problem: FitProblem, voting: Parameters, start: StartRow, warnings: list[str]
) -> None:
    evidence, tree = problem.on_all, problem.tree
    log_ratios = evidence.log_ratios(voting)
    posteriors, _ = mixture.posteriors_of(log_ratios, voting.mixing)
    evidence.hold(posteriors)
    parameters = voting if problem.options.as_published else _with_explanations(problem, voting)
    supports = tree.miner.tree.nodes["support"][parameters.patterns]
    sums = evidence.sums(parameters.patterns)
    order = cluster_order(posteriors)
    clustering = Clustering(
        posteriors=posteriors[:, order],
        log_ratios=log_ratios[:, order],
        patterns=parameters.patterns,
        pattern_columns={
            "score": mixture.scores(supports, sums, evidence.sizes, evidence.graphs),
            "weight": parameters.weights,
        },
        cluster_columns={"mixing_weight": parameters.mixing[order]},
    )
    with save_clustering(run, tree, clustering) as connection:
        entries = {
            "pattern_id": tree.ids_of(parameters.patterns)[parameters.rows],
            "cluster": np.argsort(order)[parameters.clusters],
            "eta": parameters.eta,
            "eta0": parameters.eta0[parameters.rows],
            "theta": parameters.theta,
            "theta0": parameters.theta0,
        }
        runs.insert_results(connection, run, {"parameters": entries})
        runs.credit_nodes(connection, run, start, tree.take_created())
        runs.update_run(
            connection,
            run,
            converged=bool(start.converged),
            objective=start.objective,
            winning_start=start.start,
            summary={"voting_patterns": len(voting.patterns), "warnings": warnings},
        )


def _with_explanations(problem: FitProblem, voting: Parameters) -> Parameters:
    """Add, with weight 0, the other patterns that the final posteriors would make active."""
    if not len(voting.patterns):
        return voting
    found = problem.on_all.search(problem.options.lambda_)
    silent = ~np.isin(found.patterns, problem.sample.patterns)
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
