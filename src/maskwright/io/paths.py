"""Where a run reads and writes: standard input, and an output that is replaced atomically."""

import errno
import gzip
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from maskwright.errors import OptionError, OutputError, quote
from maskwright.io.formats.plain import is_text_file
from maskwright.io.rows import InputPath, Source


@contextmanager
def open_input(name: Source) -> Iterator[InputPath]:
    """Yields the input as a path that can be read twice. A stream is first copied to a temporary file."""
    if isinstance(name, InputPath):
        yield name
        return
    path = Path(name).expanduser()
    if name != "-" and not (path.exists() and stat.S_ISFIFO(path.stat().st_mode)):
        yield InputPath(path, name)
        return
    with tempfile.TemporaryDirectory(prefix="maskwright-") as folder:
        copy = Path(folder) / "input"
        stream = sys.stdin.fileno() if name == "-" else path
        with copy.open("wb") as target, open(stream, "rb", closefd=name != "-") as source:
            shutil.copyfileobj(source, target)
        yield InputPath(copy, "standard input" if name == "-" else name)


def output_name(output: object) -> str:
    if not isinstance(output, str | os.PathLike):
        raise OptionError(f"output must be a path; got a {type(output).__name__}.")
    return os.fspath(output)


class Output:
    """The output's path, and the files that a run keeps beside it."""

    def __init__(self, name: str, companion_suffix: str | None = None) -> None:
        self.name, self.path = name, Path(os.path.realpath(Path(name).expanduser()))
        suffixes = "meta.json", "resume", "found", "skipped.jsonl", "partial", "lock", "replaced"
        self._beside = [Path(f"{self.path}.{suffix}") for suffix in suffixes]
        self.meta, self.resume, self.found, self.skipped, self._partial, self._lock, self._replaced = self._beside
        self.companion = self.path.with_suffix(companion_suffix) if companion_suffix else None

    def check(self, source: Path) -> None:
        """Refuse an output that could harm the input or cannot be written, even with --force."""
        source, shown = source.resolve(), quote(self.name, 200)
        would_be_read = not self.path.suffix or is_text_file(self.path.name)  # by a later run on an input folder
        for path in (self.path, *self._beside, self.companion or self.path):
            same = path.exists() and source.exists() and path.samefile(source)
            if same or path in source.parents or (source in path.parents and would_be_read):
                raise OutputError(f"The output {shown} would overwrite or mix with the input. Choose another.")
        if not self.path.parent.is_dir():
            raise OutputError(f"The folder of the output {shown} does not exist. Make it first.")
        if self.path.exists() and not (self.path.is_file() or self.path.is_dir()):
            raise OutputError(f"The output {shown} is not a file. For standard output, pass -o -.")

    def check_replaceable(self, folder: bool, force: bool) -> None:
        if self.companion and self.companion.exists() and not (force or self.resume.exists()):
            raise OutputError(f"{self.companion.name} exists. Pass --force to replace it, or choose another output.")
        if not self.path.exists() or (folder and self.path.is_dir() and not any(self.path.iterdir())):
            return
        if self.path.is_dir() and not (folder and self.meta.exists()):
            raise OutputError(f"{self.name} is a folder that maskwright did not write. Choose another output.")
        if not force:
            raise OutputError(f"{self.name} exists. Pass --force to replace it, or choose another output.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        lock = FileLock(self._lock)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise OutputError(f"Another run is writing {self.name}. Wait for it, or choose another output.") from None
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes it on release
                self._lock.unlink()
            lock.release()

    @contextmanager
    def draft(self, folder: bool) -> Iterator[Any]:
        """Yields a temporary stream or folder, which `publish` moves into place. It is removed if writing fails."""
        _remove(self._partial)
        try:
            if folder:
                self._partial.mkdir()
                yield self._partial
                return
            with self._partial.open("wb") as file:
                if self.name.lower().endswith(".gz"):
                    # xopen compresses with whichever zlib the platform has, so its bytes are not the same everywhere.
                    with gzip.GzipFile("", "wb", 6, file, mtime=0) as zipped:
                        yield zipped
                else:
                    yield file
                file.flush()
                os.fsync(file.fileno())
        except BaseException:
            _remove(self._partial)
            raise

    def publish(self) -> None:
        if self._partial.is_dir() and self.path.exists():  # a rename cannot replace a folder
            _remove(self._replaced)
            self.path.rename(self._replaced)
        self._partial.replace(self.path)
        _remove(self._replaced)


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a small file completely or not at all."""
    draft = Path(f"{path}.{os.getpid()}.partial")  # parts of a study may run in parallel
    try:
        draft.write_bytes(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def explain_os_errors(name: str) -> Iterator[None]:
    """Turn an `OSError` into an `OutputError` that says how to resume."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        hint = "Free some space" if full else "Fix that"
        cause = f"{error.strerror or error}" + (f" ({error.filename})" if error.filename else "")
        raise OutputError(f"Cannot finish {name}: {cause}. {hint}, and run the same command to resume.") from error


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
