"""Importing this loads what commands need, so that a process forked afterwards starts at once."""

import gc
import threading
import warnings

from planted import planted_graphs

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

for thread in threading.enumerate():
    if thread.name.startswith("graphstore"):
        thread.join()
gc.freeze()  # or each child's collector would copy every page
