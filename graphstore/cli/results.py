"""What a command prints when a run has finished."""

from itertools import groupby
from typing import TYPE_CHECKING

from graphstore.cli.output import Format, show_hanging, show_rows, show_summary
from graphstore.graphs.text import printable

if TYPE_CHECKING:
    from graphstore.analysis.patterns import Pattern
    from graphstore.analysis.records import Cluster
    from graphstore.storage.database import Database
    from graphstore.storage.runs import RunRow

_PATTERNS_SHOWN = 3


def show_run(database: "Database", run: "RunRow", format_: Format) -> None:
    """A summary and, in a table, also the run's own tables and each cluster's first patterns."""
    from graphstore.analysis import queries

    summary = queries.run_summary(database, run) | run.summary
    for name in ("created_at", "kind", "warnings"):
        summary.pop(name, None)
    if run.kind == "mine":
        summary = {name: value for name, value in summary.items() if value is not None}
    if format_ != Format.TABLE:
        show_summary(summary, format_)
        return
    tables = [
        name for name, v in summary.items() if v and isinstance(v, list) and type(v[0]) is dict
    ]
    show_summary({name: value for name, value in summary.items() if name not in tables}, format_)
    for name in tables:
        print(f"\n{name.replace('_', ' ').capitalize()}")
        show_rows(summary[name], format_)
    if run.kind != "mine":
        leading = queries.leading_patterns(database, run)
        patterns = {key: list(group) for key, group in groupby(leading, lambda p: p.cluster)}
        clusters = queries.clusters(database, run)
        for cluster in filter(lambda cluster: cluster.size, clusters):
            _show_cluster(cluster, patterns.get(cluster.cluster, []))
        if empty := [cluster.cluster for cluster in clusters if not cluster.size]:
            span = f"s {empty[0]} to {empty[-1]} are" if len(empty) > 1 else f" {empty[0]} is"
            print(f"\nCluster{span} empty.")


def _show_cluster(cluster: "Cluster", patterns: list["Pattern"]) -> None:
    words = [cluster.name, cluster.class_name and f"class {cluster.class_name}"]
    words += [f"{cluster.size:,} graph{'s' * (cluster.size != 1)}"]
    words += [None if cluster.cohesion is None else f"cohesion {cluster.cohesion:.2f}"]
    words += ["diffuse" if cluster.diffuse else None]
    print(f"\nCluster {cluster.cluster}: {printable(', '.join(filter(None, words)))}")
    if cluster.core:
        show_hanging(
            f"  core   {cluster.core_frequency:4.0%} inside{'':17}", printable(cluster.core)
        )
    had, lacked = ([p for p in patterns if p.lacking is side] for side in (False, True))
    for pattern in had[:_PATTERNS_SHOWN] + lacked[:1]:
        shares = f"{pattern.frequency_inside:4.0%} inside, {pattern.frequency_outside:4.0%} outside"
        show_hanging(f"  {'lacks' if pattern.lacking else 'has':<5}  {shares}   ", pattern.text)
