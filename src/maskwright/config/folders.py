"""Where maskwright keeps what it can make again."""

import os
from pathlib import Path


def cache_folder() -> Path:
    return Path(os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or "~/.cache"), "maskwright")
