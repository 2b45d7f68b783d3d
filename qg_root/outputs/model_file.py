"""model.json, and the object that holds it. `qg::Model` in C++ evaluates it."""

import hashlib
import json
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

from qg_root import native
from qg_root.processors.array_tags import tag_arrays
from qg_root.schema.config import SoftDrop
from qg_root.schema.errors import UserError
from qg_root.schema.migrations import read_stored
from qg_root.schema.model import ModelDocument
from qg_root.schema.record import plain
from qg_root.support import lazy
from qg_root.support.files import whole_file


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

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, for `load`, `qg-root apply` and C++.

        Args:
            path: A new file's name.

        Examples:
            >>> model = qg_root.Model.load("out/jets")
            >>> model.save("copy.json")
            >>> qg_root.Model.load("copy.json").digest == model.digest
            True
        """
        file = Path(path).expanduser()
        if file.exists() and not (file.is_file() and file.read_bytes() == self.text.encode()):
            raise UserError("already exists; choose another name, or remove it", path=file)
        with whole_file(file) as partial_file:
            partial_file.write_text(self.text)

    def tag(
        self,
        pt: Any,
        eta: Any,
        phi: Any,
        mass: Any = None,
        *,
        jet_pt: Any,
        jet_eta: Any,
        jet_mass: Any,
        charge: Any = None,
        sample: str | None = None,
        event: Any = None,
        all_jets: bool = False,
    ) -> Any:
        """The values that a friend would hold, for jets in memory.

        The constituents' arrays are those that `nsd` takes, and may be dask-awkward's too. The
        ranges of the model's selection apply, but not its expressions, `leading` or `dijet`.

        Args:
            pt: The constituents' transverse momenta in GeV, times any PUPPI weights.
            eta: Their pseudorapidities.
            phi: Their azimuths.
            mass: Their masses in GeV, times those weights; by default 0.
            jet_pt: The jets' own pT in GeV, with the corrections that the model's jets had.
            jet_eta: Their pseudorapidities.
            jet_mass: Their masses.
            charge: The constituents' charges. Without them, a slightly weaker score is used.
            sample: The model's sample whose gluon fraction applies, or "pooled". A model of
                several samples needs it, unless ranges tell them apart.
            event: The event numbers, or `(run, luminosityBlock, event)`. Only `qg_heldOut`, which
                is otherwise left out, and the noise of a model that smears depend on them.
            all_jets: Leaves out the ranges too.

        Returns:
            An Awkward array of the jets' shape, with the fields `qg_pQuark`, `qg_llr`, `qg_nSD`,
            `qg_status` and so on.

        Examples:
            >>> tags = qg_root.Model.load("out/jets").tag(
            ...     [[400, 100, 20]], [[0, 0.05, 0.1]], [[0, 0, 0.1]],
            ...     jet_pt=[520], jet_eta=[0], jet_mass=[15],
            ... )
            >>> tags.qg_status.tolist(), bool(tags.qg_pQuark[0] > 0.9)
            ([0], True)
        """
        task = partial(tag_arrays, self.content, self.text, sample, all_jets)
        constituents = {"pt": pt, "eta": eta, "phi": phi, "mass": mass, "charge": charge}
        jets = {"jet_pt": jet_pt, "jet_eta": jet_eta, "jet_mass": jet_mass}
        ids = event if isinstance(event, tuple) else () if event is None else (event,)
        return lazy.call(task, **constituents, **jets, **{f"id{i}": x for i, x in enumerate(ids)})

    @cached_property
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
