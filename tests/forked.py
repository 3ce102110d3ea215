"""The command line as a real process that costs little: forked from one that has loaded it all."""

import json
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from subprocess import CompletedProcess
from unittest.mock import patch

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["pytest", "warmed"])
_PATIENCE_SECONDS = 300


class Command:
    """It starts at once. The new process first calls each of `before`, and reads `answer`."""

    def __init__(self, *arguments, before=(), answer=""):
        self._arguments = [str(argument) for argument in arguments]
        self._folder = tempfile.TemporaryDirectory()
        self._streams = [Path(self._folder.name, name) for name in ("in", "out", "err")]
        for path, text in zip(self._streams, (answer, "", ""), strict=True):
            path.write_text(text)
        job = (self._arguments, self._streams, before)
        self._process = CONTEXT.Process(target=_carry_out, args=job, daemon=True)
        # Before Python 3.13 the server does not take over sys.path.
        with patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parent)):
            self._process.start()

    def send(self, signal):
        os.kill(self._process.pid, signal)

    def wait(self):
        self._process.join(_PATIENCE_SECONDS)
        self._process.kill()
        with self._folder:
            out, err = (path.read_text() for path in self._streams[1:])
        assert self._process.exitcode is not None, f"{self._arguments} hangs. {err}"
        assert "Traceback" not in err, err
        return CompletedProcess(self._arguments, self._process.exitcode, out, err)


def output(*arguments, **options):
    """What a command that must succeed prints as JSON."""
    ended = Command(*arguments, "--format", "json", **options).wait()
    assert ended.returncode == 0, ended
    return json.loads(ended.stdout)


def error(*arguments, **options):
    """The message of a command that must be refused."""
    ended = Command(*arguments, **options).wait()
    assert ended.returncode == 1, ended
    return ended.stderr


def statuses(store, **options):
    return {row["run"]: row["status"] for row in output("runs", store, **options)}


def _carry_out(arguments, streams, before):
    from graphstore.cli import main

    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR), number)
    sys.stdin, sys.argv = open(0), ["graphstore", *arguments]  # noqa: SIM115
    for prepare in before:
        prepare()
    main()
