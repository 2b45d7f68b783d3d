"""Where finished work is kept, under a digest of all that it depends on."""

import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from qg_root.files import to_json, whole_file


@cache
def _release() -> str:
    return version("qg_root")


def digest(*parts: Any) -> str:
    return hashlib.sha256(to_json(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Stored:
    """Named arrays in one file."""

    path: Path

    @classmethod
    def at(cls, folder: Path, *depends_on: Any) -> "Stored":
        return cls(folder / f"{digest(_release(), *depends_on)}.npz")

    def is_whole(self) -> bool:
        try:
            with ZipFile(self.path) as archive:
                return archive.testzip() is None
        except (OSError, BadZipFile):
            return False

    def save(self, arrays: dict[str, Any]) -> None:
        with whole_file(self.path) as partial, partial.open("wb") as file:
            np.savez(file, **arrays)

    def load(self, *names: str) -> list[Any]:
        with np.load(self.path) as arrays:
            return [arrays[name] for name in names]
