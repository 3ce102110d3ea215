"""The promise of the format: a store from any release opens, reads the same, and resumes.

tests/stores/make_store.py writes the stores. No figure is asked of a resumed fit, which another
platform or a better method may move: it must keep its iterations, and find the planted groups.
"""

import gzip
import hashlib
import json
from pathlib import Path

import pytest
from running import query
from small_stores import contents, digest_of, full_store, outcome_of, write_graphs

import graphstore
from graphstore.storage.versions import MIGRATIONS, REVISIONS

_STORES = Path(__file__).parent / "stores"


@pytest.fixture(params=REVISIONS)
def released(request, tmp_path):
    """The store, upgraded if need be, and what it must hold."""
    stem, path = _STORES / f"format-{request.param}", tmp_path / "study.db"
    path.write_bytes(gzip.decompress(stem.with_suffix(".db.gz").read_bytes()))
    graphstore.upgrade(path)
    with graphstore.open(path) as store:
        yield store, json.loads(stem.with_suffix(".json").read_text())


def test_it_is_sound_and_its_views_read_as_they_did(released):
    store, expected = released
    assert store.check() == []
    assert {run.name: run.status for run in store.runs()} == expected["statuses"]
    for view, then in expected["views"].items():
        assert digest_of(store.path, view, then["columns"]) == then["digest"], view


def assert_placed_as_stored(run, graphs):
    for now, then in zip(run.predict(graphs), run.assignments(), strict=True):
        assert now.cluster == then.cluster
        assert (now.posterior, now.typicality) == pytest.approx((then.posterior, then.typicality))


@pytest.mark.filterwarnings("ignore:Run .train. was trained on the classes")
@pytest.mark.parametrize("name", ["fit", "train", "paper", "auto", "series", "warm"])
def test_its_models_place_and_explain_their_graphs_as_they_did(released, name, tmp_path):
    run = released[0].run(name)
    assert_placed_as_stored(run, list(run.dataset.graphs()))
    first = run.assignments()[0]
    assert run.explain(first.graph_id).cluster == first.cluster
    assert run.evaluate().graphs == len(run.dataset)


@pytest.mark.filterwarnings("ignore::graphstore.GraphstoreWarning")
def test_new_files_are_labelled_as_its_graphs_were(released, tmp_path):
    store, expected = released
    for name, text in expected["inputs"].items():
        (path := tmp_path / name).write_text(text)
        assert_placed_as_stored(store.run(path.stem), path)


def test_a_study_goes_on_in_it(released, tmp_path):
    store = released[0]
    store.run("fit").report(tmp_path / "fit.html")
    assert "named" in (tmp_path / "fit.html").read_text(encoding="utf-8")
    assert store.run("cut-short").resume(max_iterations=200).converged
    more = write_graphs(tmp_path / "later.gspan", each=1, seed=2, background=2, motif=10)
    later = store.add_dataset("later", more, extend="extended").fit(warm_start="warm")
    assert "named" in {cluster.name for cluster in later.clusters()}
    assert store.check() == []
    for dataset in store.datasets():
        dataset.delete()
    filled = {table for table, rows in contents(store.path).items() if rows}
    assert filled == {"schema", "graphstore_version", "sqlite_sequence"}


def test_its_interrupted_runs_go_on_from_where_they_stood(released):
    store, expected = released
    steps = set(query(store.path, "SELECT run, start, iteration, seconds FROM v_iterations"))
    assert {run for run, *_ in steps} >= {"killed-fit", "killed-train"}
    for name, outcome in expected["resumed"].items():
        assert store.run(name).status == "interrupted"
        assert store.run(name).resume().status == "finished"
        assert outcome_of(store.path, name) == outcome
    assert "kept" in {cluster.name for cluster in store.run("set-aside").resume().clusters()}
    assert steps < set(query(store.path, "SELECT run, start, iteration, seconds FROM v_iterations"))
    assert store.check() == []


def test_it_has_the_schema_and_the_options_that_a_new_store_gets(released, tmp_path):
    old, new = released[0].path, full_store(tmp_path / "new.db")
    advice = "This change needs a migration of its own."
    for listing in (
        # The version's table is Alembic's to word.
        "SELECT name, sql FROM sqlite_schema WHERE tbl_name != 'graphstore_version' ORDER BY 1",
        "SELECT DISTINCT kind, key FROM runs, json_each(options) ORDER BY 1, 2",
        "SELECT key FROM datasets, json_each(options) WHERE name = 'first' ORDER BY 1",
    ):
        assert query(old, listing) == query(new, listing), advice


def test_its_migration_has_not_been_edited(released):
    [(name, digest)] = released[1]["migration"].items()
    script = (MIGRATIONS / "versions" / name).read_text()
    assert hashlib.sha256(script.encode()).hexdigest() == digest
