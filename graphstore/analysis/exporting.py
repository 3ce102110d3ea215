"""Graphs, patterns and the graph-by-pattern matrix, as files for other programs."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from graphstore.analysis import queries
from graphstore.analysis.materializing import graph_ids_of
from graphstore.analysis.options import check_choice, check_count
from graphstore.errors import OptionError
from graphstore.formats import writing
from graphstore.formats.options import OUTPUT_FORMATS, FilePath
from graphstore.graphs.code import code_graph
from graphstore.graphs.graph import Record
from graphstore.graphs.notation import pattern_text, smarts
from graphstore.storage import datasets, nodes, pattern_rows
from graphstore.storage.columns import read_clusters
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.runs import RunRow

FORMATS = {
    "graphs": OUTPUT_FORMATS,
    "patterns": ("gspan", "graphml", "jsonl", "smarts"),
    "matrix": ("mtx", "npz"),
}
_EVERY_FORMAT = tuple(dict.fromkeys(name for names in FORMATS.values() for name in names))
_SQLITE_HEADER = b"SQLite format 3\0"
_PATTERNS_AT_ONCE = 20_000
_ARRAYS_AT_ONCE = 500


@dataclass(frozen=True)
class Target:
    """A file that may be written, and what it is to hold."""

    path: Path
    what: str
    output_format: str

    def written(self, *beside: Path, **counts: int) -> "Exported":
        files = (self.path, *beside)
        return Exported(files=files, what=self.what, output_format=self.output_format, **counts)


@dataclass(frozen=True)
class Choice:
    """Some of a run's patterns: the leading ones of `cluster`, the `closed` ones, the first few."""

    cluster: int | None = None
    limit: int | None = None
    closed: bool = False

    def check_for(self, target: Target) -> None:
        if target.what == "graphs" and (self.closed or self.limit is not None):
            raise OptionError("--closed and --limit choose patterns. Give --what patterns.")


@dataclass(frozen=True, kw_only=True)
class Exported:
    """The files written, and how many graphs and patterns they hold."""

    files: tuple[Path, ...]
    what: str
    output_format: str
    graphs: int | None = None
    patterns: int | None = None


def target_for(
    database: Database,
    path: FilePath,
    what: str | None = None,
    output_format: str | None = None,
) -> Target:
    """Settle and check an output before any work is done. A format may imply what it holds."""
    check_choice("what", what, FORMATS)
    check_output(database, path := Path(path))
    chosen = writing.output_format_of(path, output_format, _EVERY_FORMAT)
    what = what or next(name for name, formats in FORMATS.items() if chosen in formats)
    if chosen not in FORMATS[what]:
        raise OptionError(
            f"The format {chosen} cannot hold {what}. Choose from {', '.join(FORMATS[what])}."
        )
    if chosen == "npz" and writing.is_packed(path):
        raise OptionError("An .npz file is compressed already. Leave out the .gz.")
    return Target(path, what, chosen)


def target_for_mining(
    database: Database, dataset: DatasetRow, path: Path, output_format: str | None
) -> Target:
    """Like other miners, `mine` writes gSpan text to a file of any other name."""
    named = writing.format_named_by(path)
    chosen = output_format or (named if named in _EVERY_FORMAT else "gspan")
    target = target_for(database, path, "patterns", chosen)
    _check_kind(dataset, target)
    return target


def check_output(database: Database, path: Path) -> None:
    """The path can be written, and is no store and no part of this one."""
    own = [f"{database.location}{suffix}" for suffix in ("", "-wal", "-shm", "-journal")]
    if os.path.realpath(path) in own or _is_database(database, path):
        raise OptionError(f"{path} is a store, or part of one. Give another file for the output.")
    writing.check_writable(path)


def write_text(database: Database, path: Path, text: str) -> None:
    check_output(database, path)
    with writing.replacing_text(path) as out:
        out.write(text)


def export_dataset(database: Database, dataset: DatasetRow, target: Target) -> Exported:
    if target.what != "graphs":
        raise OptionError(f"A dataset has only graphs. Export the {target.what} of a run.")
    return _export_graphs(database, dataset, dataset.graph_ids, target)


def export_run(database: Database, run: RunRow, target: Target, choice: Choice) -> Exported:
    """A cluster stands for its graphs, for its leading patterns, or for its rows of the matrix."""
    choice.check_for(target)
    _check_kind(run.dataset, target)
    if target.what == "graphs":
        ids = _graph_ids(database, run, choice.cluster)
        return _export_graphs(database, run.dataset, ids, target)
    if target.what == "matrix":
        return _export_matrix(database, run, target, choice)
    rows = chosen_patterns(database, run, choice)
    in_full = target.output_format in ("graphml", "jsonl")
    records = _pattern_records(database, run.dataset, rows, in_full)
    if target.output_format == "smarts":
        _write_lines(target.path, (_smarts_line(record, run.dataset) for record in records))
    else:
        writing.write_graphs(records, target.path, target.output_format)
    return target.written(patterns=len(rows))


