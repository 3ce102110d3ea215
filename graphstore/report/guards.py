"""ASGI wrappers round Datasette."""

import csv
import io
import re
from collections.abc import Awaitable, Callable
from typing import Any

from datasette import Response

Message = dict[str, Any]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Any, Send], Awaitable[None]]


def for_local_names(app: App, host: str) -> App:
    """Refuse other names, by which a web site could have its visitor's browser read the store."""
    names = rf"localhost|127(\.\d+){{3}}|\[::1\]|{re.escape(host)}"
    allowed = re.compile(rf"({names})(:\d+)?", re.IGNORECASE)

    async def guarded(scope: Message, receive: Any, send: Send) -> None:
        named = dict(scope.get("headers", ())).get(b"host", b"localhost").decode("latin-1")
        if allowed.fullmatch(named):
            await app(scope, receive, send)
        else:
            refusal = "This server answers only to localhost. See `graphstore serve --help`."
            await Response.text(refusal, status=403).asgi_send(send)

    return guarded


def with_csv_cells(app: App, cell: Callable[[str], str]) -> App:
    """Pass each cell of a CSV download through a function. Datasette sends whole rows."""

    async def guarded(scope: Message, receive: Any, send: Send) -> None:
        async def send_rows(message: Message) -> None:
            if message.get("more_body"):
                rows, written = io.StringIO(message["body"].decode(), newline=""), io.StringIO()
                csv.writer(written).writerows(map(cell, row) for row in csv.reader(rows))
                message = {**message, "body": written.getvalue().encode()}
            await send(message)

        is_csv = scope.get("path", "").endswith(".csv") or b"_format=csv" in scope.get(
            "query_string", b""
        )
        await app(scope, receive, send_rows if is_csv else send)

    csv.field_size_limit(2**31 - 1)  # a cell may hold all the occurrences of a pattern
    return guarded
