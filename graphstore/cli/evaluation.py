"""`evaluate` and `compare`."""

from typing import Annotated, Any

from typer import Option, Typer

from graphstore.cli import common
from graphstore.cli.output import Format, note, show_rows, show_summary

commands = Typer()

By = Annotated[
    str | None, Option("--by", metavar="COLUMN", help="Score against this column, not the class.")
]

_CLASSES_IN_TABLE = 15


@commands.command()
def evaluate(
    store: common.StorePath,
    by: By = None,
    run: common.RunName = None,
    dataset: common.DatasetName = None,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """Score a run against known classes, and by its cohesion and stability.

    Example: graphstore evaluate study.db --by family
    """
    from graphstore.analysis.evaluation import evaluating

    with common.opened_run(store, run, dataset) as (database, found):
        result = evaluating.evaluate(database, found, by)
    if result["nmi"] is None:
        note("There are not two classes to score against. --by takes them from another column.")
    if format_ != Format.TABLE:
        show_summary(result, format_)
        return
    confusion = result.pop("confusion")
    show_summary(result, format_)
    if confusion:
        print()
        show_rows(list(map(_confusion_row, confusion)), format_)


@commands.command()
def compare(
    store: common.StorePath,
    methods: Annotated[
        str | None, Option(metavar="NAME,...", help="Only these, such as mgk,wl,morgan-ward.")
    ] = None,
    by: By = None,
    seed: common.Seed = 0,
    run: common.RunName = None,
    dataset: common.DatasetName = None,
    format_: common.OutputFormat = Format.TABLE,
) -> None:
    """Cluster a run's dataset by other methods, and list their scores and times beside its own.

    Example: graphstore compare study.db --methods wl,morgan
    """
    from graphstore.analysis.evaluation import comparing

    names = None if methods is None else methods.split(",")
    with common.opened_run(store, run, dataset) as (database, found), common.working() as resources:
        rows = comparing.compare(
            database, found, methods=names, by=by, seed=seed, resources=resources
        )
    show_rows(rows, format_, in_table=list(rows[0]))


def _confusion_row(row: dict[str, Any]) -> dict[str, Any]:
    """The heads end in a space, so that no class can have their name."""
    counts = list(row["counts"].items())
    cells = {"cluster ": row["cluster"], **dict(counts[:_CLASSES_IN_TABLE])}
    if others := counts[_CLASSES_IN_TABLE:]:
        cells[f"{len(others):,} others "] = sum(count for _, count in others)
    return cells | {"matched_class ": row["matched_class"]}
