"""A new dataset of an old one's graphs, and then of new ones that are labelled the same way."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from graphstore.analysis.importing import write_dataset
from graphstore.analysis.new_graphs import KIND_NAMES
from graphstore.analysis.options import flag
from graphstore.analysis.resources import Resources
from graphstore.errors import InputError, NotFoundError, OptionError
from graphstore.formats.context import MissingColumnError
from graphstore.formats.options import ReadOptions
from graphstore.formats.reading import Reading
from graphstore.graphs.graph import Kind, Record, Skipped
from graphstore.storage import datasets
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow

_COLUMNS = ("class_column", "name_column", "smiles_column")


def extend_dataset(
    database: Database,
    name: str,
    old_name: str,
    source: Any,
    options: ReadOptions,
    resources: Resources,
    *,
    labels: str | None = None,
) -> tuple[DatasetRow, list[str]]:
    """As `import_dataset`. `labels` is the style that the user asked for, if any."""
    old = _find(database, old_name)
    options = _labelling_of(old, options, labels)
    inherited = {c: old.options[c] for c in _COLUMNS if old.options[c] and not getattr(options, c)}
    if options.class_from_filename:
        inherited.pop("class_column", None)
    source = list(source) if isinstance(source, Iterator) else source  # it may be read again
    check_kind = partial(_check_kind, old)
    notes: list[str] = []
    while True:
        reading = Reading(source, replace(options, **inherited), resources.threads, check_kind)
        try:
            entries = _labelled_alike(old, reading)
            added = write_dataset(database, name, entries, old.options.copy, resources, old)
            return added, notes + reading.notes + _notes(database, old, added, options)
        except MissingColumnError as error:
            # Next week's compounds have no class yet, and may come in another layout.
            lacking = [c for c in inherited if inherited[c] == error.column]
            if not lacking:
                raise
            column = inherited.pop(lacking[0])
            notes.append(f"The old {flag(lacking[0])} {column!r} is not used: a new file lacks it.")


def _find(database: Database, name: str) -> DatasetRow:
    with database.reading() as connection:
        found = {dataset.name: dataset for dataset in datasets.all_datasets(connection)}
    if name not in found:
        names = ", ".join(map(repr, found)) or "none yet"
        raise NotFoundError(f"There is no dataset {name!r} to extend. The store has: {names}.")
    return found[name]


def _labelling_of(old: DatasetRow, options: ReadOptions, labels: str | None) -> ReadOptions:
    given = {
        "labels": labels,
        "vertex_label": options.vertex_label,
        "edge_label": options.edge_label,
        "largest_fragment": options.largest_fragment or None,
    }
    for option, value in given.items():
        had = old.options[option]
        # Graphs from gSpan or TU files chose no attribute, so new ones in GraphML may name theirs.
        is_open = had is None and old.kind == "graph" and value not in ("degree", "none")
        if value not in (None, had) and not is_open:
            how = f"with {flag(option)} {had}" if had else f"without {flag(option)}"
            raise OptionError(
                f"Dataset {old.name!r} was imported {how}, and its extension must be labelled "
                f"the same way. Leave out {flag(option)}."
            )
    kept = {option: old.options[option] for option in given if old.options[option] is not None}
    return replace(options, **kept, fold=options.fold or old.options["fold"])


def _check_kind(old: DatasetRow, found: Kind) -> None:
    if found != old.kind:
        raise InputError(
            f"The new graphs are {KIND_NAMES[found]}. Dataset {old.name!r} holds "
            f"{KIND_NAMES[old.kind]}: import these without --extend."
        )


def _labelled_alike(old: DatasetRow, reading: Reading) -> Iterator[Record | Skipped]:
    yield from reading
    if reading.resolved.labels != old.options["labels"]:
        raise InputError(
            f"The new graphs were exported with plain labels, but {old.name!r} has rich ones. "
            "Extend it from their original files."
        )


def _notes(
    database: Database, old: DatasetRow, added: DatasetRow, options: ReadOptions
) -> list[str]:
    with database.reading() as connection:
        names = datasets.read_column(connection, added, "name")
    notes = [f"{added.graphs - old.graphs:,} new after the {old.graphs:,} graphs of {old.name!r}."]
    taken = set(names[: old.graphs])
    if repeated := [name for name in names[old.graphs :] if name in taken]:
        notes.append(
            f"{len(repeated):,} new graphs are named like old ones, such as {repeated[0]!r}. "
            "Both are kept."
        )
    if old.options["class_from_filename"] and not options.class_from_filename:
        notes.append("The new files' names are classes only if --class-from-filename is given.")
    return notes
