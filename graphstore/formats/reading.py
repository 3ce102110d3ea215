"""From whatever the user holds to a stream of records."""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, groupby
from pathlib import Path, PurePath
from typing import Any

from graphstore.errors import InputError, OptionError
from graphstore.formats import (
    attributes,
    dot_bracket,
    edge_list,
    graphml,
    gspan,
    limits,
    molecule_files,
    molecule_stream,
    node_link,
    pair_tables,
    smiles_table,
    stockholm,
    tu,
)
from graphstore.formats.attributes import AttributedGraph
from graphstore.formats.context import Context, Origin
from graphstore.formats.detection import detect
from graphstore.formats.files import InputFile, find_files
from graphstore.formats.molecule_stream import RawMolecule
from graphstore.formats.options import DEGREE, INPUT_FORMATS, NO_LABEL, ReadOptions
from graphstore.graphs.graph import MAX_VERTICES, Graph, Kind, Record, Skipped

# Molecules are parsed, and attributes chosen, across files: readers leave both for later.
_Item = Record | RawMolecule | AttributedGraph
_KINDS = {"molecule": "a molecule", "rna": "an RNA structure", "graph": "a plain graph"}
_DOCUMENTATION = re.compile(r"(?i)(.*[_-])?(readme|licen[cs]e)(\.(txt|md|rst))?|.*\.md")


def _read_gml(file: InputFile, context: Context) -> Iterator[AttributedGraph]:
    from graphstore.formats.networkx_graphs import read_gml

    return read_gml(file, context)


_READERS: dict[str, Callable[[InputFile, Context], Iterator[_Item]]] = {
    "gspan": gspan.read,
    "csv": smiles_table.read,
    "smiles": molecule_files.read_smiles,
    "sdf": molecule_files.read_sdf,
    "dot-bracket": dot_bracket.read,
    "fasta": dot_bracket.read,
    "ct": pair_tables.read_ct,
    "bpseq": pair_tables.read_bpseq,
    "stockholm": stockholm.read,
    "graphml": graphml.read,
    "gml": _read_gml,
    "json": node_link.read_json,
    "jsonl": node_link.read_jsonl,
    "edge-list": edge_list.read,
}


class Reading:
    """Streams the graphs of a path, several paths, or NetworkX graphs or RDKit molecules.

    Some faults show only at the end, so nothing read may be kept until iteration has ended.
    After that, `notes` are lines for the user and `resolved` labels new graphs as these were.
    `check_kind` may refuse the input's kind of graph, before the options are held against it.
    """

    def __init__(
        self,
        source: Any,
        options: ReadOptions,
        jobs: int = 1,
        check_kind: Callable[[Kind], None] | None = None,
    ) -> None:
        self._source, self._check_kind = source, check_kind
        self._context = Context(options, jobs)

    @property
    def notes(self) -> list[str]:
        return self._context.notes

    @property
    def resolved(self) -> ReadOptions:
        return self._context.resolved

    def __iter__(self) -> Iterator[Record | Skipped]:
        context = self._context = Context(self._context.options, self._context.jobs)
        finisher = _Finisher(context, self._check_kind)
        with ExitStack() as archives:
            items, name = _items(self._source, context, archives)
            for entry in _entries(items, context):
                finisher.add(entry)
                yield entry
        finisher.finish(name)


def _entries(items: Iterator[_Item], context: Context) -> Iterator[Record | Skipped]:
    group: Any
    for item_type, group in groupby(items, type):
        if item_type is RawMolecule:
            yield from molecule_stream.parse(group, context)
        elif item_type is AttributedGraph:
            yield from attributes.label(group, context)
        else:
            yield from group


def _items(source: Any, context: Context, archives: ExitStack) -> tuple[Iterator[_Item], str]:
    """The source's items, and what to call it in a message."""
    if isinstance(source, str | os.PathLike):
        source = [source]
    if not isinstance(source, Iterable) or hasattr(source, "adj") or hasattr(source, "columns"):
        raise InputError(
            f"Cannot read graphs from one {type(source).__name__}. "
            "Give a path, or a list of NetworkX graphs or RDKit molecules."
        )
    given = (item for item in source)  # iter() would rewind an RDKit supplier a second time
    first = [item for _, item in zip(range(1), given, strict=False)]
    if first and isinstance(first[0], str | os.PathLike):
        paths = [_path(item) for item in chain(first, given)]
        name = paths[0] if len(paths) == 1 else f"{paths[0]} with the other paths"
        return _file_items(_files(paths, context, archives), context), name
    if context.options.class_from_filename:
        raise OptionError("Classes can come from file names only when the input is files.")
    return (_object_item(item, row) for row, item in enumerate(chain(first, given), 1)), "The input"


def _path(item: Any) -> str:
    if not isinstance(item, str | os.PathLike):
        raise InputError(f"A {type(item).__name__} is among the paths. Give only paths, or none.")
    return os.fsdecode(item)


def _object_item(item: Any, row: int) -> _Item:
    if item is None or hasattr(item, "GetNumAtoms"):
        return molecule_files.from_object(item, row)
    from graphstore.formats.networkx_graphs import from_networkx, nx

    if not isinstance(item, nx.Graph):
        raise InputError(
            f"Item {row} is of type {type(item).__name__}, not a NetworkX graph or RDKit molecule."
        )
    return from_networkx(item, Origin(None, row))


def _files(paths: list[str], context: Context, archives: ExitStack) -> list[InputFile]:
    """Every file once. One file of a TU dataset brings the others."""
    files: dict[str, InputFile] = {}
    for path in paths:
        matches = [path]
        if (part := tu.PART.fullmatch(path)) and Path(path).is_file():
            siblings = sorted(glob.glob(glob.escape(part["dataset"]) + "_*"))  # noqa: PTH207
            matches += [s for s in siblings if (p := tu.PART.fullmatch(s)) and p[1] == part[1]]
        for match in matches:
            for file in find_files(match, context.options.encoding, archives):
                files.setdefault(str(Path(file.name).absolute()), file)
    return list(files.values())


