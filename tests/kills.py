"""Kill commands at seeded moments, and see that each store is sound and goes on.

    python tests/kills.py [--kills 200] [--seed 0]

A moment is a share of the CPU time that the command takes from opening the store to its end, so
that every kill lands in its work, however busy the machine is.
"""

import argparse
import random
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from forked import CONTEXT, Command, output, statuses
from hooks import die, save_often
from later_format import use_migrations, write_migrations
from results import assert_same_results, results_of
from running import query
from small_stores import RUNS, bare_store, contents, full_store, run_command, write_graphs


class Scenario:
    """A command, the store that it starts from, and what it makes of that store unbroken."""

    def __init__(self, name, folder, start, command, before=()):
        self.name, self._start, self._command, self._before = name, start, command, before
        self._folder = folder / name
        self._unbroken = self._fresh_store("unbroken")
        self._seconds = CONTEXT.Value("d", lock=False)
        self._run(*command(self._unbroken), before=[partial(_measure, self._seconds)])

    def kill(self, rng):
        """Returns words for what the kill left."""
        while True:
            store = self._fresh_store("killed")
            killer = partial(_kill_after, rng.random() * self._seconds.value)
            ended = Command(*self._command(store), before=[*self._before, killer]).wait()
            if ended.returncode == -signal.SIGKILL:
                break
            assert ended.returncode == 0, ended  # it was quicker this time: draw again
        return self._go_on(store)

    def _go_on(self, store):
        raise NotImplementedError

    def _check(self, store):
        assert self._run("check", store, "--jobs", 1)["ok"]

    def _run(self, *arguments, before=()):
        return output(*arguments, before=[*self._before, *before])

    def _fresh_store(self, name):
        folder = self._folder / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        if self._start:
            shutil.copy(self._start, folder / "study.db")
        return folder / "study.db"


class Run(Scenario):
    def _go_on(self, store):
        self._check(store)
        status = statuses(store).get(self.name)
        assert status in (None, "interrupted", "finished")
        [(nodes,)] = query(store, "SELECT count(*) FROM v_tree")
        [(steps,)] = query(store, "SELECT count(*) FROM v_iterations")
        self._run(*(("resume", store, "--jobs", 1) if status else self._command(store)))
        assert_same_results(results_of(self._unbroken, self.name), results_of(store, self.name))
        self._check(store)
        if status != "interrupted":
            return status or "no run yet"
        return f"interrupted, with {'iterations' if steps else 'nodes' if nodes else 'its row'}"


class AllOrNothing(Scenario):
    def _go_on(self, store):
        if self._start or _is_begun(store):
            self._check(store)
            if contents(store) == contents(self._unbroken):
                return "all"
            assert contents(store) == contents(self._start) if self._start else _is_empty(store)
        self._run(*self._command(store))
        assert contents(store) == contents(self._unbroken)
        return "nothing"


class Upgrade(Scenario):
    def _go_on(self, store):
        backup = next(store.parent.glob("study-format-*.db"), None)
        assert backup is None or contents(backup) == contents(self._start)
        # The release before is the one to check a store that is still in its format.
        if Command("check", store, "--jobs", 1).wait().returncode == 0:
            assert contents(store) == contents(self._start)
            assert self._run("upgrade", store)["upgraded"]
            left = "nothing, but for the backup" if backup else "nothing"
        else:
            assert backup
            self._check(store)
            left = "all"
        assert contents(store) == contents(self._unbroken)
        return left


def scenarios(folder):
    first = write_graphs(folder / "first.gspan")
    second = write_graphs(folder / "second.gspan", each=100, seed=1)
    bare, full = bare_store(folder / "bare.db"), full_store(folder / "full.db")
    output("import", full, first, "--dataset", "other")
    later = partial(use_migrations, write_migrations(folder / "migrations"))

    def delete(*what):
        return lambda store: ("delete", store, *what, "--yes")

    def fit_mostly_in_em(store):
        return (*run_command("fit", store, "fit-random"), "--init", "random", "--starts", 6)

    return [
        AllOrNothing("import", folder, full, lambda store: ("import", store, second)),
        AllOrNothing("import into a new store", folder, None, lambda s: ("import", s, first)),
        *(Run(kind, folder, bare, partial(run_command, kind), [save_often]) for kind in RUNS),
        Run("fit-random", folder, bare, fit_mostly_in_em),
        AllOrNothing("delete a run", folder, full, delete("--run", "fit")),
        AllOrNothing("delete a dataset", folder, full, delete("--dataset", "first")),
        Upgrade("upgrade", folder, full, lambda store: ("upgrade", store), [later]),
    ]


def kill_many(folder, kills, seed):
    """How often each command was left in each state. A broken promise is an AssertionError."""
    left = Counter()
    for number, scenario in enumerate(islice(cycle(scenarios(folder)), kills)):
        try:
            left[scenario.name, scenario.kill(random.Random(f"{seed} {number}"))] += 1
        except AssertionError as failure:
            failure.add_note(f"Kill {number} of seed {seed}, in {folder / scenario.name}")
            raise
    return left


def _is_begun(store):
    """Until it has its application id, the file is a blank database and no store."""
    return store.exists() and query(store, "PRAGMA application_id") != [(0,)]


def _is_empty(store):
    return not query(store, "SELECT 1 FROM datasets UNION SELECT 1 FROM graphs")


def _on_opening(action):
    waiting = [action]
    sys.addaudithook(lambda event, _: event == "sqlite3.connect" and waiting and waiting.pop()())


def _measure(seconds):
    from graphstore.storage.database import Database

    opened, close = [], Database.close

    def close_and_measure(database):
        close(database)
        seconds.value = time.process_time() - opened[0]

    _on_opening(lambda: opened.append(time.process_time()))
    Database.close = close_and_measure


def _kill_after(seconds):
    def kill():
        moment = time.process_time() + seconds
        while (remaining := moment - time.process_time()) > 0:
            time.sleep(remaining / 2)
        die()

    sys.setswitchinterval(1e-4)
    _on_opening(threading.Thread(target=kill, daemon=True).start)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="kills-"))  # it outlasts a failure
    left = kill_many(folder, options.kills, options.seed)
    shutil.rmtree(folder)
    print("| command | the kill left | kills |\n|---|---|---|")
    for (command, state), kills in sorted(left.items()):
        print(f"| {command} | {state} | {kills} |")
    print(f"\nAll {left.total()} stores passed `check` and went on to the unbroken result.")


if __name__ == "__main__":
    main()
