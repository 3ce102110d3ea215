"""The weighted search and EM, against a full scan and dense formulas."""

import random
from itertools import groupby, pairwise

import numpy as np
import pytest
from dense_mixture import e_step, m_step
from planted import planted_graphs, random_graph
from running import query
from scipy.special import logit

import graphstore
from graphstore.analysis.fit.design import random_stream
from graphstore.analysis.fit.options import FitOptions
from graphstore.analysis.fit.tree_evidence import TreeEvidence
from graphstore.analysis.resources import Resources
from graphstore.analysis.stored_tree import open_tree
from graphstore.mining.records import Limits
from graphstore.mining.search import Budget
from graphstore.models import mixture

pytestmark = pytest.mark.filterwarnings("ignore::graphstore.GraphstoreWarning")


def small_graphs(seed, count=14):
    rng = random.Random(seed)
    return [random_graph(rng, rng.randint(3, 6), rng.randint(0, 2)) for _ in range(count)]


def all_subgraphs(graphs):
    """The codes of all patterns, and a dense matrix of their occurrences, from a store apart."""
    with graphstore.open(":memory:") as store:
        dataset = store.add_dataset("all", graphs)
        patterns = dataset.mine(1).patterns()
        presence = np.array([np.isin(dataset.graph_ids, p.graph_ids()) for p in patterns]).T
    varies = ~presence.all(axis=0)
    return np.array([p.code for p in patterns])[varies], presence[:, varies].astype(float)


@pytest.mark.parametrize("seed", range(8))
def test_the_weighted_search_finds_the_active_set_of_a_full_scan(seed):
    graphs, rng = small_graphs(seed), np.random.default_rng(seed)
    codes, presence = all_subgraphs(graphs)
    sharp = rng.dirichlet(np.full(2 + seed % 3, 0.3), len(graphs))
    hard = np.eye(2)[np.arange(len(graphs)) % 2]  # with which many patterns tie at the threshold
    for posteriors, lambda_ in [(sharp, 0.03), (sharp, 0.07), (hard, 1 / 14), (hard, 0.5 / 14)]:
        active = (m_step(presence, posteriors, lambda_) != presence.mean(axis=0)).any(axis=0)
        with graphstore.open(":memory:") as store:
            row, floor = store.add_dataset("d", graphs)._row, mixture.support_floor(lambda_, 14)
            with open_tree(store._database, row, floor, Resources(1)) as tree:
                evidence = TreeEvidence(tree.miner, Limits(), Budget(10**9))
                evidence.hold(posteriors)
                found = evidence.search(lambda_).patterns
                with store._database.writing() as connection:
                    tree.save(connection)
                listed = [store.pattern(id_).code for id_ in tree.ids_of(found)]
        assert sorted(listed) == sorted(codes[active])
        assert len(tree.miner.tree) < len(codes) or floor == 1


@pytest.mark.parametrize("seed", range(5))
def test_the_published_method_equals_dense_em_over_all_subgraphs(seed, tmp_path):
    graphs, path, lambda_, count = small_graphs(seed), tmp_path / "s.db", 0.04, 2 + seed % 2
    codes, presence = all_subgraphs(graphs)
    with graphstore.open(path) as store:
        run = store.add_dataset("d", graphs).fit(
            count, preset="paper", lambda_=lambda_, starts=1, seed=seed, max_iterations=4
        )
        steps, found = run.iterations(), run.posteriors()
    partition = random_stream(FitOptions(seed=seed), 0).permutation(len(graphs)) % count
    posteriors = np.eye(count)[partition]
    for step in steps:
        frequencies = m_step(presence, posteriors, lambda_)
        posteriors, _, objective = e_step(presence, frequencies, np.ones(count) / count, lambda_)
        assert step.objective == pytest.approx(objective, abs=1e-7)
    order = [np.abs(posteriors - column[:, None]).sum(axis=0).argmin() for column in found.T]
    assert found == pytest.approx(posteriors[:, order], abs=1e-6)
    moved = np.argwhere(frequencies[order] != presence.mean(axis=0))
    expected = {(codes[k], cluster): logit(frequencies[order][cluster, k]) for cluster, k in moved}
    rows = query(
        path, "SELECT code, cluster, theta FROM v_parameters JOIN v_tree USING (pattern_id)"
    )
    assert expected
    assert {(code, cluster): theta for code, cluster, theta in rows} == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize("known", [None, {"g0": "x", "g1": "x", "g2": "y"}])
def test_the_default_objective_is_the_weighted_formula(known, tmp_path):
    path = tmp_path / "s.db"
    with graphstore.open(path) as store:
        dataset = store.add_dataset("d", planted_graphs(3, 12, background=6, motif=3))
        run = dataset.fit(3, max_edges=4, known=known, tolerance=1e-12, max_iterations=1000)
        voters = [pattern for pattern in run.patterns() if pattern.weight]
        presence = np.array([np.isin(dataset.graph_ids, p.graph_ids()) for p in voters], float).T
        posteriors, clusters = run.posteriors(), run.clusters()
        lambda_, objective = run.options["lambda_"], run.objective
    allowed = np.ones(posteriors.shape, bool)
    for name, class_name in (known or {}).items():
        allowed[int(name[1:])] = [cluster.class_name == class_name for cluster in clusters]
    # At convergence the parameters are those that the posteriors give.
    frequencies, weights = m_step(presence, posteriors, lambda_), [p.weight for p in voters]
    dense = e_step(
        presence, frequencies, posteriors.mean(axis=0), lambda_, np.array(weights), allowed
    )
    stored = query(path, "SELECT log_ratio FROM v_posteriors ORDER BY graph_id, cluster")
    assert dense[0] == pytest.approx(posteriors, abs=1e-4)
    assert dense[1].ravel() == pytest.approx(np.ravel(stored), abs=1e-3)
    assert dense[2] == pytest.approx(objective, abs=1e-6)


@pytest.mark.parametrize(
    "options",
    [{}, {"preset": "paper", "lambda_": 0.02}, {"init": "random"}, {"known": {"1": "a", "2": "b"}}],
)
def test_the_objective_never_falls_within_a_start(options):
    with graphstore.open(":memory:") as store:
        dataset = store.add_dataset("d", small_graphs(0, 150))
        steps = dataset.fit(4, max_edges=4, tolerance=1e-10, **options).iterations()
    starts = [[s.objective for s in start] for _, start in groupby(steps, lambda s: s.start)]
    gains = [after - before for start in starts for before, after in pairwise(start)]
    assert max(gains) > 1e-3
    assert min(gains) > -1e-9
