"""model.json, and the object that holds it. `qg::Model` in C++ evaluates it."""

import hashlib
import json
from os import PathLike
from pathlib import Path
from typing import Any, Self

from qg_root import native
from qg_root.schema.config import SoftDrop
from qg_root.schema.errors import UserError
from qg_root.schema.migrations import read_stored
from qg_root.schema.model import ModelDocument
from qg_root.schema.record import plain


class Model:
    """A fitted tagger: all that it takes to tag jets. docs/outputs.md describes model.json.

    Attributes:
        document: The content of model.json, as it is stored.
        content: The same with types, and in the present format.

    Examples:
        >>> model = qg_root.Model.load("out/jets")
        >>> model.content.jet_radius, model.samples
        (0.4, ['all'])
    """

    def __init__(self, content: ModelDocument, stored: dict[str, Any] | None = None) -> None:
        self.content = content
        self.document = stored or plain(content)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a model of this or any earlier release.

        Args:
            path: A model.json, or the output folder that holds one.

        Examples:
            >>> len(qg_root.Model.load("out/jets/model.json").content.bins)
            1
        """
        file = Path(path).expanduser()
        file = file / "model.json" if file.is_dir() else file
        stored, content = read_stored(file, "model", ModelDocument)
        model = cls(content, stored)
        try:
            native.core.Model(model.text)
        except UserError as error:
            raise error.about(file) from None
        return model

    @property
    def text(self) -> str:
        return json.dumps(self.document, indent=1)

    @property
    def digest(self) -> str:
        """Friends and results carry it, to tell which model they came from."""
        return hashlib.sha256(self.text.encode()).hexdigest()[:16]

    @property
    def points(self) -> tuple[SoftDrop, ...]:
        """Each bin's SoftDrop point."""
        return tuple(bin.softdrop for bin in self.content.bins)

    @property
    def samples(self) -> list[str]:
        return [sample.name for sample in self.content.samples]

    @property
    def is_calibrated(self) -> bool:
        return any(bin.lund for bin in self.content.bins)

    def __repr__(self) -> str:
        bins, kind = self.content.bins, "calibrated" if self.is_calibrated else "Poisson"
        return (
            f"<qg_root.Model {self.digest}: {kind} tagger for R = {self.content.jet_radius:g} "
            f"jets, fitted in {sum(bool(bin.poisson) for bin in bins)} of {len(bins)} bins>"
        )
