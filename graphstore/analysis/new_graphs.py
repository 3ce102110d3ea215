"""Reading graphs that are no part of a dataset, and labelling them as its own graphs were."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from graphstore.errors import InputError
from graphstore.formats.context import find_column
from graphstore.formats.options import ReadOptions
from graphstore.formats.reading import Reading
from graphstore.graphs.graph import Kind, Record, Skipped

KIND_NAMES = {"molecule": "molecules", "rna": "RNA structures", "graph": "plain graphs"}


@dataclass(frozen=True)
class Labelling:
    """How a dataset's graphs came by their labels."""

    kind: Kind
    options: ReadOptions

    def read(self, source: Any, given: ReadOptions, jobs: int) -> Iterator[Record | Skipped]:
        """`given` says how to open the source. The dataset's columns serve where they exist."""
        stored = self.options
        options = replace(
            given,
            labels=stored.labels,
            vertex_label=stored.vertex_label,
            edge_label=stored.edge_label,
            largest_fragment=stored.largest_fragment,
            fold=stored.fold or given.fold,
        )
        if stored.smiles_column and not given.smiles_column and _are_paths(source):
            as_before = replace(options, smiles_column=stored.smiles_column)
            options = as_before if _opens(source, as_before) else options
        reading = Reading(source, options, jobs, self._check_kind)
        for entry in reading:
            yield self._adapted(entry, given) if isinstance(entry, Record) else entry
        if self.kind != "graph" and reading.resolved.labels != stored.labels:
            raise InputError(
                "These graphs were exported with plain labels, but the model has rich ones. "
                "Give the molecules or structures that they were made from."
            )

    def _adapted(self, record: Record, given: ReadOptions) -> Record:
        if not given.name_column and (name := _field(record, self.options.name_column)):
            record.name, record.name_is_id = name, False
        if not (given.class_column or given.class_from_filename):
            record.class_name = _field(record, self.options.class_column) or record.class_name
        return record

    def _check_kind(self, found: Kind) -> None:
        if found != self.kind:
            own = KIND_NAMES[self.kind]
            raise InputError(
                f"The model was made from {own}, but these are {KIND_NAMES[found]}. Give {own}."
            )


def _field(record: Record, wanted: str | None) -> str | None:
    column = wanted and find_column(record.properties, wanted)
    return str(record.properties[column]) if column else None


def _are_paths(source: Any) -> bool:
    items = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(item, str | os.PathLike) for item in items)


def _opens(source: Any, options: ReadOptions) -> bool:
    try:
        next(iter(Reading(source, options)), None)
    except InputError:
        return False
    return True
