"""The facts of the public surface that show only in use: keys, attributes and addresses."""

import json
import re
import sqlite3
from contextlib import chdir, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from examples import commands, printed, served
from planted import planted_graphs
from small_stores import write_graphs

import graphstore
from graphstore.analysis.sql import add_functions
from graphstore.storage import browsing

_STORE = "study.db"
_RUNS = {
    "mine": "mine --max-edges 2",
    "fit": "fit --clusters 3 --max-edges 3",
    "train": "train --folds 2 --max-edges 2",
    "auto": "fit --clusters auto --max-edges 2",
    "series": "fit --series --max-edges 3",
}
# One call for each shape of output. A fact quotes its call, so a call never changes.
_CALLS = (
    "import first.gspan",
    *(f"{call} --name {name}" for name, call in _RUNS.items()),
    "fit --clusters 2 --max-edges 2 --lambda-path 0.02 --name two",
    "resume --run fit",
    "datasets",
    "runs",
    "iterations --run fit",
    "annotate --run fit --cluster 0 --name largest",
    "clusters --run fit",
    "clusters --run fit --by edges",
    "clusters --run fit --by class",
    "assignments --run fit",
    "patterns --run fit",
    "patterns --run fit --leading",
    "patterns --run mine",
    "explain id:1 --run fit",
    "predict first.gspan --run fit",
    "predict first.gspan --run train",
    "evaluate --run fit",
    "compare --run fit --methods size",
    "annotate mass.csv",
    "diff fit train",
    "diff fit two-0.02 --moved",
    "materialize --run fit --limit 1",
    "subset --run fit --cluster 0 --name part",
    "delete --dataset part --yes",
    "check",
    "backup copy.db",
    "upgrade",
)


def facts_in_use():
    with TemporaryDirectory() as folder, chdir(folder):
        write_graphs("first.gspan")
        Path("mass.csv").write_text("graph_id,mass\n1,2.5\n")
        return [
            *_json_facts(),
            *_run_facts(),
            *_function_facts(),
            *_serve_facts(),
            *_fitted_facts(),
        ]


def _keys(value):
    """Those of an object or of rows, and of rows inside. A nested object's keys are users' data."""
    for row in value if isinstance(value, list) else [value]:
        for key, item in row.items() if isinstance(row, dict) else ():
            yield key
            if isinstance(item, list):
                yield from (f"{key}[].{inner}" for inner in _keys(item))


def _json_facts():
    with_json = {n for n, c in commands().items() if any(p.name == "format_" for p in c.params)}
    uncalled = with_json - {call.split()[0] for call in _CALLS} - {"sql"}
    assert not uncalled, f"Add {uncalled} to _CALLS."
    for call in _CALLS:
        name, *arguments = call.split()
        value = json.loads(printed(name, _STORE, *arguments, "--format", "json"))
        assert value, call
        yield from (f"{call} prints {'[].' * isinstance(value, list)}{k}" for k in _keys(value))


def _run_facts():
    with graphstore.open(_STORE) as store:
        for name in _RUNS:
            for part in ("options", "summary"):
                keys = _keys(getattr(store.run(name), part))
                yield from (f"Run.{part} of {name} has {key}" for key in keys)


def _function_facts():
    listing = "SELECT name, narg FROM pragma_function_list"
    with closing(sqlite3.connect(_STORE)) as connection:
        of_sqlite = set(connection.execute(listing))
        add_functions(connection)
        for name, arguments in sorted(set(connection.execute(listing)) - of_sqlite):
            yield f"SQL {name}() takes {arguments}"


def _serve_facts():
    from graphstore.report.browser import register_routes

    with graphstore.open(_STORE) as store:
        pattern = store.run("fit").patterns(0)[0]
        of_pattern = {"pattern_id": pattern.pattern_id}
        of_graph = {"graph_id": pattern.graph_ids()[0]}
    drawings = {"pattern": of_pattern, "graph": of_graph, "core": {"run": "fit", "cluster": 0}}
    paths = ["/", *(f"/-/drawing/{what}.svg" for what in drawings)]
    for route, _ in register_routes():
        assert any(re.match(route, path) for path in paths), f"Get {route} here."
    with served(_STORE) as get:
        yield f"serve / leads to {get('/').url.path}"
        for what, parameters in drawings.items():
            get(f"/-/drawing/{what}.svg?{urlencode(parameters)}")
            yield from (f"serve /-/drawing/{what}.svg takes {name}" for name in parameters)
        plain, marked = (
            f"/-/drawing/graph.svg?{urlencode(of_graph | p)}" for p in ({}, of_pattern)
        )
        if get(plain).text != get(marked).text:
            yield "serve /-/drawing/graph.svg takes pattern_id"
        for view in browsing.VIEWS:
            yield f"serve {get(f'/store/{view}.json?_size=1').url.path}"
        for name, query in browsing.QUERIES.items():
            address = f"/store/{name}.json"
            yield from (f"serve {address} takes {p}" for p in re.findall(r":(\w+)", query.sql))
            for position, column in enumerate(get(address).json()["columns"]):
                yield f"serve {address} has {column} at position {position}"


def _fitted_facts():
    rows, classes = [[0], [1], [9], [10], [11]], list("aabbb")
    for estimator in (
        graphstore.GraphMixture(max_edges=2, random_state=0).fit(planted_graphs(2, 10)),
        graphstore.LatentClassClassifier(2, random_state=0).fit(rows, classes),
        graphstore.DiscriminativeClustering(random_state=0).fit(rows),
    ):
        fitted = sorted(name for name in vars(estimator) if re.fullmatch(r"[a-z]\w*_", name))
        yield from (f"{type(estimator).__name__}.{name} once fitted" for name in fitted)
