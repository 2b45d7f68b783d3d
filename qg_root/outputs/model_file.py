"""model.json: all that it takes to tag jets. `qg::Model` in C++ evaluates it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from qg_root.config import Reading, SoftDrop
from qg_root.errors import UserError
from qg_root.files import plain, read_stored, to_json
from qg_root.native import load_core

if TYPE_CHECKING:
    from qg_root.models.bin_fit import BinFit


@dataclass(frozen=True, repr=False)
class Model:
    """A fitted tagger. `document` is the content of model.json; see docs/outputs.md."""

    document: dict[str, Any]

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """From a model.json, or from the output folder that holds one."""
        file = Path(path).expanduser()
        file = file / "model.json" if file.is_dir() else file
        model = cls(read_stored(file, "model", load_core().MODEL_FORMAT))
        try:
            model.native()
            _ = model.reading, model.points, model.jet_radius
        except (UserError, KeyError, ValueError) as error:
            cause = error if isinstance(error, UserError) else "is damaged; make it again"
            raise UserError(f"{file}: {cause}") from None
        return model

    @property
    def text(self) -> str:
        return json.dumps(self.document, indent=1)

    @property
    def digest(self) -> str:
        """Friends and results carry it, to tell which model they came from."""
        return hashlib.sha256(self.text.encode()).hexdigest()[:16]

    def native(self) -> Any:
        return load_core().Model(self.text)

    @property
    def bins(self) -> list[dict[str, Any]]:
        return list(self.document["bins"])

    @property
    def points(self) -> tuple[SoftDrop, ...]:
        """Each bin's SoftDrop point."""
        return tuple(SoftDrop(**bin["softdrop"]) for bin in self.bins)

    @property
    def samples(self) -> list[str]:
        return [sample["name"] for sample in self.document["samples"]]

    @property
    def reading(self) -> Reading:
        return Reading(**self.document["reading"])

    @property
    def jet_radius(self) -> float:
        return float(self.document["jet_radius"])

    def __repr__(self) -> str:
        kind = "calibrated" if any(bin["lund"] for bin in self.bins) else "Poisson"
        fitted = sum(bin["poisson"] is not None for bin in self.bins)
        return (
            f"<qg_root.Model {self.digest}: {kind} tagger for R = {self.jet_radius:g} jets, "
            f"fitted in {fitted} of {len(self.bins)} bins>"
        )


def describe_taggers(fit: "BinFit") -> dict[str, Any]:
    return {
        "pt": fit.bin.pt,
        "abs_y": fit.bin.abs_y,
        "softdrop": fit.point,
        "problem": fit.problem,
        "poisson": fit.poisson,
        "lund": fit.lund,
        "working_points": fit.lund.working_points if fit.lund else [],
    }


def build_model(fits: Sequence["BinFit"], preparation: dict[str, Any]) -> Model:
    """`preparation` holds how the jets were read and prepared, and the samples."""
    head = {"kind": "qg_root model", "format": load_core().MODEL_FORMAT}
    bins = plain([describe_taggers(fit) for fit in fits])
    for bin in bins:
        for key in ("working_points", "fits"):
            (bin["lund"] or {}).pop(key, None)
    return Model(json.loads(to_json(head | preparation | {"bins": bins})))
