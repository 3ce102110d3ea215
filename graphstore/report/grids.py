"""The report's shaded tables: patterns by group, and clusters by class."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from graphstore.analysis.patterns import Pattern
from graphstore.report.groups import Groups
from graphstore.report.source import Source

MOST_COLUMNS = 30
_MOST_ROWS = 40
_ROWS_OF_A_CLUSTER = 3


class HeatMap(NamedTuple):
    groups: Groups
    columns: range
    rows: list[tuple[Pattern, list[float]]]  # the share of each group that holds the pattern


class ClassTable(NamedTuple):
    classes: Groups
    counts: list[list[int]]  # by cluster and class
    agreement: float | None  # the adjusted Rand index, over the graphs with a class


def heat_map(source: Source, groups: Groups, patterns: Sequence[Pattern]) -> HeatMap | None:
    columns = range(min(len(groups.names), MOST_COLUMNS))
    rows = []
    for pattern in patterns[:_MOST_ROWS]:
        shares = groups.counts(source.holders(pattern.pattern_id)) / groups.sizes.clip(1)
        rows.append((pattern, shares[columns].tolist()))
    return HeatMap(groups, columns, rows) if rows else None


def telling_patterns(source: Source) -> list[Pattern]:
    """The first leading patterns of each cluster that has a column, cluster by cluster."""
    firsts = [patterns[:_ROWS_OF_A_CLUSTER] for patterns in source.leading[:MOST_COLUMNS]]
    chosen: dict[int, Pattern] = {}
    for pattern in filter(None, chain.from_iterable(zip_longest(*firsts))):
        chosen.setdefault(pattern.pattern_id, pattern)
    return sorted([*chosen.values()][:_MOST_ROWS], key=lambda p: (p.cluster, p.rank))


def class_table(source: Source) -> ClassTable | None:
    from sklearn.metrics import adjusted_rand_score

    clusters, classes = source.by_cluster, source.by_class
    if clusters is None or classes is None:
        return None
    counts = np.zeros((len(clusters.names), len(classes.names)), np.int64)
    np.add.at(counts, (clusters.members, classes.members), 1)
    known = [graph for graph, name in enumerate(source.class_names) if name is not None]
    numbers: dict[str | None, int] = {}
    truth = [numbers.setdefault(source.class_names[graph], len(numbers)) for graph in known]
    # With a class for nearly every graph, they are measurements or names, not groups.
    comparable = 1 < len(numbers) <= len(known) / 2
    agreement = adjusted_rand_score(truth, clusters.members[known]) if comparable else None
    return ClassTable(classes, counts.tolist(), agreement)