def _file_items(files: list[InputFile], context: Context) -> Iterator[_Item]:
    datasets = _tu_datasets(files, context.options.input_format)
    in_datasets = {f.name: name for name, parts in datasets.items() for f in parts.values()}
    for file in files:
        if file.name in in_datasets:
            if parts := datasets.pop(in_datasets[file.name], None):
                yield from tu.read(in_datasets[file.name], parts, context)
        elif len(files) == 1 or not _DOCUMENTATION.fullmatch(file.unpacked_path.name):
            yield from _read_file(file, context, alone=len(files) == 1)


def _tu_datasets(files: list[InputFile], wanted: str | None) -> dict[str, dict[str, InputFile]]:
    datasets: dict[str, dict[str, InputFile]] = {}
    for file in files if wanted in (None, "tu") else ():
        if part := tu.PART.fullmatch(file.name):
            datasets.setdefault(part["dataset"], {})[part["part"].lower()] = file
    # A lone "series_A.txt" may be in any format.
    return {
        name: parts
        for name, parts in datasets.items()
        if list(parts) != ["a"] or wanted or detect(parts["a"], ReadOptions()) is None
    }


def _read_file(file: InputFile, context: Context, alone: bool) -> Iterator[_Item]:
    if file.packed_bytes == 0:
        context.note(f"{file.name} is empty.")
        return
    input_format = context.options.input_format or detect(file, context.options)
    if input_format in _READERS:
        yield from _READERS[input_format](file, context)
    elif file.found and not alone:
        context.note(f"{file.name} is left out: it is in no known format.")
    elif input_format == "tu":
        raise InputError(f"{file.name} is no part of a TU dataset. Give the folder of NAME_A.txt.")
    elif file.head():
        raise InputError(
            f"Cannot tell the format of {file.name}. "
            f"Give --input-format: one of {', '.join(INPUT_FORMATS)}."
        )


class _Finisher:
    """What holds for every format: one kind of graph, the limits, and the general options."""

    def __init__(self, context: Context, check_kind: Callable[[Kind], None] | None) -> None:
        self._context, self._check_kind = context, check_kind
        self._kind: Kind | None = None
        self._first_skipped: Skipped | None = None
        self._has_edges = self._has_vertices = self._has_labels = False

    def add(self, entry: Record | Skipped) -> None:
        if isinstance(entry, Skipped):
            self._first_skipped = self._first_skipped or entry
            return
        if entry.kind != self._kind:
            self._set_kind(entry)
        if self._context.options.class_from_filename and entry.source_file:
            entry.class_name = PurePath(re.sub(r"(?i)\.gz$", "", entry.source_file)).stem
        if entry.kind == "graph":
            self._relabel(entry.graph)
        if entry.kind != "molecule" or len(entry.graph.vertex_labels) > MAX_VERTICES:
            _check_limits(entry)
        self._has_edges |= bool(entry.graph.edges)
        ids = entry.graph.vertex_ids
        if ids is not None and all(id_ == str(i) for i, id_ in enumerate(ids)):
            entry.graph.vertex_ids = None

    def finish(self, source_name: str) -> None:
        if self._kind is None and (skipped := self._first_skipped):
            raise InputError(
                f"{source_name} holds no molecule that RDKit accepts (row {skipped.source_row}: "
                f"{skipped.reason}). Check --smiles-column and --input-format."
            )
        if self._kind is None:
            raise InputError(
                " ".join([f"{source_name} holds no graphs.", *self._context.notes[:3]])
            )
        self._context.require_columns(source_name)
        if not self._has_edges:
            self._context.note("No graph has an edge.")
        if self._has_vertices and not self._has_labels:
            self._context.note(
                "The vertices have no labels; --vertex-label degree gives them some."
            )

    def _set_kind(self, record: Record) -> None:
        if self._kind is not None:
            raise InputError(
                f"{_origin(record)}: this is {_KINDS[record.kind]}, but {_KINDS[self._kind]} came "
                "before. Import each kind as a dataset of its own."
            )
        if self._check_kind:
            self._check_kind(record.kind)
        self._kind = record.kind
        options = self._context.options
        if record.kind != "graph" and (options.vertex_label or options.edge_label):
            raise OptionError(
                f"--vertex-label and --edge-label do not apply to {_KINDS[record.kind]}. "
                "Choose with --labels plain or --labels rich."
            )
        if record.kind != "molecule" and options.largest_fragment:
            self._context.note("--largest-fragment applies to molecules only.")

    def _relabel(self, graph: Graph) -> None:
        options = self._context.options
        if options.edge_label == NO_LABEL:
            graph.edges = [(source, target, "") for source, target, _ in graph.edges]
        if options.vertex_label == DEGREE:
            degrees = Counter(vertex for edge in graph.edges for vertex in edge[:2])
            graph.vertex_labels = [str(degrees[v]) for v in range(len(graph.vertex_labels))]
        self._has_vertices |= bool(graph.vertex_labels)
        self._has_labels |= any(graph.vertex_labels)


def _origin(record: Record) -> Origin:
    return Origin(record.source_file, record.source_row)


def _check_limits(record: Record) -> None:
    graph, place = record.graph, str(_origin(record))
    limits.check_size(len(graph.vertex_labels), len(graph.edges), place)
    labels = chain(graph.vertex_labels, (label for _, _, label in graph.edges))
    limits.check_label(max(labels, key=len, default=""), place)
