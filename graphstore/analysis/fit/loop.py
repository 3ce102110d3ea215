"""A `fit` run: EM from each start, a transaction for each iteration. Resuming is the same loop."""

import math
from dataclasses import replace

from graphstore.analysis.fit import starts as fit_starts
from graphstore.analysis.fit.advice import warnings_about
from graphstore.analysis.fit.preparing import open_problem
from graphstore.analysis.fit.problem import FitProblem
from graphstore.analysis.fit.results import save_results
from graphstore.analysis.fit.starts import Outcome
from graphstore.analysis.iteration_log import IterationLog
from graphstore.analysis.resources import Resources
from graphstore.analysis.states import decode_state, encode_state
from graphstore.models import mixture
from graphstore.models.mixture import Parameters
from graphstore.storage import runs
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow, StartRow


def carry_out(database: Database, run: RunRow, resources: Resources) -> None:
    log = IterationLog(run)
    with open_problem(database, run, resources) as problem:
        loop = _Loop(run, problem, log)
        outcomes: list[Outcome] = []
        while kind := fit_starts.next_kind(problem, outcomes):
            resources.report("Fitting", len(outcomes), len(problem.design.partitions) + 1)
            outcomes.append(loop.finish_start(kind, outcomes))
        start = loop.starts[fit_starts.winner(outcomes).start]
        resources.report("Describing the clusters")
        warnings = warnings_about(problem, outcomes[start.start].parameters, start)
        save_results(run, problem, outcomes, start, warnings)


class _Loop:
    def __init__(self, run: RunRow, problem: FitProblem, log: IterationLog) -> None:
        self._run, self._problem, self._log = run, problem, log
        self._options, self._tree = problem.options, problem.tree
        with self._tree.database.reading() as connection:
            self.starts = runs.read_starts(connection, run)

    def finish_start(self, kind: str, earlier: list[Outcome]) -> Outcome:
        """Iterate until the start converges or reaches the limit, from where it stands."""
        evidence = fit_starts.evidence_for(self._problem, kind)
        start = self.starts.get(len(earlier))
        if start is None:
            fit_starts.begin(self._problem, kind, earlier)
            start = StartRow(len(earlier), kind, evidence.graphs, 0, -math.inf, False, b"")
        else:
            parameters = self._parameters_of(start)
            if not start.is_over(self._options.max_iterations):
                evidence.expect(parameters)
        while not start.is_over(self._options.max_iterations):
            parameters, objective = mixture.em_step(
                evidence, self._options.lambda_, not self._options.as_published
            )
            start = self._commit(start, parameters, objective)
        return Outcome(start.start, kind, parameters, start.objective)

    def _parameters_of(self, start: StartRow) -> Parameters:
        parameters = Parameters(**decode_state(start.state))
        return parameters._replace(patterns=self._tree.nodes_of(parameters.patterns))

    def _commit(self, before: StartRow, parameters: Parameters, objective: float) -> StartRow:
        gain = objective - before.objective
        with self._tree.database.writing() as connection:
            self._tree.save(connection)
            stored = parameters._replace(patterns=self._tree.ids_of(parameters.patterns))
            start = self.starts[before.start] = replace(
                before,
                iterations=before.iterations + 1,
                objective=objective,
                converged=gain <= self._options.tolerance * max(1, abs(objective)),
                state=encode_state(stored._asdict()),
            )
            if outdated := self._drop_derived_after(start):
                runs.delete_starts(connection, self._run, outdated)
            self._log.record(connection, self._tree, start, len(parameters.patterns))
        return start

    def _drop_derived_after(self, start: StartRow) -> list[int]:
        """A raised limit lets an earlier start go on, which outdates those made from it."""
        outdated = [
            later.start
            for later in self.starts.values()
            if later.start > start.start and later.kind in fit_starts.DERIVED
        ]
        for number in outdated:
            del self.starts[number]
        return outdated
