"""A list of constituents for each jet: `vector<vector<float>>` as in ATLAS, or padded rows."""

import re

from qg_root.inputs.layouts import candidate as common
from qg_root.inputs.layouts.candidate import ARRAY, NESTED, Candidate, Rank, Schema
from qg_root.schema.reading import Columns


def collections(schema: Schema) -> dict[str, list[Candidate]]:
    flat = common.prefixes(schema, ARRAY)
    found = {}
    for prefix in common.prefixes(schema, NESTED):
        constituents = common.particle_columns(schema, prefix, NESTED)
        # xAOD containers have nested vectors of many other things.
        if not constituents or "Aux" in prefix:
            continue
        # jet_constit_pt belongs with jet_pt.
        owner = max((other for other in flat if prefix.startswith(other)), key=len, default=None)
        jets = "jet_" if owner is None else owner
        columns = Columns(
            link="nested",
            constituents=(constituents,),
            jets=common.jet_columns(schema, jets, ARRAY),
            event=common.event_ids(schema),
        )
        # Electrons have lists of tracks too, and a list without an owner may be anyone's.
        unusual = 3 if owner is None else 0 if owner == "jet_" else 2 - ("jet" in owner.lower())
        rank = Rank(bool(re.search("(?i)truth|gen", jets)), unusual)
        weight = common.weight(schema, jets)
        found[prefix.rstrip("_.")] = [Candidate("nested vectors", columns, None, weight, rank)]
    return found
