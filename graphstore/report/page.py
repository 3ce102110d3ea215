"""A run as one HTML file that needs nothing else, and as a fragment for notebooks."""

from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from graphstore.analysis import exporting, queries
from graphstore.analysis.patterns import Pattern, patterns_of
from graphstore.errors import OptionError
from graphstore.formats.options import FilePath
from graphstore.report import charts, graph_map, grids, settings
from graphstore.report.cards import cards_of
from graphstore.report.markup import render
from graphstore.report.properties import properties_of
from graphstore.report.source import Source
from graphstore.storage import report_rows, runs
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow
from graphstore.version import __version__

CLUSTERS_IN_FULL = grids.MOST_COLUMNS
_CLUSTERS_DRAWN = 150
_PATTERNS_OF_A_SIZE = 6
_MOST_SIZES = 20
_IN_A_NOTEBOOK = 12
_NOUNS = {"molecule": "molecule", "rna": "RNA structure", "graph": "graph"}


def write_report(database: Database, run: RunRow, path: FilePath | None = None) -> Path:
    """Write the whole file or none, by default beside the store. No store is ever replaced."""
    source = Source(database, run)
    path = _beside_the_store(database) if path is None else Path(path)
    exporting.check_output(database, path)  # before the slow part
    exporting.write_text(database, path, render("report.html", **_report_values(source)))
    return path


def run_html(database: Database, run: RunRow) -> str:
    """The largest clusters with their first patterns or, of a `mine` run, the commonest ones."""
    values: dict[str, Any] = {"run": run, "noun": _NOUNS[run.dataset.kind], "cards": []}
    values |= {"patterns": [], "status": queries.run_summary(database, run)["status"]}
    if run.status == runs.FINISHED:
        source = Source(database, run)
        values |= {"source": source, "cards": cards_of(source)[:_IN_A_NOTEBOOK]}
        if not source.clusters:
            values["patterns"] = _commonest_by_size(source, 2)[:_IN_A_NOTEBOOK]
    return render("notebook.html", **values)


def _beside_the_store(database: Database) -> Path:
    """study.html for study.db. Nobody asked for that name, so only a report may be replaced."""
    store = database.path
    path = store.with_name(f"{store.name if store.suffix == '.html' else store.stem}.html")
    if path.is_file() and not _is_report(path):
        raise OptionError(
            f"{path} exists, and is not a report. Name another file with: "
            "graphstore report STORE --output FILE"
        )
    return path


def _is_report(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return b'<meta name="generator" content="graphstore ' in file.read(1024)
    return False


def _report_values(source: Source) -> dict[str, Any]:
    run, cards = source.run, cards_of(source)
    properties, other_properties = properties_of(source)
    figures, tables = settings.summary_parts(run)
    with source.database.reading() as connection:
        files = report_rows.source_files(connection, source.dataset)
        counts = report_rows.pattern_counts(connection, run)
    progress = charts.progress_charts(queries.iterations(source.database, run), run.kind)
    return {
        "source": source,
        "run": run,
        "dataset": queries.dataset_summaries(source.database, run.dataset.name)[0],
        "noun": _NOUNS[run.dataset.kind],
        "cards": cards[:CLUSTERS_IN_FULL],
        "smaller": cards[CLUSTERS_IN_FULL:],
        "clusters_drawn": _CLUSTERS_DRAWN,
        "map": graph_map.graph_map(source),
        "map_size": (graph_map.WIDTH, graph_map.HEIGHT),
        "class_table": grids.class_table(source),
        "properties": properties,
        "other_properties": other_properties,
        "charts": [*progress, charts.size_chart(counts)] if counts else progress,
        "figures": figures,
        "tables": tables,
        "command": settings.command_of(source.database.path.name, run),
        "import_options": settings.flags_of(run.dataset.options),
        "files": [Path(file).name for file in files],  # a colleague has no use for the folders
        "version": __version__,
        **(_cluster_values(source) if cards else _mining_values(source, counts)),
    }


def _cluster_values(source: Source) -> dict[str, Any]:
    assert source.by_cluster is not None
    return {
        "levels": [],
        "heat": grids.heat_map(source, source.by_cluster, grids.telling_patterns(source)),
    }


def _mining_values(source: Source, counts: dict[int, int]) -> dict[str, Any]:
    patterns = _commonest_by_size(source, _PATTERNS_OF_A_SIZE)
    levels = [(size, counts[size], [*own]) for size, own in groupby(patterns, lambda p: p.edges)]
    if len(levels) > _MOST_SIZES:
        del levels[_MOST_SIZES // 2 : -_MOST_SIZES // 2]
    shown = [pattern for *_, own in levels for pattern in own[:2]]
    return {
        "levels": levels,
        "heat": source.by_class and grids.heat_map(source, source.by_class, shown),
    }


def _commonest_by_size(source: Source, each: int) -> list[Pattern]:
    with source.database.reading() as connection:
        rows = report_rows.commonest_by_size(connection, source.run, each)
    return patterns_of(source.database, source.dataset, rows)
