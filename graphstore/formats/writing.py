"""Records to a file, all of it or none, or to NetworkX."""

import gzip
import os
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from graphstore.errors import InputError, OptionError
from graphstore.formats import exported, graphml, gspan, molecule_files, node_link
from graphstore.formats.options import OUTPUT_FORMATS
from graphstore.graphs.graph import Record

if TYPE_CHECKING:
    import networkx as nx

_WRITERS = {
    "gspan": gspan.write,
    "graphml": graphml.write,
    "jsonl": node_link.write_jsonl,
    "smiles": molecule_files.write_smiles,
}
_FORMAT_OF_SUFFIX = {f".{name}": name for name in OUTPUT_FORMATS} | {
    ".gsp": "gspan",
    ".lg": "gspan",
    ".txt": "gspan",
    ".ndjson": "jsonl",
    ".smi": "smiles",
}


def output_format_of(path: Path, output_format: str | None) -> str:
    """The format that was asked for, or else the one that the suffix stands for."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    chosen = output_format or _FORMAT_OF_SUFFIX.get(suffix)
    if chosen not in _WRITERS:
        problem = f"Unknown output format {chosen!r}" if chosen else f"No format is named by {path}"
        raise OptionError(f"{problem}: use a suffix or format among {', '.join(OUTPUT_FORMATS)}.")
    return chosen


def write_graphs(records: Iterable[Record], path: Path, output_format: str | None = None) -> int:
    """Write the records, gzipped if the name ends in .gz, and return their number."""
    write = _WRITERS[output_format_of(path, output_format)]
    count = 0

    def counted() -> Iterator[Record]:
        nonlocal count
        for record in records:
            count += 1
            yield record

    target = Path(os.path.realpath(path))
    draft = target.parent / f".graphstore-{uuid.uuid4().hex}.tmp"
    try:
        if path.exists() and not path.is_file():  # never replace a folder, device or pipe
            raise InputError(f"Cannot write {path}: it is not a regular file. Choose another path.")
        with _open(draft, packed=path.suffix.lower() == ".gz") as out:
            write(counted(), out)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error
    finally:
        if os.path.lexists(draft):
            draft.unlink()
    return count


def to_networkx(record: Record) -> "nx.Graph":
    """Labels are in the attribute "label"; the name, class and properties are in `.graph`.

    Vertices are the user's ids, as text, or else the numbers from 0.
    """
    import networkx as nx

    labels = record.graph.vertex_labels
    ids: Any = exported.vertex_ids(record.graph) if record.graph.vertex_ids else range(len(labels))
    graph = nx.Graph()
    graph.graph.update(exported.fields_of(record))
    graph.add_nodes_from((id_, {"label": label}) for id_, label in zip(ids, labels, strict=True))
    graph.add_edges_from((ids[a], ids[b], {"label": label}) for a, b, label in record.graph.edges)
    return graph


def _open(path: Path, packed: bool) -> TextIO:
    if packed:
        return gzip.open(path, "xt", compresslevel=6, encoding="utf-8", newline="")
    return path.open("x", encoding="utf-8", newline="")
