"""results.json, and the object that holds it."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

from qg_root.schema.migrations import read_stored
from qg_root.schema.record import json_pieces, plain
from qg_root.schema.results import ResultsDocument


class Results(Mapping[str, Any]):
    """What a job found: a read-only mapping like results.json, which docs/outputs.md describes.

    It shows its summary in a terminal or a notebook.

    Attributes:
        content: The same with types, so that an editor completes it and mypy checks it.

    Examples:
        >>> results = qg_root.Results.load("out/jets")
        >>> results["jets"]["tagged"], results.content.bins[0].jets
        (2000, 2000)
    """

    def __init__(self, content: ResultsDocument) -> None:
        self.content = content

    @cached_property
    def _stored(self) -> dict[str, Any]:
        return dict(plain(self.content))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read the results of this or any earlier release.

        Args:
            path: A results.json, or the output folder that holds one.

        Examples:
            >>> qg_root.Results.load("out/jets/results.json")["command"]
            'run'
        """
        file = Path(path).expanduser()
        file = file / "results.json" if file.is_dir() else file
        stored, content = read_stored(file, "results", ResultsDocument)
        results = cls(content)
        results._stored = stored
        return results

    def save(self, folder: Path) -> None:
        with (folder / "results.json").open("wb") as file:
            file.writelines(json_pieces(self.content, depth=3))

    def __getitem__(self, key: str) -> Any:
        return self._stored[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)

    def __repr__(self) -> str:
        from qg_root.report.terminal import as_text

        return as_text(self.content)

    def _repr_html_(self) -> str:
        from qg_root.report.page import notebook_view

        return notebook_view(self.content)
