"""Events of particles, in which anti-kT then finds the jets."""

from dataclasses import replace

from qg_root.inputs.layouts import candidate as common
from qg_root.inputs.layouts.candidate import ARRAY, Candidate, Schema
from qg_root.schema.reading import Columns

_NAMES = ("", "part", "particle", "particles", "p", "pfcand", "pfcands", "gencands")


def _has_jets(schema: Schema, generated: bool) -> bool:
    names = ("jet_pt", "jet.pt", "jets_pt", "fatjet_pt") + ("genjet_pt", "genjetak8_pt") * generated
    return any(name.lower() in names for name in schema)


def collections(schema: Schema) -> dict[str, list[Candidate]]:
    found = {}
    for prefix in common.prefixes(schema, ARRAY):
        constituents, name = common.particle_columns(schema, prefix), prefix.rstrip("_")
        if constituents and name.lower() in _NAMES:
            event = common.event_ids(schema)
            found[name or "particles"] = Candidate(
                "particles, clustered with anti-kT",
                Columns(link="cluster", constituents=(constituents,), event=event),
                weight=common.weight(schema),
                rank=common.Rank(name.lower().startswith("gen")),
                on_request=True,
            )
    # Jets that are found here are not the stored ones, so beside those the user must ask for them.
    alone = [option for option in found.values() if not _has_jets(schema, option.rank.generated)]
    usual = [option for option in alone if not option.rank.generated] or alone
    unasked = {"jet": [replace(option, on_request=False) for option in usual]} if usual else {}
    return unasked | {name: [option] for name, option in found.items()}
