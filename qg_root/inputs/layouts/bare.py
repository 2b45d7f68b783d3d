"""Jets without their constituents, as in plain NanoAOD, for a tagger that the file holds."""

import re

from qg_root.inputs.layouts import candidate as common
from qg_root.inputs.layouts.candidate import ARRAY, SCALAR, Candidate, Schema
from qg_root.inputs.layouts.nano import with_generator_labels
from qg_root.schema.errors import UserError
from qg_root.schema.reading import Columns

_USUAL = ("Jet", "jet", "Jets", "jets")


def _collections(schema: Schema) -> dict[str, Candidate]:
    found = {}
    for prefix in {name[:-2] for name in schema if name.lower().endswith(("_pt", ".pt"))}:
        for depth in (ARRAY, SCALAR):
            jets, name = common.jet_columns(schema, prefix, depth), prefix[:-1]
            if jets.pt and (jets.eta or jets.y):
                jets = with_generator_labels(schema, name, jets)
                jets = jets.model_copy(update={"n_constituents": None})
                columns = Columns(link="none", jets=jets, event=common.event_ids(schema))
                weight = common.weight(schema, prefix)
                found[name] = Candidate("jets alone", columns, weight=weight, jets=name)
    return found


def candidate(schema: Schema, jets: str | None, tagger: str) -> Candidate:
    """Of the collection that is named, or else of that whose columns the tagger uses."""
    known = _collections(schema)
    used = [name for name in known if re.search(rf"(?<![\w.]){re.escape(name)}[_.]\w", tagger)]
    if len(used) != 1:
        used = [name for name in _USUAL if name in (used or known)]
    if (name := jets or next(iter(used), None)) in known:
        return known[name]
    choices = ", ".join(sorted(name for name in known if "jet" in name.lower()) or sorted(known))
    raise UserError(
        f"does not show which jets the tagger is for; set input.jets to one of: {choices}"
        if known
        else "holds no jets with a pT and an η; name their columns under input.columns"
    )
