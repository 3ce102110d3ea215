"""A real Dask scheduler and real workers, as processes on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

from distributed import Client

_DASK = [sys.executable, "-m", "dask"]
# Dask serves a few HTTP routes even with no dashboard, by default on every interface.
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """`folder` takes the logs. Workers run there, with one thread and no nanny to revive them."""

    def __init__(self, folder):
        self.folder, self.workers, self._processes = folder, [], []
        self.address = self.client = self.scheduler = None

    def start(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._spawn("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def resize(self, count, **environment):
        while len(self.workers) > count:
            self.kill(self.workers[-1])
        while len(self.workers) < count:
            options = ["--nthreads", "1", "--no-nanny", "--memory-limit", "0"]
            options += ["--local-directory", self.folder]
            self.workers.append(self._spawn("worker", self.address, *options, **environment))
        wait_until(lambda: len(self.client.nthreads()) == count)
        wait_until(lambda: set(self.client.run(os.getpid).values()) == self._worker_ids())

    def kill(self, process):
        process.kill()
        process.wait()
        if process in self.workers:
            self.workers.remove(process)
            wait_until(lambda: len(self.client.nthreads()) == len(self.workers))

    def close(self):
        if self.client:
            self.client.close()
        for process in self._processes:
            process.kill()
            process.wait()

    def _worker_ids(self):
        return {worker.pid for worker in self.workers}

    def _spawn(self, *arguments, **environment):
        command = [*_DASK, *map(str, arguments), *_LOOPBACK]
        with (self.folder / f"{arguments[0]}-{len(self._processes)}.log").open("w") as log:
            process = subprocess.Popen(
                command, cwd=self.folder, env=os.environ | environment, stdout=log, stderr=log
            )
        self._processes.append(process)
        return process


@contextmanager
def running_cluster(folder, workers):
    cluster = Cluster(folder)
    try:
        cluster.start()
        cluster.resize(workers)
        yield cluster
    finally:
        cluster.close()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
