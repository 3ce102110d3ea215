"""Records to a file, all of it or none, or to NetworkX."""

import gzip
import io
import os
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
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
_FORMAT_OF_SUFFIX = {
    "gsp": "gspan",
    "lg": "gspan",
    "txt": "gspan",
    "ndjson": "jsonl",
    "smi": "smiles",
    "sma": "smarts",
}


def format_named_by(path: Path) -> str:
    """The format that the suffix stands for, or else the suffix without its dot."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")
    return _FORMAT_OF_SUFFIX.get(suffix, suffix)


def output_format_of(path: Path, output_format: str | None, known: Collection[str]) -> str:
    """The format that was asked for, or else the one that the suffix stands for."""
    chosen = output_format or format_named_by(path)
    if chosen not in known:
        problem = f"Unknown format {chosen!r}" if output_format else f"No format is named by {path}"
        raise OptionError(f"{problem}: use a suffix or --output-format among {', '.join(known)}.")
    return chosen


def write_graphs(records: Iterable[Record], path: Path, output_format: str | None = None) -> int:
    """Write the records, gzipped if the name ends in .gz, and return their number."""
    write = _WRITERS[output_format_of(path, output_format, OUTPUT_FORMATS)]
    count = 0

    def counted() -> Iterator[Record]:
        nonlocal count
        for record in records:
            count += 1
            yield record

    with replacing_text(path) as out:
        write(counted(), out)
    return count


def check_writable(path: Path) -> None:
    """Fail now, not after the work whose result the file is to hold."""
    with _draft_for(path) as draft:
        draft.touch()


@contextmanager
def replacing(path: Path) -> Iterator[Any]:
    """A binary file, gzipped if the name ends in .gz, that becomes `path` if all goes well."""
    with _draft_for(path) as draft:
        with draft.open("xb") as raw:
            packed = gzip.GzipFile(path.name, "wb", 6, raw, mtime=0) if is_packed(path) else raw
            with packed as out:
                yield out
        draft.replace(os.path.realpath(path))


@contextmanager
def replacing_text(path: Path) -> Iterator[TextIO]:
    with replacing(path) as raw, io.TextIOWrapper(raw, encoding="utf-8", newline="") as out:
        yield out


def is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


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


@contextmanager
def _draft_for(path: Path) -> Iterator[Path]:
    draft = Path(os.path.realpath(path)).parent / f".graphstore-{uuid.uuid4().hex}.tmp"
    try:
        if path.exists() and not path.is_file():  # never replace a folder, device or pipe
            raise InputError(f"Cannot write {path}: it is not a regular file. Choose another path.")
        yield draft
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error
    finally:
        if os.path.lexists(draft):
            draft.unlink()
