"""Writing results so that nothing is half-written and nothing foreign is replaced."""

import errno
import hashlib
import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hivetone.errors import InputError

HEAD_BYTES = 4096

Recogniser = Callable[[bytes], bool]
"""Tells from a file's first `HEAD_BYTES` whether hivetone wrote it, as this kind of output."""


def real_path(path: Path) -> Path:
    """Follow symbolic links, to a file that need not exist yet."""
    try:
        path.stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise InputError(
                f"{path} is a link that leads in a circle. Remove it or use another name."
            ) from None
    return path.resolve()


def check_folder(folder: Path) -> None:
    """Refuse a folder that can be neither written to nor made. Call it before any long work."""
    real = real_path(folder)
    nearest = next(each for each in (real, *real.parents) if each.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, and a folder is needed. Use another name.")
    try:
        # Only trying tells: permission bits say nothing of a locked card or a network share.
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(
            f"Nothing can be written in the folder {nearest} ({error.strerror}). "
            "Check its permissions and the free space, or use another folder."
        ) from None


def check_writable(path: Path) -> None:
    """Refuse a path at which a file cannot, or should not, be put."""
    real = real_path(path)
    if real.is_dir():
        raise InputError(f"{path} is a folder, and a file name is needed. Add one to the path.")
    if not real.parent.is_dir():
        folder = real.parent if path.is_symlink() else path.parent
        raise InputError(
            f"There is no folder {folder} to hold {path.name}. Create it or use another path."
        )
    # A rename would replace a read-only file, and an administrator may write to any.
    if real.is_file() and not (real.stat().st_mode & 0o222 and os.access(real, os.W_OK)):
        raise InputError(f"{path} is read-only. Allow writing to it, or use another name.")
    check_folder(real.parent)


def check_output(path: Path, is_ours: Recogniser) -> None:
    """Refuse a path that cannot take the output. Call it before any long work."""
    check_writable(path)
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
        if not head or is_ours(head):
            return
    raise InputError(
        f"{path} exists, and is not what this command writes. Move it away or use another name."
    )


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait until no other thread or process works on `path`. A thread may nest this."""
    from filelock import FileLock

    check_writable(path)
    lock_file = _hidden_beside(path, "lock")
    with FileLock(lock_file, is_singleton=True) as lock:
        try:
            yield
        finally:
            # Removing it is safe while it is held: a waiter sees that it is gone, and starts again.
            if lock.lock_counter == 1:
                with suppress(OSError):
                    lock_file.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds.

    The new file keeps the permissions of the old one and, where the system allows, its owner.
    """
    with locked(path):
        real = path.resolve()
        scratch = _hidden_beside(path, "part")
        try:
            scratch.unlink(missing_ok=True)
            old = real.stat() if real.exists() else None
            # A private file's content must not lie open to others while it is written.
            scratch.touch(0o600 if old else 0o666, exist_ok=False)
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            if old:
                _copy_permissions(old, scratch)
            scratch.replace(real)
        except OSError as error:
            if error.filename in (None, str(scratch)):
                error.filename = str(path)
            raise
        finally:
            scratch.unlink(missing_ok=True)


def write_output(path: Path, content: str | bytes, is_ours: Recogniser) -> None:
    """Write a whole file atomically; text goes out as UTF-8 with its line ends untouched."""
    with replacing(path) as scratch:
        check_output(path, is_ours)
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def _hidden_beside(path: Path, ending: str) -> Path:
    """The name is the same in every run, so the next one clears what a killed run left."""
    real = path.resolve()
    digest = hashlib.sha256(os.fsencode(real.name.casefold())).hexdigest()[:12]
    return real.with_name(f".hivetone-{digest}.{ending}")


def _copy_permissions(old: os.stat_result, path: Path) -> None:
    # Memory cards have no owners or modes, and only an administrator can give a file away.
    if hasattr(os, "chown"):
        for user, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):
                os.chown(path, user, group)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(old.st_mode))
