"""A way to read a file, and the helpers from which layouts build one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from qg_root.schema.reading import Columns, JetColumns, ParticleColumns

#: A file's columns, with types such as "float", "int[]" and "double[][]".
Schema = Mapping[str, str]

SCALAR, ARRAY, NESTED = 0, 1, 2

_PARTICLE_SUFFIXES = {
    "pt": ("pt", "Pt", "PT", "pT"),
    "eta": ("eta", "Eta"),
    "y": ("rapidity", "y", "rap"),
    "phi": ("phi", "Phi"),
    "mass": ("mass", "m", "M", "Mass"),
    "px": ("px", "Px"),
    "py": ("py", "Py"),
    "pz": ("pz", "Pz"),
    "energy": ("energy", "e", "E"),
    "charge": ("charge", "Charge", "q"),
    "pdg_id": ("pdgId", "pid", "pdg_id", "pdgid"),
    "weight": ("puppiWeight", "puppi_weight"),
}
_MOMENTA = (
    ("px", "py", "pz", "energy"),
    ("pt", "eta", "phi", "mass"),
    ("pt", "y", "phi", "mass"),
    ("pt", "eta", "phi", "energy"),
    ("pt", "eta", "phi"),
    ("pt", "y", "phi"),
)
_FLAVOURS = ("flavour", "flavor", "partonFlavour", "PartonTruthLabelID")
_EVENT_IDS = (
    ("run", "luminosityBlock", "event"),
    ("runNumber", "eventNumber"),
    ("run", "event"),
    ("eventNumber",),
    ("event",),
)
_LISTS = ("float[]", "double[]")
_COUNTS = ("nConstituents", "nconstituents", "n_constituents", "numConstituents", "nparticles")
_WEIGHTS = (
    *("genWeight", "weight", "eventWeight", "event_weight", "mcEventWeight", "jet_weight"),
    *("weight_mc_NOSYS", "weight_mc", "EventWeight", "Generator_weight"),
)


class Rank(NamedTuple):
    """How usual a collection of jets is; the lowest that is whole is taken."""

    generated: bool = False  # never taken in place of reconstructed jets
    order: float = 0


@dataclass(frozen=True)
class Candidate:
    """Names often allow several of these; the data then decide among them."""

    name: str
    columns: Columns
    radius: float | None = None  # where the names imply it
    weight: str | None = None  # of the event or the jet
    rank: Rank = Rank()  # noqa: RUF009
    stored_weighted: bool = False  # the momenta already hold their PUPPI weights
    on_request: bool = False  # taken only if input.jets names it
    jets: str | None = None  # the collection

    @property
    def puppi(self) -> bool:
        return any(own.weight for own in self.columns.constituents)

    @property
    def knows_charge(self) -> bool:
        return all(c.charge or c.pdg_id or c.neutral for c in self.columns.constituents)

    def without_puppi(self) -> Self:
        plain = tuple(c.model_copy(update={"weight": None}) for c in self.columns.constituents)
        return replace(self, columns=self.columns.model_copy(update={"constituents": plain}))


def first(schema: Schema, depth: int, *names: str) -> str | None:
    """The first of `names` that is a column of SCALAR, ARRAY or NESTED numbers."""
    return next((n for n in names if n in schema and schema[n].count("[]") == depth), None)


def prefixes(schema: Schema, depth: int) -> list[str]:
    """Of the collections that have a four-momentum."""
    suffixes = _PARTICLE_SUFFIXES["pt"] + _PARTICLE_SUFFIXES["px"]
    stems = {name[:-2] for name in schema if name.endswith(suffixes)}
    return sorted(stem for stem in stems if particle_columns(schema, stem, depth))


def particle_columns(schema: Schema, prefix: str, depth: int = ARRAY) -> ParticleColumns | None:
    found = {
        key: first(schema, depth, *(prefix + suffix for suffix in suffixes))
        for key, suffixes in _PARTICLE_SUFFIXES.items()
    }
    momentum = next((keys for keys in _MOMENTA if all(found[key] for key in keys)), None)
    if not momentum:
        return None
    kept = (*momentum, "charge", "pdg_id", "weight")
    return ParticleColumns.model_validate({key: found[key] for key in kept})


def jet_columns(schema: Schema, prefix: str, depth: int) -> JetColumns:
    def find(*suffixes: str) -> str | None:
        return first(schema, depth, *(prefix + suffix for suffix in suffixes))

    flavour = find(*_FLAVOURS)
    return JetColumns(
        pt=find(*_PARTICLE_SUFFIXES["pt"]),
        eta=find(*_PARTICLE_SUFFIXES["eta"]),
        y=find(*_PARTICLE_SUFFIXES["y"]),
        mass=find(*_PARTICLE_SUFFIXES["mass"]),
        raw_factor=find("rawFactor"),
        n_constituents=find(*_COUNTS),
        flavour=flavour,
        # ATLAS writes -1 for an unmatched jet, where CMS means an anti-d.
        signed_flavour="TruthLabel" not in (flavour or ""),
    )


def event_ids(schema: Schema) -> tuple[str, ...]:
    return next((ids for ids in _EVENT_IDS if all(first(schema, SCALAR, n) for n in ids)), ())


def weight(schema: Schema, jets: str | None = None) -> str | None:
    """The event's weight or, failing that, that of the jets whose columns start with `jets`."""
    return first(schema, SCALAR, *_WEIGHTS) or (jets and first(schema, ARRAY, f"{jets}weight"))


def weight_like(schema: Schema) -> tuple[str, ...]:
    """The columns that may weight an event or a jet, less those that collision data have too."""
    return tuple(
        name
        for name, kind in schema.items()
        if re.search("(?i)weight|wgt", name)
        and not re.search("(?i)prefir|puppi", name)
        and kind in (("float", "double") + _LISTS * bool(re.match("(?i)jets?_|event|mc|w", name)))
    )
