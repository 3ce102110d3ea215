"""One of the user's columns, summarised for each cluster."""

from collections import Counter
from statistics import fmean, median
from typing import Any

from graphstore.analysis import queries
from graphstore.analysis.study.columns import read_clusters, read_column
from graphstore.errors import NotFoundError
from graphstore.graphs.graph import Value
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow

_VALUES_SHOWN = 5


def clusters_by(database: Database, run: RunRow, column: str) -> list[dict[str, Any]]:
    """For each cluster: its number, name and size, and the `count` of its members with a value.

    Where most of the column is numbers, there follow `mean`, `median`, `min`, `max` and
    `not_numbers`; otherwise `distinct`, `commonest`, its `share`, and the leading `shares`.
    """
    labels = read_clusters(database, run)
    name, values = read_column(database, run.dataset, column)
    clusters = queries.clusters(database, run)
    groups: dict[int, list[Value]] = {cluster.cluster: [] for cluster in clusters}
    for label, value in zip(labels.tolist(), values, strict=True):
        if value is not None:
            groups[label].append(value)
    filled = sum(map(len, groups.values()))
    if not filled:
        raise NotFoundError(
            f"No graph of {run.dataset.name!r} has a {name}. Add it with `graphstore annotate`."
        )
    is_numeric = 2 * sum(isinstance(value, int | float) for value in values) > filled
    summarise = _of_numbers if is_numeric else _of_texts
    return [
        {"cluster": c.cluster, "name": c.name, "size": c.size} | summarise(groups[c.cluster])
        for c in clusters
    ]


def _of_numbers(values: list[Value]) -> dict[str, Any]:
    numbers = [value for value in values if not isinstance(value, str)]
    return {
        "count": len(numbers),
        "mean": fmean(numbers) if numbers else None,
        "median": float(median(numbers)) if numbers else None,
        "min": min(numbers, default=None),
        "max": max(numbers, default=None),
        "not_numbers": len(values) - len(numbers),
    }


def _of_texts(values: list[Value]) -> dict[str, Any]:
    counts = Counter(map(str, values))
    leading = sorted(counts, key=lambda text: (-counts[text], text))[:_VALUES_SHOWN]
    shares = {text: counts[text] / len(values) for text in leading}
    return {
        "count": len(values),
        "distinct": len(counts),
        "commonest": leading[0] if leading else None,
        "share": max(shares.values(), default=None),
        "shares": shares,
    }