def chosen_patterns(database: Database, run: RunRow, choice: Choice) -> Sequence[Any]:
    queries.require_finished(run)
    if choice.cluster is not None:
        queries.require_clusters(run, choice.cluster)
    check_count("limit", choice.limit)
    with database.reading() as connection:
        return pattern_rows.chosen_patterns(
            connection, run, choice.cluster, choice.limit, choice.closed
        )


def _is_database(database: Database, path: Path) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # noqa: PTH113
        return False
    # Opening and closing the open store, under whatever name, would drop SQLite's locks on it.
    if not database.in_memory and path.samefile(database.location):
        return True
    with path.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER


def _check_kind(dataset: DatasetRow, target: Target) -> None:
    if target.output_format == "smarts" and dataset.kind != "molecule":
        raise OptionError(
            f"SMARTS are for molecules, and dataset {dataset.name!r} has none. "
            "Choose gspan, graphml or jsonl."
        )


def _graph_ids(database: Database, run: RunRow, cluster: int | None) -> Sequence[int]:
    if cluster is None:
        return run.dataset.graph_ids
    queries.require_clusters(run, cluster)
    with database.reading() as connection:
        members = read_clusters(connection, run)
    return list((run.dataset.first_graph_id + np.flatnonzero(members == cluster)).tolist())


def _export_graphs(
    database: Database, dataset: DatasetRow, ids: Sequence[int], target: Target
) -> Exported:
    records = queries.records(database, dataset, ids)
    count = writing.write_graphs(records, target.path, target.output_format)
    return target.written(graphs=count)


def _pattern_records(
    database: Database, dataset: DatasetRow, rows: Sequence[Any], in_full: bool
) -> Iterator[Record]:
    """Each pattern as a plain graph that is named by its id."""
    for first in range(0, len(rows), _PATTERNS_AT_ONCE):
        part = rows[first : first + _PATTERNS_AT_ONCE]
        ids = [row.pattern_id for row in part]
        with database.reading() as connection:
            graphs = map(code_graph, nodes.read_codes(connection, dataset, ids))
            codes = pattern_rows.codes(connection, ids) if in_full else []
        for index, (row, graph) in enumerate(zip(part, graphs, strict=True)):
            fields = {"support": row.support}
            if in_full:
                fields |= {"score": row.score, "weight": row.weight, "code": codes[index]}
                fields["text"] = pattern_text(graph, dataset.kind, dataset.rich)
                fields["smarts"] = (
                    smarts(graph, dataset.rich) if dataset.kind == "molecule" else None
                )
                fields = {key: value for key, value in fields.items() if value is not None}
            yield Record(graph, name=str(row.pattern_id), properties=fields)


def _smarts_line(record: Record, dataset: DatasetRow) -> str:
    return f"{smarts(record.graph, dataset.rich)}\t{record.name}\t{record.properties['support']}"


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with writing.replacing_text(path) as out:
        out.writelines(f"{line}\n" for line in lines)


def _export_matrix(database: Database, run: RunRow, target: Target, choice: Choice) -> Exported:
    from graphstore.formats import matrices

    dataset, graph_ids = run.dataset, np.array(_graph_ids(database, run, choice.cluster), np.int64)
    rows = graph_ids - dataset.first_graph_id
    chosen = chosen_patterns(database, run, Choice(None, choice.limit, choice.closed))
    ids = [row.pattern_id for row in chosen]
    with database.reading() as connection:
        names = datasets.read_column(connection, dataset, "name")
        codes = pattern_rows.codes(connection, ids)
        holders = [
            (found - dataset.first_graph_id).astype(np.int32)
            for first in range(0, len(ids), _ARRAYS_AT_ONCE)
            for found in graph_ids_of(connection, dataset, ids[first : first + _ARRAYS_AT_ONCE])
        ]
    matrix = matrices.matrix_of(holders, dataset.graphs)[rows]
    heads = {
        "rows": {"graph_id": graph_ids.tolist(), "name": [names[row] for row in rows.tolist()]},
        "columns": {"pattern_id": ids, "code": codes},
    }
    sides = {side: Path(f"{target.path}.{side}.jsonl") for side in heads}
    for path in sides.values():
        check_output(database, path)
    with writing.replacing(target.path) as out:
        matrices.write(matrix, out, target.output_format)
    for side, columns in heads.items():
        entries = (dict(zip(columns, v, strict=True)) for v in zip(*columns.values(), strict=True))
        _write_lines(sides[side], map(json.dumps, entries))
    return target.written(*sides.values(), graphs=len(rows), patterns=len(ids))
