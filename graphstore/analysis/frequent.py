"""A `mine` run: every frequent pattern. The stored tree is all the state that it has."""

import numpy as np

from graphstore.analysis.describe.closed import closed_among
from graphstore.analysis.materializing import materialize_if_cheap
from graphstore.analysis.mine_options import MineOptions
from graphstore.analysis.resources import Resources
from graphstore.analysis.stored_tree import open_tree
from graphstore.mining.records import Limits
from graphstore.mining.search import Budget, frequent_patterns
from graphstore.storage import runs
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow


def carry_out(database: Database, run: RunRow, resources: Resources) -> None:
    options = MineOptions(**run.options)
    limits = Limits.of(options.max_edges, options.max_vertices, options.trees)
    with open_tree(database, run.dataset, options.min_support, resources) as tree:
        patterns = frequent_patterns(tree.miner, limits, Budget(options.max_work))
        closed = closed_among(tree.miner, patterns)
        if options.closed:
            patterns, closed = patterns[closed], closed[closed]
        records = tree.miner.tree.nodes
        edges, supports = records["edges"][patterns], records["support"][patterns]
        resources.report("Saving results")
        with database.writing() as connection:
            tree.save(connection)
            ids = tree.ids_of(patterns)
            rows = {"position": np.arange(len(ids)), "pattern_id": ids, "closed": closed}
            runs.insert_results(connection, run, {"run_patterns": rows})
            materialize_if_cheap(connection, run.dataset, ids, supports)
            summary = {
                "patterns": int((edges > 0).sum()),
                "single_vertices": int((edges == 0).sum()),
                "most_edges": int(edges.max(initial=0)),
                "nodes_created": tree.take_created(),
            }
            runs.update_run(connection, run, status=runs.FINISHED, summary=summary)
