"""Ctrl-C ends a command promptly, whatever it is doing.

Python raises KeyboardInterrupt only between bytecodes, so not during a compilation or a long call
of a library, and loses it in a callback. A store survives a kill, so leaving is always safe.
"""

import os
import signal
import socket
import threading
import time
from typing import NoReturn

EXIT_CODE = 130
_GRACE_SECONDS = 1.0  # for the command to roll back, and to remove its partial files
_NEW_LINE_AND_CURSOR = b"\n\x1b[?25h"  # a progress bar hides the cursor
_MESSAGE = b"Stopped. What was committed is kept; `graphstore resume` goes on with a run.\n"
_STDERR = 2


def watch() -> threading.Event:
    """From now on, leave shortly after Ctrl-C. The event tells whether it was pressed."""
    pressed = threading.Event()
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach(), warn_on_full_buffer=False)

    def wait() -> None:
        while receiver.recv(1)[0] != signal.SIGINT:
            pass
        pressed.set()
        time.sleep(_GRACE_SECONDS)
        leave(mid_line=True)

    threading.Thread(target=wait, name="ctrl-c", daemon=True).start()
    return pressed


def leave(*, mid_line: bool = False) -> NoReturn:
    """End the process, without waiting for a kernel in another thread."""
    try:
        # Not through sys.stderr, which a progress bar takes over.
        os.write(_STDERR, _NEW_LINE_AND_CURSOR * (mid_line and os.isatty(_STDERR)) + _MESSAGE)
    finally:
        os._exit(EXIT_CODE)
