"""Where a run reads and writes: standard input, and an output that is replaced atomically."""

import errno
import gzip
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from maskwright.errors import OptionError, OutputError, quote
from maskwright.io.formats.plain import is_text_file
from maskwright.io.permissions import PRIVATE, UNRESTRICTED, create, folder_mode, output_mode, restrict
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
        self.mode = UNRESTRICTED  # of every file that the run writes, before the umask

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

    def check_further(self, name: str, sources: Iterable[Path], is_folder: bool = False) -> Path:
        """Checks a second output of the run as `check` does, and against the run's own files. Returns its path."""
        further = Output(name)
        for source in sources:
            further.check(source)
        own = (self.path, *self._beside, self.companion)
        if further.path in own or self.path in further.path.parents or (further.path.is_dir() and not is_folder):
            raise OutputError(f"{quote(name, 200)} is a folder, or is part of the output {self.name}. Choose another.")
        if further.path in self.path.parents:
            raise OutputError(f"The output {self.name} would be inside {quote(name, 200)}. Choose another.")
        return further.path

    def restrict_to(self, sources: Collection[Path]) -> None:
        """Makes the run's files no more open than these inputs, or than the files that they replace."""
        replaced = [self.path, self.meta, self.skipped, self.companion or self.path]
        if self.meta.exists():  # any other folder that has files is refused, and may be huge
            replaced += self.path.rglob("*")
        self.mode = output_mode(self.path.parent, [*sources, *filter(Path.exists, replaced)])

    @contextmanager
    def reserved(self, path: Path, mode: int = UNRESTRICTED) -> Iterator[None]:
        """Gives a journal its mode before anything is appended to it. The file is removed if nothing is."""
        with suppress(FileExistsError):
            create(path, self.mode & mode).close()
        restrict(path, self.mode & mode)
        try:
            yield
        finally:
            if path.exists() and not path.stat().st_size:
                path.unlink()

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
        lock = FileLock(self._lock, mode=self.mode & 0o644)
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
                self._partial.mkdir(folder_mode(self.mode))
                yield self._partial
                for path in self._partial.rglob("*"):  # so that a file stays private when it is moved out
                    restrict(path, folder_mode(self.mode) if path.is_dir() else self.mode)
                return
            with create(self._partial, self.mode) as file:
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
        _replace(self.path, self._partial)
        _remove(self._replaced)


@contextmanager
def open_atomically(path: Path, mode: int = PRIVATE) -> Iterator[BinaryIO]:
    """Yields a stream that replaces `path` when the block ends without an error. By default the file is private."""
    draft = Path(f"{path}.{os.getpid()}.partial")  # parts of a study may run in parallel
    draft.unlink(missing_ok=True)
    try:
        with create(draft, mode) as file:
            yield file
        _replace(path, draft)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes, mode: int = UNRESTRICTED) -> None:
    """Write a small file completely or not at all."""
    with open_atomically(path, mode) as file:
        file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)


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


def _replace(path: Path, draft: Path) -> None:
    """Moves a draft into place, with no permission that the file before it lacked."""
    if path.is_file():
        restrict(draft, path.stat().st_mode)
    draft.replace(path)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
