"""What a forked command may call first, so as to be caught at a chosen point of its work."""

import os
import signal
from itertools import count
from pkgutil import resolve_name
from unittest.mock import patch

# Both are called inside a write transaction.
ITERATION = "graphstore.storage.runs.record_iteration"
NEW_NODES = "graphstore.storage.nodes.insert_nodes"


def at_call(target, number, action):
    """Act just before the function of this name is called for the `number`th time."""
    function, calls = resolve_name(target), count(1)

    def act_and_call(*arguments, **options):
        if next(calls) == number:
            action()
        return function(*arguments, **options)

    patch(target, act_and_call).start()


def save_often():
    """A short search then commits between its batches, as a long one does."""
    patch("graphstore.analysis.stored_tree._SAVE_EVERY_SECONDS", 0).start()


def die():
    os.kill(os.getpid(), signal.SIGKILL)
