"""One jet an entry, with constituents in `part_*`: JetClass, and what qg_root itself writes."""

from qg_root.inputs.layouts import candidate as common
from qg_root.inputs.layouts.candidate import ARRAY, SCALAR, Candidate, Schema
from qg_root.schema.reading import Columns


def collections(schema: Schema) -> dict[str, list[Candidate]]:
    constituents = common.particle_columns(schema, "part_")
    if not constituents or common.first(schema, ARRAY, "jet_pt"):
        return {}
    columns = Columns(
        link="single",
        constituents=(constituents,),
        jets=common.jet_columns(schema, "jet_", SCALAR),
        event=common.event_ids(schema),
    )
    name = "JetClass" if constituents.px else "one jet an entry"
    return {"jet": [Candidate(name, columns, weight=common.weight(schema))]}
