"""A trained model as rows, with the held-out figures of its folds."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from graphstore.analysis.clustering import Clustering, cluster_order, save_clustering
from graphstore.analysis.linear_model import LinearModel
from graphstore.analysis.train.problem import Features, TrainProblem
from graphstore.analysis.train.stored_model import ClassModel, save_model
from graphstore.models.latent.model import State, class_probabilities
from graphstore.models.latent.validation import held_out_figures
from graphstore.storage import runs
from graphstore.storage.runs import RunRow, StartRow

_GRAPHS_AT_ONCE = 20_000


class Fitted(NamedTuple):
    """Where one start stands."""

    start: StartRow
    features: Features
    state: State


def save_results(run: RunRow, problem: TrainProblem, fits: list[Fitted]) -> None:
    """A graph's latent class follows from its patterns alone, as that of a new graph does."""
    start, features, state = fits[0]
    scores = _scores(problem, fits[0])
    posteriors = special.softmax(scores, axis=1)
    order = cluster_order(posteriors)
    scores, posteriors = scores[:, order], posteriors[:, order]
    linear = _linear_model(problem, fits[0], order)
    classes = ClassModel(problem.classes.names, state.alpha[order])
    average = scores[problem.training_graphs(0)].mean(axis=0)
    clustering = Clustering(
        posteriors=posteriors,
        log_ratios=scores - average,
        patterns=features.patterns,
        pattern_columns={
            "score": np.ptp(linear.present - linear.absent, axis=1),
            "weight": features.scales**2,
        },
        cluster_columns={
            "class": classes.likeliest(np.eye(len(order)))[0],
            "mixing_weight": posteriors.mean(axis=0),
        },
    )
    summary = _summary(problem, fits, posteriors.argmax(axis=1), classes)
    with save_clustering(run, problem.tree, clustering) as connection:
        save_model(connection, run, linear, classes)
        runs.credit_nodes(connection, run, start, problem.tree.take_created())
        runs.update_run(
            connection,
            run,
            converged=all(fit.start.converged for fit in fits),
            objective=start.objective,
            winning_start=start.start,
            summary=summary,
        )


def _scores(problem: TrainProblem, fit: Fitted) -> np.ndarray:
    """W'x + b, for every graph of the dataset."""
    graphs = np.arange(problem.tree.dataset.graphs)
    parts = np.split(graphs, graphs[_GRAPHS_AT_ONCE::_GRAPHS_AT_ONCE])
    products = [problem.matrix(fit.features, part) @ fit.state.weights for part in parts]
    return np.vstack(products) + fit.state.intercepts


def _linear_model(problem: TrainProblem, fit: Fitted, order: np.ndarray) -> LinearModel:
    """The same scores, less those of the average training graph."""
    patterns, graphs = fit.features.patterns, problem.training_graphs(0)
    frequency = problem.tree.miner.presence(patterns, graphs).sum(axis=0)[:, None] / len(graphs)
    slopes = fit.features.scales[:, None] * fit.state.weights[:, order]
    average = (frequency * slopes).sum(axis=0) + fit.state.intercepts[order]
    return LinearModel(
        pattern_ids=problem.tree.ids_of(patterns),
        present=(1 - frequency) * slopes,
        absent=-frequency * slopes,
        log_prior=special.log_softmax(average),
    )


def _summary(
    problem: TrainProblem, fits: list[Fitted], members: np.ndarray, classes: ClassModel
) -> dict[str, Any]:
    return {
        "training_graphs": fits[0].start.graphs,
        "graphs_without_class": int(np.sum(problem.classes.labels < 0)),
        "min_support": problem.options.min_support,
        "max_edges": problem.options.max_edges,
        "folds": problem.options.folds,
        **_held_out(problem, fits[1:]),
        "latent_classes": _latent_classes(problem.classes.labels, members, classes),
        "warnings": _warnings(problem, fits),
    }


def _held_out(problem: TrainProblem, folds: list[Fitted]) -> dict[str, Any]:
    if not folds:
        return {}
    graphs = [problem.held_out_graphs(fold.start.start) for fold in folds]
    probabilities = [
        class_probabilities(problem.matrix(fold.features, part), fold.state)
        for fold, part in zip(folds, graphs, strict=True)
    ]
    labels = problem.classes.labels[np.concatenate(graphs)]
    return held_out_figures(labels, np.vstack(probabilities), problem.classes.names.tolist())


def _latent_classes(
    labels: np.ndarray, members: np.ndarray, classes: ClassModel
) -> list[dict[str, Any]]:
    """How many of each one's members are of its class, of another, or of none."""
    rows = []
    for cluster, label in enumerate(classes.alpha.argmax(axis=1)):
        inside = labels[members == cluster]
        same, unknown = int(np.sum(inside == label)), int(np.sum(inside < 0))
        counts = {"of_class": same, "of_others": len(inside) - same - unknown, "of_none": unknown}
        rows.append({"cluster": cluster, "class": str(classes.names[label])} | counts)
    return rows


def _warnings(problem: TrainProblem, fits: list[Fitted]) -> list[str]:
    warnings = []
    if not all(fit.start.converged for fit in fits):
        warnings.append(
            f"Training stopped at {problem.options.max_iterations} iterations without converging. "
            "Go on with `graphstore resume` and a larger --max-iterations."
        )
    if not len(fits[0].features.patterns):
        warnings.append(
            "No frequent pattern varies from graph to graph, so the model knows only how common "
            "each class is. Lower --min-support, raise --max-edges, or give the graphs labels "
            "(import them with --vertex-label degree)."
        )
    names, labels = problem.classes.names, problem.classes.labels
    if alone := names[np.bincount(labels[labels >= 0]) == 1].tolist():
        listed = ", ".join(map(repr, alone[:5])) + ", ..." * (len(alone) > 5)
        warnings.append(f"A class of one graph is trained on but never held out: {listed}.")
    return warnings
