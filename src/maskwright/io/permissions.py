"""The permissions of outputs, which nobody may read who cannot read what they were made from."""

import os
import stat
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, BinaryIO
from weakref import finalize

PRIVATE, UNRESTRICTED = 0o600, 0o666
_MEMORY_BYTES = 32 << 20


def output_mode(folder: Path, sources: Iterable[Path]) -> int:
    """Returns the mode for a new file in `folder` that gives no user more access than each of the `sources` does.

    A source may be a file or a folder. The folders above it count too, unless the new file is under them as well.
    """
    with tempfile.TemporaryFile(dir=folder) as probe:  # a new file's group depends on the system and on its folder
        group = os.fstat(probe.fileno()).st_gid
    paths = {path.resolve() for path in sources}
    if not all(path.exists() for path in paths):  # such as the copy of standard input, after it was read
        return PRIVATE
    above = {parent for path in paths for parent in path.parents} - {folder, *folder.parents} - paths
    mode = UNRESTRICTED
    for path in paths | above:
        status = path.stat()
        members, others = (_access(status, shift, path in above) for shift in (3, 0))
        if _has_access_list(path):  # the group's bits are then only a ceiling for the entries of the list
            members = 0
        others &= members  # a group can be shut out of what all others may read
        mode &= PRIVATE | (members if status.st_gid == group else others) << 3 | others
    return mode


def folder_mode(mode: int) -> int:
    """Returns the mode for a folder of files with this mode. Whoever may read them may enter it."""
    return mode | (mode & 0o444) >> 2


def create(path: Path, mode: int) -> BinaryIO:
    """Opens a file that does not exist yet. It has at most this mode from its first moment, and the umask applies."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


def private_spool(owner: object) -> IO[bytes]:
    """Returns a buffer that closes with its owner. Past 32 MB it moves to a private file without a name."""
    spool = tempfile.SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115
    finalize(owner, spool.close)
    return spool


def restrict(path: Path, mode: int) -> None:
    """Takes away the permissions that `mode` lacks."""
    if (present := stat.S_IMODE(path.stat().st_mode)) & 0o777 & ~mode:
        with suppress(PermissionError):  # FAT disks and some network shares have one fixed mode for all files
            path.chmod(present & (mode | 0o7000))


def _access(status: os.stat_result, shift: int, is_only_passed: bool) -> int:
    """Returns the bits to read and write that a file or folder leaves to one class of users."""
    bits = status.st_mode >> shift
    if stat.S_ISDIR(status.st_mode) and not bits & 0o1:
        return 0
    return 0o6 if is_only_passed else bits & 0o6


def _has_access_list(path: Path) -> bool:
    with suppress(AttributeError, OSError):  # only Linux has the call, and not every file system answers it
        return "system.posix_acl_access" in os.listxattr(path)
    return False
