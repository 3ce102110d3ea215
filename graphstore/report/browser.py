"""Datasette, set up for a store: its first page, its saved queries and its drawings.

This module is a Datasette plugin. Only `serve` imports it, since Datasette is an extra.
"""

import asyncio
import sqlite3
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode

import datasette.database
from datasette import NotFound, Response, hookimpl
from datasette.app import Datasette
from datasette.plugins import pm
from markupsafe import Markup

from graphstore.analysis.sql import add_functions
from graphstore.errors import GraphstoreError
from graphstore.graphs.text import printable
from graphstore.report import cell_drawings
from graphstore.report.markup import TEMPLATES
from graphstore.storage import browsing
from graphstore.storage.database import Database

_NAME = "store"  # in addresses, whatever the file is called
_SETTINGS = {
    "default_page_size": 50,
    "sql_time_limit_ms": 10_000,
    "facet_time_limit_ms": 2_000,
    "suggest_facets": False,  # it would work out `code` for every row
    "allow_download": False,  # the file alone lacks what is still in its log
    "default_cache_ttl": 0,
}
_IMAGE = Markup('<img class="drawing {}" src="/-/drawing/{}.svg?{}" alt="" loading="lazy">')


class _Store(datasette.database.Database):
    def __init__(self, owner: Datasette, store: Database) -> None:
        super().__init__(owner, str(store.location))
        self.store = store
        self.painter = ThreadPoolExecutor(1)  # so that drawings never hold up queries

    def connect(self, write: bool = False) -> sqlite3.Connection:
        """Read-only, whatever is asked for."""
        connection = browsing.connect(self.store)
        add_functions(connection)
        self._all_file_connections.append(connection)
        return connection

    async def foreign_keys_for_table(self, table: str) -> list[Any]:
        """Datasette fails on keys that do not name the column they refer to."""
        return []


@contextmanager
def datasette_on(database: Database) -> Iterator[Datasette]:
    if not pm.is_registered(plugin := sys.modules[__name__]):
        pm.register(plugin)
    # Datasette would print a page of traceback for each mistyped query.
    pm.get_plugin("datasette.handle_exception").rich = None
    folder = TEMPLATES / "browser"
    owner = Datasette(
        metadata=_metadata(database),
        settings=_SETTINGS,
        template_dir=str(folder),
        static_mounts=[("graphstore", str(folder))],
    )
    owner.remove_database("_memory")
    store = owner.add_database(_Store(owner, database), _NAME)
    try:
        yield owner
    finally:
        store.painter.shutdown(cancel_futures=True)
        owner.executor.shutdown(cancel_futures=True)
        store.close()


@hookimpl
def register_routes() -> list[tuple[str, Callable[..., Any]]]:
    return [
        (r"^/$", lambda: Response.redirect(f"/{_NAME}")),
        (r"^/-/drawing/(?P<what>pattern|graph|core)\.svg$", _drawing),
    ]


@hookimpl
def extra_template_vars(datasette: Datasette, view_name: str) -> Any:
    async def of_first_page() -> dict[str, Any]:
        found = await datasette.get_database(_NAME).execute(browsing.RUNS)
        return {"runs": found.rows, "view_notes": browsing.VIEWS}

    return of_first_page if view_name == "database" else {}


@hookimpl
def render_cell(row: Any, value: Any, column: str) -> str | None:
    """Columns are known by name, so a user's own query gets drawings too."""
    cells = dict(zip(row.keys(), row, strict=True))
    if column == "pattern_id" and type(value) is int:
        address = f"/{_NAME}/graphs_with_pattern?pattern_id={value}"
        link = Markup('<a href="{}" title="The graphs that hold it">{}</a>').format(address, value)
        return _image("pattern", pattern_id=value) + link
    if column == "graph_id" and type(value) is int and not _is_part_of_a_graph(cells):
        marked = {"pattern_id": cells["pattern_id"]} if type(cells.get("pattern_id")) is int else {}
        return _image("graph", graph_id=value, **marked) + str(value)
    if column == "core" and isinstance(value, str) and {"run", "cluster"} <= cells.keys():
        return _image("core", run=cells["run"], cluster=cells["cluster"]) + printable(value)
    if isinstance(value, float):
        return Markup('<span title="{!r}">{:.6g}</span>').format(value, value)
    return printable(value) if isinstance(value, str) and not value.isprintable() else None


def _is_part_of_a_graph(cells: dict[str, Any]) -> bool:
    """A row for each vertex or edge would repeat one drawing down the page."""
    return "label" in cells and ("vertex" in cells or "source" in cells)


def _image(what: str, **parameters: Any) -> Markup:
    return _IMAGE.format(what, what, urlencode(parameters))


async def _drawing(datasette: Datasette, request: Any) -> Response:
    store, given = datasette.get_database(_NAME), request.args.get

    def draw() -> str:
        what, database = request.url_vars["what"], store.store
        if what == "core":
            return cell_drawings.core(database, given("run", ""), int(given("cluster", "")))
        if what == "pattern":
            return cell_drawings.pattern(database, int(given("pattern_id", "")))
        return cell_drawings.graph(
            database, int(given("graph_id", "")), int(given("pattern_id", 0))
        )

    try:
        svg = await asyncio.wrap_future(store.painter.submit(draw))
    except (GraphstoreError, ValueError) as error:
        raise NotFound(str(error)) from None
    return Response(svg, content_type="image/svg+xml; charset=utf-8")


def _metadata(database: Database) -> dict[str, Any]:
    about = {name: {"description": note} for name, note in browsing.VIEWS.items()}
    queries = {
        name: query._asdict() | {"hide_sql": True} for name, query in browsing.QUERIES.items()
    }
    return {
        "extra_css_urls": ["/graphstore/browser.css"],
        "databases": {
            _NAME: {"title": printable(database.path.name), "tables": about, "queries": queries}
        },
    }
