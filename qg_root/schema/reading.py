"""The keys of a config that say how to read a file."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from qg_root.schema.section import Listed, Number, Positive, Section, Text, Texts


class ParticleColumns(Section):
    pt: Text | None = None
    """The column of the constituents' pT."""
    eta: Text | None = None
    """Their pseudorapidity."""
    y: Text | None = None
    """Their rapidity, in place of `eta`."""
    phi: Text | None = None
    """Their azimuth."""
    mass: Text | None = None
    """Their mass. Without it or `energy`, they are massless."""
    px: Text | None = None
    """With `py`, `pz` and `energy`, in place of pT, η and φ."""
    py: Text | None = None
    """See `px`."""
    pz: Text | None = None
    """See `px`."""
    energy: Text | None = None
    """Their energy, in place of `mass`."""
    weight: Text | None = None
    """A factor on the four-momentum, such as a PUPPI weight."""
    charge: Text | None = None
    """Their charge. Only whether it is 0 matters."""
    pdg_id: Text | None = None
    """Their PDG id, which tells the charge where there is no such column."""
    id: Text | None = None
    """What `references` point to."""
    neutral: bool = False
    """True if none of this collection is charged."""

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
    """The column of the jets' pT. Without it, the summed constituents stand in."""
    eta: Text | None = None
    """Their pseudorapidity."""
    y: Text | None = None
    """Their rapidity, in place of `eta`."""
    phi: Text | None = Field(None, exclude=True)
    """Their azimuth, which nothing needs."""
    mass: Text | None = None
    """Their mass."""
    raw_factor: Text | None = None
    """The constituents should sum to pT × (1 − this)."""
    flavour: Text | None = None
    """The truth label, as a PDG code."""
    flavour_index: Text | None = None
    """An index into `flavour`, if that belongs to another collection."""
    signed_flavour: bool = True
    """If false, a negative label means that the jet matches no parton."""
    n_constituents: Text | None = None
    """How many constituents a jet should have. One with fewer is marked."""


Link = Literal["single", "table", "index", "nested", "references", "cluster", "none"]


class Columns(Section):
    """Which columns make a jet; `qg::Layout` in C++."""

    link: Link
    """How constituents belong to jets: `single`, `table`, `index`, `nested`, `references` or
    `cluster`. `none` is for jets alone, in `calibrate`."""
    constituents: Listed[ParticleColumns] = ()
    """The constituents' columns. With `link: references`, a list of several collections."""
    jets: JetColumns = JetColumns()
    """The jets' own columns."""
    jet_index: Text | None = None
    """For `table` and `index`: the column that gives each row's jet."""
    constituent_index: Text | None = None
    """For `table`: the column that gives each row's constituent."""
    references: Text | None = None
    """For `references`: the column of each jet's `TRefArray`."""
    event: Texts = ()
    """The columns that identify an event, of which the last is its number."""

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
    """The TTree or RNTuple. By default `Events`, `tree`, `Delphes` or the file's only one."""
    jets: Text | None = None
    """The jet collection, such as `FatJet`. Name particles, such as `PFCands`, to have anti-kT find
    jets in them. By default the most usual collection that has its constituents."""
    columns: Columns | None = None
    """Your own names of columns, for a layout that qg_root does not know."""
    radius: Annotated[Number, Field(gt=0, le=3)] | None = None
    """The jet radius R0. By default the collection's name or its constituents tell it."""
    units: Units | None = None
    """`GeV` or `MeV`, for the constituents. By default the size of their momenta tells."""
    jet_units: Units | None = None
    """The same for the jets."""
    puppi: bool | None = None
    """Whether constituents take their PUPPI weights. By default, whichever way they sum to their
    jets. NanoAOD v15 stores them weighted, so there `false` is refused."""
    min_jet_pt: Positive = 20
    """The least pT in GeV of jets that anti-kT finds here."""
    keep_partial_jets: bool = False
    """Counts jets that have lost constituents as they are stored, and does not mark them."""
