"""`explain` and `predict`."""

import sys
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from graphstore.analysis.records import as_row
from graphstore.cli import common
from graphstore.cli.output import Format, note, show_rows, show_summary
from graphstore.formats.options import INPUT_FORMATS, ReadOptions
from graphstore.graphs.notation import written_order
from graphstore.graphs.text import printable

if TYPE_CHECKING:
    from graphstore.analysis.explaining import Explanation, Reason

commands = Typer()

_PREDICTED = ["name", "class", "cluster", "posterior", "typicality", "novel"]
_OF_TRAINED = ["predicted_class", "class_probability"]


class ExplanationFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    SVG = "svg"


@commands.command()
def explain(
    store: common.StorePath,
    graph: Annotated[str, Argument(metavar="GRAPH", help="A graph's name, or its id as id:N.")],
    against: Annotated[
        int | None, Option(metavar="K", help="Compare with this cluster; else the runner-up.")
    ] = None,
    limit: Annotated[int, Option(metavar="N", help="List this many patterns.")] = 10,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Also draw the explanation into this SVG file.")
    ] = None,
    run: common.RunName = None,
    dataset: common.DatasetName = None,
    format_: Annotated[
        ExplanationFormat, Option("--format", help="How to print the result.")
    ] = ExplanationFormat.TABLE,
) -> None:
    """Show the patterns that put a graph in its cluster and not in the runner-up.

    Example: graphstore explain study.db aspirin --output why.svg
    """
    from graphstore.analysis import explaining

    with common.opened_run(store, run, dataset) as (database, found):
        explanation = explaining.explain(database, found, graph, limit, against)
        if output is not None:
            from graphstore.analysis.exporting import write_text

            write_text(database, output, explanation.to_svg())
    if format_ == ExplanationFormat.SVG:
        sys.stdout.buffer.write(f"{explanation.to_svg()}\n".encode())
    elif format_ == ExplanationFormat.JSON:
        lists = {"contributions": explanation.contributions, "shared": explanation.shared}
        rows = {name: list(map(_reason_row, reasons)) for name, reasons in lists.items()}
        show_summary(as_row(explanation) | rows, Format.JSON)
    elif format_ == ExplanationFormat.CSV:
        show_rows(_term_rows(explanation), Format.CSV)
    else:
        _show_explanation(explanation)


@commands.command()
def predict(
    store: common.StorePath,
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, folders or globs.")],
    save: Annotated[bool, Option("--save", help="Keep the rows, in v_predictions.")] = False,
    input_format: Annotated[
        str | None, Option(metavar="NAME", help=f"{', '.join(INPUT_FORMATS)}.")
    ] = None,
    class_column: Annotated[str | None, Option(metavar="NAME", help="As for import.")] = None,
    class_from_filename: Annotated[
        bool, Option("--class-from-filename", help="As for import.")
    ] = False,
    name_column: Annotated[str | None, Option(metavar="NAME", help="As for import.")] = None,
    smiles_column: Annotated[str | None, Option(metavar="NAME", help="As for import.")] = None,
    fold: Annotated[bool, Option("--fold", help="As for import.")] = False,
    strict: Annotated[bool, Option("--strict", help="As for import.")] = False,
    encoding: Annotated[str, Option(metavar="NAME", help="As for import.")] = "utf-8",
    run: common.RunName = None,
    dataset: common.DatasetName = None,
    jobs: common.Jobs = None,
    scheduler: common.Scheduler = None,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """Place new graphs in a run's clusters. They are labelled as the run's dataset was.

    Example: graphstore predict study.db candidates.smi --format csv
    """
    from graphstore.analysis.predicting import predicted

    options = ReadOptions(
        input_format=input_format,
        class_column=class_column,
        class_from_filename=class_from_filename,
        name_column=name_column,
        smiles_column=smiles_column,
        fold=fold,
        strict=strict,
        encoding=encoding,
    )
    with common.opened_run(store, run, dataset) as (database, found), ExitStack() as stack:
        with common.working(jobs, scheduler) as resources:
            results = stack.enter_context(
                predicted(database, found, paths, options, resources, save)
            )
        columns = _PREDICTED + _OF_TRAINED if found.kind == "train" else _PREDICTED
        rows: Any = map(as_row, results)  # only a table needs all its rows at once
        if format_ == Format.TABLE:
            show_rows(list(rows), format_, columns, columns)
        else:
            show_rows(rows, format_, [*columns, "text", "source_file", "source_row"])
    if save:
        note("Saved the rows: see the view v_predictions.")


def _reason_row(reason: "Reason") -> dict[str, Any]:
    return as_row(reason) | {"match": reason.match and list(reason.match)}


def _term_rows(explanation: "Explanation") -> list[dict[str, Any]]:
    """Rows whose contributions add up to the log odds."""
    rows = [
        *({"term": "pattern"} | _reason_row(reason) for reason in explanation.contributions),
        {"term": "rest", "contribution": explanation.rest},
        {"term": "prior", "contribution": explanation.prior},
        *({"term": "shared"} | _reason_row(reason) for reason in explanation.shared),
    ]
    heads = {name: getattr(explanation, name) for name in ("name", "cluster", "runner_up")}
    columns = "term contribution pattern_id present frequency_cluster frequency_runner_up match"
    return [heads | dict.fromkeys([*columns.split(), "text", "code"]) | row for row in rows]


def _show_explanation(explanation: "Explanation") -> None:
    cluster, rival = explanation.cluster, explanation.runner_up

    def row(reason: "Reason") -> dict[str, Any]:
        shares = {cluster: reason.frequency_cluster, rival: reason.frequency_runner_up}
        order = written_order(reason._graph)  # the table shows the text, not the code
        return {
            **{f"in cluster {k}": f"{v:12.0%}" if v is not None else "" for k, v in shares.items()},
            "pattern": reason.text,
            "match": reason.match and " ".join(reason.match[v] for v in order),
        }

    print(
        f"{printable(explanation.name)} (id:{explanation.graph_id}) is in cluster {cluster}, with "
        f"posterior {explanation.posterior:.3g}; cluster {rival} has "
        f"{explanation.runner_up_posterior:.3g}.\n"
    )
    rows = [
        {"log odds": reason.contribution, "": "has" if reason.present else "lacks"} | row(reason)
        for reason in explanation.contributions
    ]
    columns = ["log odds", "", f"in cluster {cluster}", f"in cluster {rival}", "pattern", "match"]
    rows += [
        dict.fromkeys(columns) | {"log odds": value, "": term, "pattern": words}
        for value, term, words in (
            (explanation.rest, "rest", f"({explanation.rest_patterns:,} more patterns)"),
            (explanation.prior, "prior", None),
            (explanation.log_odds, "total", None),
        )
    ]
    show_rows(rows, Format.TABLE, columns)
    if explanation.shared:
        print(f"\nLarge patterns that it shares with most of cluster {cluster}, without a vote:")
        show_rows(list(map(row, explanation.shared)), Format.TABLE)
