"""Locks that keep jobs apart in an output folder."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from qg_root.schema.errors import UserError
from qg_root.support.files import writing_to

# What flock answers on NFS without lockd, on Lustre without the option, and on Cray DVS.
NO_FLOCK = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, 524)


def _acquire(path: Path, seconds: float) -> BaseFileLock:
    lock: BaseFileLock = FileLock(path)
    try:
        lock.acquire(seconds)
    except OSError as error:
        if error.errno not in NO_FLOCK:
            raise
        lock = SoftFileLock(path.with_suffix(".held"))
        lock.acquire(seconds)
    return lock


@contextmanager
def locked(path: Path, folder: Path, seconds: float) -> Iterator[None]:
    """Hold the lock `path` of an output folder, having waited so long for it at most."""
    with writing_to(folder):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock = _acquire(path, seconds)
        except Timeout as error:
            left = error.lock_file.endswith(".held")
            raise UserError(
                "another job is writing here; wait for it, or choose another output"
                + f". If that job was killed, delete {error.lock_file}" * left,
                path=folder,
            ) from None
    try:
        yield
    finally:
        lock.release()
