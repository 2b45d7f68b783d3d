"""Where finished work is kept, under a digest of all that the work was given."""

import hashlib
import io
import os
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from qg_root import native
from qg_root.native import prefix
from qg_root.processors.packing import pack, unpack
from qg_root.schema.errors import without_credentials
from qg_root.schema.record import plain, to_json
from qg_root.support.files import whole_file

CHECKSUM_BYTES = 4
WORTH_PACKING = 1000  # values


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
    recipe: str  # `qg::ConstituentRecipe`, as JSON
    trusted: bool = True  # whether expressions may hold any C++

    @property
    def arguments(self) -> tuple["native.io.EntryRange", str, str]:
        span = native.io.EntryRange(self.path, self.tree, self.identity, self.begin, self.end)
        return span, self.layout, self.recipe


@cache
def build() -> str:
    """A digest of the code that does the work, which a version number would not follow."""
    core, io_module = native.core, native.io
    libraries = [*prefix().glob("lib/libqg_*.so"), Path(core.__file__), Path(io_module.__file__)]
    digest = hashlib.sha256(f"{io_module.ROOT} {core.FASTJET}".encode())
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
        origin = hashlib.sha256(os.fsencode(given["path"])).hexdigest()
        return cls(folder / f"{origin[:16]}-{key[:32]}.npz")

    def is_whole(self) -> bool:
        try:
            content = memoryview(self.path.read_bytes())
        except OSError:
            return False
        arrays, checksum = content[:-CHECKSUM_BYTES], content[-CHECKSUM_BYTES:]
        return bool(arrays) and _checksum(arrays) == checksum

    def save(self, arrays: Mapping[str, Any], *, packed: bool = False) -> None:
        """Packing takes time at every reading, and so suits only records that are large."""
        content = io.BytesIO()
        parts: dict[str, Any] = {}
        for name, rows in arrays.items():
            large = packed and np.size(rows) > WORTH_PACKING
            parts |= {name: rows[:0], f"{name}.packed": pack(rows)} if large else {name: rows}
        np.savez(content, **parts)
        content.write(_checksum(content.getbuffer()))
        with whole_file(self.path) as partial:
            partial.write_bytes(content.getbuffer())

    def load(self, *names: str) -> list[NDArray[Any]]:
        with np.load(self.path) as arrays:
            return [
                unpack(arrays[f"{name}.packed"], arrays[name])
                if f"{name}.packed" in arrays.files
                else arrays[name]
                for name in names
            ]


def outdated(cached: Iterable[Path], used: set[Path]) -> list[Path]:
    """What a job has not used of its own inputs' files. Other inputs may be listed again."""
    origins = {path.name.partition("-")[0] for path in used}
    return [
        path
        for path in cached
        if path not in used and ("-" not in path.name or path.name.lstrip(".")[:16] in origins)
    ]
