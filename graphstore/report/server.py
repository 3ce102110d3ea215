"""`serve`: Datasette on a store that it cannot change."""

import os
import socket
from collections.abc import Callable
from contextlib import closing, suppress
from ipaddress import ip_address

from graphstore.errors import OptionError, import_extra
from graphstore.storage.database import Database


def serve(
    database: Database,
    host: str,
    port: int,
    on_ready: Callable[[str, bool], None],
    csv_cell: Callable[[str], str],
) -> None:
    """Serve until interrupted. Port 0 takes any free one.

    `on_ready` is told the address, and whether only this machine can reach it. `csv_cell` keeps
    a text from being taken for a formula.
    """
    import_extra("datasette", "serve", "`graphstore serve`")
    import uvicorn

    from graphstore.report import browser
    from graphstore.report.guards import for_local_names, with_csv_cells

    with closing(_listening(host, port)) as listener, browser.datasette_on(database) as datasette:
        address, port = listener.getsockname()[:2]
        is_local = ip_address(address).is_loopback
        app = with_csv_cells(datasette.app(), csv_cell)
        app = for_local_names(app, host) if is_local else app
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
        with suppress(KeyboardInterrupt):
            on_ready(f"http://{f'[{address}]' if ':' in address else address}:{port}/", is_local)
            uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise OptionError(f"--port must be from 0 to 65535, not {port}.")
    if not host:
        raise OptionError("--host is empty. Give an address, such as 127.0.0.1.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "There is no such host"
        raise OptionError(
            f"Cannot listen on {host}, port {port}. {cause}. Give another --port (0 takes any "
            "free one), or a --host that is this machine's."
        ) from None
