"""Events of particles without jets, which anti-kT then finds."""

from qg_root.config import Columns
from qg_root.inputs.layouts import candidate as common
from qg_root.inputs.layouts.candidate import ARRAY, Candidate, Schema

_NAMES = ("", "part", "particle", "particles", "p", "pfcand", "pfcands", "gencands")


def collections(schema: Schema) -> dict[str, list[Candidate]]:
    if any(name.lower() in ("jet_pt", "jet.pt", "jets_pt", "fatjet_pt") for name in schema):
        return {}
    found = {}
    for prefix in common.prefixes(schema, ARRAY):
        constituents = common.particle_columns(schema, prefix)
        if constituents and prefix.lower().rstrip("_") in _NAMES:
            event = common.event_ids(schema)
            columns = Columns(link="cluster", constituents=(constituents,), event=event)
            weight = common.event_weight(schema)
            found["jet"] = [Candidate("particles, clustered with anti-kT", columns, weight=weight)]
    return found
