"""Opens the playground's port, and sets up its folder and environment before Gradio is imported."""

import errno
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from maskwright.errors import OptionError

HOST = "127.0.0.1"


def listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({os.strerror(error.errno or 0)})"
        raise OptionError(f"Port {port} {cause}. Give another with --port, or --port 0 for any that is free.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer may wait 40 ms for the last one
    return listener


@contextmanager
def private_environment() -> Iterator[Path]:
    """Yield a temporary folder, and hide the user's GRADIO_ variables, which could expose the page or other files."""
    handler = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that SIGTERM also deletes the folder
    try:
        with tempfile.TemporaryDirectory(prefix="maskwright-play-") as folder:
            kept = {name: value for name, value in os.environ.items() if not name.startswith("GRADIO_")}
            ours = {"GRADIO_ANALYTICS_ENABLED": "False", "GRADIO_TEMP_DIR": os.path.realpath(folder)}
            with mock.patch.dict(os.environ, kept | ours, clear=True):
                yield Path(folder).resolve()
    finally:
        signal.signal(signal.SIGTERM, handler)
