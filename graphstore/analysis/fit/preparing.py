"""Settling a fit's last options and its design, once: a resumed fit reads both from the store."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module

from threadpoolctl import threadpool_limits

from graphstore.analysis.fit.choosing import choose_clusters
from graphstore.analysis.fit.design import Design, make_design, with_size_limit
from graphstore.analysis.fit.options import AUTO, FitOptions
from graphstore.analysis.fit.problem import FitProblem
from graphstore.analysis.fit.request import DESIGN, Given
from graphstore.analysis.fit.series import series_lambda
from graphstore.analysis.options import as_json
from graphstore.analysis.resources import Resources
from graphstore.analysis.states import decode_state, encode_state
from graphstore.analysis.stored_tree import StoredTree, open_tree
from graphstore.models.mixture import support_floor
from graphstore.storage import runs
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow


@contextmanager
def open_problem(database: Database, run: RunRow, resources: Resources) -> Iterator[FitProblem]:
    options, graphs = FitOptions(**run.options), run.dataset.graphs
    with database.reading() as connection:
        given, stored = Given.of(connection, run), runs.read_arrays(connection, run, DESIGN)
    if options.init not in (AUTO, "random", None) or options.min_cluster_size or options.series:
        import_module("sklearn.cluster")  # a limit on threads binds only the libraries loaded
    with threadpool_limits(1):
        if options.clusters == AUTO:
            options = choose_clusters(database, run, given, resources)
        if options.lambda_ is None:
            options = replace(options, lambda_=series_lambda(graphs, options.min_cluster_size))
        floor = support_floor(options.lambda_, graphs)
        with open_tree(database, run.dataset, floor, resources) as tree:
            if stored is None:
                options = with_size_limit(options, tree.miner, run.dataset.edges)
                resources.report("Choosing the starts")
                design = make_design(tree, options, given)
                _save(run, tree, options, design)
            else:
                design = Design(**decode_state(stored))
                design = design._replace(patterns=tree.nodes_of(design.patterns))
            yield FitProblem(tree, options, given, design)


def _save(run: RunRow, tree: StoredTree, options: FitOptions, design: Design) -> None:
    with tree.database.writing() as connection:
        tree.save(connection)
        by_id = design._replace(patterns=tree.ids_of(design.patterns))
        runs.write_arrays(connection, run, DESIGN, encode_state(by_id._asdict()))
        runs.update_run(connection, run, options=as_json(options))
