"""Importing this loads what commands need, so that a process forked afterwards starts at once."""

import gc
import threading
import warnings
from contextlib import suppress

from planted import planted_graphs
from typer.main import get_command

import graphstore
import graphstore.cli
from graphstore.analysis.resources import Resources
from graphstore.analysis.upkeep.checking import check_store

with warnings.catch_warnings(action="ignore"), graphstore.open(":memory:") as store:
    dataset = store.add_dataset("warm", planted_graphs(2, 10, background=3, motif=4))
    dataset.mine(max_edges=2)
    dataset.fit(2, max_edges=3)
    dataset.train(latent_classes=2, folds=2, max_edges=2)
    check_store(store._database, Resources())

graphstore.cli.app = get_command(graphstore.cli.app)  # which Typer does anew at each call
with suppress(graphstore.StoreError):  # Typer loads more once it has arguments to parse
    graphstore.cli.app(["runs", "."])
for thread in threading.enumerate():
    if thread.name.startswith("graphstore"):
        thread.join()
gc.freeze()  # or each child's collector would copy every page
