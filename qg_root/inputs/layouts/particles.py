"""Events of particles, in which anti-kT then finds the jets."""

from qg_root.config import Columns
from qg_root.inputs.layouts import candidate as common
from qg_root.inputs.layouts.candidate import ARRAY, Candidate, Schema

_NAMES = ("", "part", "particle", "particles", "p", "pfcand", "pfcands", "gencands")


def collections(schema: Schema) -> dict[str, list[Candidate]]:
    # Jets that are found here are not the stored ones, so beside those the user must ask for them.
    has_jets = any(name.lower() in ("jet_pt", "jet.pt", "jets_pt", "fatjet_pt") for name in schema)
    found = {}
    for prefix in common.prefixes(schema, ARRAY):
        constituents, name = common.particle_columns(schema, prefix), prefix.rstrip("_")
        if constituents and name.lower() in _NAMES:
            event = common.event_ids(schema)
            found[name] = Candidate(
                "particles, clustered with anti-kT",
                Columns(link="cluster", constituents=(constituents,), event=event),
                weight=common.weight(schema),
                rank=common.Rank(name.lower().startswith("gen")),
                on_request=has_jets,
            )
    if has_jets or not found:
        return {name or "particles": [option] for name, option in found.items()}
    return {"jet": [min(found.values(), key=lambda option: option.rank)]}
