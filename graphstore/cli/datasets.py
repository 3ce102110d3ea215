"""`import`."""

from typing import Annotated

from typer import Argument, Option, Typer

from graphstore.cli.common import Jobs, OutputFormat, StorePath, opened, working
from graphstore.cli.output import Format, note, show_summary
from graphstore.formats.options import INPUT_FORMATS, ReadOptions

commands = Typer()

_SKIPPED_SHOWN = 5


def _name_option(help_: str) -> object:
    return Option(metavar="NAME", help=help_)


@commands.command("import")
def import_(
    store: StorePath,
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, folders or globs.")],
    dataset: Annotated[str | None, _name_option("A name for the dataset; else the file's.")] = None,
    extend: Annotated[
        str | None, Option(metavar="DATASET", help="Begin with this dataset's graphs and options.")
    ] = None,
    input_format: Annotated[str | None, _name_option(f"{', '.join(INPUT_FORMATS)}.")] = None,
    labels: Annotated[
        str | None, Option(metavar="plain|rich", help="How to label atoms and stems; else rich.")
    ] = None,
    class_column: Annotated[str | None, _name_option("The column of known classes.")] = None,
    class_from_filename: Annotated[
        bool, Option("--class-from-filename", help="Each file is a class.")
    ] = False,
    name_column: Annotated[str | None, _name_option("The column that names the graphs.")] = None,
    smiles_column: Annotated[str | None, _name_option("The column of SMILES.")] = None,
    vertex_label: Annotated[str | None, _name_option("An attribute, degree or none.")] = None,
    edge_label: Annotated[str | None, _name_option("An attribute, or none.")] = None,
    largest_fragment: Annotated[
        bool, Option("--largest-fragment", help="Strip salts from molecules.")
    ] = False,
    fold: Annotated[bool, Option("--fold", help="Fold RNA that has no structure.")] = False,
    strict: Annotated[bool, Option("--strict", help="Fail on a rejected molecule.")] = False,
    encoding: Annotated[str, _name_option("The encoding of text files.")] = "utf-8",
    jobs: Jobs = None,
    format_: OutputFormat = Format.TABLE,
) -> None:
    """Read graphs into a new dataset, all of them or none.

    Example: graphstore import study.db actives.csv --class-column target
    """
    from graphstore.analysis import importing
    from graphstore.analysis.study.extending import extend_dataset

    options = ReadOptions(
        input_format=input_format,
        labels="rich" if labels is None else labels,
        class_column=class_column,
        class_from_filename=class_from_filename,
        name_column=name_column,
        smiles_column=smiles_column,
        vertex_label=vertex_label,
        edge_label=edge_label,
        largest_fragment=largest_fragment,
        fold=fold,
        strict=strict,
        encoding=encoding,
    )
    name = importing.name_for(paths) if dataset is None else dataset
    with importing.open_or_create(store) if extend is None else opened(store) as database:
        with working(jobs) as resources:
            if extend is None:
                added, notes = importing.import_dataset(database, name, paths, options, resources)
            else:
                added, notes = extend_dataset(
                    database, name, extend, paths, options, resources, labels=labels
                )
        summary, skipped = importing.summarise(database, added)
    for line in notes:
        note(line)
    for row in skipped[:_SKIPPED_SHOWN]:
        note(f"Skipped row {row['source_row']} of {row['source_file']}: {row['reason']}")
    if len(skipped) > _SKIPPED_SHOWN:
        note(f"The view v_skipped lists all {len(skipped):,} skipped rows.")
    show_summary(summary, format_)
