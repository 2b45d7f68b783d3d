"""The keys of a config that say how to read a file."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from qg_root.schema.section import Listed, Number, Positive, Section, Text, Texts


class ParticleColumns(Section):
    pt: Text | None = None
    eta: Text | None = None
    y: Text | None = None
    phi: Text | None = None
    mass: Text | None = None
    px: Text | None = None
    py: Text | None = None
    pz: Text | None = None
    energy: Text | None = None
    weight: Text | None = None
    charge: Text | None = None
    pdg_id: Text | None = None
    id: Text | None = None
    neutral: bool = False

    @model_validator(mode="after")
    def _one_momentum(self) -> Self:
        names = ("pt", "eta", "y", "phi", "mass", "px", "py", "pz", "energy")
        given = {name for name in names if getattr(self, name)}
        if given - {"mass"} in ({"pt", "eta", "phi"}, {"pt", "y", "phi"}) or given in (
            {"pt", "eta", "phi", "energy"},
            {"px", "py", "pz", "energy"},
        ):
            return self
        raise ValueError(
            "name (pt, eta or y, phi and optionally mass), (pt, eta, phi, energy) "
            "or (px, py, pz, energy)"
        )


class JetColumns(Section):
    pt: Text | None = None
    eta: Text | None = None
    y: Text | None = None
    phi: Text | None = Field(None, exclude=True)  # natural to name, though nothing needs it
    mass: Text | None = None
    raw_factor: Text | None = None
    flavour: Text | None = None
    flavour_index: Text | None = None
    signed_flavour: bool = True
    n_constituents: Text | None = None


Link = Literal["single", "table", "index", "nested", "references", "cluster", "none"]


class Columns(Section):
    """Which columns make a jet; `qg::Layout` in C++."""

    link: Link
    constituents: Listed[ParticleColumns] = ()
    jets: JetColumns = JetColumns()
    jet_index: Text | None = None
    constituent_index: Text | None = None
    references: Text | None = None
    event: Texts = ()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.link == "none":
            if self.constituents or not (self.jets.pt and (self.jets.eta or self.jets.y)):
                raise ValueError("link: none takes no constituents, and needs the jets' pt and eta")
            return self
        if not self.constituents:
            raise ValueError("constituents is missing; add it")
        indexed = self.link in ("table", "index")
        for key, value, needed in (
            ("jet_index", self.jet_index, indexed),
            ("constituent_index", self.constituent_index, self.link == "table"),
            ("references", self.references, self.link == "references"),
        ):
            if bool(value) != needed:
                raise ValueError(f"link: {self.link} {'needs' if needed else 'takes no'} {key}")
        if indexed and not self.jets.pt:
            raise ValueError(f"link: {self.link} needs jets.pt, which gives the number of jets")
        if len(self.constituents) > 1 and self.link != "references":
            raise ValueError("only link: references takes several collections of constituents")
        return self


Units = Literal["GeV", "MeV"]


class Reading(Section):
    """How to read a file. What is left out is found from its names and its data."""

    tree: Text | None = None
    jets: Text | None = None
    columns: Columns | None = None
    radius: Annotated[Number, Field(gt=0, le=3)] | None = None
    units: Units | None = None
    jet_units: Units | None = None
    puppi: bool | None = None
    min_jet_pt: Positive = 20
    keep_partial_jets: bool = False
