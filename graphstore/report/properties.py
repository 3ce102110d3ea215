"""The user's other columns, by cluster."""

from typing import Any, NamedTuple

from graphstore.analysis.study.by_column import clusters_by
from graphstore.report.source import Source
from graphstore.storage import columns

MOST_PROPERTIES = 12


class Property(NamedTuple):
    name: str
    rows: list[dict[str, Any]]  # those of `clusters_by`
    span: tuple[float, float] | None  # of a numeric column

    def place(self, value: float) -> str:
        """Where a value lies in the span, for a style sheet."""
        low, high = self.span or (0, 0)
        return f"{(value - low) / (high - low):.1%}" if high > low else "50%"


def properties_of(source: Source) -> tuple[list[Property], list[str]]:
    """The columns that can be summarised, and the names of the others."""
    with source.database.reading() as connection:
        names = columns.property_keys(connection, source.dataset)
    shown: list[Property] = []
    for name in names[: 2 * MOST_PROPERTIES] if source.clusters else ():
        if len(shown) < MOST_PROPERTIES and (summary := _summary(source, name)):
            shown.append(summary)
    return shown, sorted(set(names).difference(summary.name for summary in shown))


def _summary(source: Source, name: str) -> Property | None:
    """None for a column such as an id or a sequence, whose values hardly repeat."""
    rows = clusters_by(source.database, source.run, name)
    filled = [row for row in rows if row["count"]]
    if "median" in rows[0]:
        span = min(row["min"] for row in filled), max(row["max"] for row in filled)
        return Property(name, rows, span)
    repeats = sum(row["distinct"] for row in filled) <= 0.8 * sum(row["count"] for row in filled)
    return Property(name, rows, None) if repeats else None
