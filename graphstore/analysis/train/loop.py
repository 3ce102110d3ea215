"""A `train` run: EM on all graphs and then for each fold, a transaction for each iteration."""

from typing import Any

from threadpoolctl import threadpool_limits

from graphstore.analysis.iteration_log import IterationLog
from graphstore.analysis.options import as_json
from graphstore.analysis.resources import Resources
from graphstore.analysis.states import decode_state, encode_state
from graphstore.analysis.stored_tree import open_tree
from graphstore.analysis.train.classes import classes_at_start
from graphstore.analysis.train.options import TrainOptions
from graphstore.analysis.train.problem import Features, TrainProblem, with_size_limit
from graphstore.analysis.train.results import Fitted, save_results
from graphstore.models.latent import model
from graphstore.models.latent.model import State
from graphstore.models.latent.starts import supervised_start
from graphstore.storage import runs
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow, StartRow


def carry_out(database: Database, run: RunRow, resources: Resources) -> None:
    options, classes = TrainOptions(**run.options), classes_at_start(database, run)
    log = IterationLog(run)
    with (
        open_tree(database, run.dataset, options.min_support, resources) as tree,
        threadpool_limits(1),
    ):
        problem = TrainProblem(tree, with_size_limit(options, tree), classes)
        loop, fits = _Loop(run, problem, log), []
        for number in range(1 + options.folds):
            resources.report("Training", number, 1 + options.folds)
            fits.append(loop.finish_start(number))
        resources.report("Describing the latent classes")
        save_results(run, problem, fits)


class _Loop:
    def __init__(self, run: RunRow, problem: TrainProblem, log: IterationLog) -> None:
        self._problem, self._log = problem, log
        self._options, self._tree = problem.options, problem.tree
        with self._tree.database.writing() as connection:
            runs.update_run(connection, run, options=as_json(self._options))
            self._starts = runs.read_starts(connection, run)

    def finish_start(self, number: int) -> Fitted:
        """Iterate until the start converges or reaches the limit, from where it stands."""
        fitted = self._restored(self._starts[number]) if number in self._starts else None
        if fitted and fitted.start.is_over(self._options.max_iterations):
            return fitted
        graphs = self._problem.training_graphs(number)
        features = fitted.features if fitted else self._problem.features_of(graphs)
        matrix, labels = (
            self._problem.matrix(features, graphs),
            self._problem.classes.labels[graphs],
        )
        task = model.supervised_problem(matrix, labels, penalty=self._options.lambda_)
        if fitted is None:
            count = min(self._options.latent_classes, len(graphs))
            memberships = supervised_start(matrix, labels, count, self._problem.random(number))
            fitted = self._commit(number, features, model.first_state(task, memberships))
        while not fitted.start.is_over(self._options.max_iterations):
            fitted = self._commit(number, features, model.em_step(task, fitted.state))
        return fitted

    def _restored(self, start: StartRow) -> Fitted:
        arrays: dict[str, Any] = decode_state(start.state)
        features = Features(self._tree.nodes_of(arrays.pop("patterns")), arrays.pop("scales"))
        state = State(**{name: array[()] for name, array in arrays.items()})
        return Fitted(start, features, state)

    def _commit(self, number: int, features: Features, state: State) -> Fitted:
        small_gain = self._options.tolerance * abs(state.objective)
        with self._tree.database.writing() as connection:
            self._tree.save(connection)
            stored = features._replace(patterns=self._tree.ids_of(features.patterns))
            start = StartRow(
                start=number,
                kind="fold" if number else "relaxation",
                graphs=len(self._problem.training_graphs(number)),
                iterations=int(state.iteration) + 1,
                objective=state.objective,
                converged=bool(state.iteration and state.gain <= small_gain),
                state=encode_state(stored._asdict() | vars(state)),
            )
            self._log.record(connection, self._tree, start, len(features.patterns))
        return Fitted(start, features, state)
