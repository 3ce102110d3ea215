"""Parse a stream of molecules in order, in several processes when it is long."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from graphstore.errors import InputError
from graphstore.formats import molecules
from graphstore.formats.context import Context, Origin
from graphstore.formats.molecule_labels import chem
from graphstore.formats.molecules import Notation, Parsed
from graphstore.graphs.graph import Graph, Record, Skipped, Value

_BATCH_SIZE = 500
_SERIAL_BATCHES = 10  # fewer are parsed before workers could start


class RawMolecule(NamedTuple):
    notation: Notation
    given: Any
    fields: Mapping[str, Value]
    origin: Origin


Batch = list[RawMolecule]
Results = list[Parsed | str]


def parse(raw: Iterator[RawMolecule], context: Context) -> Iterator[Record | Skipped]:
    options = context.options
    work = partial(
        molecules.parse_batch,
        rich=options.labels == "rich",
        largest_fragment=options.largest_fragment,
    )
    chem()  # a missing extra is reported here, not by a worker
    batches = iter(lambda: list(islice(raw, _BATCH_SIZE)), [])
    first = list(islice(batches, _SERIAL_BATCHES if context.jobs > 1 else 0))
    if len(first) == _SERIAL_BATCHES:
        done = _in_workers(work, chain(first, batches), context.jobs)
    else:
        done = ((batch, work(_payload(batch))) for batch in chain(first, batches))
    for batch, results in done:
        for molecule, result in zip(batch, results, strict=True):
            yield _entry(molecule, result, context)


def _payload(batch: Batch) -> list[tuple[Notation, Any]]:
    return [(molecule.notation, molecule.given) for molecule in batch]


def _entry(molecule: RawMolecule, result: Parsed | str, context: Context) -> Record | Skipped:
    notation, given, fields, origin = molecule
    if isinstance(result, str):
        if context.options.strict:
            raise InputError(
                f"{origin}: the molecule is rejected ({result}). "
                "Correct it, or leave out --strict to skip it."
            )
        text = "" if notation == "object" else given[:10_000]
        return Skipped(origin.file, origin.row, text, result)
    if notation == "smiles" and result.smiles is not None:
        fields = {**fields, "original_smiles": given}
    if result.gained_hydrogens:
        context.note(
            "Some mol blocks have aromatic bonds that need an NH, but do not say where. They get "
            "the first valid tautomer, and the property tautomer_guessed."
        )
        fields = {**fields, "tautomer_guessed": 1}
    graph = Graph(result.labels, result.edges, result.atom_numbers)
    return context.record(graph, fields, origin, "molecule", result.smiles or given)


def _in_workers(
    work: Callable[..., Results], batches: Iterable[Batch], jobs: int
) -> Iterator[tuple[Batch, Results]]:
    # loky neither forks a threaded parent nor runs the user's script again. joblib.Parallel
    # is no use here: it reads ahead without bound when the consumer is the slower side.
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(jobs, initializer=_follow_parent, initargs=(os.getpid(),))
    pending: deque[tuple[Batch, Future[Results]]] = deque()
    try:
        for batch in batches:
            pending.append((batch, pool.submit(work, _payload(batch))))
            if len(pending) > 2 * jobs:
                yield pending[0][0], pending[0][1].result()
                pending.popleft()
        while pending:
            yield pending[0][0], pending[0][1].result()
            pending.popleft()
    except BrokenExecutor as error:
        place = f"{pending[0][0][0].origin}: " if pending else ""
        raise InputError(
            f"{place}a process died while parsing molecules from here on. "
            "If memory ran out, try fewer --jobs."
        ) from error
    finally:
        pool.shutdown(kill_workers=bool(pending))  # after an error or Ctrl-C, wait for no batch


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # on Windows a virtual environment's launcher stands in between
        threading.Thread(target=watch, daemon=True).start()
