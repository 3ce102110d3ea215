"""`export`, `materialize` and `sql`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from graphstore.cli import common
from graphstore.cli.output import Format, note, show_rows, show_summary
from graphstore.errors import OptionError

if TYPE_CHECKING:
    from graphstore.analysis.exporting import Exported

commands = Typer()


@commands.command()
def export(
    store: common.StorePath,
    output: Annotated[Path, Option(metavar="FILE", help="The file to write; .gz packs it.")],
    what: Annotated[
        str | None,
        Option(metavar="graphs|patterns|matrix", help="Else graphs, or what the format holds."),
    ] = None,
    output_format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="gspan, graphml, jsonl, smiles, smarts, mtx or npz; else by suffix.",
        ),
    ] = None,
    cluster: Annotated[
        int | None, Option(metavar="K", help="Only this cluster's graphs, or leading patterns.")
    ] = None,
    closed: common.Closed = False,
    limit: Annotated[int | None, Option(metavar="N", help="Only the first N patterns.")] = None,
    run: common.RunName = None,
    dataset: common.DatasetName = None,
) -> None:
    """Write graphs, patterns or the graph-by-pattern matrix to a file.

    Example: graphstore export study.db --cluster 2 --output leading.smarts
    """
    from graphstore.analysis import exporting, queries

    with common.opened(store) as database:
        target = exporting.target_for(database, output, what, output_format)
        choice = exporting.Choice(cluster, limit, closed)
        choice.check_for(target)
        if target.what == "graphs" and cluster is None and run is None:
            source = queries.find_dataset(database, dataset)
            show_exported(exporting.export_dataset(database, source, target))
            return
    with common.opened_run(store, run, dataset) as (database, found):
        show_exported(exporting.export_run(database, found, target, choice))


def show_exported(exported: "Exported") -> None:
    counts = {"graph": exported.graphs, "pattern": exported.patterns}
    words = (f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in counts.items() if n is not None)
    files = ", ".join(map(str, exported.files))
    note(f"Wrote {' by '.join(words)} as {exported.output_format}: {files}")


@commands.command()
def materialize(
    store: common.StorePath,
    pattern_ids: Annotated[
        list[int] | None,
        Argument(metavar="[PATTERN_ID]...", help="Any patterns; else those of a run."),
    ] = None,
    cluster: Annotated[
        int | None, Option(metavar="K", help="Only this cluster's leading patterns.")
    ] = None,
    closed: common.Closed = False,
    limit: Annotated[int | None, Option(metavar="N", help="Only the first N patterns.")] = None,
    max_rows: Annotated[int, Option(metavar="N", help="Refuse to write more rows.")] = 20_000_000,
    run: common.RunName = None,
    dataset: common.DatasetName = None,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """Write patterns' occurrences as rows of v_occurrences, for any SQL client.

    Example: graphstore materialize study.db --limit 500
    """
    from graphstore.analysis.exporting import Choice, chosen_patterns
    from graphstore.analysis.materializing import materialize_patterns

    choice = Choice(cluster, limit, closed)
    if pattern_ids and (choice != Choice() or run or dataset):
        raise OptionError("Give pattern ids, or options that choose a run's patterns, not both.")
    if not pattern_ids:
        with common.opened_run(store, run, dataset) as (database, found):
            pattern_ids = [row.pattern_id for row in chosen_patterns(database, found, choice)]
    with common.opened(store) as database:
        rows = materialize_patterns(database, pattern_ids, max_rows)
    show_summary({"patterns": len(set(pattern_ids)), "rows_written": rows}, format_)


@commands.command()
def sql(
    store: common.StorePath,
    query: Annotated[
        str, Argument(metavar="QUERY", help="One SELECT, or - to read it from stdin.")
    ],
    parameter: Annotated[
        list[str] | None,
        Option("--parameter", "-p", metavar="NAME=TEXT", help="The value of :NAME in the query."),
    ] = None,
    time_limit: Annotated[
        float, Option(metavar="SECONDS", help="Stop the query after this long; 0 for never.")
    ] = 30,
    limit: common.Limit = None,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """Run a query that only reads. It may call occurrences(pattern_id),
    embeddings(pattern_id, graph_id), pattern_text(pattern_id) and pattern_smarts(pattern_id).

    Example: graphstore sql study.db "SELECT * FROM v_clusters"
    """
    from graphstore.analysis.sql import run_query

    if any("=" not in pair for pair in parameter or ()):
        raise OptionError("Give each --parameter as NAME=TEXT.")
    values = dict(pair.split("=", 1) for pair in parameter or ())
    text = sys.stdin.read() if query == "-" else query
    with common.opened(store) as database:
        result = run_query(database, text, values, time_limit, limit)
    rows = [dict(zip(result.columns, map(_cell, row), strict=True)) for row in result.rows]
    show_rows(rows, format_, result.columns)


def _cell(value: Any) -> Any:
    return value.hex() if isinstance(value, bytes) else value
