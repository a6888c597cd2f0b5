"""A Ray cluster to work on: the one that is named, or a new one that this machine alone can reach."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

from maskwright.errors import OptionError, quote, require

_LOCAL = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_BACKEND_LOG_LEVEL": "fatal",
    "RAY_worker_niceness": "0",  # at Ray's default of 15, any other busy program starves the workers
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on every system, this binds Ray to the loopback address
}


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """Yield the `ray` module. A connection that the caller has made is used, and left open."""
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, {"RAY_USAGE_STATS_ENABLED": "0"} if address else _LOCAL))
        ray = require("ray", "--ray", "ray")
        require("ray.data", "--ray", "ray")
        if not ray.is_initialized():
            if not address:
                stack.enter_context(mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
                # Even with the dashboard and the statistics off, this server queries cloud metadata services.
                stack.enter_context(mock.patch("ray._private.node.Node.start_api_server"))
            quiet = {"logging_level": logging.CRITICAL, "log_to_driver": False}
            stack.callback(ray.shutdown)
            try:
                ray.init(address or "local", **quiet, **{} if address else {"include_dashboard": False})
            except (OSError, ValueError, RuntimeError) as error:
                where = f"join the Ray cluster at {quote(address)}" if address else "start a Ray cluster"
                raise OptionError(f"Cannot {where}: {str(error).strip().partition(chr(10))[0]}") from error
        yield ray
