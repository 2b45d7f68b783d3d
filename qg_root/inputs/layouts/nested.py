"""A `vector<vector<float>>` for each quantity, with a list for each jet, as in ATLAS ntuples."""

from qg_root.config import Columns
from qg_root.inputs.layouts import candidate as common
from qg_root.inputs.layouts.candidate import ARRAY, NESTED, Candidate, Schema


def collections(schema: Schema) -> dict[str, list[Candidate]]:
    flat = common.prefixes(schema, ARRAY)
    found = {}
    for prefix in common.prefixes(schema, NESTED):
        constituents = common.particle_columns(schema, prefix, NESTED)
        # xAOD containers have nested vectors of many other things.
        if not constituents or "Aux" in prefix:
            continue
        # jet_constit_pt belongs with jet_pt.
        jets = max((other for other in flat if prefix.startswith(other)), key=len, default="jet_")
        columns = Columns(
            link="nested",
            constituents=(constituents,),
            jets=common.jet_columns(schema, jets, ARRAY),
            event=common.event_ids(schema),
        )
        candidate = Candidate("nested vectors", columns, weight=common.event_weight(schema))
        found[prefix.rstrip("_.")] = [candidate]
    return found
