"""Write a store of the current format, and what every later release must find in it.

    python tests/stores/make_store.py

Run it once for each format, when that is released. The files of a released format never change.
"""

import gzip
import hashlib
import json
import signal
import sys
import tempfile
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from forked import Command, output, statuses  # noqa: E402
from hooks import ITERATION, NEW_NODES, at_call, die, save_often  # noqa: E402
from running import query  # noqa: E402
from small_stores import RUNS, digest_of, outcome_of, run_command, write_graphs  # noqa: E402

import graphstore  # noqa: E402
from graphstore.graphs.packed import RANGE_SIZE  # noqa: E402
from graphstore.storage.versions import MIGRATIONS, REVISIONS  # noqa: E402

_MOLECULES = Path(graphstore.__file__).parent / "sample" / "drugs.csv"
_STRUCTURES = ("(((....)))..((((...))))", "((.((....))..((...)).))", "((..((...((....))..))))")
# JSON, to which a migration may add, and a number that each SQLite parses from it in its own way.
_NOT_COMPARED = ("options", "summary", "lambda")
_LARGER = ("--max-edges", 6)  # so that the tree lacks patterns of the interrupted `mine`


def new_store(path):
    graphs = write_graphs(path.with_name("first.gspan"), each=10, background=2, motif=10)
    output("import", path, graphs)
    return path


def raw_inputs():
    """Files as users have them: a later release must label them as this one did."""
    rna = (
        f">r{number}\n{('GGCAUCGA' * 4)[number:][: len(structure)]}\n{structure}\n"
        for number, structure in enumerate(_STRUCTURES * 3)
    )
    return {"drugs.csv": _MOLECULES.read_text() + "broken,C1CC,none\n", "folds.dbn": "".join(rna)}


def written(store, name, text):
    store.with_name(name).write_text(text)
    return store.with_name(name)


def fit(store, dataset, name, *flags):
    output("fit", store, "--dataset", dataset, "--name", name, "--max-edges", 2, *flags)


def add_finished_runs(store):
    for kind in RUNS:
        output(*run_command(kind, store))
    known = written(store, "known.csv", "name,class\ng0,zero\ng1,one\n")
    fit(store, "first", "known", "--clusters", 3, "--known", known)
    fit(store, "first", "paper", "--clusters", 3, "--preset", "paper", "--starts", 1)
    fit(store, "first", "auto", "--clusters", "auto")
    fit(store, "first", "cut-short", "--clusters", 3, "--init", "random", "--max-iterations", 1)
    for name, text in raw_inputs().items():
        output("import", store, path := written(store, name, text))
        fit(store, path.stem, path.stem, "--clusters", 3)
        output("predict", store, path, "--run", path.stem, "--save")
    fit(store, "drugs", "series", "--series")


def add_study(store):
    doses = written(store, "doses.csv", "name,dose,note\ndiazepam,2.5,\u00b5g\nlorazepam,1,\n")
    output("annotate", store, doses, "--dataset", "drugs")
    output("annotate", store, "--run", "fit", "--cluster", 0, "--name", "named")
    more = write_graphs(store.with_name("more.gspan"), each=1, seed=1, background=2, motif=10)
    output("import", store, more, "--extend", "first", "--dataset", "extended")
    output("fit", store, "--dataset", "extended", "--name", "warm", "--warm-start", "fit")
    output("subset", store, "--run", "fit", "--cluster", 0, "--name", "subset")


def add_names_set_aside(store):
    fit(store, "first", "set-aside", "--clusters", 3, "--init", "random", "--max-iterations", 1)
    output("annotate", store, "--run", "set-aside", "--cluster", 0, "--name", "kept")
    before = [partial(at_call, ITERATION, 1, die)]
    ended = Command("resume", store, "--run", "set-aside", "--max-iterations", 200, before=before)
    assert ended.wait().returncode == -signal.SIGKILL


def add_two_ranges(store):
    graphs = (f"t # {n}\nv 0 0\nv 1 {n % 3}\ne 0 1 0\n" for n in range(RANGE_SIZE + 3))
    output("import", store, written(store, "ranges.gspan", "".join(graphs)))
    output("mine", store, "--dataset", "ranges", "--name", "ranges", "--min-support", 1367)


def add_interrupted_runs(store):
    """Each is killed half way. Returns what it must come to, from an unbroken run."""
    unbroken, outcomes = new_store(store.with_name("unbroken.db")), {}
    for kind in RUNS:
        name, more = f"killed-{kind}", _LARGER * (kind == "mine")
        output(*run_command(kind, unbroken, name), *more)
        outcomes[name] = outcome_of(unbroken, name)
        [(steps,)] = query(unbroken, "SELECT count(*) FROM v_iterations WHERE run = ?", name)
        point = (NEW_NODES, 2) if kind == "mine" else (ITERATION, steps // 2 + 1)
        before = [save_often, partial(at_call, *point, die)]
        ended = Command(*run_command(kind, store, name), *more, before=before).wait()
        assert ended.returncode == -signal.SIGKILL, ended
    # Only an answer this plain can be asked of every platform, and of every better method.
    planted = sorted(sorted(f"g{n}" for n in range(group, 30, 3)) for group in range(3))
    assert outcomes["killed-fit"] == outcomes["killed-train"] == planted, outcomes
    return outcomes


def describe_views(store):
    views = {}
    for (view,) in query(store, "SELECT name FROM sqlite_schema WHERE type = 'view'"):
        names = query(store, "SELECT name FROM pragma_table_info(?)", view)
        columns = " ".join(name for (name,) in names if name not in _NOT_COMPARED)
        views[view] = {"columns": columns, "digest": digest_of(store, view, columns)}
        assert query(store, f"SELECT 1 FROM {view} LIMIT 1"), f"{view} is empty"
    return views


def migration_digest():
    [script] = MIGRATIONS.glob(f"versions/{REVISIONS[-1]}_*.py")
    return {script.name: hashlib.sha256(script.read_text().encode()).hexdigest()}


def main():
    stem = HERE / f"format-{REVISIONS[-1]}"
    if stem.with_suffix(".json").exists():
        sys.exit(f"{stem.name} is kept already. A change needs a new format.")
    with tempfile.TemporaryDirectory() as folder:
        store, copy = new_store(Path(folder, "study.db")), Path(folder, "copy.db")
        add_finished_runs(store)
        add_study(store)
        add_names_set_aside(store)
        add_two_ranges(store)
        resumed = add_interrupted_runs(store)
        output("backup", store, copy)
        expected = {"statuses": statuses(copy), "views": describe_views(copy), "resumed": resumed}
        expected |= {"inputs": raw_inputs(), "migration": migration_digest()}
        packed = gzip.compress(copy.read_bytes(), mtime=0)
    stem.with_suffix(".db.gz").write_bytes(packed)
    stem.with_suffix(".json").write_text(json.dumps(expected, indent=1) + "\n")
    print(f"Wrote {stem}.db.gz ({len(packed):,} bytes) and {stem}.json")


if __name__ == "__main__":
    main()
