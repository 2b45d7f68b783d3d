"""Where finished work is kept, under a digest of all that the work was given."""

import hashlib
import io
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from qg_root.errors import without_credentials
from qg_root.files import plain, to_json, whole_file
from qg_root.native import load_core, load_io, prefix

CHECKSUM_BYTES = 4


@dataclass(frozen=True)
class Task:
    """All that the library is told for a range of one file's entries."""

    path: str
    tree: str
    identity: str
    stamp: int  # when the file was last changed
    begin: int
    end: int
    layout: str  # `qg::Layout`, as JSON
    recipe: str  # `qg::Recipe`, as JSON
    trusted: bool = True  # whether the recipe's expressions may hold any C++

    @property
    def arguments(self) -> tuple[Any, str, str]:
        span = load_io().EntryRange(self.path, self.tree, self.identity, self.begin, self.end)
        return span, self.layout, self.recipe


@cache
def build() -> str:
    """A digest of the code that does the work, which a version number would not follow."""
    core, native = load_core(), load_io()
    libraries = [*prefix().glob("lib/libqg_*.so"), Path(core.__file__), Path(native.__file__)]
    digest = hashlib.sha256(f"{native.ROOT} {core.FASTJET}".encode())
    for path in sorted([*libraries, *Path(__file__).parent.glob("*.py")], key=lambda p: p.name):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(CHECKSUM_BYTES)


@dataclass(frozen=True)
class Stored:
    """Named arrays in one file, followed by a checksum of every byte."""

    path: Path

    @classmethod
    def of(cls, folder: Path, work: str, task: Task) -> Self:
        # A renewed token leads to the same file.
        given = plain(task) | {"path": without_credentials(task.path)}
        key = hashlib.sha256(to_json([build(), work, given]).encode()).hexdigest()
        return cls(folder / f"{key[:32]}.npz")

    def is_whole(self) -> bool:
        try:
            content = memoryview(self.path.read_bytes())
        except OSError:
            return False
        arrays, checksum = content[:-CHECKSUM_BYTES], content[-CHECKSUM_BYTES:]
        return bool(arrays) and _checksum(arrays) == checksum

    def save(self, arrays: dict[str, Any]) -> None:
        content = io.BytesIO()
        np.savez(content, **arrays)
        content.write(_checksum(content.getbuffer()))
        with whole_file(self.path) as partial:
            partial.write_bytes(content.getbuffer())

    def load(self, *names: str) -> list[Any]:
        with np.load(self.path) as arrays:
            return [arrays[name] for name in names]
