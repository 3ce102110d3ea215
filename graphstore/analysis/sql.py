"""Users' own SQL: read-only, bounded in time, with functions that decode patterns."""

import json
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from graphstore.analysis.holders import Holders
from graphstore.analysis.options import check_count, check_number
from graphstore.errors import GraphstoreError, LimitError, OptionError
from graphstore.graphs.code import code_graph
from graphstore.graphs.matching import matches
from graphstore.graphs.notation import pattern_text, smarts
from graphstore.storage import read_only
from graphstore.storage.database import Database
from graphstore.storage.read_only import StoredPattern

MAX_EMBEDDINGS = 100_000
MAX_ROWS = 2_000_000
DEFAULT_SECONDS = 30.0
_WAIT_AFTER_INTERRUPT = 1.0


@dataclass(frozen=True, kw_only=True)
class QueryResult:
    """The rows of a query. Columns that share a name are numbered: `name`, `name:1`."""

    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]


class PatternFunctions:
    """The SQL functions of one connection. Each gives NULL for a pattern that does not exist."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._holders = Holders(connection)
        self.failure: GraphstoreError | None = None  # sqlite3 drops a function's own message

    def call(self, method: Callable[..., str | None], pattern_id: Any, *more: Any) -> str | None:
        try:
            pattern = read_only.read_pattern(self._connection, pattern_id)
            return None if pattern is None else method(self, pattern, *more)
        except GraphstoreError as error:
            self.failure = error
            raise

    def occurrences(self, pattern: StoredPattern) -> str:
        return _json(self._holders.graph_ids(pattern).tolist())

    def embeddings(self, pattern: StoredPattern, graph_id: Any, limit: Any = None) -> str | None:
        if graph_id is None:
            return None
        if limit is not None and not (isinstance(limit, int) and 0 <= limit <= MAX_EMBEDDINGS):
            raise OptionError(f"The limit of embeddings() must be from 0 to {MAX_EMBEDDINGS:,}.")
        # A form in a browser sends every parameter as text.
        graph_id = int(graph_id) if isinstance(graph_id, str) and graph_id.isdecimal() else graph_id
        if graph_id not in self._holders.candidates(pattern)[0]:
            return "[]"
        graph = read_only.read_graph(self._connection, graph_id)
        most = MAX_EMBEDDINGS + 1 if limit is None else limit
        found = list(islice(matches(code_graph(pattern.code), graph), most))
        if len(found) > MAX_EMBEDDINGS:
            raise LimitError(
                f"Pattern {pattern.id} has over {MAX_EMBEDDINGS:,} embeddings in graph {graph_id}. "
                "Ask for the first few: embeddings(pattern_id, graph_id, 10)."
            )
        ids = graph.vertex_ids or ()
        return _json([[ids[vertex] for vertex in match] for match in found])

    def text(self, pattern: StoredPattern) -> str:
        return pattern_text(code_graph(pattern.code), pattern.kind, pattern.rich)

    def smarts(self, pattern: StoredPattern) -> str | None:
        is_molecule = pattern.kind == "molecule"
        return smarts(code_graph(pattern.code), pattern.rich) if is_molecule else None


def add_functions(connection: sqlite3.Connection) -> PatternFunctions:
    """Register `occurrences`, `embeddings`, `pattern_text` and `pattern_smarts`."""
    sqlite3.enable_callback_tracebacks(False)  # importing Datasette makes each refusal print one
    functions = PatternFunctions(connection)
    for name, arguments, method in (
        ("occurrences", 1, PatternFunctions.occurrences),
        ("embeddings", 2, PatternFunctions.embeddings),
        ("embeddings", 3, PatternFunctions.embeddings),
        ("pattern_text", 1, PatternFunctions.text),
        ("pattern_smarts", 1, PatternFunctions.smarts),
    ):
        call = partial(functions.call, method)
        connection.create_function(name, arguments, call, deterministic=True)
    return functions


def run_query(
    database: Database,
    query: str,
    parameters: Any = (),
    seconds: float = DEFAULT_SECONDS,
    limit: int | None = None,
) -> QueryResult:
    """One SELECT, with `?` or `:name` parameters. It is stopped after `seconds`, unless 0."""
    check_number("time_limit", seconds, zero=True)
    check_count("limit", limit)
    connection, stopped = read_only.connect(database), threading.Event()
    connection.set_progress_handler(stopped.is_set, 1000)
    result: Future[QueryResult] = Future()

    def work() -> None:
        try:
            with closing(connection):
                selected = _select(connection, query, parameters, limit)
            result.set_result(selected)
        except BaseException as error:
            result.set_exception(error)

    # In a thread, so that the time limit and Ctrl-C also reach a query inside one long call.
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    try:
        return result.result(min(seconds, threading.TIMEOUT_MAX) or None)
    except TimeoutError:
        raise LimitError(
            f"The query was stopped after {seconds:g} s. Narrow it, or raise --time-limit."
        ) from None
    finally:
        stopped.set()
        worker.join(_WAIT_AFTER_INTERRUPT)


def _select(
    connection: sqlite3.Connection, query: str, parameters: Any, limit: int | None
) -> QueryResult:
    functions = add_functions(connection)
    try:
        # An open cursor would keep its snapshot, even after the connection is closed.
        with closing(connection.execute(query, parameters)) as cursor:
            rows = list(islice(cursor, limit or MAX_ROWS + 1))
    except (sqlite3.Error, UnicodeError, OverflowError) as error:
        raise functions.failure or _explained(error) from None
    if cursor.description is None:
        raise OptionError("The query is empty. Try: SELECT * FROM v_clusters")
    if limit is None and len(rows) > MAX_ROWS:
        raise LimitError(f"The query gives over {MAX_ROWS:,} rows. Narrow it, or give --limit.")
    return QueryResult(columns=_distinct([column[0] for column in cursor.description]), rows=rows)


def _explained(error: Exception) -> GraphstoreError:
    cause = str(error).rstrip(".")
    is_refused = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_AUTH
    # SQLite has no code of its own for a write to a view, or for an unknown name.
    if is_refused or cause.startswith("cannot modify"):
        return OptionError("Only SELECT is allowed here: `graphstore sql` never changes a store.")
    return OptionError(
        f"The query failed: {cause}. To see the views and their columns: "
        "SELECT sql FROM sqlite_schema WHERE type = 'view'"
        if cause.startswith("no such")
        else f"The query failed: {cause}."
    )


def _distinct(names: list[str]) -> tuple[str, ...]:
    distinct: dict[str, None] = {}
    for name in names:
        numbered = (f"{name}:{number}" if number else name for number in range(len(names)))
        distinct[next(free for free in numbered if free not in distinct)] = None
    return tuple(distinct)


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
