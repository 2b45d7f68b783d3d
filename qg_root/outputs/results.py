"""results.json, and the object that holds it."""

import json
import platform
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, Self

from qg_root.files import plain, read_stored
from qg_root.native import load_core, load_io

FORMAT = 2


class Results(Mapping[str, Any]):
    """The content of results.json, as a read-only mapping; see docs/outputs.md."""

    def __init__(self, document: dict[str, Any]) -> None:
        self._document = document

    @classmethod
    def new(cls, **content: Any) -> Self:
        core = load_core()
        versions = {name: version(name) for name in ("qg_root", "numpy", "scipy", "emcee")} | {
            "python": platform.python_version(),
            "ROOT": load_io().ROOT,
            "FastJet": core.FASTJET,
            "kernel": next(iter(core.KERNELS), "fastjet"),
        }
        created = datetime.now(UTC).isoformat(timespec="seconds")
        head = {"kind": "qg_root results", "format": FORMAT, "created": created}
        return cls(plain(head | {"versions": versions} | content))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """From a results.json, or from the output folder that holds one."""
        file = Path(path).expanduser()
        return cls(read_stored(file / "results.json" if file.is_dir() else file, "results", FORMAT))

    def save(self, folder: Path) -> None:
        with (folder / "results.json").open("w") as file:
            json.dump(self._document, file, indent=1)

    def __getitem__(self, key: str) -> Any:
        return self._document[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._document)

    def __len__(self) -> int:
        return len(self._document)

    def __repr__(self) -> str:
        from qg_root.report.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from qg_root.report.page import notebook_view

        return notebook_view(self)
